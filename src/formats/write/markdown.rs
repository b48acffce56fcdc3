//! Writing the highlights and notes as Markdown, by document and page.

use std::io::Write;

use anyhow::Result;

use super::Export;
use crate::document::{Comment, DocumentLayer};
use crate::formats::IoContext;
use crate::search::{Haystack, Index, Note};

/// Returns what the user should hear of.
pub(super) fn write(export: &Export, output: &mut dyn Write, io: IoContext<'_>) -> Result<Vec<String>> {
    let haystack = Haystack::of(&DocumentLayer::of_copies(export.items.iter()));
    let (notes, failures) =
        Index::default().notes(&haystack, &io.assets.workers, || io.progress.advance(0).is_ok());
    io.progress.advance(0)?;
    let document = |note: &Note| note.page.map(|number| &haystack.finder.pages[number].document);
    let (mut blocks, mut contents) = (Vec::new(), rustc_hash::FxHashMap::default());
    for notes in notes.chunk_by(|a, b| document(a) == document(b)) {
        blocks.push(format!(
            "# {}",
            escaped(document(&notes[0]).map_or("On no page", |document| &document.title))
        ));
        for notes in notes.chunk_by(|a, b| a.page == b.page) {
            blocks.extend(notes[0].page.map(|number| {
                let page = &haystack.finder.pages[number];
                let own = export.page_numbers.get(&page.z_key.id).copied();
                let own = own.unwrap_or_else(|| number - haystack.finder.document_range(number).start) + 1;
                let label = page.pdf().and_then(|pdf| {
                    let read = || io.assets.workers.contents(&pdf.file).unwrap_or_default();
                    contents.entry(pdf.file.id).or_insert_with(read).label(pdf.index).map(escaped)
                });
                format!("## Page {}", label.unwrap_or_else(|| own.to_string()))
            }));
            blocks.extend(notes.iter().flat_map(blocks_of));
        }
    }
    writeln!(output, "{}", blocks.join("\n\n"))?;
    let empty = notes.is_empty().then(|| "there are no highlights, comments or typed notes to list".into());
    Ok(failures
        .iter()
        .map(|(page, error)| format!("page {} was not read: {error}", page + 1))
        .chain(empty)
        .collect())
}

fn blocks_of(note: &Note) -> Vec<String> {
    let said = |comment: &Comment, indent: &str| {
        let author = comment.named_author().map(|name| format!("**{}:** ", escaped(name)));
        author.unwrap_or_default() + &escaped(&comment.text).replace('\n', &format!("  \n{indent}"))
    };
    let quote = match (note.kind, escaped(&note.quote)) {
        (_, quote) if quote.is_empty() => None,
        ("strikeout", quote) => Some(format!("> ~~{quote}~~")),
        (_, quote) => Some(format!("> {quote}")),
    };
    let comment = (!note.comment.text.trim().is_empty()).then(|| said(&note.comment, ""));
    let replies = Vec::from_iter(note.comment.replies.iter().map(|reply| format!("- {}", said(reply, "  "))));
    let blocks = Vec::from_iter(
        [quote, comment, (!replies.is_empty()).then(|| replies.join("\n"))].into_iter().flatten(),
    );
    if blocks.is_empty() { vec![format!("*A {} without text*", note.kind)] } else { blocks }
}

/// Keeps text from being taken for markup or HTML. Blank lines and indents go, since they would start blocks.
fn escaped(text: &str) -> String {
    let line = |line: &str| {
        let digits = line.len() - line.trim_start_matches(|each: char| each.is_ascii_digit()).len();
        let escape = |(at, each): (usize, char)| match each {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '|' | '$' | '#' => {
                format!("\\{each}")
            }
            '-' | '+' | '=' if at == 0 => format!("\\{each}"),
            '.' | ')' if at == digits && at > 0 => format!("\\{each}"),
            _ if each.is_control() => " ".into(),
            _ => each.into(),
        };
        line.char_indices().map(escape).collect::<String>()
    };
    Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(line)).join("\n")
}

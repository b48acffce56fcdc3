//! The `notes` command.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::search::with_passwords;
use super::terminal::print;
use crate::document::Comment;
use crate::geometry::Color;
use crate::render::Assets;
use crate::search::{Haystack, Index, Note};
use crate::store::BoardFile;

#[derive(Serialize)]
struct Line<'a> {
    page: Option<usize>,
    kind: &'a str,
    quote: &'a str,
    #[serde(flatten)]
    said: Said<'a>,
    color: Color,
    document: Option<&'a str>,
}

#[derive(Serialize)]
struct Said<'a> {
    comment: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<jiff::Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    replies: Vec<Said<'a>>,
}

impl<'a> From<&'a Comment> for Said<'a> {
    fn from(said: &'a Comment) -> Self {
        let replies = said.replies.iter().map(Self::from).collect();
        Self { comment: &said.text, author: said.named_author(), date: said.date, replies }
    }
}

pub fn notes(board: &Path, json: bool, assets: &Assets) -> Result<()> {
    let file = BoardFile::read(board)?;
    super::warn_if_incomplete(&file);
    let (mut haystack, index, layers) =
        (Haystack::of(&file.load()?), Index::default(), file.settings().layers.public());
    // The list is that of an export.
    haystack.objects.retain(|object| !layers.is_hidden(object.tags.layer));
    for note in
        with_passwords(board, &haystack, assets, "read", || index.notes(&haystack, &assets.workers, || true))?
    {
        let line = Line {
            page: note.page.map(|page| page + 1),
            kind: note.kind,
            quote: &note.quote,
            said: (&note.comment).into(),
            color: note.color.with_alpha(0xff),
            document: note.page.map(|page| &*haystack.finder.pages[page].document.title),
        };
        print(if json { serde_json::to_string(&line)? } else { plain(&note) })?;
    }
    Ok(())
}

fn plain(note: &Note) -> String {
    let place = match note.page {
        Some(page) => format!("page {}", page + 1),
        None => format!("at {:.0},{:.0}", note.bounds.min.x, note.bounds.min.y),
    };
    let said = note.comment.thread().filter(|said| !said.text.trim().is_empty()).map(|said| {
        said.named_author().map_or(String::new(), |name| format!("{name}: "))
            + &said.text.trim().replace('\n', " ")
    });
    let quote = (!note.quote.is_empty()).then(|| format!("\"{}\"", note.quote));
    format!("{place}, {}: {}", note.kind, Vec::from_iter(quote.into_iter().chain(said)).join(" | "))
}

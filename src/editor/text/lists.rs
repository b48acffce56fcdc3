//! Lists are plain text: lines that start with a bullet or a number.

use std::ops::Range;

const INDENT: &str = "    ";
const BULLETS: [&str; 5] = ["- [ ] ", "• ", "- ", "* ", "– "];

/// Returns the length of a line's indent, that of its marker, and the marker of the item that would follow it.
fn item(line: &str) -> Option<(usize, usize, String)> {
    let rest = line.trim_start_matches(' ');
    let digits = rest.len() - rest.trim_start_matches(|letter: char| letter.is_ascii_digit()).len();
    let numbered = || {
        let sign = [". ", ") "].into_iter().find(|sign| rest[digits..].starts_with(sign) && digits < 4)?;
        Some((digits + sign.len(), format!("{}{sign}", rest[..digits].parse::<u32>().ok()? + 1)))
    };
    let bullet = BULLETS.into_iter().find(|bullet| rest.starts_with(bullet));
    let (length, next) = bullet.map(|bullet| (bullet.len(), bullet.into())).or_else(numbered)?;
    Some((line.len() - rest.len(), length, next))
}

/// A range of the text, and what replaces it.
pub(super) type Replacement = (Range<usize>, String);

/// Returns what Enter does at `caret` in the line `line`, if that is an item. An empty item ends its list.
pub(super) fn enter(text: &str, line: Range<usize>, caret: usize) -> Option<Replacement> {
    let (indent, length, next) = item(&text[line.start..caret])?;
    Some(match line.len() == indent + length {
        true if indent > 0 => (line.start..line.start + indent.min(INDENT.len()), String::new()),
        true => (line, String::new()),
        false => (caret..caret, format!("\n{}{next}", &text[line.start..][..indent])),
    })
}

fn starts(text: &str, lines: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    text[lines.clone()]
        .split('\n')
        .scan(lines.start, |start, line| Some((std::mem::replace(start, *start + line.len() + 1), line)))
}

/// Returns what Tab does to the items among `lines`, or Shift+Tab if it `outdents`.
pub(super) fn indent(text: &str, lines: Range<usize>, outdents: bool) -> Vec<Replacement> {
    let change = |(start, line): (usize, &str)| match item(line)? {
        (indent, ..) if outdents => Some((start..start + indent.min(INDENT.len()), String::new())),
        _ => Some((start..start, INDENT.into())),
    };
    starts(text, lines).filter_map(change).collect()
}

/// Returns what makes `lines` a list, or makes them plain lines if they are one.
pub(super) fn toggle(text: &str, lines: Range<usize>) -> Vec<Replacement> {
    let is_list = starts(text, lines.clone()).all(|(_, line)| item(line).is_some());
    let change = |(start, line): (usize, &str)| match item(line) {
        Some((indent, length, _)) => is_list.then(|| (start..start + indent + length, String::new())),
        None => Some((start..start, "• ".into())),
    };
    starts(text, lines).filter_map(change).collect()
}

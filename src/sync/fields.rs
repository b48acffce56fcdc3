//! Merging two versions of one object, page or the settings, group of fields by group.

use anyhow::Result;
use serde_json::Value;

use super::summary::{Summary, Thing};
use crate::document::{BoardSettings, ItemId};

use crate::store::history::{Fields, Revision, SETTINGS};

pub(super) struct MergedFields {
    pub fields: Fields,
    pub revision: Revision,
    /// It is set if the box was measured for another text.
    pub needs_fitting: bool,
    /// It is set if both copies changed the same group, each without knowing of the other.
    pub has_conflict: bool,
}

/// `versions` are ours and theirs.
pub(super) fn merge(versions: [(&Fields, &Revision); 2], had_parted: bool) -> Result<MergedFields> {
    let [(ours, our_revision), (theirs, their_revision)] = versions;
    let mut revision =
        Revision::join([our_revision, their_revision].into_iter(), our_revision.tombstone(their_revision))?;
    let (writes, our_writes, their_writes) =
        (revision.writes()?, our_revision.writes()?, their_revision.writes()?);
    if had_parted && !revision.texts()?.is_empty() {
        for (fields, own) in versions {
            if let (Some(text), true) = (fields.text(), own.texts()?.is_empty()) {
                revision.add_text(text)?;
            }
        }
    }
    let typed =
        revision.texts()?.into_iter().reduce(|all, text| united(Some(&all), Some(&text)).unwrap_or(all));
    let text = typed.or_else(|| united(ours.text(), theirs.text()));
    let has_text = |fields: &Fields| fields.text().unwrap_or_default() == text.as_deref().unwrap_or_default();
    let mut merged =
        MergedFields { fields: ours.clone(), needs_fitting: false, has_conflict: false, revision };
    let mut has_their_place = false;
    for group in [Fields::PLACE].into_iter().chain(ours.differences(theirs)).chain(Fields::LENGTHS) {
        let (our_write, their_write) = (our_writes.get(group), their_writes.get(group));
        let rank = |fields: &Fields| {
            (has_text(fields), fields.0.get(group).map(|values| Value::from(values.clone()).to_string()))
        };
        let takes_theirs = match group {
            _ if our_write != their_write => writes.get(group) == their_write,
            // The same page or picture may be stored in another file there.
            Fields::SOURCE => false,
            _ if Fields::LENGTHS.contains(&group) => has_their_place,
            // Both copies must choose alike.
            _ => rank(theirs) > rank(ours),
        };
        has_their_place |= takes_theirs && group == Fields::PLACE;
        let [source, placed] =
            [takes_theirs, has_their_place].map(|is_theirs| if is_theirs { theirs } else { ours });
        merged.fields.0.remove(group);
        merged.fields.0.extend(source.group_at_scale_of(group, placed).map(|values| (group.into(), values)));
        merged.needs_fitting = !has_text(placed);
        let is_new_to =
            |write: Option<&String>, other: &Revision| write.is_some_and(|write| !other.has_seen(write));
        merged.has_conflict |= ours.0.get(group) != theirs.0.get(group)
            && is_new_to(our_write, their_revision)
            && is_new_to(their_write, our_revision);
    }
    merged.has_conflict |= !has_text(ours) && !has_text(theirs);
    if let Some(text) = text {
        // Typing moves the marks too, so those of both copies stay unless one copy has seen the other's.
        let [our_write, their_write] = [&our_writes, &their_writes].map(|writes| writes.get(Fields::MARKS));
        let is_replaced = |own: Option<&String>, other: Option<&String>, revision: &Revision| {
            own != other && own.is_none_or(|write| revision.has_seen(write))
        };
        let sides = [
            (ours, is_replaced(our_write, their_write, their_revision)),
            (theirs, is_replaced(their_write, our_write, our_revision)),
        ];
        let kept =
            Vec::from_iter(sides.into_iter().filter(|side| !side.1).map(|side| side.0.marks_on(&text)));
        merged.fields.set_text(text);
        merged.fields.set_marks(&kept.iter().flat_map(|marks| marks.iter()).collect());
    }
    Ok(merged)
}

/// Returns a text that loses nothing of two that format 1 left, with no record of which is the newer.
fn united(ours: Option<&str>, theirs: Option<&str>) -> Option<String> {
    let (first, second) = (ours.min(theirs).unwrap_or_default(), ours.max(theirs)?);
    let contains = |long: &str, short: &str| {
        let mut letters = long.chars();
        short.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };
    if contains(first, second) || contains(second, first) {
        return Some(std::cmp::max_by_key(first, second, |text| text.len()).into());
    }
    let [first, second] =
        [first, second].map(|text| Vec::from_iter(text.split_inclusive(char::is_whitespace)));
    let start = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
    let end =
        first[start..].iter().rev().zip(second[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let head = first[..first.len() - end].concat();
    let gap = if head.ends_with(char::is_whitespace) { "" } else { " " };
    Some(format!("{head}{gap}{}", second[start..].concat()))
}

/// Returns the merged settings, with their revision if that has changed.
pub(super) fn merged_settings(
    copies: [(&BoardSettings, Option<&Revision>); 2],
    writer: u64,
    summary: &mut Summary,
) -> Result<(BoardSettings, Option<(ItemId, Revision)>)> {
    let ([our_revision, their_revision], ours) =
        (copies.map(|copy| copy.1.cloned().unwrap_or_default()), copies[0].0);
    let [our_fields, their_fields] = copies.map(|copy| Fields::of_settings(copy.0));
    let mut merged = merge([(&our_fields, &our_revision), (&their_fields, &their_revision)], false)?;
    let mut settings = BoardSettings {
        pending_imports: ours.pending_imports.clone(),
        is_incomplete: ours.is_incomplete,
        ..merged.fields.clone().into_settings()?
    };
    // Copies that parted under format 1 may know one bookmark under two ids.
    let mut seen = rustc_hash::FxHashSet::default();
    settings.bookmarks.retain(|it| !summary.had_parted || seen.insert(format!("{:?} {}", it.area, it.name)));
    let has_doubles = Fields::of_settings(&settings) != merged.fields;
    merged.revision.edit(writer, &merged.fields, &Fields::of_settings(&settings))?;
    let find =
        |settings: &BoardSettings, id| settings.bookmarks.iter().find(|bookmark| bookmark.id == id).cloned();
    let ids = std::collections::BTreeSet::from_iter(
        settings.bookmarks.iter().chain(&ours.bookmarks).map(|it| it.id),
    );
    for [before, after] in ids.into_iter().map(|id| [find(ours, id), find(&settings, id)]) {
        if before != after {
            summary.count(Thing::Bookmark, before.is_some(), after.is_some());
        }
    }
    for layer in settings.layers.iter() {
        let before = ours.layers.to_vec().into_iter().find(|own| own.id == layer.id);
        if before.as_ref() != Some(layer) {
            summary.count(Thing::Layer, before.is_some_and(|before| !before.deleted), !layer.deleted);
        }
    }
    if settings.paper != ours.paper {
        summary.count(Thing::Ruling, true, true);
    }
    if merged.has_conflict {
        summary.conflict(Thing::Bookmark, None, None);
    }
    Ok((
        settings,
        (has_doubles || their_revision.is_ahead_of(&our_revision)).then_some((SETTINGS, merged.revision)),
    ))
}

#[cfg(test)]
mod tests {
    use super::united;

    #[test]
    fn texts_that_parted_under_format_1_lose_no_word_and_double_none() {
        for (ours, theirs, both) in [
            ("buy milk", "buy oat milk", "buy oat milk"),
            ("ask Ada today", "ask Bob today", "ask Ada Bob today"),
            ("see page 4", "see page 7", "see page 4 7"),
        ] {
            for pair in [[ours, theirs], [theirs, ours], [both, ours], [theirs, both]] {
                assert_eq!(united(Some(pair[0]), Some(pair[1])).unwrap(), both);
            }
        }
    }
}

//! The history of one object or page, as a yrs document. Its map says which edit last wrote each group of
//! fields, whose values are in the object's own row. Its text merges letter by letter.
//!
//! An object that was never changed has no revision.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use rusqlite::{Connection, OptionalExtension, Row, Transaction};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yrs::updates::decoder::Decode;
use yrs::{Doc, GetString, Map, ReadTxn, StateVector, Text, TextRef, Transact, Update};

use super::Fields;
use crate::document::ItemId;
use crate::store::codec;
use crate::store::database::sql::{all, run};

/// Each writer has the number of its changes here.
type VersionVector = BTreeMap<u64, u32>;

/// Lower client ids only put in a text as it was before its first edit.
const FIRST_WRITER: u64 = 1 << 32;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    /// It is empty if the object was never changed, or has been deleted and its content swept away.
    #[serde(with = "serde_bytes")]
    document: Vec<u8>,
    edits: VersionVector,
    /// If the object was ever deleted, these are the edits that were known then. Any other brings it back.
    deleted: Option<VersionVector>,
}

impl Revision {
    /// Returns an id for one run of edits. Two copies of a board must never write under the same.
    pub fn new_writer() -> u64 {
        FIRST_WRITER + (crate::document::random_id() >> 12)
    }

    pub(super) fn exists(connection: &Connection, id: ItemId) -> Result<bool> {
        let query = "SELECT 1 FROM revisions WHERE batch = ? AND serial = ?";
        Ok(connection.prepare_cached(query)?.exists((id.batch as i64, id.serial))?)
    }

    /// A damaged history counts as none, since it must not keep an edit from being saved.
    pub(in crate::store) fn find(connection: &Connection, id: ItemId) -> Result<Option<Self>> {
        let mut query =
            connection.prepare_cached("SELECT data FROM revisions WHERE batch = ? AND serial = ?")?;
        let sealed: Option<Vec<u8>> =
            query.query_row((id.batch as i64, id.serial), |row| row.get(0)).optional()?;
        Ok(sealed.and_then(|sealed| codec::unseal(&sealed).ok()))
    }

    pub(in crate::store) fn update(
        transaction: &Transaction<'_>,
        id: ItemId,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let old = Self::find(transaction, id)?.unwrap_or_default();
        let mut new = old.clone();
        if change(&mut new).is_ok() && new != old { new.write(transaction, id) } else { Ok(()) }
    }

    pub(in crate::store) fn write(&self, transaction: &Transaction<'_>, id: ItemId) -> Result<()> {
        if *self == Self::default() {
            return run(
                transaction,
                "DELETE FROM revisions WHERE batch = ? AND serial = ?",
                (id.batch as i64, id.serial),
            );
        }
        let needs_sweep = !self.is_present() && !self.document.is_empty();
        run(
            transaction,
            "REPLACE INTO revisions VALUES (?, ?, ?, ?)",
            (id.batch as i64, id.serial, needs_sweep, codec::seal(self)),
        )
    }

    /// Reads the rows that meet an SQL `condition`.
    pub(in crate::store) fn read(
        connection: &Connection,
        condition: &str,
    ) -> Result<FxHashMap<ItemId, Self>> {
        let row = |row: &Row<'_>| {
            let id = ItemId { batch: row.get::<_, i64>(0)? as u64, serial: row.get(1)? };
            Ok((id, codec::unseal(row.get_ref(2)?.as_blob()?)?))
        };
        all(connection, &format!("SELECT batch, serial, data FROM revisions WHERE {condition}"), row)
            .context("the record of its edits is damaged")
    }

    /// Returns only what says how far it has come.
    pub fn version(&self) -> Self {
        Self { document: Vec::new(), edits: self.edits.clone(), deleted: self.deleted.clone() }
    }

    /// Returns whether it has every edit that `other` has.
    pub fn has_edits_of(&self, other: &Self) -> bool {
        covers(&self.edits, &other.edits)
    }

    pub fn is_present(&self) -> bool {
        self.survives(self)
    }

    /// Returns whether it has an edit that was not known when `other` was deleted, if that ever was.
    pub fn survives(&self, other: &Self) -> bool {
        other.deleted.as_ref().is_none_or(|deleted| !covers(deleted, &self.edits))
    }

    /// Returns whether it has an edit or a deletion that `other` does not know of.
    pub fn is_ahead_of(&self, other: &Self) -> bool {
        let known = highest(&other.edits, other.deleted.as_ref().filter(|_| !other.is_present()));
        let is_new = |deleted| other.deleted.as_ref().is_none_or(|known| !covers(known, deleted));
        (self.is_present() && !covers(&known, &self.edits)) || self.deleted.as_ref().is_some_and(is_new)
    }

    /// Returns whether it knows of a write that [`Self::writes`] has named.
    pub fn has_seen(&self, write: &str) -> bool {
        let parts = write
            .split_once('.')
            .and_then(|(writer, clock)| Some((u64::from_str_radix(writer, 16).ok()?, clock.parse().ok()?)));
        parts.is_some_and(|(writer, clock)| self.edits.get(&writer) > Some(&clock))
    }

    /// Returns what is left of it once the object is gone, together with the deletions that `other` knows.
    pub fn tombstone(&self, other: &Self) -> Self {
        let deleted = self
            .deleted
            .as_ref()
            .or(other.deleted.as_ref())
            .map(|some| highest(some, other.deleted.as_ref()));
        Self { deleted, ..Self::default() }
    }

    /// Joins the edits of the copies that have the object. `tombstone` has all the deletions.
    pub fn join<'a>(survivors: impl Iterator<Item = &'a Self>, tombstone: Self) -> Result<Self> {
        let (doc, mut joined) = (Doc::new(), tombstone);
        for survivor in survivors {
            apply(&doc, &survivor.document)?;
        }
        joined.store(&doc);
        Ok(joined)
    }

    /// Returns which edit last wrote each group.
    pub fn writes(&self) -> Result<FxHashMap<String, String>> {
        let doc = self.load(FIRST_WRITER)?;
        let (groups, reading) = (doc.get_or_insert_map("groups"), doc.transact());
        Ok(groups.iter(&reading).map(|(group, write)| (group.into(), write.to_string(&reading))).collect())
    }

    /// Returns the text, if it was ever edited. There are several if copies had parted under format 1.
    pub fn texts(&self) -> Result<Vec<String>> {
        let doc = self.load(FIRST_WRITER)?;
        Ok(texts_of(&doc).iter().map(|text| text.get_string(&doc.transact())).collect())
    }

    /// Takes in the text of a copy that had parted, unless the edits here started from that very text.
    pub fn add_text(&mut self, content: &str) -> Result<()> {
        let doc = self.load(FIRST_WRITER)?;
        apply(&doc, &first_text(content)).map(|()| self.store(&doc))
    }

    /// Records an object whose id another copy may make too, so that a merge chooses one of the two.
    pub(super) fn create(&mut self, writer: u64, fields: &Fields) -> Result<()> {
        self.change(
            writer,
            fields.0.keys().map(String::as_str).filter(|&group| group != Fields::TEXT).collect(),
            None,
        )
    }

    pub(super) fn delete(&mut self) -> Result<()> {
        self.deleted = Some(highest(&self.edits, self.deleted.as_ref()));
        Ok(())
    }

    /// Brings a deleted object back, as it is in `fields`.
    pub fn restore(&mut self, writer: u64, fields: &Fields) -> Result<()> {
        let text = fields.text().map(|text| (text, text));
        self.change(writer, vec!["presence"], text)
    }

    pub fn edit(&mut self, writer: u64, old: &Fields, new: &Fields) -> Result<()> {
        let mut groups = Vec::from_iter(old.differences(new));
        let is_typing = groups.contains(&Fields::TEXT);
        // A box that only grows with its text must not undo a move in another copy.
        groups.retain(|&group| !(is_typing && matches!(group, Fields::TEXT | Fields::PLACE)));
        groups.retain(|&group| group != Fields::PLACE || !old.has_same_offset(new));
        let texts = is_typing.then(|| (old.text().unwrap_or_default(), new.text().unwrap_or_default()));
        if groups.is_empty() && !is_typing { Ok(()) } else { self.change(writer, groups, texts) }
    }

    /// `texts` are the text before and after.
    fn change(&mut self, writer: u64, mut groups: Vec<&str>, texts: Option<(&str, &str)>) -> Result<()> {
        let doc = self.load(writer)?;
        let map = doc.get_or_insert_map("groups");
        if let Some((before, after)) = texts {
            if texts_of(&doc).is_empty() {
                apply(&doc, &first_text(before))?;
            }
            // Several texts become one.
            for (text, after) in
                texts_of(&doc).into_iter().zip([after].into_iter().chain(std::iter::repeat("")))
            {
                let mut writing = doc.transact_mut();
                let (start, removed, inserted) = difference(&text.get_string(&writing), after);
                text.remove_range(&mut writing, start, removed);
                text.insert(&mut writing, start, inserted);
                // Only an insertion counts as a change in yrs. Letters that follow each other are stored as one.
                groups.extend((inserted.is_empty() && removed > 0).then_some(Fields::TEXT));
            }
        }
        let write = format!("{writer:x}.{}", self.edits.get(&writer).unwrap_or(&0));
        for group in groups {
            map.insert(&mut doc.transact_mut(), group, write.as_str());
        }
        self.store(&doc);
        Ok(())
    }

    fn load(&self, writer: u64) -> Result<Doc> {
        let doc = Doc::with_client_id(writer);
        apply(&doc, &self.document).map(|()| doc)
    }

    fn store(&mut self, doc: &Doc) {
        let reading = doc.transact();
        let clients = reading.state_vector();
        self.edits = clients
            .iter()
            .map(|(client, &clock)| (client.get(), clock))
            .filter(|edit| edit.0 >= FIRST_WRITER)
            .collect();
        self.document = if clients.is_empty() {
            Vec::new()
        } else {
            reading.encode_state_as_update_v1(&StateVector::default())
        };
    }
}

fn covers(known: &VersionVector, edits: &VersionVector) -> bool {
    edits.iter().all(|(writer, count)| known.get(writer) >= Some(count))
}

fn highest(first: &VersionVector, second: Option<&VersionVector>) -> VersionVector {
    let mut highest = first.clone();
    for (&writer, &count) in second.into_iter().flatten() {
        highest.insert(writer, count.max(first.get(&writer).copied().unwrap_or(0)));
    }
    highest
}

fn apply(doc: &Doc, update: &[u8]) -> Result<()> {
    if update.is_empty() {
        return Ok(());
    }
    // yrs can panic on an update that it did not write.
    let apply =
        std::panic::AssertUnwindSafe(|| Ok(doc.transact_mut().apply_update(Update::decode_v1(update)?)?));
    std::panic::catch_unwind(apply)
        .unwrap_or_else(|_| Err(anyhow!("it cannot be read")))
        .context("the record of its edits is damaged")
}

/// Every copy that starts from this text makes the same update, so that merging them does not double it.
fn first_text(content: &str) -> Vec<u8> {
    let checksum = crc32fast::hash(content.as_bytes());
    let (doc, name) = (Doc::with_client_id(checksum.into()), format!("{checksum:08x}"));
    doc.get_or_insert_text(&*name).insert(&mut doc.transact_mut(), 0, content);
    doc.get_or_insert_map("texts").insert(&mut doc.transact_mut(), name, true);
    doc.transact().encode_state_as_update_v1(&StateVector::default())
}

fn texts_of(doc: &Doc) -> Vec<TextRef> {
    let names = doc.get_or_insert_map("texts");
    let names = std::collections::BTreeSet::from_iter(names.keys(&doc.transact()).map(String::from));
    names.into_iter().map(|name| doc.get_or_insert_text(name)).collect()
}

/// Returns where two texts start to differ, how many bytes of the old one go, and what comes in their place.
fn difference<'a>(old: &str, new: &'a str) -> (u32, u32, &'a str) {
    let common = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(same, _)| same.len_utf8()).sum()
    };
    let start = common(&mut old.chars().zip(new.chars()));
    let end = common(&mut old[start..].chars().rev().zip(new[start..].chars().rev()));
    let (removed, inserted) = (old.len() - start - end, new.len() - start - end);
    if removed > 0 && inserted > 0 {
        return (start as u32, removed as u32, &new[start..start + inserted]);
    }
    // Where letters repeat, an insertion or a deletion could lie at several places. One at the edge of a word
    // keeps that word whole if another copy edits beside it.
    let shorter = if inserted > 0 { old } else { new };
    let earliest = (shorter.len() - common(&mut old.chars().rev().zip(new.chars().rev()))).min(start);
    let starts_word = |&at: &usize| {
        shorter.is_char_boundary(at) && (at == 0 || shorter[..at].ends_with(char::is_whitespace))
    };
    let ends_word = |&at: &usize| shorter[at..].chars().next().is_none_or(char::is_whitespace);
    let start =
        Some(start).filter(ends_word).or_else(|| (earliest..=start).rfind(starts_word)).unwrap_or(earliest);
    (start as u32, removed as u32, &new[start..start + inserted])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(revision: &Revision, old: &str, new: &str) -> Revision {
        let [old, new] = [old, new].map(|text| {
            let mut fields = Fields::default();
            fields.set_text(text.into());
            fields
        });
        let mut revision = revision.clone();
        revision.edit(Revision::new_writer(), &old, &new).unwrap();
        revision
    }

    #[test]
    fn words_typed_in_two_copies_both_stay_and_deleted_ones_leave_nothing() {
        let ours = typed(&Revision::default(), "naïve secret 🦀 plan", "naïve 🦀 plan");
        let theirs = typed(&Revision::default(), "naïve secret 🦀 plan", "naïve secret 🦀 new plan");
        for pair in [[&ours, &theirs], [&theirs, &ours]] {
            let joined = Revision::join(pair.into_iter(), Revision::default()).unwrap();
            assert_eq!(joined.texts().unwrap(), ["naïve 🦀 new plan"]);
            assert!(memchr::memmem::find(&joined.document, b"ecret").is_none());
        }
    }

    #[test]
    fn a_word_stays_whole_when_the_one_beside_it_is_deleted() {
        let mut ours = Revision::default();
        for &[old, new] in ["the end", "tthe end", "tathe end", "tatthe end", "tat the end"].array_windows() {
            ours = typed(&ours, old, new);
        }
        let theirs = typed(&Revision::default(), "the end", "end");
        let joined = Revision::join([&ours, &theirs].into_iter(), Revision::default()).unwrap();
        assert_eq!(joined.texts().unwrap(), ["tat end"]);
    }

    #[test]
    fn only_an_edit_that_the_deleter_had_not_seen_survives() {
        let seen = typed(&Revision::default(), "a", "ab");
        let mut deleted = seen.clone();
        deleted.delete().unwrap();
        assert!(!deleted.is_present() && !seen.survives(&deleted) && !Revision::default().survives(&deleted));
        assert!(typed(&seen, "ab", "a").survives(&deleted));
    }
}

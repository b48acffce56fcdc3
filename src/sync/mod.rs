//! Merging copies of a board. The result does not depend on which copy is merged into which, and merging
//! again changes nothing. `docs/merging.md` has the rules.

mod copies;
pub mod delta;
mod fields;
pub mod incoming;
mod ink;
mod objects;
pub mod outgoing;
mod repairs;
mod summary;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, ensure};

pub(crate) use copies::{conflict_copies, is_conflict_name};
pub use summary::Summary;

use crate::document::{Item, by_chunk};
use crate::store::history::{Revision, SETTINGS};
use crate::store::{BoardFile, Change, Check, Drafts, MergedHistory, Replica, is_same_place};

/// What one copy must change to have all of another's work too. Making it writes nothing.
pub struct Merge {
    /// These are items of our copy.
    remove: Vec<Item>,
    /// They may read their points and their files from the other copy.
    add: Vec<Item>,
    /// It is `None` if the other copy knows of no edit that ours does not.
    history: Option<MergedHistory>,
    pub summary: Summary,
}

/// Reads all of another copy of `board`, and refuses it by name if it is damaged or is no such copy.
pub fn read_copy(path: &std::path::Path, board: &BoardFile) -> Result<Replica> {
    let name = path.display();
    ensure!(!is_same_place(path, &board.path()), "{name}: this is the board itself; name another copy of it");
    let file = BoardFile::read(path)?;
    let own_name = crate::files::name(&board.path());
    ensure!(
        file.id() == board.id(),
        "{name}: this is no copy of {own_name}, but another board; import it instead"
    );
    let (sound, replica) = rayon::join(|| ensure_sound(path), || Replica::of(&file));
    sound.and(replica)
}

/// Reads all of a board. Damage in either copy would otherwise hide the ink that the other still has.
pub fn ensure_sound(path: &std::path::Path) -> Result<()> {
    match Check::of(path)?.damage.first() {
        Some(fault) => anyhow::bail!(
            "{}: {fault}; `quadrille check --repair` saves the rest, which can then be imported",
            path.display()
        ),
        None => Ok(()),
    }
}

/// Merges `copies` into `board`, which is first kept as an earlier version if anything is to change.
pub fn merge_into(board: &BoardFile, copies: &[Replica], drafts: &Drafts) -> Result<Vec<Summary>> {
    let (mut summaries, mut is_kept) = (Vec::new(), board.awaits_upgrade());
    for copy in copies {
        let merge = Merge::of(&Replica::of(board)?, copy)?;
        if !merge.is_empty() && !std::mem::replace(&mut is_kept, true) {
            drafts
                .keep_version(board)
                .with_context(|| format!("{}: cannot keep its earlier version", board.path().display()))?;
        }
        summaries.push(merge.save(board)?);
    }
    Ok(summaries)
}

impl Merge {
    pub fn of(ours: &Replica, theirs: &Replica) -> Result<Self> {
        Self::plan(ours, theirs).with_context(|| format!("{}: cannot merge it", theirs.path.display()))
    }

    fn plan(ours: &Replica, theirs: &Replica) -> Result<Self> {
        let (mut ledger, mut summary) = (ours.ledger.clone(), Summary::default());
        ledger.merge(&theirs.ledger);
        summary.had_parted = ours.ledger.lacks_origin_of(&theirs.ledger);
        let mut objects = objects::Objects::merged(
            [ours, theirs].map(|copy| (&copy.items[..], &copy.revisions)),
            &mut summary,
        )?;
        for shape in objects.uncut_shapes() {
            if ledger.state(shape).is_cut() {
                ledger.uncut(shape);
            }
        }
        let ink = ink::merge(ours, theirs, &ledger, &objects.arrow_targets(), &mut summary)?;
        let writer = Revision::new_writer();
        objects.keep_pages_with_notes(&ink.pages, writer, &mut summary)?;
        objects.keep_documents_together(writer)?;
        objects.part_new_documents(writer)?;
        objects.keep_arrows_attached(&ink.arrow_targets, writer)?;
        let (settings, settings_revision) = fields::merged_settings(
            [ours, theirs].map(|copy| (&copy.settings, copy.revisions.get(&SETTINGS))),
            writer,
            &mut summary,
        )?;
        summary.name_places(&objects.pages());

        let (mut remove, mut add, mut revisions) = objects.into_changes(&mut summary);
        remove.extend(ink.remove);
        add.extend(ink.add);
        revisions.extend(settings_revision);
        let is_same = revisions.is_empty() && ledger == ours.ledger && settings == ours.settings;
        let history = (!is_same).then_some(MergedHistory { ledger, revisions, settings });
        Ok(Self { remove, add, history, summary })
    }

    pub fn is_empty(&self) -> bool {
        self.remove.is_empty() && self.add.is_empty() && self.history.is_none()
    }

    /// Writes the merge into our copy's `file`, all of it or none.
    pub fn save(self, file: &BoardFile) -> Result<Summary> {
        if self.is_empty() {
            return Ok(self.summary);
        }
        let stager = file.stager()?;
        let objects = self.add.iter().filter(|item| item.z_key().is_some()).cloned().collect();
        let (mut added, unreadable) = stager.attachments(objects, |_| Ok(()))?;
        unreadable.map_or(Ok(()), Err)?;
        let (ink, left_out) = stager.copy_ink(&by_chunk(&self.add))?;
        left_out.map_or(Ok(()), Err)?;
        added.extend(ink);
        let changes =
            self.remove.into_iter().map(Change::Removed).chain(added.into_iter().map(Change::Added));
        file.commit_merge(&Vec::from_iter(changes.chain(self.history.map(Box::new).map(Change::Merged))))?;
        Ok(self.summary)
    }
}

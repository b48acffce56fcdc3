//! Finding the conflict copies that a sync client leaves beside a board.

use std::path::{Path, PathBuf};

use super::Merge;
use crate::store::{BoardFile, Replica, is_board_name};

/// Returns the conflict copies of the board at `path` that have work which it lacks, besides the `known` ones.
pub fn conflict_copies(path: &Path, known: &[PathBuf]) -> Vec<PathBuf> {
    let folder = std::path::absolute(path).unwrap_or_default().with_file_name("");
    let siblings = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut copies = Vec::from_iter(
        siblings.filter(|sibling| is_conflict_name(path, sibling) && !known.contains(sibling)),
    );
    if copies.is_empty() {
        return copies;
    }
    let Ok(ours) = BoardFile::read(path).and_then(|file| Replica::of(&file)) else { return Vec::new() };
    copies.retain(|copy| {
        let file = BoardFile::read(copy).ok().filter(|file| file.id() == ours.board_id);
        let merge = file.and_then(|file| Merge::of(&ours, &Replica::of(&file).ok()?).ok());
        merge.is_some_and(|merge| !merge.summary.brings_nothing())
    });
    copies.sort();
    copies
}

/// Syncthing adds ".sync-conflict-" and a date to the name. Dropbox, Nextcloud and Google Drive add something
/// in brackets, in the user's language.
pub fn is_conflict_name(board: &Path, other: &Path) -> bool {
    let [board_stem, stem] =
        [board, other].map(|path| path.file_stem().unwrap_or_default().to_string_lossy());
    let is_added = |rest: &str| {
        rest.to_lowercase().contains("conflict") || (rest.starts_with(" (") && rest.ends_with(')'))
    };
    is_board_name(other) && stem.strip_prefix(&*board_stem).is_some_and(is_added)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conflict_copies_are_told_from_boards_that_were_saved_under_another_name() {
        let is_conflict = |name: &str| is_conflict_name(Path::new("Week 1.quad"), Path::new(name));
        assert!(is_conflict("Week 1.sync-conflict-20270106-101500-ABCDEFG.quad"));
        assert!(
            is_conflict("Week 1 (laptop's conflicted copy 2027-01-06).quad")
                && is_conflict("Week 1 (1).quad")
        );
        assert!(!["Week 1.quad", "Week 10.quad", "Week 1 (1).pdf"].into_iter().any(is_conflict));
    }
}

//! Live sharing. Every test that opens a socket has a network namespace of its own.

mod commands;
mod copies;
mod faults;
pub mod network;
mod together;

use quadrille::formats::Source;
use quadrille::share::{Hosting, Invitation, Status, open_copy};
use quadrille::store::{BoardFile, Replica};
use quadrille::sync::Merge;

use crate::rig::{Folder, Rig, wait_for};

struct Person {
    rig: Rig,
    folder: Folder,
}

impl std::ops::Deref for Person {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl std::ops::DerefMut for Person {
    fn deref_mut(&mut self) -> &mut Rig {
        &mut self.rig
    }
}

impl Person {
    fn hosting(sources: &[Source]) -> Self {
        let folder = Folder::new();
        let mut host = Self { rig: Rig::open(folder.board(sources)), folder };
        host.session.share(Hosting::default()).unwrap();
        wait_for("there are invitations", || !host.wait(1).session.shared.invitations.is_empty());
        host
    }

    /// It takes up its copy in `folder`, if there is one.
    fn joining_in(folder: Folder, invitation: &str) -> Self {
        let invitation: Invitation = invitation.parse().unwrap();
        let mut rig = Rig::open(open_copy(&folder.path("board.quad"), &invitation).unwrap());
        rig.session.join(invitation).unwrap();
        Self { rig, folder }
    }

    fn joining(invitation: &str) -> Self {
        Self::joining_in(Folder::new(), invitation)
    }

    /// The first is for editing, and the second for viewing.
    fn invitation(&self, role: usize) -> String {
        self.session.shared.invitations[role].to_string()
    }

    fn status(&self) -> Option<&Status> {
        self.session.shared.status.as_ref()
    }

    /// It has every stroke and object where it is shown, in their order.
    fn contents(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (_, item) in self.layer().items() {
            if let Some((chunk, indices)) = item.strokes() {
                let Ok(strokes) = chunk.strokes() else { continue };
                let heads = indices.map(|index| strokes.get(index).head);
                lines.extend(
                    heads.map(|head| format!("{:?} {:.2?} {:?}", head.z_key, head.origin, head.style)),
                );
            } else if let Some(z_key) = item.z_key() {
                let object = item.object().map(|object| (object.own_text(), object.style.color));
                lines.push(format!("{z_key:?} {:.2?} {object:?}", item.exact_bounds()));
            }
        }
        lines.sort();
        lines
    }
}

/// Keeps everyone's session going until `check` holds.
#[track_caller]
fn until(what: &str, people: &mut [&mut Person], mut check: impl FnMut(&mut [&mut Person]) -> bool) {
    wait_for(what, || {
        people.iter_mut().for_each(|person| _ = person.wait(2));
        check(people)
    });
}

fn differences_between(first: &Person, other: &Person) -> Vec<String> {
    if other.status() != Some(&Status::UpToDate) || other.session.editor.is_waiting() {
        return vec![format!(
            "{:?} {:?}",
            other.status(),
            other.session.notices.shown.last().map(|it| &it.text)
        )];
    }
    let [ours, theirs] =
        [first, other].map(|person| std::collections::BTreeSet::from_iter(person.contents()));
    let [a, b] =
        [first, other].map(|person| Replica::of(&BoardFile::read(person.session.path()).unwrap()).unwrap());
    let merges = [Merge::of(&a, &b), Merge::of(&b, &a)].map(|merge| merge.unwrap().summary);
    let unmerged = merges.iter().filter(|summary| !summary.brings_nothing()).map(ToString::to_string);
    ours.symmetric_difference(&theirs).cloned().chain(unmerged).collect()
}

/// Waits until all show the same, and their files have nothing to merge.
#[track_caller]
fn converge(people: &mut [&mut Person]) {
    let (started, mut differences) = (std::time::Instant::now(), Vec::new());
    until("all copies are the same", people, |people| {
        assert!(started.elapsed().as_secs() < 80, "{differences:#?}");
        differences = people.iter().flat_map(|other| differences_between(people[0], other)).collect();
        differences.is_empty()
    });
    let contents = people[0].contents();
    let ids = std::collections::HashSet::<_>::from_iter(
        contents.iter().map(|line| line.split("id: ").nth(1).unwrap().split('}').next()),
    );
    assert_eq!(ids.len(), contents.len(), "something is doubled");
}

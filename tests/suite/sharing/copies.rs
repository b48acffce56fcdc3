//! Which file an invitation belongs to, and the way back after a guest has deleted too much.

use quadrille::share::{Hosting, Invitation, Status, place_for};
use quadrille::store::BoardFile;

use super::network::isolated;
use super::together::pair;
use super::{Person, converge, until};
use crate::rig::{Folder, Rig, wait_for};

fn share_again(host: &mut Person) -> Invitation {
    host.session.share(Hosting::default()).unwrap();
    wait_for("there are invitations", || !host.wait(1).session.shared.invitations.is_empty());
    host.invitation(0).parse().unwrap()
}

fn save_as(person: &mut Person, name: &str) {
    let path = person.folder.path(name);
    person.session.save_as(path.clone()).unwrap();
    wait_for("the board is in its new file", || person.wait(1).session.path() == path);
}

fn copy_for(guest: &Person, invitation: &Invitation) -> std::path::PathBuf {
    place_for(invitation, &guest.session.host.drafts).unwrap()
}

#[test]
fn a_copy_of_a_shared_board_has_guests_of_its_own() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        let old: Invitation = host.invitation(0).parse().unwrap();
        save_as(&mut host, "for others.quad");
        assert!(host.status().is_none());
        until("the guest is cut off", &mut [&mut guest], |guest| guest[0].status() == Some(&Status::Offline));
        let new = share_again(&mut host);
        assert!(new.secret != old.secret && new.address().id != old.address().id);
        assert_eq!(copy_for(&guest, &old), guest.session.path());
        assert!(!guest.session.takes(&new) && !copy_for(&guest, &new).exists());
    });
}

#[test]
fn a_draft_that_is_named_stays_shared_with_the_same_invitations() {
    isolated(|| {
        let folder = Folder::new();
        let mut host = Person { rig: Rig::open(BoardFile::create_draft(&folder.drafts()).unwrap()), folder };
        let invitation = share_again(&mut host);
        let mut guest = Person::joining(&invitation.to_string());
        converge(&mut [&mut host, &mut guest]);
        save_as(&mut host, "named.quad");
        host.stroke(&[(100.0, 100.0), (200.0, 100.0)]);
        until("the guest has the stroke", &mut [&mut host, &mut guest], |both| {
            both[1].layer().item_count() == 1
        });
        assert_eq!(share_again(&mut host), invitation);
    });
}

#[test]
fn a_viewers_copy_is_not_used_for_editing() {
    isolated(|| {
        let mut host = Person::hosting(&[]);
        let mut viewer = Person::joining(&host.invitation(1));
        converge(&mut [&mut host, &mut viewer]);
        let [edit, view] = [0, 1].map(|role| host.invitation(role).parse::<Invitation>().unwrap());
        assert!(viewer.session.takes(&view) && copy_for(&viewer, &view) == viewer.session.path());
        assert!(!viewer.session.takes(&edit) && !copy_for(&viewer, &edit).exists());
    });
}

#[test]
fn a_version_is_kept_before_a_guest_deletes_everything_and_can_be_shared_afresh() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        // This uses up the version that is due anyway.
        host.stroke(&[(100.0, 50.0), (200.0, 50.0)]).keys("Ctrl+Z");
        for y in [100.0, 150.0, 200.0] {
            host.stroke(&[(100.0, y), (200.0, y)]);
        }
        converge(&mut [&mut host, &mut guest]);
        guest.keys("Ctrl+A Delete");
        until("all is gone", &mut [&mut host, &mut guest], |both| both[0].layer().item_count() == 0);
        host.session.flush();
        let drafts = host.session.host.drafts.clone();
        let restored = BoardFile::open(&drafts.versions()[0].restore(&drafts).unwrap()).unwrap();
        host.rig = Rig::with_host(restored, host.session.host.clone());
        assert_eq!(host.layer().item_count(), 3);
        assert!(!copy_for(&guest, &share_again(&mut host)).exists(), "the guest's deletions stay behind");
    });
}

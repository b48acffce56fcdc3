//! Several people on one board at once.

use quadrille::document::Ruling;
use quadrille::editor::{Button, Command, Input, Key, LayerCommand, PageCommand, Typed};
use quadrille::formats::Source;
use quadrille::share::Status;

use super::network::isolated;
use super::{Person, converge, until};
use crate::rig::{SAMPLE_PDF, color_at};

/// Both look at the same place.
pub(super) fn pair(sources: &[Source]) -> (Person, Person) {
    let mut host = Person::hosting(sources);
    let mut guest = Person::joining(&host.invitation(0));
    converge(&mut [&mut host, &mut guest]);
    host.look_at((400.0, 300.0), 1.0);
    guest.look_at((400.0, 300.0), 1.0);
    (host, guest)
}

fn shows(person: &mut Person, at: (f64, f64), color: [u8; 3]) -> bool {
    color_at(&person.session.frame(0).to_pixmap(), at) == color
}

#[test]
fn ink_and_the_laser_show_while_they_are_drawn_and_a_view_can_be_followed() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        guest.hold(Button::Primary, &[(100.0, 100.0), (300.0, 100.0)]);
        until("wet ink shows", &mut [&mut host, &mut guest], |both| {
            shows(both[0], (200.0, 100.0), [0x1d; 3])
        });
        assert_eq!((host.layer().item_count(), &*host.session.shared.people.all[&1].name), (0, "Guest 1"));
        guest.input(Input::Release(Button::Primary));
        converge(&mut [&mut host, &mut guest]);
        assert!(host.layer().item_count() == 1 && shows(&mut host, (200.0, 100.0), [0x1d; 3]));

        guest.session.rename("Grace\n".into());
        until("the name changes", &mut [&mut host, &mut guest], |both| {
            &*both[0].session.shared.people.all[&1].name == "Grace"
        });

        host.keys("K").hold(Button::Primary, &[(100.0, 400.0)]).wait(20).wait(20);
        host.input(Input::Move { at: (300.0, 400.0).into(), pressure: None });
        until("the laser shows", &mut [&mut host, &mut guest], |both| {
            shows(both[1], (200.0, 400.0), [0xff, 0x2d, 0x3d])
        });
        host.input(Input::Release(Button::Primary)).look_at((5000.0, 70.0), 2.0).session.gather();
        until("the guest follows", &mut [&mut host, &mut guest], |both| both[0].view() == both[1].view());
        assert!(guest.look_at((0.0, 0.0), 1.0).wait(1).session.shared.people.following.is_none());
    });
}

#[test]
fn undo_takes_back_only_ones_own_work() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        host.stroke(&[(100.0, 100.0), (200.0, 100.0)]).stroke(&[(100.0, 200.0), (200.0, 200.0)]);
        host.keys("Ctrl+A V").stroke(&[(150.0, 100.0), (150.0, 150.0)]);
        converge(&mut [&mut host, &mut guest]);
        guest.stroke(&[(500.0, 500.0), (600.0, 500.0)]).keys("V").stroke(&[(150.0, 250.0), (150.0, 400.0)]);
        converge(&mut [&mut host, &mut guest]);
        let heights = |person: &Person| {
            let mut all = Vec::from_iter(
                crate::rig::samples_of(person.layer()).iter().map(|it| it[0].position.y.round() as i32),
            );
            all.sort();
            all
        };
        assert_eq!(heights(&host), [150, 400, 500]);
        for (key, wanted) in [
            ("Ctrl+Z", &[100, 400, 500][..]),
            ("Ctrl+Z", &[100, 400, 500]),
            ("Ctrl+Z", &[400, 500]),
            ("Ctrl+Y", &[100, 400, 500]),
        ] {
            host.keys(key);
            converge(&mut [&mut host, &mut guest]);
            assert_eq!(heights(&guest), wanted);
        }
    });
}

#[test]
fn two_people_type_in_one_text() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        host.keys("T").stroke(&[(100.0, 100.0)]).type_text("middle");
        converge(&mut [&mut host, &mut guest]);
        guest
            .keys("Ctrl+A")
            .input(Input::StartLabel)
            .input(Input::Type(Typed::Key(Key::Home, Default::default())));
        for (first, last) in "a start, ".chars().zip(", the end".chars()) {
            guest.type_text(&first.to_string());
            host.type_text(&last.to_string());
            std::thread::sleep(std::time::Duration::from_millis(20));
            guest.wait(1);
        }
        converge(&mut [&mut host, &mut guest]);
        assert_eq!(host.objects()[0].own_text(), Some("a start, middle, the end"));
    });
}

#[test]
fn a_layer_that_becomes_private_leaves_the_guest_and_comes_back_when_it_is_public() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        host.input(Input::Layers(LayerCommand::Add)).stroke(&[(100.0, 100.0), (200.0, 100.0)]);
        host.keys("R").stroke(&[(300.0, 300.0), (400.0, 400.0)]);
        converge(&mut [&mut host, &mut guest]);
        let layer = host.session.editor.board.chosen_layer;
        host.session.editor.board.settings.layers.edit(layer, |it| it.private = true);
        until("the layer leaves", &mut [&mut host, &mut guest], |both| both[1].layer().item_count() == 0);

        host.keys("P").hold(Button::Primary, &[(100.0, 500.0), (300.0, 500.0)]).wait(20).wait(20);
        guest.stroke(&[(500.0, 100.0), (600.0, 100.0)]);
        until("the guest's stroke arrives", &mut [&mut host, &mut guest], |both| {
            both[0].layer().item_count() == 3
        });
        assert!(shows(&mut guest, (200.0, 500.0), [0xff; 3]));
        host.input(Input::Release(Button::Primary))
            .session
            .editor
            .board
            .settings
            .layers
            .edit(layer, |it| it.private = false);
        converge(&mut [&mut host, &mut guest]);
        assert_eq!(guest.layer().item_count(), 4);
    });
}

#[test]
fn a_page_that_is_deleted_while_a_guest_writes_on_it_offline_stays() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[Source::File(SAMPLE_PDF.into())]);
        guest.session.disconnect();
        guest.stroke(&[(300.0, 300.0), (400.0, 300.0)]);
        let board = &mut host.session.editor.board;
        board
            .commit(quadrille::board::Transaction::replace(
                board.layer().pages().take(2).map(|page| page.0).collect(),
                Vec::new(),
            ))
            .unwrap();
        host.wait(1).session.flush();
        guest.session.join(host.invitation(0).parse().unwrap()).unwrap();
        converge(&mut [&mut host, &mut guest]);
        assert_eq!((host.layer().page_count(), host.layer().stroke_count()), (2, 1));
    });
}

#[test]
fn a_page_that_was_deleted_with_its_ink_stays_deleted_when_a_guest_returns() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[Source::File(SAMPLE_PDF.into())]);
        host.stroke(&[(300.0, 300.0), (400.0, 300.0)]);
        converge(&mut [&mut host, &mut guest]);
        guest.session.disconnect();
        host.command(Command::Page(PageCommand::Delete)).finish().session.flush();
        guest.session.join(host.invitation(0).parse().unwrap()).unwrap();
        converge(&mut [&mut host, &mut guest]);
        assert_eq!((guest.layer().page_count(), guest.layer().stroke_count()), (2, 0));
    });
}

#[test]
fn a_pdf_and_a_large_edit_reach_the_others_while_they_are_connected() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[Source::Demo { strokes: 5000 }]);
        let mut viewer = Person::joining(&host.invitation(1));
        guest.keys("Ctrl+A Right").import(SAMPLE_PDF);
        converge(&mut [&mut host, &mut guest, &mut viewer]);
        assert_eq!((viewer.layer().page_count(), viewer.layer().stroke_count()), (3, 5000));
        host.keys("Ctrl+A Delete");
        converge(&mut [&mut host, &mut guest, &mut viewer]);
        assert_eq!(viewer.layer().stroke_count(), 0);
        host.keys("Ctrl+Z");
        converge(&mut [&mut host, &mut guest, &mut viewer]);
        assert_eq!(viewer.layer().stroke_count(), 5000);
    });
}

#[test]
fn an_arrow_stays_attached_when_two_people_move_its_two_boxes_at_once() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        for left in [100.0, 500.0] {
            host.keys("R").stroke(&[(left, 100.0), (left + 100.0, 200.0)]);
        }
        host.keys("A").stroke(&[(150.0, 150.0), (550.0, 150.0)]);
        converge(&mut [&mut host, &mut guest]);
        host.keys("Esc V").hold(Button::Primary, &[(130.0, 100.0), (130.0, 400.0)]);
        guest.keys("V").stroke(&[(530.0, 100.0), (530.0, 400.0)]).session.flush();
        host.input(Input::Release(Button::Primary));
        converge(&mut [&mut host, &mut guest]);
        assert!(
            guest.objects().iter().all(|object| object.bounds().min.y > 380.0) && guest.objects().len() == 3
        );
    });
}

#[test]
fn shapes_that_one_person_cuts_while_another_moves_them_stay_whole() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        host.keys("R")
            .stroke(&[(100.0, 100.0), (200.0, 200.0)])
            .keys("R")
            .stroke(&[(300.0, 100.0), (400.0, 200.0)]);
        converge(&mut [&mut host, &mut guest]);
        guest.session.disconnect();
        guest.keys("Shift+E").stroke(&[(50.0, 150.0), (450.0, 150.0)]);
        host.keys("Esc V").stroke(&[(330.0, 100.0), (330.0, 400.0)]).session.flush();
        guest.session.join(host.invitation(0).parse().unwrap()).unwrap();
        converge(&mut [&mut host, &mut guest]);
        let pieces = crate::rig::samples_of(guest.layer());
        assert!(guest.objects().len() == 1 && !pieces.is_empty());
        assert!(pieces.iter().flatten().all(|sample| sample.position.x < 250.0));
    });
}

#[test]
fn removing_someone_or_stopping_kills_the_old_invitations() {
    isolated(|| {
        let (mut host, mut removed) = pair(&[]);
        let (old, mut other) = (host.invitation(0), Person::joining(&host.invitation(0)));
        converge(&mut [&mut host, &mut removed, &mut other]);
        host.session.remove_person(1);
        let mut late = None;
        until("the guest is removed", &mut [&mut host, &mut removed], |both| {
            both[1].status().is_none() && both[0].invitation(0) != old
        });
        let is_refused = |people: &mut [&mut Person]| {
            people[0].session.notices.shown.iter().any(|it| it.text.contains("no longer valid"))
        };
        until("the old invitation is refused", &mut [late.insert(Person::joining(&old))], is_refused);

        let renewed = host.invitation(0);
        let kept =
            |other: &Person| quadrille::share::Membership::of(&other.session.secrets()).unwrap().invitation;
        until("the other has the new one", &mut [&mut host, &mut other], |both| {
            kept(both[1]).to_string() == renewed
        });
        assert!(other.status() == Some(&Status::UpToDate));
        host.session.stop_sharing().unwrap();
        until("the other is told", &mut [&mut other], |other| other[0].status().is_none());
        host.session.share(Default::default()).unwrap();
        until("that one is refused too", &mut [late.insert(Person::joining(&renewed))], is_refused);
    });
}

/// One edit, in a small area so that people get in each other's way.
pub(super) fn act(person: &mut Person, random: &mut fastrand::Rng) {
    let mut point =
        || (100.0 + 10.0 * f64::from(random.u8(0..30)), 100.0 + 10.0 * f64::from(random.u8(0..30)));
    let line = [point(), point()];
    match random.u8(0..16) {
        0..4 => person.keys("P").stroke(&line),
        4 => person.keys("R").stroke(&line),
        5 => person.keys("A").stroke(&line),
        6 => person.keys("E").stroke(&line),
        7 | 8 => person.keys("Shift+E").stroke(&line),
        9 => person.keys("V").stroke(&line).keys("Delete"),
        10 | 11 => person.keys("V").stroke(&line).keys("Right"),
        12 => person
            .keys("T")
            .stroke(&line[..1])
            .type_text("word")
            .input(Input::Type(Typed::Key(Key::Escape, Default::default()))),
        13 | 14 => person.keys("Ctrl+Z"),
        _ => person.keys("Ctrl+Y"),
    };
}

#[test]
fn three_people_who_edit_at_random_end_with_the_same_board() {
    isolated(|| {
        for seed in 0..std::env::var("QUADRILLE_HISTORIES").map_or(3, |count| count.parse().unwrap()) {
            let ((mut host, mut first), mut random) = (pair(&[]), fastrand::Rng::with_seed(seed));
            let (invitation, mut second) = (host.invitation(0), Person::joining(&host.invitation(0)));
            let mut people = [&mut host, &mut first, &mut second];
            converge(&mut people);
            people[2].look_at((400.0, 300.0), 1.0);
            for step in 0..150 {
                match step {
                    50 => people[2].session.disconnect(),
                    100 => people[2].session.join(invitation.parse().unwrap()).unwrap(),
                    _ => act(people[random.usize(0..3)], &mut random),
                }
                std::thread::sleep(std::time::Duration::from_millis(random.u64(0..20)));
                people.iter_mut().for_each(|person| _ = person.wait(1));
            }
            println!("seed {seed}");
            converge(&mut people);
            assert!(people[0].layer().item_count() > 5);
        }
    });
}

#[test]
fn what_a_guest_draws_on_a_layer_that_the_host_has_made_private_stays_with_everyone() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        host.stroke(&[(100.0, 100.0), (200.0, 100.0)]);
        converge(&mut [&mut host, &mut guest]);
        guest.session.disconnect();
        host.session.editor.board.settings.layers.edit(0, |it| it.private = true);
        host.wait(1).session.flush();
        guest.stroke(&[(100.0, 300.0), (200.0, 300.0)]).keys("R").stroke(&[(300.0, 300.0), (400.0, 400.0)]);
        let public = |person: &Person| {
            let items = person.layer().items().filter(|(_, item)| item.tags().layer != 0);
            items.map(|(_, item)| item.count()).sum::<u64>()
        };
        // The second time, the host withholds whatever is on the private layer by then.
        for _ in 0..2 {
            guest.session.disconnect();
            guest.session.join(host.invitation(0).parse().unwrap()).unwrap();
            until("the guest has only their own work", &mut [&mut host, &mut guest], |both| {
                both.iter().all(|person| public(person) == 2)
                    && both[1].layer().item_count() == 2
                    && both[1].status() == Some(&Status::UpToDate)
            });
        }
        assert_eq!(host.layer().item_count(), 3);
        assert_ne!(guest.session.editor.board.current_layer(), Some(0));
    });
}

#[test]
fn a_layer_that_was_private_for_a_while_comes_back_as_the_host_has_it() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        let listed = |person: &Person| person.session.editor.board.listed_layers();
        for _ in 0..2 {
            host.input(Input::Layers(LayerCommand::Add));
        }
        for id in [0, listed(&host)[1].id] {
            for (private, name, count) in [(true, "Draft", 2), (true, "Answers", 2), (false, "Answers", 3)] {
                host.session.editor.board.settings.layers.edit(id, |layer| {
                    (layer.private, layer.name) = (private, name.into());
                });
                host.wait(1).session.flush();
                // The guest's edit sends all its settings back.
                let paper = if name == "Draft" {
                    Ruling::Dotted
                } else if private {
                    Ruling::Ruled
                } else {
                    Ruling::Plain
                };
                until("the guest has the public layers", &mut [&mut host, &mut guest], |both| {
                    listed(both[1]).len() == count
                });
                guest.input(Input::Command(Command::Paper(paper)));
                until("the host has the paper", &mut [&mut host, &mut guest], |both| {
                    both[0].session.editor.board.settings.paper == paper
                });
            }
            assert_eq!(listed(&host), listed(&guest));
            assert!(listed(&host).iter().any(|layer| layer.id == id && layer.name == "Answers"));
        }
    });
}

#[test]
fn what_a_guest_does_to_a_layer_that_they_keep_private_leaves_the_hosts_alone() {
    isolated(|| {
        let (mut host, mut guest) = pair(&[]);
        host.input(Input::Layers(LayerCommand::Add));
        let layers = host.session.editor.board.listed_layers();
        until("the guest has the layer", &mut [&mut host, &mut guest], |both| {
            both[1].session.editor.board.listed_layers() == layers
        });
        let settings = &mut guest.session.editor.board.settings;
        settings.layers.edit(layers[1].id, |layer| (layer.private, layer.name) = (true, "Mine".into()));
        settings.paper = Ruling::Dotted;
        until("the host has the paper", &mut [&mut host, &mut guest], |both| {
            both[0].session.editor.board.settings.paper == Ruling::Dotted
        });
        assert_eq!(host.session.editor.board.listed_layers(), layers);
    });
}

#[test]
fn an_arrow_follows_the_stroke_that_another_person_has_moved() {
    isolated(|| {
        for host_moves in [false, true] {
            let (mut host, mut guest) = pair(&[]);
            host.stroke(&[(100.0, 100.0), (300.0, 100.0)]);
            converge(&mut [&mut host, &mut guest]);
            guest.session.disconnect();
            let (mover, other) = if host_moves { (&mut host, &mut guest) } else { (&mut guest, &mut host) };
            other.keys("A").stroke(&[(600.0, 50.0), (400.0, 80.0), (200.0, 100.0)]).session.flush();
            mover.keys("V").stroke(&[(200.0, 100.0), (200.0, 130.0), (200.0, 150.0)]).session.flush();
            guest.session.join(host.invitation(0).parse().unwrap()).unwrap();
            converge(&mut [&mut host, &mut guest]);
            let tip = guest.objects()[0].kind.line().unwrap().points[1];
            assert!(tip.distance_to((200.0, 150.0).into()) < 2.0, "{host_moves}: {tip:?}");
        }
    });
}

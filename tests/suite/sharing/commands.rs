//! `serve` and `sync`, and what a guest may and may not get.

use quadrille::formats::Source;
use quadrille::share::Invitation;
use serde_json::{Value, json};

use super::network::{Server, isolated};
use crate::rig::{Folder, Rig, SAMPLE_PDF};

fn import(folder: &Folder, lines: &[Value]) {
    folder.write("in.jsonl", Vec::from_iter(lines.iter().map(Value::to_string)).join("\n"));
    folder.run(&["import", "board.quad", "in.jsonl"]);
}

fn text(words: &str) -> Value {
    json!({"type": "text", "text": words, "centre": [0, 0]})
}

fn exported(folder: &Folder) -> String {
    folder.run(&["export", "board.quad", "out.jsonl"]);
    String::from_utf8(folder.read("out.jsonl")).unwrap()
}

fn holds(bytes: &[u8], part: impl AsRef<[u8]>) -> bool {
    memchr::memmem::find(bytes, part.as_ref()).is_some()
}

#[test]
fn sync_brings_a_whole_board_and_takes_changes_only_from_an_editor() {
    isolated(|| {
        let [host, editor, viewer] = [(); 3].map(|()| Folder::new());
        host.board(&[Source::File(SAMPLE_PDF.into()), Source::Demo { strokes: 80_000 }]).close().unwrap();
        import(&host, &[text("from the host")]);
        let server = Server::start(&host, &[]);
        for (guest, invitation, words) in
            [(&viewer, &server.view, "from the viewer"), (&editor, &server.edit, "from the editor")]
        {
            guest.run(&["sync", "board.quad", invitation]);
            assert!(exported(guest) == exported(&host));
            import(guest, &[text(words)]);
            guest.run(&["import", "board.quad", SAMPLE_PDF]);
            guest.run(&["sync", "board.quad", invitation]);
        }
        viewer.run(&["sync", "board.quad", &server.view]);
        viewer.refuses(&["sync", "board.quad", &server.edit], &["for viewing", "new name"]);
        let secrets = [&server.edit, &server.view].map(|it| it.parse::<Invitation>().unwrap().secret);
        server.stop();
        let all = exported(&host);
        assert!(
            all == exported(&editor) && all.contains("from the editor") && !all.contains("from the viewer")
        );
        assert!(["from the editor", "from the viewer"].iter().all(|words| exported(&viewer).contains(words)));
        for folder in [host, editor, viewer] {
            folder.run(&["check", "board.quad"]);
            assert!(!secrets.iter().any(|secret| holds(&folder.read("board.quad"), secret)));
            assert!(
                !holds(&folder.read("board.quad"), "quadrille:")
                    && !folder.path(".local/state/quadrille/quadrille.log").exists()
            );
        }
    });
}

#[test]
fn a_board_of_format_1_is_shared_with_every_kind_of_item() {
    isolated(|| {
        let [host, guest] = [(); 2].map(|()| Folder::new());
        host.write("board.quad", include_bytes!("../../../fixtures/format-1.quad"));
        let server = Server::start(&host, &[]);
        guest.run(&["sync", "board.quad", &server.edit]);
        guest.run(&["sync", "board.quad", &server.edit]);
        let [theirs, ours] = [&host, &guest].map(|folder| {
            assert!(folder.run(&["check", "board.quad"]).contains("86 items"));
            folder.run(&["export", "board.quad", "out.png"]);
            crate::rig::read_png(&folder.path("out.png"))
        });
        assert!(crate::rig::look_the_same(&ours.1, &theirs.1, ours.0.width));
    });
}

#[test]
fn invitations_outlast_a_kill_but_not_a_typo_or_being_revoked() {
    isolated(|| {
        let [host, guest] = [(); 2].map(|()| Folder::new());
        import(&host, &[text("hello")]);
        let first = Server::start(&host, &[]).edit.clone();
        let server = Server::start(&host, &[]);
        assert_eq!(server.edit, first);
        for at in 0..first.len() {
            let other = if &first[at..=at] == "A" { "B" } else { "A" };
            for typo in [other, "", &first[at..=at].repeat(2)] {
                assert!([&first[..at], typo, &first[at + 1..]].concat().parse::<Invitation>().is_err());
            }
        }
        guest.refuses(&["sync", "board.quad", &first[..first.len() - 3]], &["typo"]);
        guest.run(&["sync", "board.quad", &format!(" <{}\r\n  {}>\n", &first[..40], &first[40..])]);
        guest.run(&["import", "other.quad", SAMPLE_PDF]);
        guest.refuses(&["sync", "other.quad", &first], &["another board"]);
        server.stop();

        let server = Server::start(&host, &["--new-invitations"]);
        guest.refuses(&["sync", "new.quad", &first], &["no longer valid"]);
        assert!(!guest.path("new.quad").exists());
        guest.run(&["sync", "board.quad", &server.edit]);
    });
}

#[test]
fn a_guest_gets_nothing_private_deleted_or_cropped_and_none_of_that_counts_as_deleted() {
    isolated(|| {
        use base64::Engine;
        let (folder, guest) = (Folder::new(), Folder::new());
        let mut png = std::io::Cursor::new(Vec::new());
        image::RgbImage::from_fn(40, 40, |x, _| image::Rgb([if x < 20 { 0 } else { 255 }, 0, 0]))
            .write_to(&mut png, image::ImageFormat::Png)
            .unwrap();
        folder.run(&["import", "board.quad", SAMPLE_PDF]);
        let file = json!({"type": "file", "id": "f", "name": "a.png", "data": base64::prelude::BASE64_STANDARD.encode(png.get_ref())});
        import(
            &folder,
            &[
                json!({"type": "layer", "id": "open", "name": "Open"}),
                json!({"type": "layer", "id": "own", "name": "SECRET name", "private": true}),
                json!({"type": "text", "text": "SECRET answer", "centre": [0, 100], "layer": "own"}),
                json!({"type": "stroke", "points": [[0, 0], [9, 9]], "width": 2, "color": "#000000", "layer": "own"}),
                json!({"type": "text", "text": "SECRET slip", "centre": [0, 200], "layer": "open"}),
                file,
                json!({"type": "image", "file": "f", "centre": [0, 0], "size": [20, 40], "part": [0, 0, 0.5, 1], "layer": "open"}),
            ],
        );
        let mut host = super::Person {
            rig: Rig::open(quadrille::store::BoardFile::open(&folder.path("board.quad")).unwrap()),
            folder,
        };
        let board = &mut host.session.editor.board;
        let slip = board
            .layer()
            .items()
            .find(|(_, item)| item.object().and_then(|it| it.own_text()) == Some("SECRET slip"));
        let deleted = vec![slip.unwrap().0, board.layer().pages().nth(1).unwrap().0];
        board.commit(quadrille::board::Transaction::replace(deleted, Vec::new())).unwrap();
        host.session.share(Default::default()).unwrap();
        crate::rig::wait_for("there are invitations", || !host.wait(1).session.shared.invitations.is_empty());
        let mut sync = guest.command(&["sync", "board.quad", &host.invitation(0)]).spawn().unwrap();
        super::until("the guest has synced", &mut [&mut host], |_| sync.try_wait().unwrap().is_some());
        assert!(sync.wait().unwrap().success() && !holds(&guest.read("board.quad"), "SECRET"));

        let copy = quadrille::store::BoardFile::read(&guest.path("board.quad")).unwrap().load().unwrap();
        assert_eq!((copy.item_count(), copy.page_count()), (3, 2));
        for file in copy.items().filter_map(|(_, item)| item.attachment()) {
            match image::load_from_memory(&file.bytes().unwrap()) {
                Ok(picture) => assert!(picture.to_rgb8().pixels().all(|pixel| pixel[0] == 0)),
                Err(_) => assert_eq!(
                    lopdf::Document::load_mem(&file.bytes().unwrap()).unwrap().get_pages().len(),
                    2
                ),
            }
        }
        let before = host.contents();
        host.session.merge(guest.path("board.quad"));
        assert_eq!((host.finish().layer().item_count(), host.contents()), (5, before));
        super::until("sharing goes on", &mut [&mut host], |host| {
            host[0].status() == Some(&quadrille::share::Status::UpToDate)
        });
    });
}

#[test]
fn a_relay_is_used_only_with_consent_and_reaches_a_host_that_has_no_address() {
    isolated(|| {
        use iroh_relay::server::{RelayConfig, Server as Relay, ServerConfig};
        let (runtime, mut config) = (tokio::runtime::Runtime::new().unwrap(), ServerConfig::default());
        config.relay = Some(RelayConfig::new(([127, 0, 0, 1], 3340)));
        let _relay = runtime.block_on(Relay::spawn(config)).unwrap();
        let [host, guest] = [(); 2].map(|()| Folder::new());
        import(&host, &[text("through the relay")]);
        let server = Server::start(&host, &["--relay", "http://127.0.0.1:3340", "--address", "127.0.0.1:9"]);
        guest.refuses(
            &["sync", "board.quad", &server.view],
            &["127.0.0.1:3340", "sees your IP address", "--allow-relay"],
        );
        guest.run(&["sync", "board.quad", &server.view, "--allow-relay"]);
        assert!(exported(&guest).contains("through the relay"));
    });
}

#[test]
fn an_incomplete_copy_is_never_exported_and_nor_is_a_copy_of_it() {
    isolated(|| {
        let (folder, guest) = (Folder::new(), Folder::new());
        quadrille::store::BoardFile::create_copy(&folder.path("board.quad"), 7).unwrap().close().unwrap();
        import(&folder, &[text("a start")]);
        for name in ["out.pdf", "out.png", "out.jsonl"] {
            folder.refuses(&["export", "board.quad", name], &["incomplete"]);
        }
        let server = Server::start(&folder, &[]);
        guest.refuses(&["sync", "board.quad", &server.edit], &["incomplete"]);
        assert_eq!(guest.json(&["info", "board.quad"])["incomplete"], true);
    });
}

#[test]
fn ink_arrives_whole_from_a_board_that_was_erased_in_and_closed() {
    isolated(|| {
        let [host, guest] = [(); 2].map(|()| Folder::new());
        let stroke = |row: u32| {
            let points = Vec::from_iter((0..3 + row % 7).map(|step| [50 + 9 * step, 10 * row + step % 2, 1]));
            json!({"type": "stroke", "points": points, "width": 2, "color": "#000"})
        };
        import(&host, &Vec::from_iter((0..200).map(stroke)));
        let mut rig = Rig::open(quadrille::store::BoardFile::open(&host.path("board.quad")).unwrap());
        rig.look_at((400.0, 300.0), 1.0).keys("E").stroke(&[(55.0, 100.0), (56.0, 100.0)]).finish();
        assert!((190..200).contains(&rig.layer().stroke_count()));
        rig.session.close().unwrap();
        let server = Server::start(&host, &[]);
        guest.run(&["sync", "board.quad", &server.edit]);
        assert!(exported(&guest) == exported(&host));
    });
}

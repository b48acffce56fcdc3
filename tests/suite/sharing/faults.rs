//! Bad networks, kills and broken peers.

use std::sync::atomic::Ordering;
use std::time::Duration;

use quadrille::document::{IdAllocator, Sample, StrokeStyle, Strokes};
use quadrille::formats::Source;
use quadrille::geometry::Color;
use quadrille::share::protocol::{self, ALPN, Hello, News, Request};
use quadrille::share::{Invitation, Status};
use quadrille::store::BoardFile;
use quadrille::sync::delta::Delta;

use super::network::{Process, Remote, Server, isolated};
use super::{Person, converge, until};
use crate::rig::{Folder, wait_for};

fn stroke_count(folder: &Folder) -> u64 {
    BoardFile::read(&folder.path("board.quad"))
        .and_then(|file| file.load())
        .map_or(0, |layer| layer.stroke_count())
}

#[test]
fn nothing_is_lost_or_doubled_through_loss_delay_a_partition_and_a_killed_host() {
    isolated(|| {
        let (remote, folder) = (Remote::new(Duration::from_millis(15), 0.05), Folder::new());
        let mut server = remote.serve(&folder);
        let [mut first, mut second] = [(); 2].map(|()| Person::joining(&server.edit));
        let (mut people, mut drawn) = ([&mut first, &mut second], 0u32);
        let mut draw = |people: &mut [&mut Person]| {
            for _ in 0..5 {
                for person in people.iter_mut() {
                    drawn += 1;
                    person.stroke(&[(f64::from(drawn), 100.0), (200.0, 200.0)]);
                }
                std::thread::sleep(Duration::from_millis(10));
            }
            u64::from(drawn)
        };
        converge(&mut people);
        for round in 0..4 {
            draw(&mut people);
            let all_offline =
                |people: &mut [&mut Person]| people.iter().all(|it| it.status() == Some(&Status::Offline));
            if round % 2 == 0 {
                remote.is_cut.store(true, Ordering::Relaxed);
                until("both notice", &mut people, all_offline);
            } else {
                drop(server);
                draw(&mut people);
                server = remote.serve(&folder);
            }
            let count = draw(&mut people);
            remote.is_cut.store(false, Ordering::Relaxed);
            converge(&mut people);
            assert_eq!((people[0].layer().stroke_count(), stroke_count(&folder)), (count, count));
        }
    });
}

#[test]
fn a_guest_that_is_killed_while_it_receives_has_an_incomplete_copy_and_goes_on_from_there() {
    isolated(|| {
        let (remote, host, guest) =
            (Remote::new(Duration::from_millis(5), 0.0), Folder::new(), Folder::new());
        host.board(&[Source::Demo { strokes: 100_000 }]).close().unwrap();
        let server = remote.serve(&host);
        let sync = Process(guest.command(&["sync", "board.quad", &server.edit]).spawn().unwrap());
        wait_for("some ink has arrived", || stroke_count(&guest) > 0);
        remote.is_cut.store(true, Ordering::Relaxed);
        drop(sync);
        assert!(stroke_count(&guest) < 100_000 && guest.run(&["check", "board.quad"]).contains("sound"));
        guest.refuses(&["export", "board.quad", "out.png"], &["incomplete"]);

        remote.is_cut.store(false, Ordering::Relaxed);
        let mut guest = Person::joining_in(guest, &server.edit);
        until("the rest arrives", &mut [&mut guest], |guest| guest[0].status() == Some(&Status::UpToDate));
        assert_eq!(
            [guest.layer().stroke_count(), stroke_count(&guest.folder), stroke_count(&host)],
            [100_000; 3]
        );
        guest.session.flush();
        guest.folder.run(&["export", "board.quad", "out.png", "--view", "0,0,1"]);
    });
}

#[test]
fn a_broken_or_slow_peer_is_dropped_and_a_viewer_or_a_stranger_changes_and_gets_nothing() {
    isolated(|| {
        let folder = Folder::new();
        let server = Server::start(&folder, &[]);
        let mut honest = Person::joining(&server.edit);
        let mut strokes = Strokes::default();
        let samples = [Sample { position: (0.0, 0.0).into(), pressure: 1.0 }];
        strokes.push(IdAllocator::default().allocate(), StrokeStyle::pen(1.0, Color::INK), &samples).unwrap();
        let edit = protocol::encode(&News::Edit(Delta::of_new(&strokes).into())).to_vec();
        let mut damaged = edit.clone();
        damaged[edit.len() / 2] ^= 0xff;
        let [editor, viewer] = [&server.edit, &server.view].map(|it| it.parse::<Invitation>().unwrap());

        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let enter = async |secret, news: &[u8]| {
                let endpoint = protocol::bind(None, None).await.unwrap();
                let connection = endpoint.connect(editor.address(), ALPN).await.unwrap();
                let (mut signals, mut edits) =
                    (connection.open_bi().await.unwrap(), connection.open_uni().await.unwrap());
                let _ = edits.write_all(news).await;
                let _ = signals.0.write_all(&protocol::encode(&Hello { secret, name: "x".into() })).await;
                (endpoint, connection, signals, edits)
            };
            for news in [&damaged[..], &[0xff; 8], &[0, 0, 0, 2, 99, 99]] {
                let (_endpoint, connection, _signals, _edits) = enter(editor.secret, news).await;
                assert!(matches!(
                    connection.closed().await,
                    iroh::endpoint::ConnectionError::ApplicationClosed(_)
                ));
            }
            let (_endpoint, stranger, (_, mut answers), _edits) = enter([0; 16], &edit).await;
            assert!(
                protocol::read_bytes(&mut answers, 1000).await.is_err()
                    && stranger.accept_uni().await.is_err()
            );

            let (_endpoint, connection, _signals, _edits) = enter(viewer.secret, &edit).await;
            let (mut request, mut answer) = connection.open_bi().await.unwrap();
            request.write_all(&protocol::encode(&Request::Piece(1, 0))).await.unwrap();
            assert!(protocol::read::<Result<Vec<u8>, String>>(&mut answer, 1000).await.unwrap().is_err());

            honest.stroke(&[(100.0, 100.0), (200.0, 200.0)]);
            until("the honest stroke arrives", &mut [&mut honest], |_| stroke_count(&folder) > 0);
            assert_eq!(stroke_count(&folder), 1);
            let (_endpoint, _editor, _signals, mut edits) = enter(editor.secret, &edit).await;
            until("the same edit from an editor is taken", &mut [&mut honest], |honest| {
                honest[0].layer().stroke_count() == 2
            });

            // The viewer takes nothing, so large edits fill its connection.
            let far = |step: u32| Sample {
                position: (f64::from(step * 7919 % 9973) + 1e5, 0.0).into(),
                pressure: 1.0,
            };
            for count in 3..9 {
                let mut large = Strokes::default();
                large
                    .push(
                        IdAllocator::default().allocate(),
                        StrokeStyle::pen(1.0, Color::INK),
                        &Vec::from_iter((0..100_000).map(far)),
                    )
                    .unwrap();
                edits.write_all(&protocol::encode(&News::Edit(Delta::of_new(&large).into()))).await.unwrap();
                until("the others go on", &mut [&mut honest], |honest| {
                    honest[0].layer().stroke_count() == count
                });
            }
            until("the slow viewer is dropped", &mut [&mut honest], |_| connection.close_reason().is_some());
            assert!(honest.status() == Some(&Status::UpToDate));
        });
    });
}

//! What is done with each made-up file, by the fuzzers and by the suite's seeded mutations. Bad
//! input may be refused, but it must not panic, and no number that is not finite may get in.

use std::path::PathBuf;
use std::sync::LazyLock;

use quadrille::board::{Board, BoardChange, Transaction};
use quadrille::document::DocumentLayer;
use quadrille::formats::{Import, IoContext, Source};
use quadrille::geometry::{View, WorldRect};
use quadrille::pdf::PdfWorkers;
use quadrille::render::{Assets, paint_view};
use quadrille::share::{Invitation, Signal, WetStroke};
use quadrille::store::{BoardFile, Check, Drafts, LiveReplica};
use quadrille::sync::delta::{Delta, Digest};
use quadrille::sync::incoming::{Arrival, Plan};
use quadrille::sync::outgoing::{self, Draft, Side};
use tempfile::TempDir;

const BOARD: &[u8] = include_bytes!("../../fixtures/format-1.quad");

/// Without workers, since others parse PDFs.
static ASSETS: LazyLock<Assets> = LazyLock::new(|| Assets::new(PdfWorkers::new(PathBuf::new())));

/// Imports a file, paints it, and checks that the board it leaves is sound.
pub fn import(extension: &str, bytes: &[u8]) -> anyhow::Result<()> {
    let folder = TempDir::new().unwrap();
    let [source, board] = [extension, "quad"].map(|extension| folder.path().join(format!("in.{extension}")));
    std::fs::write(&source, bytes).unwrap();
    let file = BoardFile::create(&board).unwrap();
    let io = IoContext { assets: &ASSETS, ask: &|_, _| anyhow::bail!("there is no password"), progress: &() };
    let import = Import::new(&Default::default(), file.stager().unwrap());
    file.add(import.run(&[Source::File(source)], io)?.items).unwrap();
    inspect(&file.load().unwrap());
    assert_eq!(Check::of(&board).unwrap().damage, [""; 0]);
    Ok(())
}

/// Stores `bytes`, with a right checksum, as a chunk's strokes and as its summaries. Then paints
/// the board, repairs it, and paints that.
pub fn read_chunk(bytes: &[u8]) {
    let folder = TempDir::new().unwrap();
    let [board, repaired] = ["board.quad", "repaired.quad"].map(|name| folder.path().join(name));
    std::fs::write(&board, BOARD).unwrap();
    let sealed = [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat();
    let connection = rusqlite::Connection::open(&board).unwrap();
    let only_the_chunk = "PRAGMA synchronous = OFF; DELETE FROM objects; DELETE FROM chunks WHERE count = 1;
        DELETE FROM chunk_data WHERE id NOT IN (SELECT id FROM chunks)";
    connection.execute_batch(only_the_chunk).unwrap();
    for table in ["chunk_data", "caches"] {
        connection.execute(&format!("UPDATE {table} SET data = ?"), [&sealed]).unwrap();
    }
    inspect(&BoardFile::read(&board).unwrap().load().unwrap());
    Check::of(&board).unwrap().save_readable_items(&repaired).unwrap();
    inspect(&BoardFile::read(&repaired).unwrap().load().unwrap());
}

/// Reads `bytes` as each kind of message that a peer can send. An edit that is accepted must leave a sound board.
pub fn receive(bytes: &[u8]) {
    let _ = String::from_utf8_lossy(bytes).parse::<Invitation>();
    let mut wet = WetStroke::default();
    postcard::from_bytes::<Vec<Signal>>(bytes).iter().flatten().for_each(|signal| wet.receive(signal));
    assert!(wet.to_strokes().is_none_or(|strokes| strokes.heads[0].is_valid()));
    let (delta, digest) = (postcard::from_bytes::<Delta>(bytes), postcard::from_bytes::<Digest>(bytes));
    if delta.is_err() && digest.is_err() {
        return;
    }
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("board.quad");
    std::fs::write(&path, &*SHARED_BOARD).unwrap();
    let file = BoardFile::open(&path).unwrap();
    let ours = LiveReplica::of(&file, 0).unwrap();
    drop(digest.map(|digest| Draft::of(&ours, digest, Side::Host)));
    let Some(arrival) = delta.ok().and_then(|delta| Arrival::of(&delta, &ours.stager, Side::Guest).ok())
    else {
        return;
    };
    let (mut plan, mut board) = (Plan::new(&ours, Side::Host), Board::load(&file).unwrap());
    let _ = plan.add(&arrival);
    if let Some(edit) = plan.finish(Box::new(|| ())).unwrap() {
        board.apply_remote(edit).unwrap();
        board.save_to(&file).unwrap();
        inspect(board.layer());
        assert_eq!(LiveReplica::of(&file, 0).unwrap().item_count(), board.layer().item_count());
    }
}

/// The fixture, upgraded.
static SHARED_BOARD: LazyLock<Vec<u8>> = LazyLock::new(|| with_fixture(|_| ()).1);

fn with_fixture<T>(work: impl FnOnce(&BoardFile) -> T) -> (T, Vec<u8>) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("board.quad");
    std::fs::write(&path, BOARD).unwrap();
    let file = BoardFile::open(&path).unwrap();
    file.prepare_upgrade(Some(Drafts::within(folder.path())), Box::new(|_| ()));
    LiveReplica::of(&file, 0).unwrap();
    (work(&file), std::fs::read(&path).unwrap())
}

/// Returns sound messages for [`receive`] to start from: what a peer sends once it has deleted an item, or
/// brought it back.
pub fn messages() -> Vec<Vec<u8>> {
    let edit = |file: &BoardFile| {
        let (mut board, mut ours) = (Board::load(file).unwrap(), LiveReplica::of(file, 0).unwrap());
        let mut messages = vec![postcard::to_stdvec(&outgoing::digest(&ours)).unwrap()];
        for key in Vec::from_iter(board.layer().items().map(|(key, _)| key)) {
            board.commit(Transaction::replace(vec![key], Vec::new())).unwrap();
            for _ in 0..2 {
                let changes = Vec::from_iter(
                    board.take_changes().into_iter().filter_map(BoardChange::into_file_change),
                );
                file.commit(&changes).unwrap();
                let touched = ours.follow(&changes, true).unwrap();
                messages.push(
                    postcard::to_stdvec(&outgoing::of_commit(&ours, &touched, Side::Guest).unwrap().0)
                        .unwrap(),
                );
                board.undo().unwrap();
            }
        }
        messages
    };
    with_fixture(edit).0
}

fn inspect(layer: &DocumentLayer) {
    for (_, item) in layer.items() {
        let bounds = item.exact_bounds();
        assert!(bounds.min.is_finite() && bounds.max.is_finite());
        for strokes in item.strokes().and_then(|(chunk, _)| chunk.strokes().ok()).iter() {
            let mut samples = strokes.iter().flat_map(|stroke| stroke.samples());
            assert!(samples.all(|sample| sample.position.is_finite() && sample.pressure.is_finite()));
        }
    }
    // From near, and from where summaries stand in for the strokes.
    for (side, scale) in [(640.0, 0.3), (6400.0, 0.005)] {
        let view = View::of_area(WorldRect::from_size((side, side).into()), scale);
        paint_view(layer, &view, &Default::default(), &ASSETS);
    }
}

//! What is done with each made-up file, by the fuzzers and by the suite's seeded mutations. Bad
//! input may be refused, but it must not panic, and no number that is not finite may get in.

use std::path::PathBuf;
use std::sync::LazyLock;

use quadrille::document::DocumentLayer;
use quadrille::formats::{Import, IoContext, Source};
use quadrille::geometry::{View, WorldRect};
use quadrille::pdf::PdfWorkers;
use quadrille::render::{Assets, paint_view};
use quadrille::store::{BoardFile, Check};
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

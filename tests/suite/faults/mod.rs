//! Injected faults and strangers' files. For a longer run, set `QUADRILLE_KILLS` or
//! `QUADRILLE_MUTATIONS` to a count.
#![cfg(target_os = "linux")]

mod damage;
mod limits;
mod mutations;
mod saving;
mod syncing;
mod workers;

use rusqlite::Connection;

use crate::rig::{Folder, refusal};
use crate::store::FORMAT_1;

const XOURNAL: &str = include_str!("../../../fixtures/notes.xopp");
const RNOTE: &str = include_str!("../../../fixtures/notes.rnote");
const EXCALIDRAW: &str = include_str!("../../../fixtures/notes.excalidraw");
const PAGE_BYTES: usize = 8192;
/// Memory in KiB, and processor seconds. The program's own mappings count towards the memory.
const CAPPED: &str = "ulimit -v 1800000; ulimit -t 60; exec";
const DOT: &str = r##"{"type":"stroke","points":[[1,2]],"width":2,"color":"#000"}"##;

fn rounds(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |count| count.parse().unwrap())
}

fn connect(folder: &Folder) -> Connection {
    let connection = Connection::open(folder.path("board.quad")).unwrap();
    connection.execute_batch("PRAGMA synchronous = OFF").unwrap();
    connection
}

/// With the fixture as `board.quad`, after `sql`.
fn altered(sql: &str) -> Folder {
    let folder = Folder::new();
    folder.write("board.quad", FORMAT_1);
    connect(&folder).execute_batch(sql).unwrap();
    folder
}

fn exported(folder: &Folder, board: &str) -> String {
    folder.run(&["export", board, "out.jsonl"]);
    String::from_utf8(folder.read("out.jsonl")).unwrap()
}

fn strokes_in(folder: &Folder, board: &str) -> u64 {
    folder.json(&["info", board])["strokes"].as_u64().unwrap()
}

fn names_in(folder: &Folder) -> std::collections::BTreeSet<std::ffi::OsString> {
    let names = folder.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    // The folder is also the program's home.
    names.filter(|name| name != ".local").collect()
}

/// Like [`Folder::refuses`], with the shell's words `before` the program's name.
#[track_caller]
fn refuses_under(before: &str, folder: &Folder, arguments: &[&str], words: &[&str]) {
    let mut command = folder.command_under(&["sh", "-c", &format!("{before} \"$0\" \"$@\"")], arguments);
    // Each thread reserves address space, so the cap would otherwise depend on the machine.
    command.envs([("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "2")]);
    refusal(command, words);
}

//! Decoding a file, and every file inside it, in search of secrets.
//!
//! A secret is the word SECRET with the name of its place, or anything magenta.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;

use crate::rig::Folder;

pub const PASSWORD: &str = "pw";

pub fn secrets_in(file: &[u8]) -> Vec<String> {
    let mut found = words_in(file);
    if let Ok(picture) = image::load_from_memory(file) {
        let is_magenta = |[red, green, blue]: [u8; 3]| red > 200 && green < 60 && blue > 200;
        found.extend(picture.to_rgb8().pixels().any(|pixel| is_magenta(pixel.0)).then(|| "pixels".into()));
    }
    found.extend(files_in(file).iter().flat_map(|inner| secrets_in(inner)));
    found.sort();
    found.dedup();
    found
}

fn words_in(bytes: &[u8]) -> Vec<String> {
    let word =
        |start: usize| bytes[start..].iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'-');
    let words =
        memmem::find_iter(bytes, "SECRET").map(|start| word(start).map(|&byte| char::from(byte)).collect());
    // This is how our own writers spell the colour, when they draw letters as outlines.
    let is_painted =
        ["#ff00ff", "1 0 1 RG"].iter().any(|paint| memmem::find(bytes, paint.as_bytes()).is_some());
    words.chain(is_painted.then(|| "paint".into())).collect()
}

/// Those that a board, JSON Lines, an SVG or a PDF holds. A PDF's streams and text count as files.
pub fn files_in(file: &[u8]) -> Vec<Vec<u8>> {
    let folder = Folder::new();
    folder.write("file", file);
    if file.starts_with(b"SQLite") {
        let connection = rusqlite::Connection::open(folder.path("file")).unwrap();
        let mut pieces = connection.prepare("SELECT file, data FROM pieces ORDER BY file, number").unwrap();
        let pieces: Vec<(i64, Vec<u8>)> =
            pieces.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
        return pieces
            .chunk_by(|a, b| a.0 == b.0)
            .map(|file| file.iter().flat_map(|piece| piece.1.clone()).collect())
            .collect();
    }
    if file.starts_with(b"%PDF") {
        let run = |program: &str, arguments: &str| {
            let output = Command::new(program)
                .args(arguments.split(' '))
                .current_dir(folder.path(""))
                .output()
                .unwrap();
            output.status.success().then_some(output.stdout)
        };
        let unpack =
            "--warning-exit-0 --decrypt --qdf --decode-level=specialized --preserve-unreferenced file open";
        run("qpdf", &format!("--password={PASSWORD} {unpack}")).or_else(|| run("qpdf", unpack)).unwrap();
        run("pdfimages", "-png open picture").unwrap();
        let names = folder
            .path("")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let pictures = names.filter(|name| name.starts_with("picture")).map(|name| folder.read(&name));
        // Without its first byte, it is not taken for a PDF again.
        return pictures
            .chain([folder.read("open")[1..].into(), run("pdftotext", "open -").unwrap()])
            .collect();
    }
    let starts = ["base64,", "\"data\":\""]
        .into_iter()
        .flat_map(|start| memmem::find_iter(file, start).map(move |at| at + start.len()));
    let digits = |start: usize| {
        file[start..].iter().copied().take_while(|&byte| byte != b'"').filter(|&byte| byte != b' ')
    };
    starts.map(|start| BASE64_STANDARD.decode(digits(start).collect::<Vec<_>>()).unwrap()).collect()
}

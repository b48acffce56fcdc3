//! Telling what a file holds, from its first bytes where they say, and otherwise from its name.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use anyhow::{Result, bail};

use super::unpack;

pub const IMPORTED_EXTENSIONS: [&str; 19] = [
    "pdf",
    "xopp",
    "xoj",
    "rnote",
    "excalidraw",
    "md",
    "jsonl",
    "ndjson",
    "png",
    "jpg",
    "jpeg",
    "jfif",
    "webp",
    "gif",
    "tif",
    "tiff",
    "bmp",
    "svg",
    "svgz",
];
const START_BYTES: u64 = 4096;

pub(super) enum Kind {
    Pdf,
    Picture,
    GzippedSvg,
    Xournal,
    Rnote,
    Excalidraw,
    /// This is an Excalidraw drawing in a note of Obsidian's.
    ExcalidrawNote,
    JsonLines,
}

impl Kind {
    pub fn of(path: &Path, mut file: &File) -> Result<Self> {
        let mut start = Vec::new();
        file.take(START_BYTES).read_to_end(&mut start)?;
        refuse_heif(&start)?;
        let is_gzipped = unpack::starts_with(file, unpack::GZIP)?;
        let text = unpack::start_of_text(file, START_BYTES)?;
        file.rewind()?;
        let svg = if is_gzipped { Self::GzippedSvg } else { Self::Picture };
        Ok(match crate::files::extension(path).as_str() {
            _ if crate::files::is_pdf(path) => Self::Pdf,
            _ if image::guess_format(&start).is_ok_and(|format| format.reading_enabled()) => Self::Picture,
            "jsonl" | "ndjson" => Self::JsonLines,
            "xopp" | "xoj" => Self::Xournal,
            "rnote" => Self::Rnote,
            _ if text.starts_with("---") && text.contains("excalidraw-plugin") => Self::ExcalidrawNote,
            "excalidraw" | "json" => Self::Excalidraw,
            "svg" | "svgz" => svg,
            _ if text.starts_with('<') && text.contains("<xournal") => Self::Xournal,
            _ if text.starts_with('<') && text.contains("<svg") && !text.contains("<html") => svg,
            _ if text.starts_with('{') && text.contains("\"excalidraw") => Self::Excalidraw,
            _ if text.starts_with('{') && text.contains("_snapshot\"") => Self::Rnote,
            "md" => Self::ExcalidrawNote,
            known if IMPORTED_EXTENSIONS.contains(&known) => Self::Picture,
            _ => bail!(
                "this kind of file cannot be imported; use one that ends in .{}",
                IMPORTED_EXTENSIONS.join(", .")
            ),
        })
    }
}

/// Their decoders need a C build, or have a licence that would bind the whole program.
fn refuse_heif(start: &[u8]) -> Result<()> {
    let name = match start.get(4..12) {
        Some(b"ftypavif" | b"ftypavis") => "AVIF",
        Some(b"ftypheic" | b"ftypheix" | b"ftyphevc" | b"ftypmif1" | b"ftypmsf1") => "HEIC",
        _ => return Ok(()),
    };
    bail!(
        "{name} pictures cannot be read; export it as JPEG from your photo viewer, or convert it with `heif-convert PICTURE out.jpg`"
    )
}

//! The drawing that Excalidraw puts into its PNG and SVG exports, and Obsidian into a note.

use std::io::Read;

use anyhow::{Context, Result};
use memchr::memmem;
use serde::Deserialize;

use crate::formats::read::{from_base64, unpack};

const MEDIA_TYPE: &str = "application/vnd.excalidraw+json";
const DAMAGED: &str = "the drawing in it is damaged";

#[derive(Deserialize)]
struct Envelope {
    /// Each character stands for one byte.
    encoded: String,
    compressed: bool,
}

/// Returns `None` if the picture is only a picture.
pub(in crate::formats::read) fn scene_in_picture(file: &[u8]) -> Option<Result<String>> {
    let payload = if file.starts_with(b"\x89PNG") { png_payload(file) } else { svg_payload(file) };
    Some(open(payload?).context(DAMAGED))
}

fn png_payload(file: &[u8]) -> Option<Vec<u8>> {
    let start = format!("tEXt{MEDIA_TYPE}\0");
    let at = memmem::find(file, start.as_bytes())?;
    let length = u32::from_be_bytes(*file[..at].last_chunk()?) as usize;
    Some(file.get(at + start.len()..at + 4 + length)?.into())
}

fn svg_payload(file: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(file).ok()?.split_once(&format!("payload-type:{MEDIA_TYPE}"))?.1;
    from_base64(text.split_once("payload-start")?.1.split_once("-->")?.1.split_once("<!--")?.0)
}

/// Early versions wrote the scene itself, and later ones an envelope in Latin-1.
fn open(payload: Vec<u8>) -> Result<String> {
    let latin: String = payload.iter().copied().map(char::from).collect();
    let Ok(Envelope { encoded, compressed }) = serde_json::from_str(&latin) else {
        return Ok(String::from_utf8(payload).unwrap_or(latin));
    };
    let bytes: Vec<_> = encoded.chars().map(|byte| byte as u8).collect();
    if !compressed {
        return unpack::utf8(bytes);
    }
    let inflate = |take: &mut dyn FnMut(&mut dyn Read) -> Result<()>| {
        take(&mut flate2::read::ZlibDecoder::new(&bytes[..]))
    };
    unpack::utf8(unpack::within_limit(inflate, &())?)
}

pub(in crate::formats::read) fn scene_in_note(note: &str) -> Result<String> {
    // The drawing is last, after any code in the note's own text.
    let drawing =
        note.rsplit_once("# Drawing").and_then(|(_, rest)| rest.split_once("```")?.1.split_once('\n'));
    let (language, rest) = drawing.context("this Markdown file holds no Excalidraw drawing")?;
    let code = rest.rsplit_once("```").context("the file is cut off before its end; try another copy")?.0;
    if language.trim() != "compressed-json" {
        return Ok(code.into());
    }
    super::lz_string::decompress(code).context(DAMAGED)
}

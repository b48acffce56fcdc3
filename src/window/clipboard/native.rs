//! The clipboard of Windows and of macOS.

use anyhow::{Result, anyhow};
use clipboard_rs::common::RustImage;
use clipboard_rs::{Clipboard as _, ClipboardContent, ClipboardContext, RustImageData};

use crate::session::{Clipboard, ClipboardData};

const SVG: &str = if cfg!(windows) { "image/svg+xml" } else { "public.svg-image" };
const JPEG: &str = if cfg!(windows) { "JFIF" } else { "public.jpeg" };

pub(super) struct NativeClipboard;

impl Clipboard for NativeClipboard {
    fn set(&self, ClipboardData { picture, svg, text, .. }: ClipboardData) -> Result<()> {
        let picture =
            picture.map(|png| RustImageData::from_bytes(&png)).transpose().map_err(|error| anyhow!(error))?;
        // The picture goes first, since setting it on Windows clears the rest.
        let forms = [
            picture.map(ClipboardContent::Image),
            svg.map(|svg| ClipboardContent::Other(SVG.into(), svg)),
            text.map(ClipboardContent::Text),
        ];
        let set = ClipboardContext::new()
            .and_then(|clipboard| clipboard.set(forms.into_iter().flatten().collect()));
        set.map_err(|error| anyhow!(error))
    }

    fn get(&self, wants_text: bool) -> ClipboardData {
        let Ok(clipboard) = ClipboardContext::new() else { return ClipboardData::default() };
        let text = clipboard.get_text().ok().filter(|text| !text.is_empty());
        if wants_text {
            return ClipboardData { text, ..ClipboardData::default() };
        }
        let read = |name| clipboard.get_buffer(name).ok().filter(|bytes| !bytes.is_empty());
        let png =
            || Some(clipboard.get_image().and_then(|picture| picture.to_png()).ok()?.get_bytes().to_vec());
        let files = clipboard.get_files().unwrap_or_default().into_iter().map(Into::into).collect();
        // Windows rounds the length of what it holds up, with zeroes.
        let svg = read(SVG).map(|svg| svg.into_iter().take_while(|&byte| byte != 0).collect());
        ClipboardData { files, picture: read(JPEG).or_else(png), svg, text }
    }
}

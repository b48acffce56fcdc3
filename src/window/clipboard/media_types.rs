//! What X11's clipboard and Wayland's share: each form of the contents goes by its media type.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::session::{Clipboard, ClipboardData};

pub const FILE_LIST: &str = "text/uri-list";
const SVG: [&str; 2] = ["image/svg+xml", "image/x-inkscape-svg"];
/// The best type comes first.
const PICTURES: [&str; 6] = ["image/png", "image/jpeg", "image/webp", "image/tiff", "image/bmp", "image/gif"];
const TEXTS: [&str; 3] = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];
/// The program that holds the clipboard may stay silent for this long.
pub const PATIENCE: Duration = Duration::from_secs(4);

pub type Forms = Vec<(&'static str, Arc<[u8]>)>;

pub trait Selection: Send + Sync {
    fn offer(&self, forms: Forms) -> Result<()>;
    fn media_types(&self) -> Result<Vec<String>>;
    fn read(&self, media_type: &str) -> Result<Vec<u8>>;
}

impl<T: Selection> Clipboard for T {
    fn set(&self, ClipboardData { picture, svg, text, .. }: ClipboardData) -> Result<()> {
        let mut forms = Forms::new();
        for (names, bytes) in
            [(&PICTURES[..1], picture), (&SVG[..1], svg), (&TEXTS[..], text.map(String::into_bytes))]
        {
            if let Some(bytes) = bytes.map(Arc::<[u8]>::from) {
                forms.extend(names.iter().map(|&name| (name, bytes.clone())));
            }
        }
        self.offer(forms)
    }

    fn get(&self, wants_text: bool) -> ClipboardData {
        let offered = self.media_types().unwrap_or_default();
        let read = |names: &[&str]| {
            let name = offered.iter().filter_map(|offered| {
                Some((names.iter().position(|name| name.eq_ignore_ascii_case(offered))?, offered))
            });
            let read = self
                .read(name.min()?.1)
                .inspect_err(|error| tracing::warn!("cannot read the clipboard: {error:#}"));
            read.ok().filter(|bytes| !bytes.is_empty())
        };
        let text = read(&TEXTS).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if wants_text {
            return ClipboardData { text, ..ClipboardData::default() };
        }
        ClipboardData {
            files: files_in(&read(&[FILE_LIST]).unwrap_or_default()),
            picture: read(&PICTURES),
            svg: read(&SVG),
            text,
        }
    }
}

pub fn files_in(list: &[u8]) -> Vec<PathBuf> {
    let file = |line| url::Url::parse(line).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok();
    String::from_utf8_lossy(list).lines().filter_map(file).collect()
}

//! Ink, objects and settings as they go to a peer. They have the forms that the file has, and what arrives
//! passes the checks that a file passes.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::objects::{Ids, parse_record, parse_settings};
use super::record::Record;
use super::{MAX_ATTACHMENT_BYTES, Stager, codec, read};
use crate::document::{
    Attachment, BoardSettings, Chunk, Item, ItemId, MAX_LAYERS, Pieces, Strokes, Tags, ZKey,
};

#[derive(Serialize, Deserialize)]
pub struct SentInk {
    tags: Tags,
    #[serde(with = "serde_bytes")]
    sealed: Vec<u8>,
}

impl SentInk {
    pub fn of(strokes: &Strokes, tags: Tags) -> Self {
        Self { tags, sealed: codec::encode(strokes) }
    }

    /// Reads these strokes of a stored chunk. The others, which may have been erased, are left out.
    pub fn read(stager: &Stager, chunk: &Chunk, indices: &[u32]) -> Result<Self> {
        let (info, sealed) = (&chunk.info, stager.database.chunk_data(chunk.info.id)?);
        if indices.len() == info.count as usize {
            return Ok(Self { tags: info.tags, sealed });
        }
        let strokes = read::decode_whole(info, &sealed)?;
        Ok(Self::of(&indices.iter().map(|&index| strokes.get(index)).collect(), info.tags))
    }

    pub fn bytes(&self) -> usize {
        self.sealed.len()
    }

    pub fn open(&self) -> Result<Chunk> {
        let strokes = read::decode(&self.sealed)?;
        let mut ids = strokes.ids();
        ids.sort_unstable();
        ensure!(ids.array_windows().all(|[a, b]| a != b), "it has a stroke twice");
        let chunk = Chunk::new(strokes, self.tags);
        read::check_info(&chunk.info).map(|()| chunk)
    }
}

#[derive(Serialize, Deserialize)]
pub struct SentItem {
    order: i64,
    record: String,
    /// These are the id, the name and the length of its PDF or picture.
    file: Option<(i64, String, u64)>,
    pub is_page: bool,
}

impl SentItem {
    /// The file may hold more than the item shows, and whoever knew its id could ask for all of it. So this
    /// stands for the id, unless the file is offered.
    const UNNAMED: i64 = 0;

    pub fn of(item: &Item, offers_file: bool) -> Self {
        let unnamed = |file: &Arc<Attachment>| Attachment { id: Self::UNNAMED, ..Attachment::clone(file) };
        let unnamed =
            item.attachment().filter(|_| !offers_file).map(|file| item.with_attachment(unnamed(file).into()));
        let item = unnamed.as_ref().unwrap_or(item);
        Self {
            order: item.z_key().map_or(0, |z_key| z_key.order),
            record: serde_json::to_string(&Record::of(item, &Ids::default()))
                .expect("a record has only text for keys"),
            file: item.attachment().map(|file| (file.id, file.name.clone(), file.length)),
            is_page: item.page().is_some(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.record.len()
    }

    pub fn file(&self) -> Option<i64> {
        self.file.as_ref().map(|file| file.0)
    }

    /// `find` gives the file to use for one that has nothing to read yet.
    pub fn open(&self, id: ItemId, find: &mut dyn FnMut(Attachment) -> Arc<Attachment>) -> Result<Item> {
        let mut ids = Ids::default();
        if let Some((id, name, length)) = &self.file {
            ensure!(*length <= MAX_ATTACHMENT_BYTES, "a PDF or a picture in it is over 2 GB");
            let name = format!("{:.255}", crate::files::name(name.as_ref()));
            let empty = Attachment::new(name, *length, Arc::new(Vec::new()));
            ids.files.insert(*id, find(Attachment { id: *id, ..Arc::unwrap_or_clone(empty) }));
        }
        parse_record(self.record.as_bytes(), ZKey { order: self.order, id }, &ids)
    }
}

impl Stager {
    /// Returns the board's own bytes of a file that a peer has named, if it has them all.
    pub fn pieces_of(&self, file: &Attachment) -> Option<Arc<dyn Pieces>> {
        (file.id != SentItem::UNNAMED && self.holds(file)).then(|| self.database.pieces(file.id))
    }
}

#[derive(Serialize, Deserialize)]
pub struct SentSettings {
    shared: String,
    /// The sender says nothing about these layers. Their absence is no edit, and must not be merged as one.
    withheld_layers: Vec<u64>,
}

impl SentSettings {
    pub fn of(settings: &BoardSettings) -> Self {
        let private = settings.layers.iter().filter(|layer| layer.private).map(|layer| layer.id);
        Self {
            shared: serde_json::json!(settings.shared()).to_string(),
            withheld_layers: private.chain(settings.withheld_layers.iter().copied()).collect(),
        }
    }

    pub fn open(&self) -> Result<BoardSettings> {
        let withheld_layers = self.withheld_layers.iter().copied().take(2 * MAX_LAYERS).collect();
        Ok(BoardSettings { withheld_layers, ..parse_settings(&self.shared)?.shared() })
    }
}

//! Answering a peer's requests for what it lacks.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use iroh::endpoint::{Connection, RecvStream, SendStream};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::hub::{Hub, off_thread};
use super::protocol::{self, LONGEST_REQUEST, MOST_CHUNKS, MOST_LODS, Request};
use crate::document::{Attachment, Chunk, Item};
use crate::formats::{Destination, IoContext, trim};
use crate::render::Assets;
use crate::store::transfer::{SentInk, SentItem};
use crate::sync::delta::{Delta, Digest, Offer};
use crate::sync::outgoing::{self, Draft};

/// The PDFs and pictures that peers may fetch, each cut down to what the public items show of it.
pub(super) struct OfferedFiles {
    assets: Arc<Assets>,
    /// Each of the board's files has a checksum of the items that showed it, and those items once trimmed.
    trimmed: Mutex<FxHashMap<i64, (u32, Vec<Item>)>>,
    /// A file stays here until it is trimmed anew.
    offered: Mutex<FxHashMap<i64, Arc<Attachment>>>,
}

impl OfferedFiles {
    pub fn new(assets: Arc<Assets>) -> Self {
        Self { assets, trimmed: Default::default(), offered: Default::default() }
    }

    fn offer(&self, file: i64, mut users: Vec<Item>) -> Result<Vec<Item>> {
        users.sort_by_key(Item::z_key);
        let records = Vec::from_iter(users.iter().map(|item| SentItem::of(item, true)));
        let (checksum, mut trimmed) = (crc32fast::hash(&protocol::encode(&records)), self.trimmed.lock());
        let ids = |items: &[Item]| Vec::from_iter(items.iter().map(Item::z_key));
        if let Some((_, items)) =
            trimmed.get(&file).filter(|(old, items)| *old == checksum && ids(items) == ids(&users))
        {
            return Ok(items.clone());
        }
        let ask = |_: &str, wrong| crate::pdf::password_without_asking(wrong);
        trim(&mut users, Destination::Copy, IoContext { assets: &self.assets, ask: &ask, progress: &() })?
            .strictly()?;
        let (old, mut offered) = (trimmed.insert(file, (checksum, users.clone())), self.offered.lock());
        old.iter()
            .flat_map(|(_, items)| items)
            .filter_map(Item::attachment)
            .for_each(|old| drop(offered.remove(&old.id)));
        offered.extend(users.iter().filter_map(Item::attachment).map(|file| (file.id, file.clone())));
        Ok(users)
    }
}

pub(super) async fn answer_requests(hub: &Arc<Hub>, connection: &Connection) -> Result<()> {
    let (mut answers, rested) = (JoinSet::new(), Arc::new(tokio::sync::Mutex::new(Instant::now())));
    loop {
        tokio::select! {
            streams = connection.accept_bi() => drop(answers.spawn(answer(hub.clone(), streams?, rested.clone()))),
            Some(outcome) = answers.join_next() => outcome??,
        }
    }
}

/// An offer holds up all merging while it is made, so a peer's next one waits until it has `rested`.
async fn answer(
    hub: Arc<Hub>,
    (mut send, mut receive): (SendStream, RecvStream),
    rested: Arc<tokio::sync::Mutex<Instant>>,
) -> Result<()> {
    fn encode(answer: Result<impl Serialize>) -> Arc<[u8]> {
        protocol::encode(&answer.map_err(|error| error.root_cause().to_string()))
    }
    let request = protocol::read_bytes(&mut receive, LONGEST_REQUEST).await?;
    let request: Request = off_thread(move || Ok(postcard::from_bytes(&request)?)).await?;
    let mut turn = if let Request::CatchUp(_) = request { Some(rested.lock().await) } else { None };
    if let Some(rested) = &turn {
        tokio::time::sleep_until(**rested).await;
    }
    let (stager, started) = (hub.stager().await?, Instant::now());
    let work = move || {
        Ok(match request {
            Request::CatchUp(digest) => encode(offer(&hub, digest)),
            Request::Chunks(chunks) => {
                ensure!(chunks.len() <= MOST_CHUNKS, "it asks for too much at once");
                let (delta, parts) = hub.with_replica(|ours| outgoing::of_chunks(ours, chunks))?;
                let ink = parts.iter().map(|(chunk, indices)| SentInk::read(&stager, chunk, indices));
                encode(ink.collect::<Result<_>>().map(|ink| Delta { ink, ..delta }))
            }
            Request::Lods(wanted) => {
                ensure!(wanted.len() <= MOST_LODS, "it asks for too much at once");
                // A level of detail would show the strokes that have been erased from its chunk.
                let chunks = hub.with_replica(|ours| {
                    let whole = |id| {
                        ours.chunks
                            .get(id)
                            .filter(|(chunk, count)| *count == chunk.info.count && ours.is_public_ink(*id))
                    };
                    Ok(Vec::from_iter(wanted.iter().map(|(id, level)| {
                        whole(id)
                            .filter(|_| *level < crate::document::ChunkLod::LEVELS)
                            .map(|(chunk, _)| (chunk.clone(), *level))
                    })))
                })?;
                let lods = Chunk::lods(&Vec::from_iter(
                    chunks.iter().flatten().map(|(chunk, level)| (&**chunk, *level)),
                ));
                let mut lods = lods.into_iter();
                encode(Ok(Vec::from_iter(
                    chunks.iter().map(|chunk| chunk.as_ref().and_then(|_| lods.next()?)),
                )))
            }
            Request::Piece(file, number) => {
                let file = hub.files.offered.lock().get(&file).cloned().context("that file is not offered");
                encode(file.and_then(|file| Ok(serde_bytes::ByteBuf::from(file.pieces.piece(number)?))))
            }
        })
    };
    let answer = off_thread(work).await?;
    if let Some(mut rested) = turn.take() {
        *rested = Instant::now() + (4 * started.elapsed()).min(protocol::PATIENCE);
    }
    protocol::write(&mut send, &answer).await
}

fn offer(hub: &Hub, digest: Digest) -> Result<Offer> {
    let (mut draft, mut trimmed) = (hub.with_replica(|ours| Draft::of(ours, digest, hub.side))?, Vec::new());
    for (file, users) in std::mem::take(&mut draft.users) {
        match hub.files.offer(file, users) {
            Ok(items) => trimmed.extend(items),
            Err(error) => draft.offer.shortfall = Some(error.root_cause().to_string()),
        }
    }
    Ok(draft.finish(&trimmed))
}

//! Fetching all that a peer has and we lack, nearest the view first.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use iroh::endpoint::Connection;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use super::Event;
use super::hub::{Hub, off_thread};
use super::protocol::{self, LONGEST_ANSWER, MOST_CHUNKS, MOST_LODS, PATIENCE, Request};
use crate::document::{
    Attachment, Chunk, ChunkId, ChunkInfo, ChunkLod, ChunkSource, MAX_ITEMS, PIECE_BYTES, Pieces, Strokes,
    Unreadable,
};
use crate::store::check_info;
use crate::sync::delta::{Delta, Offer};
use crate::sync::incoming::{Arrival, Refusal};
use crate::sync::outgoing::{self, Side};

/// The first request for ink is small, so that the view fills soon.
const FIRST_CHUNKS: usize = 6;
const REQUESTS_AT_ONCE: usize = 2;
/// Fewer chunks arrive about as soon as their levels of detail would.
const FEWEST_PLACEHOLDERS: usize = 64;

#[derive(Clone)]
pub(super) struct Peer {
    pub hub: Arc<Hub>,
    pub connection: Connection,
    pub runtime: Handle,
}

/// The peer has answered that it cannot do what was asked.
#[derive(Debug, thiserror::Error)]
#[error("{0:.300}")]
pub(super) struct Declined(String);

impl Peer {
    async fn ask<T: DeserializeOwned + Send + 'static>(&self, request: Request) -> Result<T> {
        let (mut send, mut receive) = self.connection.open_bi().await?;
        protocol::write(&mut send, &protocol::encode(&request)).await?;
        drop(send);
        let answer = protocol::read_bytes(&mut receive, LONGEST_ANSWER).await?;
        off_thread(move || Ok(postcard::from_bytes::<Result<T, String>>(&answer)?.map_err(Declined)?)).await
    }

    /// It is for threads outside the runtime.
    fn ask_and_wait<T: DeserializeOwned + Send + 'static>(&self, request: Request) -> Result<T> {
        let ((reply, answer), peer) = (crossbeam_channel::bounded(1), self.clone());
        self.runtime.spawn(async move { drop(reply.send(peer.ask(request).await)) });
        answer.recv_timeout(3 * PATIENCE)?
    }

    pub async fn check(&self, delta: Arc<Delta>) -> Result<Arrival> {
        let (stager, side) = (self.hub.stager().await?, self.hub.side);
        off_thread(move || Arrival::of(&delta, &stager, side)).await
    }

    /// Merges a delta, first fetching any files that it needs.
    async fn take(&self, delta: Delta, prepare: impl Fn(&mut Arrival)) -> Result<()> {
        let delta = Arc::new(delta);
        for _ in 0..2 {
            let mut arrival = self.check(delta.clone()).await?;
            prepare(&mut arrival);
            let files = match self.hub.merge(arrival).await {
                Ok(()) => return Ok(()),
                Err(Refusal::Invalid(error)) => return Err(error),
                Err(Refusal::Lacks(files)) => files,
            };
            let (stager, peer) = (self.hub.stager().await?, self.clone());
            let fetch = move |file: Arc<Attachment>| {
                let pieces = Arc::new(RemoteFile { peer: peer.clone(), id: file.id, length: file.length });
                stager
                    .attachment(&Attachment { pieces, ..Attachment::clone(&file) }, &mut |_| Ok(()))
                    .map(drop)
            };
            off_thread(move || files.into_iter().try_for_each(fetch)).await?;
        }
        bail!("a PDF or a picture did not arrive")
    }

    /// `report` hears which share is done. Returns why the peer has left something out, if it has.
    pub async fn catch_up(&self, report: impl Fn(f32)) -> Result<Option<String>> {
        let hub = self.hub.clone();
        hub.stager().await?;
        let digest = off_thread(move || hub.with_replica(|ours| Ok(outgoing::digest(ours)))).await?;
        let (mut offer, hub): (Offer, _) = (self.ask(Request::CatchUp(digest)).await?, self.hub.clone());
        let postpone = move |ours: &_| {
            offer.postpone_parents(ours);
            Ok(offer)
        };
        let Offer { first, with_files, chunks, last, shortfall } =
            off_thread(move || hub.with_replica(postpone)).await?;
        chunks.iter().try_for_each(|(info, _)| check_info(info))?;
        let count: u64 = chunks.iter().map(|(info, _)| u64::from(info.count)).sum();
        ensure!(count <= 2 * MAX_ITEMS, crate::document::TOO_MANY_ITEMS);

        let (is_guest, total) = (self.hub.side == Side::Guest, chunks.len() + with_files.len());
        let placeholders = if is_guest && chunks.len() >= FEWEST_PLACEHOLDERS {
            self.show_placeholders(&chunks)
        } else {
            Default::default()
        };
        self.take(first, |arrival| arrival.is_incomplete = (is_guest && total > 0).then_some(true)).await?;
        let done = std::sync::atomic::AtomicUsize::new(0);
        let advance = |steps| {
            report(
                (done.fetch_add(steps, std::sync::atomic::Ordering::Relaxed) + steps) as f32
                    / total.max(1) as f32,
            )
        };
        if total > 0 {
            advance(0);
        }
        let files = async {
            for delta in with_files {
                self.take(delta, |_| ()).await?;
                advance(1);
            }
            Ok(())
        };
        tokio::try_join!(files, self.fetch_ink(chunks, &placeholders, &advance))?;
        self.take(last, |arrival| arrival.is_incomplete = is_guest.then_some(shortfall.is_some())).await?;
        Ok(shortfall)
    }

    async fn fetch_ink(
        &self,
        mut chunks: Vec<(ChunkInfo, bool)>,
        placeholders: &FxHashMap<ChunkId, ChunkId>,
        advance: &impl Fn(usize),
    ) -> Result<()> {
        let (mut requests, mut batch) = (JoinSet::<Result<usize>>::new(), FIRST_CHUNKS);
        loop {
            while requests.len() < REQUESTS_AT_ONCE && !chunks.is_empty() {
                let (centre, rest) =
                    (self.hub.view.lock().unwrap_or_default().center(), chunks.len().saturating_sub(batch));
                let distance =
                    |info: &ChunkInfo| centre.clamp(info.bounds.min, info.bounds.max).distance_to(centre);
                chunks.select_nth_unstable_by(rest, |a, b| distance(&b.0).total_cmp(&distance(&a.0)));
                let (ids, peer) =
                    (Vec::from_iter(chunks.drain(rest..).map(|(info, _)| info.id)), self.clone());
                let replaces = Vec::from_iter(ids.iter().filter_map(|id| placeholders.get(id).copied()));
                requests.spawn(async move {
                    let count = ids.len();
                    let delta = peer.ask(Request::Chunks(ids)).await?;
                    peer.take(delta, |arrival| arrival.replaces.clone_from(&replaces)).await.map(|()| count)
                });
                batch = (2 * batch).min(MOST_CHUNKS);
            }
            let Some(outcome) = requests.join_next().await else { return Ok(()) };
            advance(outcome.map_err(|_| anyhow!("it failed through a fault in quadrille"))??);
        }
    }

    /// Returns the id of each offered chunk's placeholder. Those are new ids, since ours may hold any other.
    fn show_placeholders(&self, offered: &[(ChunkInfo, bool)]) -> FxHashMap<ChunkId, ChunkId> {
        let infos = offered.iter().filter(|(_, is_new)| *is_new).map(|(info, _)| (ChunkId::fresh(), *info));
        let source = Arc::new(RemoteInk { peer: self.clone(), chunks: infos.collect() });
        let chunks = source
            .chunks
            .iter()
            .map(|(&id, info)| Chunk::stored(ChunkInfo { id, ..*info }, source.clone()).into());
        self.hub.tell(Event::Placeholders(chunks.collect()));
        source.chunks.iter().map(|(&id, info)| (info.id, id)).collect()
    }
}

struct RemoteFile {
    peer: Peer,
    id: i64,
    length: u64,
}

impl Pieces for RemoteFile {
    fn piece(&self, index: u32) -> Result<Vec<u8>, Unreadable> {
        let length =
            self.length.saturating_sub(u64::from(index) * PIECE_BYTES as u64).min(PIECE_BYTES as u64);
        match self.peer.ask_and_wait::<serde_bytes::ByteBuf>(Request::Piece(self.id, index)) {
            Ok(piece) if piece.len() as u64 == length => Ok(piece.into_vec()),
            Ok(_) => Err(Unreadable("a PDF or a picture has the wrong length".into())),
            Err(error) => Err(Unreadable(format!("{error:#}"))),
        }
    }
}

/// Ink that has not arrived can be seen from afar, by the peer's levels of detail.
struct RemoteInk {
    peer: Peer,
    /// These are the peer's chunks, by the ids of their placeholders.
    chunks: FxHashMap<ChunkId, ChunkInfo>,
}

impl ChunkSource for RemoteInk {
    fn strokes(&self, _: &ChunkInfo) -> Result<Arc<Strokes>, Unreadable> {
        Err(Unreadable(Unreadable::NOT_ARRIVED.into()))
    }

    fn lods(&self, wanted: &[(ChunkId, u8)]) -> Vec<Option<Arc<ChunkLod>>> {
        let fetch = |batch: &[(ChunkId, u8)]| {
            let request =
                Request::Lods(batch.iter().map(|(id, level)| (self.chunks[id].id, *level)).collect());
            let mut lods =
                self.peer.ask_and_wait::<Vec<Option<Arc<ChunkLod>>>>(request).unwrap_or_default().into_iter();
            Vec::from_iter(batch.iter().map(|(id, level)| {
                lods.next()?
                    .filter(|lod| self.chunks[id].lod_side.is_some_and(|side| lod.is_level_of(side, *level)))
            }))
        };
        wanted.chunks(MOST_LODS).flat_map(fetch).collect()
    }

    fn retain(&self, strokes: Strokes) -> Arc<Strokes> {
        strokes.into()
    }
}

//! The messages between a host and a guest, their limits, and the connection that carries them.
//!
//! A guest opens one stream both ways, for [`Hello`], [`Welcome`] and then presence. Whoever may send edits opens
//! a stream of [`News`], and answers each [`Request`] on a stream of its own.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use iroh::dns::DnsResolver;
use iroh::endpoint::{NetReportConfig, PortmapperConfig, QuicTransportConfig, RecvStream, presets};
use iroh::{Endpoint, RelayMode, RelayUrl, SecretKey};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;

use super::Invitation;
use super::invitation::Secret;
use crate::document::ChunkId;
use crate::geometry::WorldRect;
use crate::sync::delta::{Delta, Digest};

pub const ALPN: &[u8] = b"quadrille/1";

pub const MOST_PEOPLE: usize = 250;
pub(super) const LONGEST_NAME: usize = 40;
/// These are the most bytes of a message.
pub(super) const LONGEST_GREETING: u32 = 1 << 10;
pub(super) const LONGEST_SIGNALS: u32 = 256 << 10;
pub(super) const LONGEST_NEWS: u32 = 4 << 20;
pub(super) const LONGEST_REQUEST: u32 = 64 << 20;
pub(super) const LONGEST_ANSWER: u32 = 512 << 20;
/// One request names at most this many chunks, or this many levels of detail.
pub(super) const MOST_CHUNKS: usize = 48;
pub(super) const MOST_LODS: usize = 2048;

/// After this much silence a connection counts as lost. That is soon, because waiting for a lost one to recover
/// takes longer than making another.
const SILENCE: Duration = Duration::from_millis(1500);
const HEARTBEAT: Duration = Duration::from_millis(300);
/// A peer that takes nothing, or leaves a message unfinished, for this long is dropped.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// A connection is closed with this code if trying again is of no use. The reason is for the user.
pub(super) const REFUSED: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub secret: Secret,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub struct Welcome {
    pub person: super::PersonId,
    pub may_edit: bool,
    pub view: Option<WorldRect>,
}

#[derive(Serialize, Deserialize)]
pub enum News {
    Edit(Box<Delta>),
    /// There is more than the edits that were sent. It comes with [`Request::CatchUp`].
    Outdated,
    /// The host has saved all that this many of the guest's [`Self::Outdated`] stood for.
    CaughtUp(u64),
    /// This takes the place of the guest's invitation, which has been revoked.
    Invitation(Box<Invitation>),
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    CatchUp(Digest),
    Chunks(Vec<ChunkId>),
    Lods(Vec<(ChunkId, u8)>),
    /// It names a file that was offered, and the number of a piece.
    Piece(i64, u32),
}

/// Returns a message with its length in front.
pub fn encode(message: &impl Serialize) -> Arc<[u8]> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).expect("writing to memory succeeds");
    let length = u32::try_from(bytes.len() - 4).unwrap_or(u32::MAX);
    bytes[..4].copy_from_slice(&length.to_be_bytes());
    bytes.into()
}

/// Waits for a message. Memory is taken only as its bytes arrive.
pub async fn read_bytes(stream: &mut RecvStream, longest: u32) -> Result<Vec<u8>> {
    let (length, mut bytes) = (stream.read_u32().await?, Vec::new());
    ensure!(length <= longest, "a message is longer than {} KB", longest >> 10);
    let mut rest = stream.take(length.into());
    while bytes.len() < length as usize {
        bytes.reserve((length as usize - bytes.len()).min(1 << 20));
        ensure!(
            tokio::time::timeout(PATIENCE, rest.read_buf(&mut bytes)).await?? > 0,
            "a message is cut off"
        );
    }
    Ok(bytes)
}

pub async fn read<T: DeserializeOwned>(stream: &mut RecvStream, longest: u32) -> Result<T> {
    Ok(postcard::from_bytes(&read_bytes(stream, longest).await?)?)
}

pub async fn write(stream: &mut iroh::endpoint::SendStream, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[tokio::time::timeout(PATIENCE, stream.write(bytes)).await??..];
    }
    Ok(())
}

/// Opens a socket that contacts nobody by itself: no address is published or looked up, and no port is mapped.
/// Only the name of a chosen relay is resolved, by the system's own servers.
pub async fn bind(host: Option<(SecretKey, SocketAddr)>, relay: Option<RelayUrl>) -> Result<Endpoint> {
    let transport = QuicTransportConfig::builder()
        .max_idle_timeout(Some(SILENCE.try_into()?))
        .keep_alive_interval(HEARTBEAT)
        .initial_rtt(Duration::from_millis(100))
        .max_concurrent_bidi_streams(6u32.into())
        .max_concurrent_uni_streams(1u32.into())
        .datagram_receive_buffer_size(None);
    let (mut probes, mut resolver) = (NetReportConfig::minimal(), DnsResolver::builder().disable_fallback());
    if relay.is_some() {
        (probes.https_probes, resolver) = (true, resolver.with_system_defaults());
    }
    let mut builder = Endpoint::builder(presets::Minimal)
        .relay_mode(relay.map_or(RelayMode::Disabled, |relay| RelayMode::custom([relay])))
        .clear_address_lookup()
        .portmapper_config(PortmapperConfig::Disabled)
        .net_report_config(probes)
        .dns_resolver(resolver.build())
        .transport_config(transport.build());
    if let Some((key, listen)) = host {
        builder = builder.secret_key(key).alpns(vec![ALPN.into()]).clear_ip_transports().bind_addr(listen)?;
    }
    Ok(builder.bind().await?)
}

//! The edits that go over one connection, in either direction.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, anyhow};
use iroh::endpoint::Connection;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{mpsc, watch};

use super::answers::answer_requests;
use super::catch_up::Peer;
use super::hub::Hub;
use super::protocol::{self, LONGEST_NEWS, News};
use super::{Event, Invitation, Status};
use crate::sync::incoming::Refusal;
use crate::sync::outgoing::Side;

/// This many of a peer's edits wait to be saved. Past that, it has to wait to send more.
const EDITS_AT_ONCE: usize = 32;

pub(super) struct Link {
    peer: Peer,
    /// These count [`News::Outdated`]: sent, confirmed by the host, and received.
    sent: AtomicU64,
    confirmed: AtomicU64,
    received: watch::Sender<u64>,
    /// This is how far catching up has come.
    state: parking_lot::Mutex<Status>,
    /// What is queued here goes to this peer alone.
    pub direct: mpsc::UnboundedSender<News>,
    pub renewed: parking_lot::Mutex<Option<Invitation>>,
}

impl Link {
    pub fn new(hub: Arc<Hub>, connection: Connection) -> (Self, mpsc::UnboundedReceiver<News>) {
        let (peer, (direct, queue)) =
            (Peer { hub, connection, runtime: tokio::runtime::Handle::current() }, mpsc::unbounded_channel());
        let (sent, confirmed, renewed) = Default::default();
        (
            Self {
                peer,
                sent,
                confirmed,
                received: watch::Sender::new(0),
                state: Status::Receiving(0.0).into(),
                direct,
                renewed,
            },
            queue,
        )
    }

    /// Runs until the connection fails. A host takes nothing from a viewer: it never reads such a stream.
    pub async fn run(&self, queue: mpsc::UnboundedReceiver<News>, guest_may_edit: bool) -> Result<()> {
        let Peer { hub, connection, .. } = &self.peer;
        let (sends, takes) =
            (guest_may_edit || hub.side == Side::Host, guest_may_edit || hub.side == Side::Guest);
        let (merging, merges) = mpsc::channel(EDITS_AT_ONCE);
        tokio::select! {
            biased;
            outcome = self.send_news(queue), if sends => outcome,
            outcome = answer_requests(hub, connection), if sends => outcome,
            outcome = self.take_news(merging), if takes => outcome,
            outcome = self.await_merges(merges), if takes => outcome,
            outcome = self.catch_up_when_due(), if takes => outcome,
        }
    }

    fn report(&self) {
        if self.peer.hub.side == Side::Guest {
            let is_sending = self.confirmed.load(Ordering::Relaxed) < self.sent.load(Ordering::Relaxed);
            self.peer.hub.tell(Event::Status(match self.state.lock().clone() {
                Status::UpToDate | Status::Incomplete(_) if is_sending => Status::Sending,
                state => state,
            }));
        }
    }

    async fn send_news(&self, mut queue: mpsc::UnboundedReceiver<News>) -> Result<()> {
        let (mut news, outdated) =
            (self.peer.hub.news.subscribe(), (protocol::encode(&News::Outdated), true));
        let (mut stream, mut next) = (self.peer.connection.open_uni().await?, outdated.clone());
        loop {
            if next.1 {
                self.sent.fetch_add(1, Ordering::Relaxed);
                self.report();
            }
            protocol::write(&mut stream, &next.0).await?;
            next = tokio::select! {
                Some(direct) = queue.recv() => (protocol::encode(&direct), false),
                received = news.recv() => match received {
                    Err(RecvError::Lagged(_)) => outdated.clone(),
                    received => received?,
                },
            };
        }
    }

    async fn take_news(&self, merging: mpsc::Sender<Merge>) -> Result<()> {
        let (mut stream, is_guest) =
            (self.peer.connection.accept_uni().await?, self.peer.hub.side == Side::Guest);
        loop {
            match protocol::read(&mut stream, LONGEST_NEWS).await? {
                News::Edit(delta) => {
                    let room = merging.reserve().await.map_err(|_| anyhow!("sharing has stopped"))?;
                    room.send(Box::pin(self.peer.hub.merge(self.peer.check(delta.into()).await?)));
                }
                News::Outdated => self.received.send_modify(|count| *count += 1),
                News::CaughtUp(count) => {
                    self.confirmed.store(count, Ordering::Relaxed);
                    self.report();
                }
                News::Invitation(invitation) if is_guest => {
                    // Only the secret changes. The user has not agreed to any other relay or address.
                    if let Some(own) = &mut *self.renewed.lock() {
                        own.secret = invitation.secret;
                        self.peer.hub.tell(Event::Invitations(vec![own.clone()]));
                    }
                }
                News::Invitation(_) => {}
            }
        }
    }

    async fn await_merges(&self, mut merges: mpsc::Receiver<Merge>) -> Result<()> {
        while let Some(merge) = merges.recv().await {
            match merge.await {
                Ok(()) => {}
                Err(Refusal::Lacks(_)) => self.received.send_modify(|_| ()),
                Err(Refusal::Invalid(error)) => return Err(error),
            }
        }
        std::future::pending().await
    }

    async fn catch_up_when_due(&self) -> Result<()> {
        let mut received = self.received.subscribe();
        received.wait_for(|&count| count > 0).await?;
        loop {
            let count = *received.borrow_and_update();
            let set = |state| {
                *self.state.lock() = state;
                self.report();
            };
            let shortfall = self.peer.catch_up(|share| set(Status::Receiving(share))).await?;
            if self.peer.hub.side == Side::Host {
                let _ = self.direct.send(News::CaughtUp(count));
            }
            if !received.has_changed()? {
                set(shortfall.map_or(Status::UpToDate, Status::Incomplete));
            }
            received.changed().await?;
        }
    }
}

type Merge = std::pin::Pin<Box<dyn Future<Output = Result<(), Refusal>> + Send>>;

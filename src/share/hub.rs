//! What all connections share: the board as it is saved, the news that each commit makes, and one queue in which
//! arrivals are merged.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use tokio::sync::{broadcast, mpsc, oneshot, watch};

use super::protocol::{News, encode};
use super::{Event, Setup};
use crate::geometry::WorldRect;
use crate::store::{BoardFile, Change, LiveReplica, Observer, Stager};
use crate::sync::incoming::{Arrival, Plan, Refusal};
use crate::sync::outgoing::{self, Side};

/// A peer that falls this many commits behind has to catch up instead.
const NEWS_KEPT: usize = 128;
/// A merge that an edit has overtaken is worked out again after this long, when that edit may have been saved.
const RETRY: Duration = Duration::from_millis(15);

type Outcome = Result<(), Refusal>;
/// Without an arrival, it only asks for the cuts to be checked.
type Job = Option<(Arrival, oneshot::Sender<Outcome>)>;

pub(super) struct Hub {
    pub side: Side,

    pub view: Mutex<Option<WorldRect>>,
    /// Each comes with whether it is [`News::Outdated`].
    pub news: broadcast::Sender<(Arc<[u8]>, bool)>,
    pub files: super::answers::OfferedFiles,
    replica: Mutex<Option<LiveReplica>>,
    /// It is there once the board has been read, and is an error if that or following a commit has failed.
    state: watch::Sender<Option<Result<Stager, String>>>,
    jobs: mpsc::UnboundedSender<Job>,
    events: crossbeam_channel::Sender<Event>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

pub(super) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| anyhow!("it failed through a fault in quadrille"))?
}

/// It fails the sharing if the saver drops the observer unused.
struct Observed(std::sync::Weak<Hub>);

impl Observed {
    fn hub(&self) -> Option<Arc<Hub>> {
        self.0.upgrade()
    }
}

impl Drop for Observed {
    fn drop(&mut self) {
        if let Some(hub) = self.hub().filter(|hub| hub.state.borrow().is_none()) {
            hub.state.send_replace(Some(Err("the board cannot be saved".into())));
        }
    }
}

impl Hub {
    pub fn new(
        setup: &Setup,
        side: Side,
    ) -> (Arc<Self>, mpsc::UnboundedReceiver<Job>, crossbeam_channel::Receiver<Event>) {
        let ((jobs, inbox), (events, outbox)) = (mpsc::unbounded_channel(), crossbeam_channel::unbounded());
        let hub = Self {
            side,
            view: setup.view.into(),
            news: broadcast::Sender::new(NEWS_KEPT),
            files: super::answers::OfferedFiles::new(setup.assets.clone()),
            replica: None.into(),
            state: watch::Sender::new(None),
            jobs,
            events,
            wake: setup.wake.clone(),
        };
        (hub.into(), inbox, outbox)
    }

    pub fn tell(&self, event: Event) {
        if self.events.send(event).is_ok() {
            (self.wake)();
        }
    }

    pub fn observer(self: &Arc<Self>, edit_count: u64) -> Observer {
        let observed = Observed(Arc::downgrade(self));
        Box::new(move |file, changes| {
            let Some(hub) = observed.hub() else { return false };
            let outcome = hub.follow(file, changes, edit_count);
            outcome.map_err(|error| hub.state.send_replace(Some(Err(format!("{error:#}"))))).is_ok()
        })
    }

    fn follow(&self, file: &BoardFile, changes: &[Change], edit_count: u64) -> Result<()> {
        let mut replica = self.replica.lock();
        let Some(replica) = &mut *replica else {
            let stager = replica.insert(LiveReplica::of(file, edit_count)?).stager.clone();
            self.state.send_replace(Some(Ok(stager)));
            return Ok(());
        };
        let touched = replica.follow(changes, self.side == Side::Host)?;
        if self.news.receiver_count() > 0 {
            let (delta, is_all) = outgoing::of_commit(replica, &touched, self.side)?;
            let news = (!delta.is_empty())
                .then(|| News::Edit(delta.into()))
                .into_iter()
                .chain((!is_all).then_some(News::Outdated));
            news.for_each(|news| drop(self.news.send((encode(&news), matches!(news, News::Outdated)))));
        }
        if touched.has_undo {
            let _ = self.jobs.send(None);
        }
        for change in changes {
            if let Change::Received(received) = change {
                (received.on_saved)();
            }
        }
        Ok(())
    }

    /// Waits until the board has been read.
    pub async fn stager(&self) -> Result<Stager> {
        let state = self.state.subscribe().wait_for(Option::is_some).await?.clone();
        state.context("the board was not read")?.map_err(anyhow::Error::msg)
    }

    /// No commit is followed meanwhile, so rows and their history agree.
    pub fn with_replica<T>(&self, read: impl FnOnce(&LiveReplica) -> Result<T>) -> Result<T> {
        read(self.replica.lock().as_ref().context("the board was not read")?)
    }

    /// Queues an arrival at once. The result comes when it has been saved.
    pub fn merge(&self, arrival: Arrival) -> impl Future<Output = Outcome> + use<> {
        let (reply, outcome) = oneshot::channel();
        let _ = self.jobs.send(Some((arrival, reply)));
        async { outcome.await.unwrap_or_else(|_| Err(Refusal::Invalid(anyhow!("sharing has stopped")))) }
    }

    /// Runs until the board can no longer be read.
    pub async fn merge_arrivals(self: Arc<Self>, mut inbox: mpsc::UnboundedReceiver<Job>) -> Result<()> {
        let mut state = self.state.subscribe();
        loop {
            let mut jobs = Vec::new();
            tokio::select! {
                _ = inbox.recv_many(&mut jobs, usize::MAX) => {}
                _ = async { state.wait_for(|state| matches!(state, Some(Err(_)))).await.is_ok() } => drop(self.stager().await?),
            }
            let checks_cuts = jobs.iter().any(Option::is_none);
            let (arrivals, replies): (Vec<_>, Vec<_>) = jobs.into_iter().flatten().unzip();
            let outcomes = self.merge_together(arrivals.into(), checks_cuts).await?;
            replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| drop(reply.send(outcome)));
        }
    }

    async fn merge_together(
        self: &Arc<Self>,
        arrivals: Arc<[Arrival]>,
        checks_cuts: bool,
    ) -> Result<Vec<Outcome>> {
        loop {
            let ((saved, mut is_saved), hub, arrivals) =
                (mpsc::unbounded_channel(), self.clone(), arrivals.clone());
            let plan = move |replica: &LiveReplica| {
                let mut plan = Plan::new(replica, hub.side);
                plan.checks_cuts = checks_cuts;
                let mut add = |arrival| {
                    let add = std::panic::AssertUnwindSafe(|| plan.add(arrival));
                    std::panic::catch_unwind(add)
                        .unwrap_or_else(|_| Err(Refusal::Invalid(anyhow!("it cannot be merged"))))
                };
                let outcomes = Vec::from_iter(arrivals.iter().map(&mut add));
                Ok((outcomes, plan.finish(Box::new(move || _ = saved.send(())))?))
            };
            let hub = self.clone();
            let (outcomes, edit) = off_thread(move || hub.with_replica(plan)).await?;
            let Some(edit) = edit else { return Ok(outcomes) };
            self.tell(Event::Edit(edit.into()));
            if is_saved.recv().await.is_some() {
                return Ok(outcomes);
            }
            self.stager().await?;
            tokio::time::sleep(RETRY).await;
        }
    }
}

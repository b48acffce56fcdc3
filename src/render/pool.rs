//! Threads that work for the input thread, and what they send back.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, select_biased};

use crate::pdf::PdfWorkers;

/// Work that may wait for PDFium, or finishes a draft, has threads of its own, so that ordinary
/// tiles never queue behind it.
#[derive(Clone, Copy)]
pub enum Lane {
    Quick,
    Blocking,
}

type Closure = Box<dyn FnOnce() + Send>;

#[derive(Clone)]
struct Queue {
    urgent: Sender<Closure>,
    later: Sender<Closure>,
    threads: usize,
}

pub struct PaintPool<Outcome> {
    lanes: [Queue; 2],
    wake: Arc<dyn Fn() + Send + Sync>,
    done: Sender<std::thread::Result<Outcome>>,
    outcomes: Receiver<std::thread::Result<Outcome>>,
}

impl<Outcome: Send + 'static> PaintPool<Outcome> {
    /// `wake` is called after each outcome, on a worker's thread.
    pub fn start(wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        let (done, outcomes) = crossbeam_channel::unbounded();
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        let lanes = [cores, PdfWorkers::COUNT].map(|threads| {
            let [(urgent, urgent_jobs), (later, later_jobs)] =
                [(); 2].map(|()| crossbeam_channel::unbounded::<Closure>());
            for _ in 0..threads {
                let (urgent, later) = (urgent_jobs.clone(), later_jobs.clone());
                std::thread::spawn(move || {
                    // With every core painting, input must still be handled at once.
                    crate::system::lower_priority(4);
                    let next = || select_biased! { recv(urgent) -> job => job, recv(later) -> job => job };
                    while let Ok(job) = next() {
                        job();
                    }
                });
            }
            Queue { urgent, later, threads }
        });
        Self { lanes, wake, done, outcomes }
    }

    /// Returns a pool of the same threads, with outcomes of its own.
    pub fn sibling<Other>(&self) -> PaintPool<Other> {
        let (done, outcomes) = crossbeam_channel::unbounded();
        PaintPool { lanes: self.lanes.clone(), wake: self.wake.clone(), done, outcomes }
    }

    /// Queues are kept short, so that their order follows the view as it moves.
    pub fn has_room(&self, lane: Lane, urgent: bool) -> bool {
        let queue = &self.lanes[lane as usize];
        if urgent { queue.urgent.len() < 8 * queue.threads } else { queue.later.len() < 2 * queue.threads }
    }

    pub fn run(&self, lane: Lane, urgent: bool, job: impl FnOnce() -> Outcome + Send + 'static) {
        let queue = &self.lanes[lane as usize];
        let sender = if urgent { &queue.urgent } else { &queue.later };
        let (done, wake) = (self.done.clone(), self.wake.clone());
        let job = move || {
            // Even if nobody waits for the outcome, a sibling may be waiting for room.
            let _ = done.send(std::panic::catch_unwind(std::panic::AssertUnwindSafe(job)));
            wake();
        };
        sender.send(Box::new(job)).expect("painters run as long as their queues");
    }

    /// A worker's panic goes on here, rather than leave a hole that is never filled.
    pub fn next_outcome(&self) -> Option<Outcome> {
        let outcome = self.outcomes.try_recv().ok()?;
        Some(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

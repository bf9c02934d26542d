//! The tasks that turn queued commands into batches.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use seckill_domain::{Failure, StreamId};
use seckill_event_store::{Commit, let_queue_fill};
use tokio::{
    runtime::Handle,
    sync::{Notify, Semaphore},
    time::{Instant, sleep, sleep_until, timeout_at},
};

use crate::{
    EXPIRY_GRACE,
    job::{Answer, Caller, Job, Reply, Request},
    last_batch::LONGEST_REST,
    log::Log,
    queues::Queues,
    turn::{Setback, Turn},
};

/// An offer is in one batch at a time, so more are under way only when more offers are busy.
const BATCHES_AT_ONCE: usize = 3;
/// The longest that a batch that is not full waits for those under way.
const LONGEST_WAIT_FOR_OTHERS: Duration = Duration::from_millis(40);
/// The longest that a batch waits for requests that the process is still working through.
const LONGEST_FILL: Duration = Duration::from_millis(10);
const LOADS_AT_ONCE: usize = 2;

// A payment must ask for its offer's lock well within the grace that another instance gives it.
const _: () = assert!(
    LONGEST_WAIT_FOR_OTHERS.as_millis() + LONGEST_REST.as_millis() + LONGEST_FILL.as_millis()
        <= EXPIRY_GRACE.as_millis() / 2
);

pub(crate) struct Committer<L> {
    pub log: L,
    pub queues: Mutex<Queues>,
    /// The runtime that commands come from.
    pub callers: Handle,
    pub on_commit: Box<dyn Fn(Vec<Commit>) + Send + Sync>,
    pub loads: Semaphore,
    memory_budget: usize,
    /// A batch can be started, or has become full.
    ready: Notify,
    stuck: Notify,
}

impl<L: Log> Committer<L> {
    pub fn new(
        log: L,
        memory_budget: usize,
        on_commit: impl Fn(Vec<Commit>) + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            log,
            queues: Mutex::default(),
            callers: Handle::current(),
            on_commit: Box::new(on_commit),
            loads: Semaphore::new(LOADS_AT_ONCE),
            memory_budget,
            ready: Notify::new(),
            stuck: Notify::new(),
        })
    }

    /// Queues the command at once, and returns the wait for its answer.
    pub fn submit<T, C: FnOnce(Reply<T>) -> Caller>(
        &self,
        stream: StreamId,
        request: Request,
        caller: C,
    ) -> impl Future<Output = Answer<T>> + use<L, T, C> {
        let (reply, answer) = Reply::channel();
        let job = Job { request, arrived: Instant::now(), caller: caller(reply) };
        let queued = self.change_queues(|queues| queues.push(stream, job));
        async move {
            queued?;
            answer.await.unwrap_or(Err(Failure::OutcomeUnknown))
        }
    }

    pub fn request_due_work(&self, stream: StreamId) {
        self.change_queues(|queues| queues.add_work(stream, |work| work.due_work = true));
    }

    pub fn request_load(&self, stream: StreamId) {
        self.change_queues(|queues| queues.add_work(stream, |work| work.load = true));
    }

    pub fn has_queue(&self, stream: StreamId) -> bool {
        self.queues.lock().contains(stream)
    }

    pub fn expects_events(&self) -> bool {
        self.queues.lock().expects_events()
    }

    /// Wakes a task only for news, since waking one on another thread costs a system call.
    pub fn change_queues<T>(&self, change: impl FnOnce(&mut Queues) -> T) -> T {
        let signs =
            |queues: &Queues| (queues.has_ready(), queues.is_batch_full(), queues.has_stuck());
        let mut queues = self.queues.lock();
        let (had_ready, was_full, had_stuck) = signs(&queues);
        let result = change(&mut queues);
        let (has_ready, is_full, has_stuck) = signs(&queues);
        drop(queues);
        if has_ready && !had_ready || is_full && !was_full {
            self.ready.notify_one();
        }
        if has_stuck && !had_stuck {
            self.stuck.notify_one();
        }
        result
    }

    pub async fn run(self: &Arc<Self>) {
        tokio::join!(self.start_batches(), self.retry_stuck_offers(), self.sweep());
    }

    async fn start_batches(self: &Arc<Self>) {
        let slots = Arc::new(Semaphore::new(BATCHES_AT_ONCE));
        loop {
            let slot = Arc::clone(&slots).acquire_owned().await;
            self.until(&self.ready, Queues::has_ready).await;
            // A small batch beside another one costs a whole commit, and keeps its locks from other
            // instances for as long as a large one does.
            tokio::select! {
                biased;
                _ = slots.acquire_many(BATCHES_AT_ONCE as u32 - 1) => {}
                () = self.until(&self.ready, Queues::is_batch_full) => {}
                () = sleep(LONGEST_WAIT_FOR_OTHERS) => {}
            }
            self.rest().await;
            self.let_batch_fill().await;
            let (turns, committer) = (self.queues.lock().take_batch(), Arc::clone(self));
            tokio::spawn(async move {
                committer.run_batch(turns).await;
                drop(slot);
            });
        }
    }

    async fn rest(&self) {
        let Some(rest) = self.queues.lock().last_batch.rest else { return };
        let _ = timeout_at(rest.until, self.until(&self.ready, Queues::is_batch_full)).await;
    }

    /// Requests that are already being handled join this batch rather than pay for the next.
    async fn let_batch_fill(self: &Arc<Self>) {
        if self.queues.lock().is_batch_full() {
            return;
        }
        let committer = Arc::clone(self);
        let mut callers_are_idle = self.callers.spawn(async move {
            let_queue_fill(|| committer.queues.lock().ready_jobs() + 1, usize::MAX).await;
        });
        tokio::select! {
            biased;
            _ = &mut callers_are_idle => {}
            () = self.until(&self.ready, Queues::is_batch_full) => {}
            () = sleep(LONGEST_FILL) => {}
        }
        callers_are_idle.abort();
    }

    async fn retry_stuck_offers(self: &Arc<Self>) {
        let mut next_eviction = Instant::now();
        loop {
            self.until(&self.stuck, Queues::has_stuck).await;
            let (turns, started) = (self.queues.lock().take_stuck_batch(), Instant::now());
            if started >= next_eviction {
                next_eviction = started + Duration::from_millis(250);
                let streams = Vec::from_iter(turns.iter().map(Turn::stream));
                if let Ok(1..) = self.log.evict_frozen_holders(&streams).await {
                    tracing::warn!(?streams, "ended a writer that kept its lock too long");
                }
            }
            self.run_batch(turns).await;
            // A conflict that does not go away must not become a busy loop.
            sleep_until(started + Duration::from_millis(10)).await;
        }
    }

    async fn run_batch(self: &Arc<Self>, mut turns: Vec<Turn>) {
        self.commit(&mut turns).await;
        self.change_queues(|queues| {
            for mut turn in turns {
                turn.state.expiry.release();
                queues.put_back_work(turn.stream(), turn.work);
                match turn.setback {
                    Some(Setback::NeedsLoad) => {
                        drop(tokio::spawn(Arc::clone(self).load(turn.state)))
                    }
                    _ => queues.put_back_state(turn.state),
                }
            }
        });
    }

    async fn sweep(&self) {
        loop {
            sleep(Duration::from_secs(1)).await;
            let evicted = self.queues.lock().sweep(self.memory_budget);
            drop(evicted);
        }
    }

    async fn until(&self, news: &Notify, holds: fn(&Queues) -> bool) {
        while !holds(&self.queues.lock()) {
            news.notified().await;
        }
    }
}

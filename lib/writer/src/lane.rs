//! The task that owns one offer: wait, seal a batch, confirm or commit, answer.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use seckill_domain::{Failure, Refusal, StreamId};
use seckill_event_store::{APPEND_WINDOW, Error, Reading, Replica, Sequel, let_queue_fill};
use tokio::time::{sleep, timeout};

use crate::{
    Shared,
    queue::{FULL_BATCH, Queue},
    turn::Turn,
};

/// An offer that nobody has asked for in this long leaves memory.
const IDLE: Duration = Duration::from_secs(120);
/// A batch this large is worth a transaction of its own.
const LARGE_BATCH: usize = 64;
/// Further behind than this, a lane catches up outside the lock.
const MAX_CATCH_UP_UNDER_LOCK: u64 = 20_000;
/// After another instance has written, this many turns in a row must find that none has.
const WARY_TURNS: u32 = 16;

struct Lane {
    shared: Arc<Shared>,
    stream: StreamId,
    queue: Arc<Queue>,
    turn: Turn,
    /// How many more turns take the lock first, because another instance wrote lately.
    wary_turns: u32,
}

pub(crate) fn spawn(shared: Arc<Shared>, stream: StreamId) -> Arc<Queue> {
    let queue = Arc::new(Queue::default());
    let lane =
        Lane { shared, stream, queue: Arc::clone(&queue), turn: Turn::new(stream), wary_turns: 0 };
    lane.shared.own.clone().spawn(lane.run());
    queue
}

impl Lane {
    async fn run(mut self) {
        loop {
            if self.queue.is_idle()
                && timeout(IDLE, self.queue.woken()).await.is_err()
                && self.retire()
            {
                return;
            }
            self.let_callers_finish().await;
            self.queue.seal(&mut self.turn.batch);
            if let Err(failure) = self.serve().await {
                if !matches!(failure, Failure::Refused(_)) {
                    tracing::warn!(stream = %self.stream, ?failure, "a batch failed");
                }
                self.turn.fail(&failure);
            }
        }
    }

    /// Requests that are already being handled join this batch rather than pay for the next.
    async fn let_callers_finish(&self) {
        let is_full = || self.queue.len() >= FULL_BATCH;
        if is_full() {
            return;
        }
        let queue = Arc::clone(&self.queue);
        let filling = async move { let_queue_fill(|| queue.len() + 1, FULL_BATCH).await };
        let filled = async {
            while !is_full() {
                self.queue.woken().await;
            }
        };
        tokio::select! {
            _ = self.shared.committer.callers.spawn(filling) => {}
            () = filled => {}
        }
    }

    async fn serve(&mut self) -> Result<(), Failure> {
        while !self.turn.batch.is_empty() || self.turn.replica.offer().is_none() {
            self.queue.refuse_overdue(&mut self.turn.batch);
            if self.turn.in_doubt {
                sleep(APPEND_WINDOW).await;
                self.commit_under_lock().await?;
                continue;
            }
            // Losers are nearly free: one plain read confirms a whole batch of refusals.
            if !self.turn.expects_to_write(SystemTime::now().into()) {
                let reading =
                    self.shared.store.head(self.stream).await?.ok_or(Refusal::NoSuchOffer)?;
                if reading.head != self.turn.replica.head() {
                    self.catch_up().await?;
                }
                self.turn.answer_without_writing(reading.now);
            }
            if !self.turn.batch.is_empty() && self.wary_turns == 0 {
                self.commit_if_current().await?;
            }
            if !self.turn.batch.is_empty() {
                self.commit_under_lock().await?;
            }
        }
        Ok(())
    }

    /// Leaves the batch unanswered if another instance has written, or is writing.
    async fn commit_if_current(&mut self) -> Result<(), Failure> {
        if self.turn.batch.len() >= LARGE_BATCH {
            self.shared.committer.commit_if_current(std::slice::from_mut(&mut self.turn)).await;
        } else {
            let turn = std::mem::replace(&mut self.turn, Turn::new(self.stream));
            self.turn = self.shared.joint.ask(turn).await.ok_or(Failure::Overloaded)?;
        }
        Ok(())
    }

    /// Leaves the batch unanswered if the lock was not to be had, or the replica had to reload.
    async fn commit_under_lock(&mut self) -> Result<(), Failure> {
        let store = &self.shared.store;
        let asked = Instant::now();
        let locking = store.lock(self.stream).await;
        metrics::histogram!("seckill_lock_wait_seconds").record(asked.elapsed());
        let mut locked = match locking {
            Err(Error::LockTimeout) => {
                if store.evict_frozen_holder(self.stream).await? {
                    tracing::warn!(stream = %self.stream, "ended a writer that kept its lock too long");
                }
                // The worker will ask again; commands wait on until their deadlines.
                self.turn.batch.due_work = false;
                return Ok(());
            }
            locked => locked?,
        };
        let Reading { head, now } = locked.reading.ok_or(Refusal::NoSuchOffer)?;
        self.turn.in_doubt = false;
        let replica = &mut self.turn.replica;
        self.wary_turns =
            if replica.head() == head { self.wary_turns.saturating_sub(1) } else { WARY_TURNS };
        while replica.head() != head {
            let before = replica.head();
            let near = (1..=MAX_CATCH_UP_UNDER_LOCK)
                .contains(&head.version.saturating_sub(before.version));
            if !near || !locked.advance(replica).await? || replica.head() == before {
                locked.release().await;
                self.catch_up().await?;
                return match self.turn.replica.head() == before {
                    true => Err(self.damaged()),
                    false => Ok(()),
                };
            }
        }
        // Those who came during the wait for the lock need not wait for it again.
        self.queue.top_up(&mut self.turn.batch, locked.read_after);
        self.shared.committer.commit_locked(locked, &mut self.turn, now).await;
        Ok(())
    }

    /// Reads to the end of the log, from the start if the replica is on a history that was lost.
    async fn catch_up(&mut self) -> Result<(), Failure> {
        let Turn { replica, batch, .. } = &mut self.turn;
        let (mut is_cold, mut load_slot) = (replica.offer().is_none(), None);
        loop {
            match self.shared.store.sequel(self.stream, replica.head()).await? {
                Sequel::Forked => {
                    tracing::warn!(stream = %self.stream, "memory is not in the log; reloading");
                    (*replica, is_cold) = (Replica::new(self.stream), true);
                }
                Sequel::Events(run) => {
                    replica.extend(&run)?;
                    if !run.is_full_page() {
                        break;
                    }
                    self.queue.refuse_overdue(batch);
                    while is_cold && load_slot.is_none() {
                        load_slot =
                            timeout(Duration::from_secs(1), self.shared.loads.acquire()).await.ok();
                        self.queue.refuse_overdue(batch);
                    }
                }
            }
        }
        let id = &self.turn.replica.offer().ok_or_else(|| self.damaged())?.summary().id;
        if self.shared.lanes.read().by_id.get(id) != Some(&self.stream) {
            self.shared.lanes.write().by_id.insert(id.clone(), self.stream);
        }
        Ok(())
    }

    fn damaged(&self) -> Failure {
        let stream = self.stream;
        Failure::Internal(format!(
            "the head of stream {stream} does not match its events; run `seckill audit verify`"
        ))
    }

    /// Takes the lane off the map, unless something has just arrived.
    fn retire(&self) -> bool {
        let mut lanes = self.shared.lanes.write();
        let idle = self.queue.is_idle();
        if idle {
            lanes.by_stream.remove(&self.stream);
            if let Some(offer) = self.turn.replica.offer() {
                lanes.by_id.remove(&offer.summary().id);
            }
        }
        idle
    }
}

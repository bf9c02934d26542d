//! Commits turns, and only then answers them.

use std::time::Instant;

use foldhash::HashSet;
use seckill_domain::{Failure, Timestamp};
use seckill_event_store::{Commit, CommitError, Locked, Store};
use tokio::runtime::Handle;

use crate::turn::{Decided, Turn};

pub(crate) struct Committer {
    pub store: Store,
    /// Where commands come from.
    pub callers: Handle,
    pub is_worker: bool,
    pub outbox: Box<dyn Fn(Commit) + Send + Sync>,
}

impl Committer {
    /// Decides as if nobody else had written, and commits in one round trip the turns for which
    /// that was so. The others keep their batches. It waits for no other writer, so one stuck offer
    /// cannot hold up the rest.
    pub async fn commit_if_current(&self, turns: &mut [Turn]) {
        let now = match self.store.estimate_now().await {
            Ok(now) => now,
            Err(error) => return fail(turns, CommitError::NotWritten(error)),
        };
        let decided: Vec<_> =
            turns.iter_mut().filter_map(|turn| turn.decide(now, self.is_worker)).collect();
        let appends: Vec<_> = decided.iter().filter_map(Decided::append).collect();
        let (started, events) =
            (Instant::now(), appends.iter().map(|append| append.run.records.len()).sum());
        let appended: HashSet<_> = match self.store.append(now, &appends).await {
            Ok(streams) => streams.into_iter().collect(),
            Err(error) => return fail(decided.into_iter().map(Decided::undo), error),
        };
        if !appended.is_empty() {
            measure(started, events);
        }
        let (confirmed, refuted): (Vec<_>, _) =
            decided.into_iter().partition(|decided| appended.contains(&decided.run.stream));
        self.answer(confirmed);
        for decided in refuted {
            decided.undo();
        }
    }

    /// The turn's replica is at the head, and `now` is the clock, that were read under the lock.
    pub async fn commit_locked(&self, locked: Locked, turn: &mut Turn, now: Timestamp) {
        let Some(decided) = turn.decide(now, self.is_worker) else {
            return locked.release().await;
        };
        let started = Instant::now();
        match decided.append() {
            None => locked.release().await,
            Some(append) => match locked.commit(append).await {
                Ok(()) => measure(started, decided.run.records.len()),
                Err(error) => return fail([decided.undo()], error),
            },
        }
        self.answer([decided]);
    }

    /// Waking a task from outside its runtime is dear, so one task there wakes the rest.
    fn answer<'a>(&self, confirmed: impl IntoIterator<Item = Decided<'a>>) {
        let mut batches = Vec::new();
        for (commit, answers) in confirmed.into_iter().map(Decided::confirm) {
            commit.map(&self.outbox);
            batches.push(answers);
        }
        let answers = batches.into_iter().flatten();
        self.callers.spawn(async { answers.for_each(|(job, answer)| job.answer(answer)) });
    }
}

/// If the commit did happen, each replica's next catch-up reads it back.
fn fail<'a>(turns: impl IntoIterator<Item = &'a mut Turn>, error: CommitError) {
    tracing::warn!(%error, "a commit failed");
    let failure = Failure::from(error);
    turns.into_iter().for_each(|turn| turn.fail(&failure));
}

fn measure(started: Instant, events: usize) {
    metrics::histogram!("seckill_batch_events").record(events as f64);
    metrics::histogram!("seckill_commit_seconds").record(started.elapsed());
}

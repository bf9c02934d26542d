//! One sealed batch of one offer: deciding it, committing it, answering it.

use std::{sync::Arc, time::Instant};

use seckill_domain::{Actor, Command, Failure, Offer, Refusal, StreamId, Timestamp};
use seckill_event_store::{Append, Commit, DetailsUpdate, Encoder, Locked, Replica, Run, Store};

use crate::{job::Answer, queue::Batch};

/// Events of due work in one go. More would keep buyers waiting.
const DUE_BATCH: usize = 2048;

pub(crate) type Outbox = Arc<dyn Fn(Commit) + Send + Sync>;

pub(crate) struct Turn {
    pub replica: Replica,
    pub batch: Batch,
    /// A commit may still be on its way into the log, so a read without the lock proves nothing.
    pub in_doubt: bool,
    encoder: Encoder,
    is_worker: bool,
}

/// Applied in memory, and not yet on disk.
struct Decided {
    run: Run,
    details: Vec<DetailsUpdate>,
    answers: Vec<Answer>,
}

impl Turn {
    pub fn new(stream: StreamId, is_worker: bool) -> Self {
        Self {
            replica: Replica::new(stream),
            batch: Batch::default(),
            in_doubt: false,
            encoder: Encoder::default(),
            is_worker,
        }
    }

    /// Whether memory, which may be behind, expects the batch to record anything.
    pub fn expects_to_write(&self, now: Timestamp) -> bool {
        self.replica.offer().is_some_and(|offer| {
            (self.batch.due_work && offer.due(now).is_some())
                || self
                    .batch
                    .jobs()
                    .any(|job| matches!(offer.decide(&job.actor, &job.command, now), Ok(Some(_))))
        })
    }

    /// Answers the commands that record nothing. The replica must have been confirmed by a read
    /// made after the batch was sealed.
    pub fn answer_without_writing(&mut self, now: Timestamp) {
        let Some(offer) = self.replica.offer() else {
            return;
        };
        self.batch.due_work &= offer.due(now).is_some();
        for jobs in [&mut self.batch.staff, &mut self.batch.buyers] {
            let mut writing = Vec::new();
            for job in jobs.drain(..) {
                match offer.decide(&job.actor, &job.command, now) {
                    Ok(Some(_)) => writing.push(job),
                    decision => {
                        let answer = job.outcome(offer, decision.map(|_| false), now);
                        job.answer(answer);
                    }
                }
            }
            jobs.extend(writing);
        }
    }

    pub fn fail(&mut self, failure: &Failure) {
        self.in_doubt |= *failure == Failure::OutcomeUnknown;
        self.batch.drain().for_each(|job| job.answer(Err(failure.clone())));
    }

    /// Staff go first, so that a payment beats its order's expiry; then due work, so that buyers
    /// get the stock that it frees.
    fn decide(&mut self, now: Timestamp) -> Decided {
        let Self { replica, batch, encoder, is_worker, .. } = self;
        let (mut details, mut answers) = (Vec::new(), Vec::with_capacity(batch.len()));
        let run = replica.write(|offer, run| {
            run.records.reserve(2 * batch.len());
            let mut pen = Pen { offer, run, encoder, now };
            for (jobs, then_due_work) in
                [(&mut batch.staff, batch.due_work), (&mut batch.buyers, *is_worker)]
            {
                for job in jobs {
                    let changed = pen.execute(&job.actor, &job.command);
                    if changed == Ok(true) {
                        details.extend(job.take_details(pen.offer));
                    }
                    answers.push(job.outcome(pen.offer, changed, now));
                }
                if then_due_work {
                    pen.do_due_work();
                }
            }
        });
        Decided { run, details, answers }
    }
}

/// Applies commands to an offer and writes their events into a run.
struct Pen<'a> {
    offer: &'a mut Offer,
    run: &'a mut Run,
    encoder: &'a mut Encoder,
    now: Timestamp,
}

impl Pen<'_> {
    /// Whether the command recorded an event.
    fn execute(&mut self, actor: &Actor, command: &Command) -> Result<bool, Refusal> {
        let event = self.offer.execute(actor, command, self.now)?;
        Ok(event.map(|event| self.encoder.push(self.run, &event)).is_some())
    }

    fn do_due_work(&mut self) {
        for _ in 0..DUE_BATCH {
            if self
                .offer
                .due(self.now)
                .is_none_or(|due| self.execute(&Actor::Worker, &due) != Ok(true))
            {
                break;
            }
        }
    }
}

pub(crate) async fn timed_lock<T>(locking: impl Future<Output = T>) -> T {
    let asked = Instant::now();
    let locked = locking.await;
    metrics::histogram!("seckill_lock_wait_seconds").record(asked.elapsed());
    locked
}

/// Decides and commits the turns whose streams are locked and whose replicas are at their heads,
/// and only then answers them. The other turns are left as they were.
pub(crate) async fn commit(locked: Locked, turns: &mut [Turn], outbox: &Outbox) {
    let mut ready: Vec<_> = (turns.iter_mut())
        .filter_map(|turn| {
            let reading = locked.reading(turn.replica.stream())?;
            (reading.head == turn.replica.head()).then(|| (turn.decide(reading.now), turn))
        })
        .collect();
    let appends: Vec<_> = (ready.iter())
        .filter(|(decided, _)| !decided.run.records.is_empty())
        .filter_map(|(Decided { run, details, .. }, turn)| {
            Some(Append { offer: turn.replica.offer()?, run, details })
        })
        .collect();

    let started = Instant::now();
    if appends.is_empty() {
        locked.release().await;
    } else if let Err(error) = locked.commit(&appends).await {
        // The replicas are now ahead of the log, or not. Their next catch-up finds out which.
        tracing::warn!(%error, "a commit failed");
        let failure = error.into();
        return ready.iter_mut().for_each(|(_, turn)| turn.fail(&failure));
    } else {
        let events: usize = appends.iter().map(|append| append.run.records.len()).sum();
        metrics::histogram!("seckill_batch_events").record(events as f64);
        metrics::histogram!("seckill_commit_seconds").record(started.elapsed());
    }

    for (Decided { run, answers, .. }, turn) in ready {
        if let Some(offer) = turn.replica.offer().filter(|_| !run.records.is_empty()) {
            outbox(Commit::new(offer, run));
        }
        turn.batch.drain().zip(answers).for_each(|(job, answer)| job.answer(answer));
    }
}

/// Commits many offers' turns in one transaction. It waits for no lock, so one stuck offer
/// cannot hold up the others; a turn that comes back with its batch must go alone.
pub(crate) async fn commit_jointly(
    store: Store,
    outbox: Outbox,
    mut turns: Vec<Turn>,
) -> Vec<Turn> {
    let streams: Vec<_> = turns.iter().map(|turn| turn.replica.stream()).collect();
    match timed_lock(store.try_lock(&streams)).await {
        Ok(locked) => commit(locked, &mut turns, &outbox).await,
        Err(error) => {
            tracing::warn!(%error, "could not lock offers");
            let failure = error.into();
            turns.iter_mut().for_each(|turn| turn.fail(&failure));
        }
    }
    turns
}

//! The commit protocol: lock, catch up, decide, commit, and only then answer.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::FutureExt;
use seckill_domain::{Failure, PaymentOwners};
use seckill_event_store::{Access, CommitError, Error, Locked};
use tokio::time::Instant;

use crate::{
    dispatch::Committer,
    limit,
    log::{Log, Transaction},
    turn::{Context, Decision, Turn},
};

/// An offer whose lock takes longer than this drops out of the batch.
const LOCK_TIMEOUT: Duration = Duration::from_millis(100);
/// Events that one batch reads under its locks. Offers that are further behind are loaded apart.
const MAX_CATCH_UP: u64 = limit(20_000, 8) as u64;
/// Events of due work in one batch, give or take one decision. More would keep buyers waiting.
const MAX_DUE_WORK: usize = limit(2048, 2);

/// How one try at a batch ended. Unless it is `Confirmed`, memory is as it was before deciding.
enum Outcome {
    /// The commands are answered, except those of offers that dropped out.
    Confirmed,
    /// The batch was expected to record nothing, so the locks were not kept.
    NeedsWriteLock,
    /// Postgres turned the transaction down, perhaps because of one offer in it.
    Rejected(Error),
    /// Postgres could not be reached, or takes no writes. Nothing was written.
    Unavailable(Error),
    /// The commit was sent and not confirmed. It keeps its locks until it has happened or failed,
    /// so whoever locks these streams next finds out which.
    Unknown(Error),
    Panicked,
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        match error {
            Error::Unavailable(_) | Error::Overloaded => Self::Unavailable(error),
            _ => Self::Rejected(error),
        }
    }
}

impl<L: Log> Committer<L> {
    /// Answers the commands of `batch`, or leaves them in a turn that has dropped out.
    pub async fn commit(&self, batch: &mut [Turn]) {
        let mut parts = vec![batch];
        while let Some(turns) = parts.pop() {
            let attempt = AssertUnwindSafe(self.try_commit(turns)).catch_unwind().await;
            match attempt.map_or(Outcome::Panicked, |tried| tried.unwrap_or_else(Outcome::from)) {
                Outcome::Confirmed => {}
                Outcome::NeedsWriteLock => parts.push(turns),
                Outcome::Rejected(_) if turns.len() > 1 => {
                    parts.extend(turns.chunks_mut(turns.len().div_ceil(2)));
                }
                Outcome::Rejected(Error::Conflict(_)) => turns[0].give_way(true),
                Outcome::Rejected(error) | Outcome::Unavailable(error) => {
                    tracing::warn!(%error, "a batch was not written");
                    fail(turns, &error.into());
                }
                Outcome::Unknown(error) => {
                    tracing::warn!(%error, "a commit was not confirmed");
                    turns.iter_mut().for_each(|turn| turn.state.expiry.restart_grace());
                    fail(turns, &Failure::OutcomeUnknown);
                }
                Outcome::Panicked => {
                    turns.iter_mut().for_each(|turn| turn.state.forget());
                    fail(turns, &Failure::OutcomeUnknown);
                }
            }
        }
    }

    async fn try_commit(&self, turns: &mut [Turn]) -> Result<Outcome, Error> {
        let asked = Instant::now();
        turns.iter_mut().for_each(|turn| turn.work.refuse_overdue(asked));
        let mut turns = Vec::from_iter(turns.iter_mut().filter(|turn| turn.takes_part()));
        let wanted = Vec::from_iter(turns.iter().map(|turn| turn.wanted()));
        let Some(any_stream) = wanted.first().map(|first| first.stream) else {
            return Ok(Outcome::Confirmed);
        };
        // A batch that records nothing, as after a sell-out, needs only one round trip.
        let will_write = turns.iter().any(|turn| turn.expects_to_write());
        let access = if will_write { Access::Write } else { Access::Read };
        let Locked { states, now, read_after, mut transaction } =
            self.log.lock(&wanted, access, LOCK_TIMEOUT, MAX_CATCH_UP).await?;
        metrics::histogram!("seckill_lock_wait_seconds").record(asked.elapsed());
        let locked_at = Instant::from(read_after);

        turns.iter_mut().zip(states).for_each(|(turn, lock)| turn.catch_up(lock));
        turns.retain(|turn| turn.takes_part());
        // Commands that arrived during the wait can join the batch, but only if they arrived before
        // the heads and the clock were read. Otherwise their answers could be stale.
        self.queues.lock().top_up(&mut turns, locked_at);
        let owners = payment_owners(&mut transaction, &turns).await?;
        let mut context = Context { now, owners, due_work_left: MAX_DUE_WORK };
        let decided = Vec::from_iter(turns.into_iter().filter_map(|turn| {
            let decision = turn.decide(&mut context)?;
            Some((turn, decision))
        }));

        if !decided.iter().any(|(turn, decision)| turn.needs_commit(decision)) {
            self.answer(decided, false, locked_at);
            transaction.release().await;
            return Ok(Outcome::Confirmed);
        }
        let failure = match access {
            Access::Read => Outcome::NeedsWriteLock,
            Access::Write => {
                let appends = decided.iter().filter_map(|(turn, decision)| turn.append(decision));
                let (appends, started) = (Vec::from_iter(appends), Instant::now());
                match transaction.commit(any_stream, &appends).await {
                    Ok(()) => {
                        let events: usize = appends.iter().map(|one| one.run.records.len()).sum();
                        metrics::histogram!("seckill_batch_events").record(events as f64);
                        metrics::histogram!("seckill_commit_seconds").record(started.elapsed());
                        self.answer(decided, true, locked_at);
                        return Ok(Outcome::Confirmed);
                    }
                    Err(CommitError::NotWritten(error)) => error.into(),
                    Err(CommitError::Unknown(error)) => Outcome::Unknown(error),
                }
            }
        };
        for (turn, decision) in decided {
            turn.undo(decision);
            turn.needs_write_lock = true;
        }
        Ok(failure)
    }

    fn answer(&self, decided: Vec<(&mut Turn, Decision)>, was_committed: bool, locked_at: Instant) {
        if decided.is_empty() {
            return;
        }
        let (commits, done): (Vec<_>, Vec<_>) = decided
            .into_iter()
            .map(|(turn, decision)| turn.confirm(decision, was_committed))
            .unzip();
        let commits = Vec::from_iter(commits.into_iter().flatten());
        let answered = done.iter().map(|work| work.buyers.len()).sum();
        self.change_queues(|queues| {
            queues.last_batch.note(&commits, answered, locked_at.elapsed())
        });
        (self.on_commit)(commits);
        let mut buyers = Vec::new();
        for work in done {
            work.staff.into_iter().for_each(|job| job.answer(None));
            buyers.extend(Some(work.buyers).filter(|jobs| !jobs.is_empty()));
        }
        // Waking a task from outside its runtime is costly, so one task there wakes all the buyers.
        if !buyers.is_empty() {
            let jobs = buyers.into_iter().flatten();
            self.callers.spawn(async { jobs.for_each(|job| job.answer(None)) });
        }
    }
}

async fn payment_owners(
    transaction: &mut impl Transaction,
    turns: &[&mut Turn],
) -> Result<PaymentOwners, Error> {
    let staff = turns.iter().flat_map(|turn| &turn.work.staff);
    let payments = Vec::from_iter(staff.filter_map(|job| job.request.command.payment()));
    match payments.is_empty() {
        true => Ok(PaymentOwners::default()),
        false => transaction.payment_owners(&payments).await,
    }
}

/// Offers that dropped out had no part in the failure, and keep their commands.
fn fail(turns: &mut [Turn], failure: &Failure) {
    turns.iter_mut().filter(|turn| turn.takes_part()).for_each(|turn| turn.work.fail(failure));
}

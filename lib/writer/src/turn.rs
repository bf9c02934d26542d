//! One sealed batch of one offer: deciding it and answering it.

use seckill_domain::{Actor, Command, Failure, Offer, Refusal, StreamId, Timestamp, Undo};
use seckill_event_store::{Append, Commit, DetailsUpdate, Encoder, Replica, Run};

use crate::{
    job::{Answer, Job},
    queue::Batch,
};

/// Events of due work in one go. More would keep buyers waiting.
const DUE_BATCH: usize = 2048;

pub(crate) struct Turn {
    pub replica: Replica,
    pub batch: Batch,
    /// A commit may still be on its way into the log, so a read without the lock proves nothing.
    pub in_doubt: bool,
    encoder: Encoder,
}

/// Applied in memory, and not yet on disk.
pub(crate) struct Decided<'a> {
    turn: &'a mut Turn,
    pub run: Run,
    undo: Undo,
    details: Vec<DetailsUpdate>,
    answers: Vec<Answer>,
}

impl Turn {
    pub fn new(stream: StreamId) -> Self {
        Self {
            replica: Replica::new(stream),
            batch: Batch::default(),
            in_doubt: false,
            encoder: Encoder::default(),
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
    /// get the stock that it frees. A worker creates each queued order as it is reserved.
    pub fn decide(&mut self, now: Timestamp, is_worker: bool) -> Option<Decided<'_>> {
        let Self { replica, batch, encoder, .. } = self;
        let (mut details, mut answers) = (Vec::new(), Vec::with_capacity(batch.len()));
        let (run, undo) = replica.write(|offer, run| {
            run.records.reserve(2 * batch.len());
            let mut pen = Pen { offer, run, encoder, now };
            for (jobs, then_due_work) in [(&batch.staff, batch.due_work), (&batch.buyers, false)] {
                for job in jobs {
                    let changed = pen.execute(&job.actor, &job.command);
                    let is_new = changed == Ok(true);
                    if is_new {
                        details.extend(job.details(pen.offer));
                    }
                    answers.push(job.outcome(pen.offer, changed, now));
                    if let Command::Reserve(request) = &job.command
                        && is_new
                        && is_worker
                        && !request.hold
                    {
                        let _ = pen
                            .execute(&Actor::Worker, &Command::CreateOrder(request.permit.order));
                    }
                }
                if then_due_work {
                    pen.do_due_work();
                }
            }
        })?;
        Some(Decided { turn: self, run, undo, details, answers })
    }
}

impl<'a> Decided<'a> {
    /// `None` if nothing is to be recorded.
    pub fn append(&self) -> Option<Append<'_>> {
        let offer = self.turn.replica.offer().filter(|_| !self.run.records.is_empty())?;
        Some(Append { offer, run: &self.run, details: &self.details })
    }

    /// The log has confirmed the decisions. Empties the batch.
    pub fn confirm(self) -> (Option<Commit>, Vec<(Job, Answer)>) {
        let Self { turn, run, answers, .. } = self;
        let offer = turn.replica.offer().filter(|_| !run.records.is_empty());
        (offer.map(|offer| Commit::new(offer, run)), turn.batch.drain().zip(answers).collect())
    }

    /// Takes the decisions back, and leaves the batch unanswered.
    pub fn undo(self) -> &'a mut Turn {
        self.turn.replica.undo(&self.run, self.undo);
        self.turn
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

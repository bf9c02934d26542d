use std::time::{Duration, Instant};

use seckill_domain::{
    Actor, Command, Failure, Offer, Order, Refusal, StreamId, Summary, Timestamp,
};
use seckill_event_store::{Details, DetailsUpdate};
use tokio::sync::oneshot;

/// A command that has not been decided by then is refused, with nothing done.
const DEADLINE: Duration = Duration::from_secs(5);

/// A command that succeeded.
#[derive(Debug)]
pub struct Done<T> {
    /// The order or offer, as it stood right after the command.
    pub value: T,
    /// False for a repeat.
    pub changed: bool,
    /// The database's clock when the command was decided.
    pub now: Timestamp,
}

#[derive(Clone, Debug)]
pub struct DetailsChange {
    pub details: Details,
    /// Whether an absent part clears what is stored, or leaves it.
    pub replace: bool,
}

pub(crate) enum Subject {
    Order(Order),
    Offer(Box<Summary>),
    Price { stream: StreamId, price_revision: u32 },
}

impl Done<Subject> {
    pub(crate) fn take<T>(
        self,
        pick: impl FnOnce(Subject) -> Option<T>,
    ) -> Result<Done<T>, Failure> {
        let mismatch =
            || Failure::Internal("a command was sent through the wrong method".to_owned());
        Ok(Done {
            value: pick(self.value).ok_or_else(mismatch)?,
            changed: self.changed,
            now: self.now,
        })
    }
}

pub(crate) type Answer = Result<Done<Subject>, Failure>;

pub(crate) struct Job {
    pub actor: Actor,
    pub command: Command,
    details: Option<Box<DetailsChange>>,
    pub arrived: Instant,
    caller: oneshot::Sender<Answer>,
}

impl Job {
    pub fn new(
        actor: Actor,
        command: Command,
        details: Option<Box<DetailsChange>>,
    ) -> (Self, oneshot::Receiver<Answer>) {
        let (caller, answer) = oneshot::channel();
        (Self { actor, command, details, arrived: Instant::now(), caller }, answer)
    }

    pub fn is_overdue(&self, now: Instant) -> bool {
        self.arrived + DEADLINE <= now
    }

    pub fn details(&self, offer: &Offer) -> Option<DetailsUpdate> {
        let DetailsChange { details, replace } = self.details.as_deref()?.clone();
        let order = offer.order(self.command.order()?)?;
        Some(DetailsUpdate { order: order.id, buyer: order.buyer.clone(), details, replace })
    }

    /// The answer for a decision that `offer` already reflects.
    pub fn outcome(&self, offer: &Offer, changed: Result<bool, Refusal>, now: Timestamp) -> Answer {
        let (changed, summary) = (changed?, offer.summary());
        let value = match (&self.command, self.command.order()) {
            (_, Some(id)) => Subject::Order(offer.order(id).ok_or(Refusal::NoSuchOrder)?.clone()),
            (Command::IssueCode(_), _) => {
                Subject::Price { stream: summary.stream, price_revision: summary.price_revision }
            }
            _ => Subject::Offer(Box::new(summary.clone())),
        };
        Ok(Done { value, changed, now: offer.clock(now) })
    }

    pub fn answer(self, answer: Answer) {
        // A caller who has hung up will learn the outcome by retrying.
        let _ = self.caller.send(answer);
    }
}

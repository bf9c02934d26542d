//! Judges a recorded history by the rules.

use crate::{
    Actor, Change, Command, Event, Offer, OfferChange, OrderChange, Permit, Refusal, Reserve,
    StreamId,
};

/// Why an event could not have been recorded by a correct writer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Violation {
    #[error("a stream must start with offer_created, and have only one")]
    MisplacedCreation,
    #[error("its time is before the previous event's")]
    TimeRanBackwards,
    #[error("{0} may not do this")]
    WrongActor(Actor),
    #[error("the rules refuse it: {0}")]
    Refused(#[from] Refusal),
    #[error("it repeats something that had already happened")]
    Repeated,
    #[error("the rules give another result: {0}")]
    Differs(String),
}

impl Offer {
    /// Like [`Offer::opened_by`], for an event that is not trusted.
    pub fn audited(stream: StreamId, event: &Event) -> Result<Self, Violation> {
        let offer = Self::opened_by(stream, event).ok_or(Violation::MisplacedCreation)?;
        ensure_actor(event)?;
        // The list of currencies changes over the years, and must not spoil an old log.
        match offer.summary.terms.validate() {
            Err(Refusal::Invalid(faults))
                if faults.iter().all(|fault| fault.field == "currency") => {}
            verdict => verdict?,
        }
        Ok(offer)
    }

    /// Checks that the command behind `event`, given now, would record exactly `event`.
    /// So every rule is audited, and none is written twice.
    pub fn audit(&self, event: &Event) -> Result<(), Violation> {
        if event.at < self.summary.updated_at {
            return Err(Violation::TimeRanBackwards);
        }
        ensure_actor(event)?;
        let decide = |command| self.decide(&event.actor, &command, event.at);
        let decided = match &event.change {
            Change::Created(_) => return Err(Violation::MisplacedCreation),
            Change::Offer(change) => match change {
                OfferChange::Approved => decide(Command::Approve)?,
                OfferChange::Paused => decide(Command::Pause)?,
                OfferChange::Resumed => decide(Command::Resume)?,
                OfferChange::Closed => decide(Command::Close)?,
                OfferChange::Settled(_) => decide(Command::Settle)?,
                OfferChange::Edited(terms) => {
                    self.summary.replace_terms((**terms).clone())?.map(Change::Offer)
                }
            },
            Change::Reserved { order, buyer, reservation } => decide(Command::Reserve(Reserve {
                buyer: buyer.clone(),
                permit: Permit { order: *order, price_revision: self.summary.price_revision },
                sku: Some(reservation.sku.clone()),
                quantity: reservation.quantity,
                hold: reservation.hold,
            }))?,
            &Change::Order(id, ref change) => decide(match change {
                OrderChange::Created => Command::CreateOrder(id),
                OrderChange::DetailsChanged => Command::ChangeDetails(id),
                OrderChange::Cancelled => Command::Cancel(id),
                OrderChange::Expired => Command::Expire(id),
                OrderChange::Paid(receipt) => Command::Pay(id, receipt.clone()),
                OrderChange::RefundDue(due) => Command::Pay(id, Box::new(due.payment.clone())),
                OrderChange::PaymentRefunded(refund) | OrderChange::Refunded(refund) => {
                    Command::Refund(id, refund.clone())
                }
            })?,
        };
        match decided {
            Some(change) if change == event.change => Ok(()),
            Some(change) => Err(Violation::Differs(describe(&change))),
            None => Err(Violation::Repeated),
        }
    }
}

fn ensure_actor(event: &Event) -> Result<(), Violation> {
    let allowed = match (&event.change, &event.actor) {
        (Change::Reserved { buyer, .. }, actor) => matches!(actor, Actor::Buyer(id) if id == buyer),
        (
            Change::Offer(OfferChange::Settled(_)) | Change::Order(_, OrderChange::Expired),
            actor,
        ) => *actor == Actor::Worker,
        (Change::Order(_, OrderChange::Created), actor) => !matches!(actor, Actor::Staff(_)),
        (Change::Order(_, OrderChange::Cancelled | OrderChange::DetailsChanged), actor) => {
            *actor != Actor::Worker
        }
        (_, actor) => matches!(actor, Actor::Staff(_)),
    };
    if allowed { Ok(()) } else { Err(Violation::WrongActor(event.actor.clone())) }
}

fn describe(change: &Change) -> String {
    let data = match change {
        Change::Reserved { reservation, .. } => serde_json::to_string(reservation).ok(),
        Change::Offer(OfferChange::Settled(settlement)) => serde_json::to_string(settlement).ok(),
        Change::Order(_, OrderChange::RefundDue(due)) => serde_json::to_string(due).ok(),
        _ => None,
    };
    let described = format!("{} {}", change.event_type().name(), data.unwrap_or_default());
    described.trim_end().to_owned()
}

//! Between the domain's events and their stored form.

use std::sync::Arc;

use compact_str::CompactString;
use seckill_domain::{Change, Event, EventType, OfferChange, OrderChange, Reservation, StreamId};
use serde::{Deserialize, Serialize};

use super::{
    SharedText,
    versions::{current_version, upcast},
};
use crate::{Error, Hash, Record, Result, Run};

pub(crate) const NO_DATA: &str = "{}";

/// The last reservation and its JSON. In a rush, the next is nearly always the same.
type Recent = Option<(Arc<Reservation>, Arc<str>)>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoData {}

#[derive(Default)]
pub struct Encoder {
    recent: Recent,
    texts: SharedText,
}

impl Encoder {
    /// Chains `event` onto the end of `run`.
    pub fn push(&mut self, run: &mut Run, event: &Event) {
        let event_type = event.change.event_type();
        run.push(Record {
            version: event.version,
            event_type: CompactString::const_new(event_type.name()),
            schema_version: current_version(event_type),
            at: event.at,
            actor: event.actor.to_text(),
            order: event.change.order(),
            buyer: event.change.buyer().map(|buyer| buyer.as_str().into()),
            data: self.data(&event.change),
            hash: Hash::default(),
        });
    }

    fn data(&mut self, change: &Change) -> Arc<str> {
        match change {
            Change::Reserved { reservation, .. } | Change::Entered { reservation, .. } => {
                match &self.recent {
                    Some((recent, text)) if Arc::ptr_eq(recent, reservation) => Arc::clone(text),
                    _ => {
                        let recent = (Arc::clone(reservation), to_json(reservation).into());
                        Arc::clone(&self.recent.insert(recent).1)
                    }
                }
            }
            Change::Created(creation) => to_json(creation).into(),
            Change::Offer(OfferChange::Edited(terms)) => to_json(terms).into(),
            Change::Offer(OfferChange::Settled(settlement)) => to_json(settlement).into(),
            Change::Offer(OfferChange::RulesChanged(change)) => to_json(change).into(),
            Change::Offer(OfferChange::DrawClosed(closing)) => to_json(closing).into(),
            Change::Offer(OfferChange::DrawMade(seed)) => to_json(seed).into(),
            Change::Order(_, OrderChange::Won(award)) => to_json(award).into(),
            Change::Order(_, OrderChange::Extended(extension)) => to_json(extension).into(),
            Change::Order(_, OrderChange::Voided(voiding)) => to_json(voiding).into(),
            Change::Order(_, OrderChange::Paid(receipt) | OrderChange::PaymentVoided(receipt)) => {
                to_json(receipt).into()
            }
            Change::Order(_, OrderChange::RefundDue(due)) => to_json(due).into(),
            Change::Order(
                _,
                OrderChange::Refunded(refund)
                | OrderChange::PartlyRefunded(refund)
                | OrderChange::PaymentRefunded(refund)
                | OrderChange::PaymentPartlyRefunded(refund)
                | OrderChange::Restocked(refund)
                | OrderChange::RefundedEarly(refund),
            ) => to_json(refund).into(),
            Change::Offer(
                OfferChange::Approved
                | OfferChange::Paused
                | OfferChange::Resumed
                | OfferChange::Closed
                | OfferChange::Discarded,
            )
            | Change::Order(
                _,
                OrderChange::Created
                | OrderChange::DetailsChanged
                | OrderChange::Cancelled
                | OrderChange::Expired
                | OrderChange::Lost
                | OrderChange::PaidFree,
            ) => self.texts.get(NO_DATA),
        }
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the domain's types have string keys and cannot fail")
}

#[derive(Default)]
pub struct Decoder {
    recent: Recent,
}

impl Decoder {
    /// An event that this release does not know is an error: skipping it would give a wrong state.
    pub fn decode(&mut self, stream: StreamId, record: &Record) -> Result<Event> {
        self.event(record).map_err(|reason| Error::Damaged {
            stream,
            version: record.version,
            reason,
        })
    }

    pub(crate) fn event(&mut self, record: &Record) -> Result<Event, String> {
        const NEWER: &str = "it may have been written by a newer release";
        let name = &record.event_type;
        let event_type = EventType::named(name)
            .ok_or_else(|| format!("unknown event type {name:?}; {NEWER}"))?;
        let version = record.schema_version;
        let json = upcast(event_type, version, &record.data)
            .ok_or_else(|| format!("unknown schema version {version} of {name}; {NEWER}"))?
            .map_err(malformed)?;
        let change = self.change(event_type, record, &json)?;
        if change.order() != record.order || change.buyer().is_some() != record.buyer.is_some() {
            return Err(format!("{name} has an order_id or buyer_id that does not belong on it"));
        }
        let actor = record.actor.parse().map_err(|error| format!("actor {error}"))?;
        Ok(Event { version: record.version, at: record.at, actor, change })
    }

    /// `json` is the record's data in the current shape.
    fn change(
        &mut self,
        event_type: EventType,
        record: &Record,
        json: &str,
    ) -> Result<Change, String> {
        let order_id = || record.order.ok_or("order_id is missing");
        let order = |change| Ok(Change::Order(order_id()?, change));
        let offer = |change| Ok(Change::Offer(change));
        let no_data = || if json == NO_DATA { Ok(NoData {}) } else { data(json) };
        match event_type {
            EventType::OrderReserved | EventType::OrderEntered => {
                let buyer = record.buyer.as_deref().unwrap_or_default().parse();
                let buyer = buyer.map_err(|error| format!("buyer_id {error}"))?;
                let (order, reservation) = (order_id()?, self.reservation(json)?);
                match (event_type, reservation.expires_at) {
                    (EventType::OrderEntered, _) => {
                        Ok(Change::Entered { order, buyer, reservation })
                    }
                    (_, Some(_)) => Ok(Change::Reserved { order, buyer, reservation }),
                    (_, None) => Err(malformed("it has no expires_at")),
                }
            }
            EventType::OrderWon => order(OrderChange::Won(data(json)?)),
            EventType::OrderLost => no_data().and(order(OrderChange::Lost)),
            EventType::OrderExtended => order(OrderChange::Extended(data(json)?)),
            EventType::OrderVoided => order(OrderChange::Voided(data(json)?)),
            EventType::OrderCreated => no_data().and(order(OrderChange::Created)),
            EventType::OrderDetailsChanged => no_data().and(order(OrderChange::DetailsChanged)),
            EventType::OrderCancelled => no_data().and(order(OrderChange::Cancelled)),
            EventType::OrderExpired => no_data().and(order(OrderChange::Expired)),
            EventType::OrderPaid => order(OrderChange::Paid(data(json)?)),
            EventType::OrderPaidFree => no_data().and(order(OrderChange::PaidFree)),
            EventType::OrderRefunded => order(OrderChange::Refunded(data(json)?)),
            EventType::OrderPartlyRefunded => order(OrderChange::PartlyRefunded(data(json)?)),
            EventType::OrderRestocked => order(OrderChange::Restocked(data(json)?)),
            EventType::PaymentVoided => order(OrderChange::PaymentVoided(data(json)?)),
            EventType::PaymentRefundDue => order(OrderChange::RefundDue(data(json)?)),
            EventType::PaymentRefunded => order(OrderChange::PaymentRefunded(data(json)?)),
            EventType::PaymentPartlyRefunded => {
                order(OrderChange::PaymentPartlyRefunded(data(json)?))
            }
            EventType::PaymentRefundedEarly => order(OrderChange::RefundedEarly(data(json)?)),
            EventType::OfferCreated => Ok(Change::Created(data(json)?)),
            EventType::OfferApproved => no_data().and(offer(OfferChange::Approved)),
            EventType::OfferPaused => no_data().and(offer(OfferChange::Paused)),
            EventType::OfferResumed => no_data().and(offer(OfferChange::Resumed)),
            EventType::OfferClosed => no_data().and(offer(OfferChange::Closed)),
            EventType::OfferDiscarded => no_data().and(offer(OfferChange::Discarded)),
            EventType::OfferEdited => offer(OfferChange::Edited(data(json)?)),
            EventType::OfferRulesChanged => offer(OfferChange::RulesChanged(data(json)?)),
            EventType::OfferSettled => offer(OfferChange::Settled(data(json)?)),
            EventType::DrawClosed => offer(OfferChange::DrawClosed(data(json)?)),
            EventType::DrawMade => offer(OfferChange::DrawMade(data(json)?)),
        }
    }

    fn reservation(&mut self, json: &str) -> Result<Arc<Reservation>, String> {
        let recent = match self.recent.take() {
            Some(recent) if *recent.1 == *json => recent,
            _ => (data(json)?, json.into()),
        };
        Ok(Arc::clone(&self.recent.insert(recent).0))
    }
}

fn data<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json).map_err(malformed)
}

fn malformed(cause: impl std::fmt::Display) -> String {
    format!("its data is malformed: {cause}")
}

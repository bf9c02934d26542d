use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    Actor, BuyerId, Change, Event, Money, OrderChange, OrderId, PaymentId, Receipt, RefundId,
    RefundReason, Reservation, Timestamp, Units,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OrderStatus {
    Queued,
    Reserved,
    AwaitingPayment,
    Paid,
    Refunded,
    Cancelled,
    Expired,
}

impl OrderStatus {
    /// Whether the order holds units that are not yet paid for.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Queued | Self::Reserved | Self::AwaitingPayment)
    }
}

impl fmt::Display for OrderStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaymentStatus {
    Applied,
    RefundDue,
    Refunded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Payment {
    pub receipt: Receipt,
    pub at: Timestamp,
    /// Why it was not applied to the order.
    pub reason: Option<RefundReason>,
    pub refund_id: Option<RefundId>,
}

impl Payment {
    pub fn status(&self) -> PaymentStatus {
        match (&self.refund_id, self.reason) {
            (Some(_), _) => PaymentStatus::Refunded,
            (None, Some(_)) => PaymentStatus::RefundDue,
            (None, None) => PaymentStatus::Applied,
        }
    }
}

/// One order, folded from its own events alone. The writer, the views, the Postgres fallback,
/// the webhooks and the audit all use this one fold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub id: OrderId,
    pub buyer: BuyerId,
    pub reservation: Arc<Reservation>,
    pub reserved_at: Timestamp,
    pub status: OrderStatus,
    /// The stream version of the order's latest event.
    pub version: u64,
    /// Whether CreateOrder has happened, whatever came after.
    pub created: bool,
    pub restocked: bool,
    /// Whether its buyer cancelled it or let it expire, and has not paid for it since.
    pub lapsed: bool,
    pub details_changes: u8,
    /// When an order with a total of zero became paid. Such an order has no applied payment.
    pub paid_free_at: Option<Timestamp>,
    pub payments: Vec<Payment>,
}

impl Order {
    /// The order that `event` opens, if it is a reservation.
    pub fn opened_by(event: &Event) -> Option<Self> {
        let Change::Reserved { order, buyer, reservation } = &event.change else {
            return None;
        };
        Some(Self {
            id: *order,
            buyer: buyer.clone(),
            reservation: Arc::clone(reservation),
            reserved_at: event.at,
            status: if reservation.hold { OrderStatus::Reserved } else { OrderStatus::Queued },
            version: event.version,
            created: false,
            restocked: false,
            lapsed: false,
            details_changes: 0,
            paid_free_at: None,
            payments: Vec::new(),
        })
    }

    /// Folds one order's events, oldest first.
    pub fn fold<'a>(events: impl IntoIterator<Item = &'a Event>) -> Option<Self> {
        let mut events = events.into_iter();
        let mut order = Self::opened_by(events.next()?)?;
        events.for_each(|event| order.apply(event));
        Some(order)
    }

    pub fn apply(&mut self, event: &Event) {
        let Change::Order(_, change) = &event.change else {
            return;
        };
        self.version = event.version;
        match change {
            OrderChange::Created => {
                self.created = true;
                self.status = OrderStatus::AwaitingPayment;
            }
            OrderChange::DetailsChanged => {
                self.details_changes = self.details_changes.saturating_add(1)
            }
            OrderChange::Cancelled => {
                self.status = OrderStatus::Cancelled;
                self.lapsed |= matches!(event.actor, Actor::Buyer(_));
            }
            OrderChange::Expired => (self.status, self.lapsed) = (OrderStatus::Expired, true),
            OrderChange::Paid(receipt) => {
                (self.status, self.lapsed) = (OrderStatus::Paid, false);
                self.receive(receipt, event.at, None);
            }
            OrderChange::PaidFree => {
                (self.status, self.paid_free_at) = (OrderStatus::Paid, Some(event.at));
            }
            OrderChange::RefundDue(due) => self.receive(&due.payment, event.at, Some(due.reason)),
            OrderChange::PaymentRefunded(refund) => self.repay(refund),
            OrderChange::Refunded(refund) => {
                self.status = OrderStatus::Refunded;
                self.restocked = refund.restock;
                self.repay(refund);
            }
        }
    }

    fn receive(&mut self, receipt: &Receipt, at: Timestamp, reason: Option<RefundReason>) {
        // Nearly every order has one payment, and a vector's first growth makes room for four.
        self.payments.reserve_exact(usize::from(self.payments.is_empty()));
        self.payments.push(Payment { receipt: receipt.clone(), at, reason, refund_id: None });
    }

    fn repay(&mut self, refund: &crate::Refund) {
        let mut payments = self.payments.iter_mut();
        if let Some(payment) = payments.find(|paid| paid.receipt.payment_id == refund.payment_id) {
            payment.refund_id = Some(refund.refund_id.clone());
        }
    }

    /// To a buyer, another buyer's order does not exist.
    pub fn is_visible_to(&self, actor: &Actor) -> bool {
        !matches!(actor, Actor::Buyer(buyer) if *buyer != self.buyer)
    }

    pub fn total(&self) -> Money {
        self.reservation.unit_price.times(self.reservation.quantity)
    }

    pub fn is_free(&self) -> bool {
        self.reservation.unit_price.get() == 0
    }

    pub fn paid_at(&self) -> Option<Timestamp> {
        let applied = self.payments.iter().find(|payment| payment.reason.is_none());
        applied.map(|payment| payment.at).or(self.paid_free_at)
    }

    pub fn payment(&self, id: &PaymentId) -> Option<&Payment> {
        self.payments.iter().find(|payment| payment.receipt.payment_id == *id)
    }

    pub fn has_refund_due(&self) -> bool {
        self.payments.iter().any(|payment| payment.status() == PaymentStatus::RefundDue)
    }

    /// The units that this order keeps from other buyers.
    pub fn units(&self) -> Units {
        let quantity = self.reservation.quantity.get().into();
        match self.status {
            status if status.is_open() => Units { held: quantity, sold: 0 },
            OrderStatus::Paid => Units { held: 0, sold: quantity },
            OrderStatus::Refunded if !self.restocked => Units { held: 0, sold: quantity },
            _ => Units::default(),
        }
    }
}

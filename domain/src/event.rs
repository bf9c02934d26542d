//! What the log records. The JSON form of these types is stored, and so is a contract.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Actor, BuyerId, Currency, Money, OfferId, OrderId, PaymentId, Quantity, RefundId, Rules, Sku,
    Terms, Timestamp, Title,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The place in the offer's stream, from 1 and with no gaps.
    pub version: u64,
    pub at: Timestamp,
    pub actor: Actor,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Created(Box<Creation>),
    Offer(OfferChange),
    Reserved { order: OrderId, buyer: BuyerId, reservation: Arc<Reservation> },
    Order(OrderId, OrderChange),
}

#[derive(Clone, Debug, PartialEq)]
pub enum OfferChange {
    Approved,
    Paused,
    Resumed,
    Closed,
    Edited(Box<Terms>),
    Settled(Settlement),
    /// The events after this one were decided by newer rules.
    RulesChanged(RulesChange),
}

#[derive(Clone, Debug, PartialEq)]
pub enum OrderChange {
    Created,
    /// The new address or metadata is personal, so only the fact is recorded.
    DetailsChanged,
    Cancelled,
    Expired,
    Paid(Box<Receipt>),
    /// The total is zero, so the order is paid without a payment.
    PaidFree,
    RefundDue(Box<UnappliedPayment>),
    /// A payment that was never applied went back; the order stays as it is.
    PaymentRefunded(Box<Refund>),
    /// The applied payment went back.
    Refunded(Box<Refund>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Creation {
    pub offer_id: OfferId,
    pub terms: Terms,
    pub rules: Rules,
}

impl Creation {
    pub fn new(offer_id: OfferId, terms: Terms) -> Self {
        Self { offer_id, terms, rules: Rules::CURRENT }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RulesChange {
    pub rules: Rules,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settlement {
    pub sold: u64,
    pub unsold: u64,
}

/// What was bought. Orders taken in the same instant on the same terms share one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reservation {
    pub offer_id: OfferId,
    pub sku: Sku,
    pub title: Title,
    pub variant: Option<Title>,
    pub quantity: Quantity,
    pub unit_price: Money,
    pub currency: Currency,
    pub expires_at: Timestamp,
    /// The buyer creates the order, not the worker.
    pub hold: bool,
}

/// Money that arrived.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    pub payment_id: PaymentId,
    pub amount: Money,
    pub currency: Currency,
}

/// Money that arrived and cannot pay for the order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnappliedPayment {
    pub payment: Receipt,
    pub reason: RefundReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefundReason {
    AlreadyPaid,
    Cancelled,
    WrongCurrency,
    WrongAmount,
    /// The order had expired, and could not be revived.
    Expired,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Refund {
    pub refund_id: RefundId,
    pub payment_id: PaymentId,
    pub restock: bool,
}

macro_rules! event_types {
    ($($variant:ident $name:literal $change:pat,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum EventType {
            $($variant,)*
        }

        impl EventType {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl Change {
            pub fn event_type(&self) -> EventType {
                match self {
                    $($change => EventType::$variant,)*
                }
            }
        }
    };
}

event_types! {
    OrderReserved "order_reserved" Self::Reserved { .. },
    OrderCreated "order_created" Self::Order(_, OrderChange::Created),
    OrderDetailsChanged "order_details_changed" Self::Order(_, OrderChange::DetailsChanged),
    OrderCancelled "order_cancelled" Self::Order(_, OrderChange::Cancelled),
    OrderExpired "order_expired" Self::Order(_, OrderChange::Expired),
    OrderPaid "order_paid" Self::Order(_, OrderChange::Paid(_)),
    OrderPaidFree "order_paid_free" Self::Order(_, OrderChange::PaidFree),
    OrderRefunded "order_refunded" Self::Order(_, OrderChange::Refunded(_)),
    PaymentRefundDue "payment_refund_due" Self::Order(_, OrderChange::RefundDue(_)),
    PaymentRefunded "payment_refunded" Self::Order(_, OrderChange::PaymentRefunded(_)),
    OfferCreated "offer_created" Self::Created(_),
    OfferApproved "offer_approved" Self::Offer(OfferChange::Approved),
    OfferPaused "offer_paused" Self::Offer(OfferChange::Paused),
    OfferResumed "offer_resumed" Self::Offer(OfferChange::Resumed),
    OfferClosed "offer_closed" Self::Offer(OfferChange::Closed),
    OfferEdited "offer_edited" Self::Offer(OfferChange::Edited(_)),
    OfferSettled "offer_settled" Self::Offer(OfferChange::Settled(_)),
    OfferRulesChanged "offer_rules_changed" Self::Offer(OfferChange::RulesChanged(_)),
}

impl Change {
    pub fn order(&self) -> Option<OrderId> {
        match self {
            Self::Reserved { order, .. } | Self::Order(order, _) => Some(*order),
            Self::Created(_) | Self::Offer(_) => None,
        }
    }
}

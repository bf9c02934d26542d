use seckill_domain::{EventType, OfferId, OrderId, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema;

/// The events that the shop is told of, and their names in webhooks.
pub const WEBHOOK_TYPES: [(EventType, &str); 8] = [
    (EventType::OrderCreated, "order.created"),
    (EventType::OrderPaid, "order.paid"),
    (EventType::OrderPaidFree, "order.paid"),
    (EventType::OrderCancelled, "order.cancelled"),
    (EventType::OrderExpired, "order.expired"),
    (EventType::OrderRefunded, "order.refunded"),
    (EventType::PaymentRefundDue, "payment.refund_due"),
    (EventType::OfferSettled, "offer.settled"),
];

/// `None` if the shop is not told of such events.
pub fn webhook_type(event_type: EventType) -> Option<&'static str> {
    WEBHOOK_TYPES.iter().find(|(known, _)| *known == event_type).map(|(_, name)| *name)
}

/// `data` is the order, or for `offer.settled` the offer, as it stood right after the event.
#[derive(Clone, Debug, Serialize)]
pub struct Webhook<T> {
    #[serde(rename = "type")]
    pub webhook_type: &'static str,
    pub timestamp: Timestamp,
    pub data: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    /// The retries ran out.
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    pub id: i64,
    /// The `webhook-id` header: the same on every attempt.
    pub webhook_id: String,
    #[serde(rename = "type")]
    pub webhook_type: String,
    #[schema(value_type = schema::OfferId)]
    pub offer_id: OfferId,
    #[schema(value_type = Option<schema::OrderId>)]
    pub order_id: Option<OrderId>,
    pub version: u64,
    #[schema(value_type = schema::Time)]
    pub timestamp: Timestamp,
    pub status: DeliveryStatus,
    #[schema(value_type = Option<schema::Time>)]
    pub next_attempt_at: Option<Timestamp>,
    /// The last twenty, newest first.
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    #[schema(value_type = schema::Time)]
    pub at: Timestamp,
    /// The receiver's HTTP status, if it answered.
    pub status: Option<u16>,
    pub error: Option<String>,
}

/// A delivery that is due again.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Redelivery {
    pub id: i64,
    pub webhook_id: String,
    pub status: DeliveryStatus,
}

use seckill_domain::{
    self as domain, BuyerId, Currency, JsonObject, Money, OfferId, OrderId, OrderStatus, PaymentId,
    PaymentStatus, Quantity, RefundId, RefundReason, Sku, Timestamp, Title,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OrderCode {
    pub order_code: String,
    #[schema(value_type = schema::Time)]
    pub expires_at: Timestamp,
}

/// What a reservation with this code would buy.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Checkout {
    #[schema(value_type = schema::OfferId)]
    pub offer_id: OfferId,
    #[schema(value_type = String)]
    pub sku: Sku,
    #[schema(value_type = String)]
    pub title: Title,
    #[schema(value_type = Option<String>)]
    pub variant: Option<Title>,
    pub quantity: u32,
    #[schema(value_type = schema::Amount)]
    pub unit_price: Money,
    #[schema(value_type = schema::Amount)]
    pub total: Money,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    pub available: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReserveSeckill {
    /// Buys once, so it is also the idempotency key.
    pub order_code: String,
    /// Required if the offer has variants.
    #[schema(value_type = Option<String>)]
    pub sku: Option<Sku>,
    /// 1 by default.
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub quantity: Option<Quantity>,
    #[schema(value_type = Option<Object>)]
    pub address: Option<JsonObject>,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<JsonObject>,
    /// Keeps the order `reserved` until the buyer creates it.
    pub hold: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateOrder {
    #[schema(value_type = schema::OrderId)]
    pub id: OrderId,
    #[schema(value_type = Option<Object>)]
    pub address: Option<JsonObject>,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<JsonObject>,
}

/// Opaque JSON objects of at most 4 KiB each.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderDetails {
    #[schema(value_type = Option<Object>)]
    pub address: Option<JsonObject>,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<JsonObject>,
}

/// An address as the buyer gave it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(value_type = Object)]
pub struct Address(pub JsonObject);

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPayment {
    /// The provider's id. Repeating it changes nothing, and on another order it is `payment_used`.
    #[schema(value_type = String, min_length = 1, max_length = 255)]
    pub payment_id: PaymentId,
    /// For the goods alone.
    #[schema(value_type = schema::Amount)]
    pub amount: Money,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRefund {
    #[schema(value_type = String, min_length = 1, max_length = 255)]
    pub refund_id: RefundId,
    #[schema(value_type = String, min_length = 1, max_length = 255)]
    pub payment_id: PaymentId,
    /// Returns the units, if this is the payment that was applied. False by default.
    pub restock: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Order {
    #[schema(value_type = schema::OrderId)]
    pub id: OrderId,
    #[schema(value_type = schema::OfferId)]
    pub offer_id: OfferId,
    #[schema(value_type = String)]
    pub buyer_id: BuyerId,
    #[schema(value_type = String)]
    pub sku: Sku,
    #[schema(value_type = String)]
    pub title: Title,
    /// The variant's title.
    #[schema(value_type = Option<String>)]
    pub variant: Option<Title>,
    pub quantity: u32,
    #[schema(value_type = schema::Amount)]
    pub unit_price: Money,
    #[schema(value_type = schema::Amount)]
    pub total: Money,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    #[schema(value_type = schema::OrderStatus)]
    pub status: OrderStatus,
    /// The offer's version at this order's latest change. It only grows.
    pub version: u64,
    #[schema(value_type = schema::Time)]
    pub reserved_at: Timestamp,
    #[schema(value_type = schema::Time)]
    pub expires_at: Timestamp,
    #[schema(value_type = Option<schema::Time>)]
    pub paid_at: Option<Timestamp>,
    pub payments: Vec<Payment>,
    /// Only on staff routes, for the roles admin and fulfilment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<OrderDetails>,
}

/// A page of a search for orders.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OrderPage {
    pub items: Vec<Order>,
    /// The `cursor` of the next page; null on the last.
    #[schema(required)]
    pub next: Option<String>,
    /// Orders that may belong on this page, and cannot be read because an event of theirs is
    /// damaged. Left out if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<schema::OrderId>)]
    pub unreadable: Vec<OrderId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Payment {
    #[schema(value_type = String)]
    pub payment_id: PaymentId,
    #[schema(value_type = schema::Amount)]
    pub amount: Money,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    #[schema(value_type = schema::Time)]
    pub at: Timestamp,
    #[schema(value_type = schema::PaymentStatus)]
    pub status: PaymentStatus,
    /// Why it was not applied.
    #[schema(value_type = Option<schema::RefundReason>)]
    pub reason: Option<RefundReason>,
    #[schema(value_type = Option<String>)]
    pub refund_id: Option<RefundId>,
}

impl From<domain::Order> for Order {
    fn from(order: domain::Order) -> Self {
        let (total, paid_at, bought) = (order.total(), order.paid_at(), &order.reservation);
        Self {
            id: order.id,
            offer_id: bought.offer_id.clone(),
            buyer_id: order.buyer,
            sku: bought.sku.clone(),
            title: bought.title.clone(),
            variant: bought.variant.clone(),
            quantity: bought.quantity.get(),
            unit_price: bought.unit_price,
            total,
            currency: bought.currency,
            status: order.status,
            version: order.version,
            reserved_at: order.reserved_at,
            expires_at: bought.expires_at,
            paid_at,
            payments: order.payments.into_iter().map(Payment::from).collect(),
            details: None,
        }
    }
}

impl From<domain::Payment> for Payment {
    fn from(payment: domain::Payment) -> Self {
        Self {
            status: payment.status(),
            payment_id: payment.receipt.payment_id,
            amount: payment.receipt.amount,
            currency: payment.receipt.currency,
            at: payment.at,
            reason: payment.reason,
            refund_id: payment.refund_id,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Erasure {
    pub id: i64,
    #[schema(value_type = schema::Time)]
    pub at: Timestamp,
    #[schema(value_type = String)]
    pub buyer_id: BuyerId,
    /// The name of the API key that asked for it.
    pub actor: String,
    /// How many orders had an address or metadata.
    pub orders: u64,
}

use std::collections::BTreeMap;

use seckill_domain::{self as domain, Currency, OfferId, OrderId, OrderStatus, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::schema;

/// An event as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AuditEvent {
    pub version: u64,
    #[serde(rename = "type")]
    pub event_type: String,
    pub schema_version: i16,
    #[schema(value_type = schema::Time)]
    pub at: Timestamp,
    /// `buyer:<id>`, `worker`, or an API key's name.
    pub actor: String,
    #[schema(value_type = Option<schema::OrderId>)]
    pub order_id: Option<OrderId>,
    /// On `order_reserved`.
    pub buyer_id: Option<String>,
    #[schema(value_type = Object)]
    pub data: Box<RawValue>,
    pub hash: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Verification {
    pub ok: bool,
    /// The last event found sound.
    pub version: u64,
    pub hash: String,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// The first event that is wrong or missing.
    pub version: u64,
    pub message: String,
}

/// Units and money, folded from the log. Amounts are in the minor unit of `currency`, and
/// `paid + refunded + refund_due` is all the money that arrived in it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Report {
    #[schema(value_type = schema::OfferId)]
    pub offer_id: OfferId,
    pub version: u64,
    pub stock: u64,
    pub available: u64,
    pub held: u64,
    pub sold: u64,
    /// How many orders have each status.
    #[schema(value_type = BTreeMap<String, u64>)]
    pub orders: BTreeMap<OrderStatus, u64>,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    pub paid: u128,
    pub refunded: u128,
    pub refund_due: u128,
    /// Money that arrived in a wrong currency.
    pub other_currencies: Vec<StrayMoney>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StrayMoney {
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    pub refunded: u128,
    pub refund_due: u128,
}

impl From<&domain::Offer> for Report {
    fn from(offer: &domain::Offer) -> Self {
        let (summary, (own, others)) = (offer.summary(), offer.takings());
        let stray = |domain::Takings { currency, refunded, refund_due, .. }| StrayMoney {
            currency,
            refunded,
            refund_due,
        };
        Self {
            offer_id: summary.id.clone(),
            version: summary.version,
            stock: summary.stock(),
            available: summary.available(),
            held: summary.units().held,
            sold: summary.units().sold,
            orders: summary
                .orders
                .iter()
                .filter(|(_, count)| **count > 0)
                .map(|(s, n)| (*s, *n))
                .collect(),
            currency: own.currency,
            paid: own.paid,
            refunded: own.refunded,
            refund_due: own.refund_due,
            other_currencies: others.into_iter().map(stray).collect(),
        }
    }
}

use seckill_domain::{OrderId, Timestamp};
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
    /// On `order_reserved` and `order_entered`.
    pub buyer_id: Option<String>,
    #[schema(value_type = schema::AnyObject)]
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

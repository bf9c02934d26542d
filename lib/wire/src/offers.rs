use seckill_domain::{
    self as domain, Currency, Edit, ImageUrl, JsonObject, Money, OfferId, OfferStatus, Quantity,
    SaleName, Sku, Stock, Summary, Terms, Timestamp, Title,
};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{ErrorCode, schema};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOffer {
    /// A ULID by default.
    #[schema(value_type = Option<schema::OfferId>)]
    pub id: Option<OfferId>,
    /// Offers that share a sale's name are switched and rescheduled together.
    #[schema(value_type = Option<String>, max_length = 64, example = "10am")]
    pub sale: Option<SaleName>,
    #[schema(value_type = String, min_length = 1, max_length = 64, example = "P-128")]
    pub sku: Sku,
    #[schema(value_type = String, min_length = 1, max_length = 200, example = "Phone 128 GB")]
    pub title: Title,
    #[schema(value_type = Option<String>, example = "https://shop.example/phone.jpg")]
    pub image_url: Option<ImageUrl>,
    #[schema(value_type = Option<schema::Amount>)]
    pub list_price: Option<Money>,
    #[schema(value_type = schema::Amount)]
    pub price: Money,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    /// Give this or `variants`.
    #[schema(value_type = Option<u32>, example = 100)]
    pub stock: Option<Stock>,
    #[schema(max_items = 200, example = json!([]))]
    pub variants: Option<Vec<NewVariant>>,
    /// Units for one buyer, over all variants. 1 by default.
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub per_buyer_limit: Option<Quantity>,
    /// How many of a buyer's orders may be cancelled by that buyer or expire before further tries
    /// are refused. 5 by default; null is no limit.
    #[serde(default = "default_max_lapsed_orders")]
    #[schema(value_type = Option<u32>, minimum = 1, example = 5)]
    pub max_lapsed_orders: Option<Quantity>,
    #[schema(value_type = schema::Time)]
    pub starts_at: Timestamp,
    #[schema(value_type = String, format = DateTime, example = "2027-01-02T12:00:00+08:00")]
    pub ends_at: Timestamp,
    /// Time to pay, counted from the reservation. 900 by default.
    #[schema(minimum = 1, example = 900)]
    pub payment_window_seconds: Option<u32>,
    /// Public. At most 4 KiB.
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<JsonObject>,
    /// A throwaway offer that real buyers never see and that sends no webhooks.
    #[schema(example = false)]
    pub rehearsal: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewVariant {
    #[schema(value_type = String, min_length = 1, max_length = 64)]
    pub sku: Sku,
    #[schema(value_type = String, min_length = 1, max_length = 200)]
    pub title: Title,
    #[schema(value_type = u32)]
    pub stock: Stock,
}

fn default_max_lapsed_orders() -> Option<Quantity> {
    Some(Terms::DEFAULT_MAX_LAPSED_ORDERS)
}

impl From<NewOffer> for Terms {
    fn from(new: NewOffer) -> Self {
        let variant = |NewVariant { sku, title, stock }| domain::Variant { sku, title, stock };
        Self {
            sale: new.sale,
            sku: new.sku,
            title: new.title,
            image_url: new.image_url,
            list_price: new.list_price,
            price: new.price,
            currency: new.currency,
            stock: new.stock,
            variants: new.variants.into_iter().flatten().map(variant).collect(),
            per_buyer_limit: new.per_buyer_limit.unwrap_or(Quantity::ONE),
            starts_at: new.starts_at,
            ends_at: new.ends_at,
            payment_window_seconds: new.payment_window_seconds.unwrap_or(900),
            metadata: new.metadata,
            rehearsal: new.rehearsal.unwrap_or(false),
            max_lapsed_orders: new.max_lapsed_orders,
        }
    }
}

/// Tells a field that is absent from one that is null.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// The fields to change. Null clears an optional one.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OfferPatch {
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub sale: Option<Option<SaleName>>,
    /// Frozen at approval.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = String)]
    pub sku: Option<Sku>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = String)]
    pub title: Option<Title>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    pub image_url: Option<Option<ImageUrl>>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<schema::Amount>)]
    pub list_price: Option<Option<Money>>,
    /// Orders keep their price; unused order codes expire.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = schema::Amount)]
    pub price: Option<Money>,
    /// Frozen at approval.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Option<Currency>,
    /// The new total, never below `held + sold`.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = u32)]
    pub stock: Option<Stock>,
    /// In a draft, the new list. After approval, only the variants to change.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Vec<VariantPatch>)]
    pub variants: Option<Vec<VariantPatch>>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = u32)]
    pub per_buyer_limit: Option<Quantity>,
    /// Null is no limit.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub max_lapsed_orders: Option<Option<Quantity>>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = schema::Time)]
    pub starts_at: Option<Timestamp>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = schema::Time)]
    pub ends_at: Option<Timestamp>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = u32)]
    pub payment_window_seconds: Option<u32>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Option<JsonObject>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VariantPatch {
    #[schema(value_type = String)]
    pub sku: Sku,
    #[schema(value_type = Option<String>)]
    pub title: Option<Title>,
    #[schema(value_type = Option<u32>)]
    pub stock: Option<Stock>,
}

impl From<OfferPatch> for Edit {
    fn from(patch: OfferPatch) -> Self {
        let variant =
            |VariantPatch { sku, title, stock }| domain::VariantEdit { sku, title, stock };
        Self {
            sale: patch.sale,
            sku: patch.sku,
            title: patch.title,
            image_url: patch.image_url,
            list_price: patch.list_price,
            price: patch.price,
            currency: patch.currency,
            stock: patch.stock,
            variants: patch.variants.map(|variants| variants.into_iter().map(variant).collect()),
            per_buyer_limit: patch.per_buyer_limit,
            starts_at: patch.starts_at,
            ends_at: patch.ends_at,
            payment_window_seconds: patch.payment_window_seconds,
            metadata: patch.metadata,
            max_lapsed_orders: patch.max_lapsed_orders,
        }
    }
}

/// A sale's new window. Give either end, or both.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Reschedule {
    #[schema(value_type = Option<schema::Time>)]
    pub starts_at: Option<Timestamp>,
    #[schema(value_type = Option<schema::Time>)]
    pub ends_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Offer {
    #[schema(value_type = schema::OfferId)]
    pub id: OfferId,
    #[schema(value_type = Option<String>)]
    pub sale: Option<SaleName>,
    #[schema(value_type = String)]
    pub sku: Sku,
    #[schema(value_type = String)]
    pub title: Title,
    #[schema(value_type = Option<String>)]
    pub image_url: Option<ImageUrl>,
    #[schema(value_type = Option<schema::Amount>)]
    pub list_price: Option<Money>,
    #[schema(value_type = schema::Amount)]
    pub price: Money,
    #[schema(value_type = schema::CurrencyCode)]
    pub currency: Currency,
    /// Always `available + held + sold`.
    pub stock: u64,
    pub available: u64,
    pub held: u64,
    pub sold: u64,
    /// Empty if the offer has none.
    pub variants: Vec<Variant>,
    pub per_buyer_limit: u32,
    /// Null is no limit.
    pub max_lapsed_orders: Option<u32>,
    #[schema(value_type = schema::Time)]
    pub starts_at: Timestamp,
    #[schema(value_type = schema::Time)]
    pub ends_at: Timestamp,
    pub payment_window_seconds: u32,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<JsonObject>,
    #[schema(value_type = schema::OfferStatus)]
    pub status: OfferStatus,
    /// Its terms are final, and `available` is what went unsold.
    pub settled: bool,
    pub rehearsal: bool,
    pub version: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Variant {
    #[schema(value_type = String)]
    pub sku: Sku,
    #[schema(value_type = String)]
    pub title: Title,
    pub stock: u64,
    pub available: u64,
    pub held: u64,
    pub sold: u64,
}

impl Offer {
    pub fn of(summary: &Summary, now: Timestamp) -> Self {
        let variants = summary.terms.items().filter_map(|item| {
            Some(Variant {
                sku: item.sku.clone(),
                title: item.variant?.clone(),
                stock: item.stock.get().into(),
                available: summary.available_of(item),
                held: summary.units_of(item).held,
                sold: summary.units_of(item).sold,
            })
        });
        let terms = &summary.terms;
        Self {
            id: summary.id.clone(),
            sale: terms.sale.clone(),
            sku: terms.sku.clone(),
            title: terms.title.clone(),
            image_url: terms.image_url.clone(),
            list_price: terms.list_price,
            price: terms.price,
            currency: terms.currency,
            stock: summary.stock(),
            available: summary.available(),
            held: summary.units().held,
            sold: summary.units().sold,
            variants: variants.collect(),
            per_buyer_limit: terms.per_buyer_limit.get(),
            max_lapsed_orders: terms.max_lapsed_orders.map(Quantity::get),
            starts_at: terms.starts_at,
            ends_at: terms.ends_at,
            payment_window_seconds: terms.payment_window_seconds,
            metadata: terms.metadata.clone(),
            status: summary.status(now),
            settled: summary.settled,
            rehearsal: terms.rehearsal,
            version: summary.version,
        }
    }
}

/// The offers that share a `sale` name.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Sale {
    #[schema(value_type = String)]
    pub name: SaleName,
    /// The earliest start among its offers.
    #[schema(value_type = schema::Time)]
    pub starts_at: Timestamp,
    /// The latest end.
    #[schema(value_type = schema::Time)]
    pub ends_at: Timestamp,
    /// The first of live, upcoming, paused and sold_out that any of its offers has.
    #[schema(value_type = schema::OfferStatus)]
    pub status: OfferStatus,
    /// How many offers it has.
    pub offers: u64,
}

/// What a sale-wide action did to one offer.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SaleResult {
    #[schema(value_type = schema::OfferId)]
    pub id: OfferId,
    pub ok: bool,
    pub offer: Option<Offer>,
    pub error: Option<ErrorCode>,
    pub message: Option<String>,
}

/// Asks for tokens of the pretend buyers `first..first + count`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RehearsalBuyers {
    pub first: u32,
    #[schema(minimum = 1, maximum = 1000)]
    pub count: u32,
}

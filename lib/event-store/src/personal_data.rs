//! Addresses and order metadata: personal, so erasable, and never in an event.

use std::sync::Arc;

use foldhash::HashMap;
use seckill_domain::{BuyerId, JsonObject, Order, OrderId};

use crate::{
    Result,
    db::Db,
    sql::{Columns, Json, Time, Uuid, array, row_type},
};

#[derive(Clone)]
pub struct PersonalData {
    pub(crate) db: Db,
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub address: Option<JsonObject>,
    pub metadata: Option<JsonObject>,
}

impl Details {
    pub fn is_empty(&self) -> bool {
        self.address.is_none() && self.metadata.is_none()
    }
}

/// Details written in the same transaction as the order's event.
#[derive(Debug)]
pub struct DetailsUpdate {
    pub order: OrderId,
    pub buyer: BuyerId,
    pub details: Arc<Details>,
    pub write: DetailsWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DetailsWrite {
    /// The order is new, so nothing is stored yet.
    Insert,
    /// An absent part leaves what is stored, unless it is to be cleared.
    Change { clears_address: bool, clears_metadata: bool },
}

impl DetailsWrite {
    pub const MERGE: Self = Self::Change { clears_address: false, clears_metadata: false };
    pub const REPLACE: Self = Self::Change { clears_address: true, clears_metadata: true };
}

/// For an address or metadata, `None` leaves what is stored and the JSON `null` clears it.
#[derive(sqlx::Encode)]
pub(crate) struct DetailsRow<'a> {
    order_id: Uuid,
    buyer: &'a str,
    address: Option<Json<'a>>,
    metadata: Option<Json<'a>>,
    stream: i32,
}
row_type!(DetailsRow<'_>, "details_change");

/// A commit's details. New rows are kept apart because a plain insert costs half of an upsert.
pub(crate) struct DetailsRows<'a> {
    pub new: Vec<DetailsRow<'a>>,
    pub changed: Vec<DetailsRow<'a>>,
}

impl<'a> DetailsRows<'a> {
    pub fn of(updates: impl Iterator<Item = &'a DetailsUpdate>) -> Self {
        let (mut new, mut changed) = (Vec::new(), HashMap::<_, DetailsRow<'a>>::default());
        for DetailsUpdate { order, buyer, details, write } in updates {
            let (clears_address, clears_metadata) = match *write {
                DetailsWrite::Insert => (false, false),
                DetailsWrite::Change { clears_address, clears_metadata } => {
                    (clears_address, clears_metadata)
                }
            };
            let part = |part: &'a Option<JsonObject>, clears: bool| {
                let cleared = clears.then_some("null");
                part.as_ref().map(JsonObject::as_str).or(cleared).map(|json| Json(json.into()))
            };
            let mut row = DetailsRow {
                order_id: Uuid(*order),
                buyer,
                address: part(&details.address, clears_address),
                metadata: part(&details.metadata, clears_metadata),
                stream: order.stream().0,
            };
            if *write == DetailsWrite::Insert {
                new.push(row);
                continue;
            }
            // One statement may change a row only once, so an order's changes are combined.
            if let Some(earlier) = changed.remove(order) {
                row.address = row.address.or(earlier.address);
                row.metadata = row.metadata.or(earlier.metadata);
            }
            changed.insert(*order, row);
        }
        Self { new, changed: changed.into_values().collect() }
    }
}

/// How the details of a repeated request compare with the order's.
pub struct Comparison {
    /// The parts that the order has never had.
    pub new: Details,
    /// Some part has since been replaced or erased, so the request may be a late retry.
    pub has_outdated: bool,
}

impl PersonalData {
    pub(crate) fn new(db: Db) -> Self {
        Self { db }
    }

    /// Orders without details are left out.
    pub async fn details(&self, orders: &[Order]) -> Result<HashMap<OrderId, Details>> {
        let sql = "SELECT d.* FROM unnest($1::int[], $2::uuid[], $3::text[]) wanted (stream, order_id, buyer),
                   LATERAL (SELECT order_id, address, metadata FROM order_details
                            WHERE buyer_hash = hashtext(wanted.buyer)
                              AND stream = wanted.stream AND order_id = wanted.order_id OFFSET 0) d";
        let query = sqlx::query(sql)
            .bind(array(orders, |order| order.id.stream().0))
            .bind(array(orders, |order| Uuid(order.id)))
            .bind(array(orders, |order| order.buyer.as_str()));
        let mut found = HashMap::default();
        for row in self.db.fetch(query).await? {
            let details = Details { address: row.json(1)?, metadata: row.json(2)? };
            found.extend(row.order(0)?.map(|order| (order, details)));
        }
        Ok(found)
    }

    /// After an erasure no part counts as new, so that no retry undoes the erasure.
    pub async fn compare(&self, order: &Order, given: &Details) -> Result<Comparison> {
        let sql = "SELECT address, erased OR (hashtextextended($3, 1) = ANY (replaced)) IS TRUE,
                          metadata, erased OR (hashtextextended($4, 2) = ANY (replaced)) IS TRUE
                   FROM (SELECT EXISTS (SELECT FROM erasures WHERE buyer_id = $5 AND at >= $6)
                             OR EXISTS (SELECT FROM erasures WHERE stream = $1)) e (erased)
                   LEFT JOIN order_details ON buyer_hash = hashtext($5) AND stream = $1 AND order_id = $2";
        let query = sqlx::query(sql)
            .bind(order.id.stream().0)
            .bind(Uuid(order.id))
            .bind(given.address.as_ref().map(JsonObject::as_str))
            .bind(given.metadata.as_ref().map(JsonObject::as_str))
            .bind(order.buyer.as_str())
            .bind(Time(order.reserved_at));
        let row = self.db.fetch_one(query).await?;
        let mut has_outdated = false;
        let mut if_new = |part: &Option<JsonObject>, column| -> Result<_> {
            let differs = part.is_some() && row.json::<Option<JsonObject>>(column)? != *part;
            let is_outdated = differs && row.get_as(column + 1)?;
            has_outdated |= is_outdated;
            Ok(part.clone().filter(|_| differs && !is_outdated))
        };
        let new =
            Details { address: if_new(&given.address, 0)?, metadata: if_new(&given.metadata, 2)? };
        Ok(Comparison { new, has_outdated })
    }

    /// The distinct addresses on the buyer's last hundred orders, newest first.
    pub async fn addresses(&self, buyer: &BuyerId) -> Result<Vec<JsonObject>> {
        let sql = "WITH mine AS MATERIALIZED (SELECT order_id, address FROM order_details
                                              WHERE buyer_hash = hashtext($1) AND buyer = $1)
                   SELECT address FROM mine ORDER BY order_id DESC LIMIT 100";
        let mut addresses = Vec::new();
        for row in self.db.fetch(sqlx::query(sql).bind(buyer.as_str())).await? {
            let address: Option<JsonObject> = row.json(0)?;
            addresses.extend(address.filter(|address| !addresses.contains(address)));
        }
        Ok(addresses)
    }
}

//! Addresses and order metadata: personal, so erasable, and never in an event.

use foldhash::HashMap;
use seckill_domain::{BuyerId, JsonObject, OrderId};

use crate::{
    Result, Store,
    db::Query,
    sql::{Columns, Uuid, array},
};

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
    pub details: Details,
    /// Whether an absent part clears what is stored, or leaves it.
    pub replace: bool,
}

/// Binds the `detail_` arguments of the schema's `append`.
pub(crate) fn bind<'q, 'a>(
    query: Query<'q>,
    updates: impl Iterator<Item = &'a DetailsUpdate>,
) -> Query<'q> {
    // One statement may touch a row only once, so an order's updates are folded first. For each
    // part, `None` leaves what is stored and `Some(None)` clears it.
    type Part<'a> = Option<Option<&'a str>>;
    let mut rows = HashMap::<OrderId, (&str, [Part<'_>; 2])>::default();
    for DetailsUpdate { order, buyer, details, replace } in updates {
        let (_, parts) = rows.entry(*order).or_insert((buyer, [None; 2]));
        for (part, new) in parts.iter_mut().zip([&details.address, &details.metadata]) {
            if new.is_some() || *replace {
                *part = Some(new.as_ref().map(JsonObject::as_str));
            }
        }
    }
    let part = |index: usize| {
        array(rows.values(), |(_, parts)| parts[index].map(|new| new.unwrap_or("null")))
    };
    query
        .bind(array(rows.keys(), |order| order.stream().0))
        .bind(array(rows.keys(), |order| Uuid(*order)))
        .bind(array(rows.values(), |(buyer, _)| *buyer))
        .bind(part(0))
        .bind(part(1))
}

impl Store {
    /// Orders without details are left out.
    pub async fn details(&self, orders: &[OrderId]) -> Result<HashMap<OrderId, Details>> {
        let sql = "SELECT order_id, address, metadata FROM order_details WHERE order_id = ANY ($1)";
        let mut found = HashMap::default();
        for row in self.db.fetch(sqlx::query(sql).bind(array(orders, |id| Uuid(*id)))).await? {
            let details = Details { address: row.json(1)?, metadata: row.json(2)? };
            found.extend(row.order(0)?.map(|order| (order, details)));
        }
        Ok(found)
    }

    /// The distinct addresses on the buyer's last hundred orders, newest first.
    pub async fn addresses(&self, buyer: &BuyerId) -> Result<Vec<JsonObject>> {
        let sql = "WITH mine AS MATERIALIZED (SELECT order_id, address FROM order_details WHERE buyer_id = $1)
                   SELECT address FROM mine ORDER BY order_id DESC LIMIT 100";
        let mut addresses = Vec::new();
        for row in self.db.fetch(sqlx::query(sql).bind(buyer.as_str())).await? {
            let address: Option<JsonObject> = row.json(0)?;
            addresses.extend(address.filter(|address| !addresses.contains(address)));
        }
        Ok(addresses)
    }

    /// Returns how many orders had details.
    pub async fn erase(&self, buyer: &BuyerId) -> Result<usize> {
        let mut lease = self.db.lease().await?;
        lease.begin("SET LOCAL synchronous_commit = on").await?;
        let sql = "DELETE FROM order_details WHERE buyer_id = $1 RETURNING order_id";
        let erased = lease.fetch(sqlx::query(sql).bind(buyer.as_str())).await?;
        lease.end("COMMIT").await.map(|()| erased.len())
    }
}

//! Orders, folded from their own events.

use foldhash::{HashMap, HashSet};
use seckill_domain::{Event, Order, OrderId};

use crate::{
    Decoder, Record, Result, Store,
    finder::Finder,
    log::records,
    sql::{Uuid, array},
};

/// Each order's records, oldest first.
async fn read_records(finder: &Finder, ids: &[OrderId]) -> Result<Vec<Record>> {
    // Each block is cut down to the one order.
    let sql = "SELECT version - (later << created::int), type, schema_version, at, actor, data, created,
                      order_ids[place:place], buyer_ids[place:place],
                      substring(hashes FROM ((place - 1) * 32 << created::int) + 1 FOR 32 << created::int)
               FROM (SELECT stream, version FROM order_index WHERE order_id = ANY ($1)
                     UNION ALL SELECT unnest($2), unnest($3)) found (in_stream, event),
                    LATERAL (SELECT *, (version - event)::int >> created::int AS later FROM blocks
                             WHERE stream = in_stream AND version >= event ORDER BY version LIMIT 1) b,
                    LATERAL (SELECT cardinality(order_ids) - later) p (place)";
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let (streams, versions) = finder.orders(ids).await?;
    let query = sqlx::query(sql).bind(array(ids, |id| Uuid(*id))).bind(streams).bind(versions);
    let (mut records, wanted) = (records(&finder.db.fetch(query).await?)?, HashSet::from_iter(ids));
    records.retain(|record| record.order.is_some_and(|id| wanted.contains(&id)));
    records.sort_unstable_by_key(|record| (record.version, record.order));
    records.dedup_by_key(|record| (record.version, record.order));
    Ok(records)
}

pub(crate) async fn read_events(
    finder: &Finder,
    ids: &[OrderId],
) -> Result<HashMap<OrderId, Vec<Event>>> {
    let mut decoder = Decoder::default();
    let mut orders = HashMap::<_, Vec<_>>::default();
    for record in read_records(finder, ids).await? {
        if let Some(id) = record.order {
            orders.entry(id).or_default().push(decoder.decode(id.stream(), &record)?);
        }
    }
    Ok(orders)
}

pub(crate) async fn read_many(
    finder: Finder,
    ids: Vec<OrderId>,
) -> Result<HashMap<OrderId, Order>> {
    let events = read_events(&finder, &ids).await?;
    Ok(events.values().filter_map(Order::fold).map(|order| (order.id, order)).collect())
}

impl Store {
    /// Merged with other callers' reads.
    pub async fn order(&self, id: OrderId) -> Result<Option<Order>> {
        self.merged.orders.look_up(id).await
    }

    pub async fn order_events(&self, id: OrderId) -> Result<Vec<Event>> {
        Ok(read_events(&self.finder, &[id]).await?.remove(&id).unwrap_or_default())
    }

    pub async fn order_records(&self, id: OrderId) -> Result<Vec<Record>> {
        read_records(&self.finder, &[id]).await
    }
}

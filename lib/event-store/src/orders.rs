//! Orders, folded from their own events.

use foldhash::HashMap;
use seckill_domain::{Event, Order, OrderId};

use crate::{
    Decoder, Record, Result, Store,
    db::Db,
    log::records,
    sql::{Uuid, array},
};

/// Each order's records, oldest first.
async fn read_records(db: &Db, ids: &[OrderId]) -> Result<Vec<Record>> {
    // Each block is cut down to the one order.
    let sql = "SELECT version - ((cardinality(order_ids) - place) << created::int), type, schema_version,
                      at, actor, data, created, order_ids[place:place], buyer_ids[place:place],
                      substring(hashes FROM ((place - 1) * 32 << created::int) + 1 FOR 32 << created::int)
               FROM order_places p,
                    LATERAL (SELECT * FROM blocks WHERE stream = p.stream AND version = p.block LIMIT 1) b
               WHERE order_id = ANY ($1) AND order_ids[place] = order_id";
    let query = sqlx::query(sql).bind(array(ids, |id| Uuid(*id)));
    let mut records = records(&db.fetch(query).await?)?;
    records.sort_unstable_by_key(|record| record.version);
    Ok(records)
}

pub(crate) async fn read_events(db: &Db, ids: &[OrderId]) -> Result<HashMap<OrderId, Vec<Event>>> {
    let mut decoder = Decoder::default();
    let mut orders = HashMap::<_, Vec<_>>::default();
    for record in read_records(db, ids).await? {
        if let Some(id) = record.order {
            orders.entry(id).or_default().push(decoder.decode(id.stream(), &record)?);
        }
    }
    Ok(orders)
}

pub(crate) async fn read_many(db: Db, ids: Vec<OrderId>) -> Result<HashMap<OrderId, Order>> {
    let events = read_events(&db, &ids).await?;
    Ok(events.values().filter_map(Order::fold).map(|order| (order.id, order)).collect())
}

impl Store {
    /// Merged with other callers' reads.
    pub async fn order(&self, id: OrderId) -> Result<Option<Order>> {
        self.merged.orders.look_up(id).await
    }

    pub async fn order_events(&self, id: OrderId) -> Result<Vec<Event>> {
        Ok(read_events(&self.db, &[id]).await?.remove(&id).unwrap_or_default())
    }

    pub async fn order_records(&self, id: OrderId) -> Result<Vec<Record>> {
        read_records(&self.db, &[id]).await
    }
}

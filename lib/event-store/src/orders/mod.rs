//! Order look-up. There is no table of orders: each is folded from its own events.

mod changes;
mod filter;
mod index;
mod ledger;
mod search;
mod timeline;
mod unindexed;

use std::sync::Arc;

pub use changes::{SaleChanges, SaleCursor};
pub use filter::OrderFilter;
use foldhash::{HashMap, HashSet};
pub use ledger::{LedgerPage, Movement};
pub use search::{OrderPage, SearchCursor};
use seckill_domain::{Event, Order, OrderId};
pub use timeline::Moment;

use self::unindexed::Unindexed;
use crate::{
    Batcher, Decoder, Error, Record, Result,
    db::Db,
    log::{block_columns, unpack_rows},
    sql::{Uuid, array},
};

#[derive(Clone)]
pub struct Orders {
    histories: Histories,
    by_id: Arc<Batcher<OrderId, Result<Option<Order>>>>,
}

/// Reads orders' events, whether or not they are indexed yet.
#[derive(Clone)]
struct Histories {
    db: Db,
    unindexed: Unindexed,
}

impl Histories {
    /// Each order's records, oldest first.
    async fn read(&self, ids: &[OrderId]) -> Result<HashMap<OrderId, Vec<Record>>> {
        let sql = concat!(
            "SELECT ",
            block_columns!(),
            " FROM (SELECT stream, version FROM order_index WHERE order_id = ANY ($1)
                    UNION SELECT unnest($2), unnest($3)) found,
              LATERAL (SELECT * FROM blocks WHERE stream = found.stream AND version >= found.version
                       ORDER BY version LIMIT 1) b"
        );
        let mut histories = HashMap::<_, Vec<_>>::default();
        if ids.is_empty() {
            return Ok(histories);
        }
        let (streams, versions) = self.unindexed.orders(ids).await?;
        let query = sqlx::query(sql).bind(array(ids, |id| Uuid(*id))).bind(streams).bind(versions);
        let wanted = HashSet::from_iter(ids);
        let is_wanted = |order: Option<OrderId>| order.is_some_and(|id| wanted.contains(&id));
        unpack_rows(&self.db.fetch(query).await?, is_wanted, |_, record| {
            if let Some(id) = record.order {
                histories.entry(id).or_default().push(record);
            }
        })?;
        for records in histories.values_mut() {
            records.sort_unstable_by_key(|record| record.version);
            records.dedup_by_key(|record| record.version);
        }
        Ok(histories)
    }

    async fn orders(self, ids: Vec<OrderId>) -> Result<HashMap<OrderId, Result<Order>>> {
        let (histories, mut decoder) = (self.read(&ids).await?, Decoder::default());
        Ok(histories
            .into_iter()
            .map(|(id, records)| (id, fold(&mut decoder, id, &records)))
            .collect())
    }
}

fn decode(decoder: &mut Decoder, id: OrderId, records: &[Record]) -> Result<Vec<Event>> {
    records.iter().map(|record| decoder.decode(id.stream(), record)).collect()
}

fn fold(decoder: &mut Decoder, id: OrderId, records: &[Record]) -> Result<Order> {
    Order::fold(&decode(decoder, id, records)?).ok_or_else(|| lost_from_index(id))
}

fn lost_from_index(id: OrderId) -> Error {
    Error::Unexpected(format!("the index lacks an event of order {id}; run `seckill replay`"))
}

/// The records up to and including `version`.
fn through(records: &[Record], version: u64) -> &[Record] {
    &records[..records.partition_point(|record| record.version <= version)]
}

impl Orders {
    pub(crate) fn new(db: Db) -> Self {
        let histories = Histories { unindexed: Unindexed::start(db.clone()), db };
        Self {
            by_id: Arc::new(Batcher::of_lookups(histories.clone(), Histories::orders)),
            histories,
        }
    }

    /// Merged with other callers' reads.
    pub async fn get(&self, id: OrderId) -> Result<Option<Order>> {
        self.by_id.look_up(id).await
    }

    /// Each order as it stood right after its event at a version. Each succeeds or fails alone.
    pub async fn as_of(&self, places: &[(OrderId, u64)]) -> Result<Vec<Result<Order>>> {
        let histories = self.histories.read(&array(places, |(id, _)| *id)).await?;
        let mut decoder = Decoder::default();
        Ok(array(places, |&(id, version)| {
            let records = histories.get(&id).map_or(&[][..], |records| through(records, version));
            match fold(&mut decoder, id, records)? {
                order if order.version == version => Ok(order),
                _ => Err(lost_from_index(id)),
            }
        }))
    }

    pub async fn events(&self, id: OrderId) -> Result<Vec<Event>> {
        decode(&mut Decoder::default(), id, &self.records(id).await?)
    }

    pub async fn records(&self, id: OrderId) -> Result<Vec<Record>> {
        Ok(self.histories.read(&[id]).await?.remove(&id).unwrap_or_default())
    }
}

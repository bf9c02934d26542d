//! Finds orders' and buyers' events in the part of the log that `order_index` lacks.
//!
//! Indexing an order costs Postgres more than storing it, so a rush is indexed when it is over.
//! Until then, a process that looks something up keeps its own index of that part, in memory.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, Hash},
    sync::{Arc, Weak},
    time::Duration,
};

use foldhash::{HashMap, quality::RandomState};
use seckill_domain::StreamId;
use tokio::{sync::Mutex, time::sleep};

use crate::{Batcher, Error, Head, Record, Result, Store, db::Db, log, sql::Columns};

/// Events that may be wanted, as their streams and their versions. Some may be others'.
pub(crate) type Leads = (Vec<i32>, Vec<i64>);

#[derive(Clone)]
pub(crate) struct Finder {
    pub db: Db,
    hasher: RandomState,
    asks: Arc<Batcher<Vec<u64>, Result<Leads>>>,
}

/// One stream's events after `start`, up to `end`.
struct Tail {
    start: u64,
    end: Option<Head>,
    /// The hash of an order's or a buyer's id, and a version.
    entries: BTreeSet<(u64, u64)>,
}

struct Tails {
    db: Db,
    hasher: RandomState,
    streams: HashMap<StreamId, Tail>,
}

impl Finder {
    pub fn start(db: Db) -> Self {
        let hasher = RandomState::default();
        let tails = Tails { db: db.clone(), hasher: hasher.clone(), streams: HashMap::default() };
        let tails = Arc::new(Mutex::new(tails));
        tokio::spawn(free_when_indexed(Arc::downgrade(&tails)));
        let asks = Batcher::new(4096, move |asks: Vec<Vec<u64>>| {
            let tails = Arc::clone(&tails);
            async move {
                let mut tails = tails.lock().await;
                let refreshed = tails.refresh().await;
                asks.iter().map(|keys| refreshed.clone().map(|()| tails.leads(keys))).collect()
            }
        });
        Self { db, hasher, asks: Arc::new(asks) }
    }

    /// An event that was committed before this call is among the leads for its order's id and its
    /// buyer's, or is in `order_index` when the call returns.
    pub async fn leads<K: Hash>(&self, ids: impl IntoIterator<Item = K>) -> Result<Leads> {
        let keys = ids.into_iter().map(|id| self.hasher.hash_one(id)).collect();
        self.asks.ask(keys).await.unwrap_or(Err(Error::Overloaded))
    }
}

/// For a process in which nothing is looked up after the rush.
async fn free_when_indexed(tails: Weak<Mutex<Tails>>) {
    while let Some(tails) = tails.upgrade() {
        let mut held = tails.lock_owned().await;
        if !held.streams.is_empty() {
            let _ = held.refresh().await;
        }
        drop(held);
        sleep(Duration::from_secs(30)).await;
    }
}

impl Tails {
    async fn refresh(&mut self) -> Result<()> {
        let sql =
            "SELECT stream, indexed_to, version, hash FROM streams WHERE indexed_to IS NOT NULL";
        let rows = self.db.fetch(sqlx::query(sql)).await?;
        let heads = rows.iter().map(|row| Ok((row.stream(0)?, (row.count(1)?, row.head(2)?))));
        let heads = heads.collect::<Result<HashMap<_, _>>>()?;
        self.streams.retain(|stream, tail| {
            heads
                .get(stream)
                .is_some_and(|(indexed_to, _)| (tail.start..=tail.last()).contains(indexed_to))
        });
        for (stream, (indexed_to, head)) in heads {
            let tail = self.streams.entry(stream).or_insert_with(|| Tail::after(indexed_to));
            while tail.end != Some(head) {
                let page = log::page_from(&self.db, stream, tail.last()).await?;
                let seen = page.partition_point(|record| record.version <= tail.last());
                if tail.end.is_some() && page[..seen].last().map(Record::head) != tail.end {
                    self.streams.remove(&stream);
                    return Err(Error::Unavailable("its log has just been restored".to_owned()));
                }
                page[seen..].iter().for_each(|record| tail.push(record, &self.hasher));
                if seen == page.len() || tail.last() >= head.version {
                    break;
                }
            }
        }
        Ok(())
    }

    fn leads(&self, keys: &[u64]) -> Leads {
        let mut leads = Leads::default();
        for (stream, tail) in &self.streams {
            let entries =
                keys.iter().flat_map(|key| tail.entries.range((*key, 0)..=(*key, u64::MAX)));
            leads.extend(entries.map(|(_, version)| (stream.0, version.cast_signed())));
        }
        leads
    }
}

impl Tail {
    fn after(start: u64) -> Self {
        Self { start, end: None, entries: BTreeSet::new() }
    }

    fn last(&self) -> u64 {
        self.end.map_or(self.start, |end| end.version)
    }

    fn push(&mut self, record: &Record, hasher: &RandomState) {
        let order = record.order.map(|id| hasher.hash_one(id));
        let buyer = record.buyer.as_deref().map(|id| hasher.hash_one(id));
        self.entries.extend(order.into_iter().chain(buyer).map(|key| (key, record.version)));
        self.end = Some(record.head());
    }
}

impl Store {
    /// Indexes the next stretch of what a rush left. Returns whether more is left for this caller.
    pub async fn index_orders(&self, stream: StreamId) -> Result<bool> {
        let query = sqlx::query("SELECT index_orders($1)").bind(stream.0);
        self.db.lease().await?.fetch_one(query).await?.get_as(0)
    }
}

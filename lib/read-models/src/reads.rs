//! What the query API reads: Redis while it is kept up, and otherwise Postgres.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use foldhash::HashMap;
use futures_util::future::join_all;
use parking_lot::RwLock;
use seckill_domain::{OfferId, Order, OrderId, StreamId, Summary};
use seckill_event_store::{Batcher, Error, Result, Store};
use tokio::sync::Mutex;

use crate::{Goods, Views, Waiter, waiters::Waiters};

/// How long a process answers from its copy of the goods list before it asks whether that changed.
const GOODS_FRESH_FOR: Duration = Duration::from_millis(50);

pub struct ReadModels {
    store: Store,
    views: Views,
    redis_is_good: Arc<AtomicBool>,
    orders: Batcher<OrderId, Option<Order>>,
    waiters: Arc<Waiters>,
    /// The outcome of the last refresh, and until when it stands.
    goods: RwLock<Option<(Instant, Result<Arc<Goods>>)>>,
    /// Held by the one request that refreshes; keeps the last good list.
    refreshing: Mutex<Arc<Goods>>,
}

impl ReadModels {
    pub fn start(store: Store, views: Views) -> Self {
        let (redis_is_good, waiters) =
            (Arc::new(AtomicBool::new(false)), Arc::new(Waiters::default()));
        tokio::spawn(watch_redis(store.clone(), views.clone(), Arc::downgrade(&redis_is_good)));
        tokio::spawn(Waiters::listen(Arc::downgrade(&waiters), views.clone()));
        let orders = Batcher::new(2048, {
            let (views, redis_is_good) = (views.clone(), Arc::clone(&redis_is_good));
            move |ids| read_orders(views.clone(), Arc::clone(&redis_is_good), ids)
        });
        let (goods, refreshing) = Default::default();
        Self { store, views, redis_is_good, orders, waiters, goods, refreshing }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn uses_redis(&self) -> bool {
        self.redis_is_good.load(Relaxed)
    }

    /// Only Postgres can say that there is no such order.
    pub async fn order(&self, id: OrderId) -> Result<Option<Order>> {
        if self.uses_redis()
            && let Some(order) = self.orders.ask(id).await.ok_or(Error::Overloaded)?
        {
            return Ok(Some(order));
        }
        metrics::counter!("seckill_fallback_reads_total").increment(1);
        self.store.order(id).await
    }

    /// Register first and read after, or a change in between is missed.
    /// `None` if the order has too many waiters already.
    pub fn waiter(&self, order: OrderId) -> Option<Waiter> {
        self.waiters.register(order)
    }

    /// An offer that real buyers may see.
    pub async fn public_offer(&self, id: &OfferId) -> Result<Option<Arc<Summary>>> {
        if let Some(listed) = self.goods().await?.get(id) {
            return Ok(Some(Arc::clone(listed)));
        }
        Ok(self.store.offer(id).await?.map(|offer| offer.summary).filter(|offer| offer.is_public()))
    }

    pub async fn goods(&self) -> Result<Arc<Goods>> {
        if let Some(goods) = self.fresh_goods() {
            return goods;
        }
        let mut last_good = self.refreshing.lock().await;
        if let Some(goods) = self.fresh_goods() {
            return goods;
        }
        let from_redis = match self.uses_redis() {
            true => last_good.refreshed_from_redis(&self.views).await.ok().flatten(),
            false => None,
        };
        let goods = match from_redis {
            Some(goods) => Ok(goods),
            None => last_good.refreshed_from_postgres(&self.store).await,
        };
        if let Ok(goods) = &goods {
            *last_good = Arc::clone(goods);
        }
        *self.goods.write() = Some((Instant::now() + GOODS_FRESH_FOR, goods.clone()));
        goods
    }

    fn fresh_goods(&self) -> Option<Result<Arc<Goods>>> {
        self.goods
            .read()
            .as_ref()
            .filter(|(until, _)| Instant::now() < *until)
            .map(|(_, goods)| goods.clone())
    }
}

async fn read_orders(
    views: Views,
    redis_is_good: Arc<AtomicBool>,
    ids: Vec<OrderId>,
) -> Vec<Option<Order>> {
    let mut by_stream = HashMap::<StreamId, Vec<OrderId>>::default();
    for id in &ids {
        by_stream.entry(id.stream()).or_default().push(*id);
    }
    let reads = by_stream.iter().map(async |(stream, ids)| {
        let orders = match redis_is_good.load(Relaxed) {
            true => views
                .orders(*stream)
                .read(ids)
                .await
                .inspect_err(|_| redis_is_good.store(false, Relaxed)),
            false => Ok(Vec::new()),
        };
        (*stream, orders.unwrap_or_default().into_iter())
    });
    let mut found: HashMap<_, _> = join_all(reads.collect::<Vec<_>>()).await.into_iter().collect();
    ids.iter().map(|id| found.get_mut(&id.stream())?.next()?).collect()
}

/// A projector that cannot see the log leaves the views stale. That is no loss while Postgres is
/// down for everyone, but if this process can reach it, Postgres is the better source.
async fn is_current(store: &Store, views: &Views) -> crate::Result<bool> {
    Ok(views.are_kept_up().await? && (views.has_sight_of_log().await? || !store.answers().await))
}

async fn watch_redis(store: Store, views: Views, redis_is_good: Weak<AtomicBool>) {
    while let Some(flag) = redis_is_good.upgrade() {
        let kept_up = is_current(&store, &views).await;
        let good = matches!(kept_up, Ok(true));
        match (flag.swap(good, Relaxed), kept_up) {
            (false, Ok(true)) => tracing::info!("reading from Redis"),
            (true, Ok(false)) => {
                tracing::warn!("no projector is keeping Redis up; reading from Postgres")
            }
            (true, Err(error)) => tracing::warn!(%error, "reading from Postgres"),
            _ => {}
        }
        metrics::gauge!("seckill_redis_in_use").set(u8::from(good));
        drop(flag);
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

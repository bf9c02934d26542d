//! What the query API reads: Redis while it is kept up, and otherwise Postgres.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use foldhash::HashMap;
use futures_util::future::join_all;
use parking_lot::RwLock;
use seckill_domain::{OfferId, Order, OrderId, StreamId, Summary};
use seckill_event_store::{Batcher, Error, Result, Store, next_tick};
use tokio::sync::Mutex;

use crate::{Goods, Lines, Stale, Views, Waiter, waiters::Waiters};

/// How long a process answers from its copy of the goods list before it asks whether that changed.
const GOODS_FRESH_FOR: Duration = Duration::from_millis(50);

/// Which views are stale; `None` while Redis is not to be believed at all.
type Trust = RwLock<Option<Stale>>;

fn believes_orders(trust: &Trust, stream: StreamId) -> bool {
    trust.read().as_ref().is_some_and(|stale| !stale.orders.contains(&stream))
}

pub struct ReadModels {
    pub lines: Arc<Lines>,
    store: Store,
    views: Views,
    trust: Arc<Trust>,
    orders: Batcher<OrderId, Option<Order>>,
    waiters: Arc<Waiters>,
    /// The outcome of the last refresh, and until when it stands.
    goods: RwLock<Option<(Instant, Result<Arc<Goods>>)>>,
    /// Held by the one request that refreshes; keeps the last good list.
    refreshing: Mutex<Arc<Goods>>,
}

impl ReadModels {
    /// `memory_budget` is for [`Lines`].
    pub fn start(store: Store, views: Views, memory_budget: usize) -> Self {
        let (trust, waiters) = (Arc::<Trust>::default(), Arc::<Waiters>::default());
        tokio::spawn(watch_redis(
            store.clone(),
            views.clone(),
            Arc::downgrade(&trust),
            Arc::clone(&waiters),
        ));
        tokio::spawn(Waiters::listen(Arc::downgrade(&waiters), views.clone()));
        let orders = Batcher::new(2048, {
            let (views, trust) = (views.clone(), Arc::clone(&trust));
            move |ids| read_orders(views.clone(), Arc::clone(&trust), ids)
        });
        metrics::counter!("seckill_fallback_reads_total").increment(0);
        let (goods, refreshing) = Default::default();
        let lines = Lines::start(store.log.clone(), memory_budget);
        Self { lines, store, views, trust, orders, waiters, goods, refreshing }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn uses_redis(&self) -> bool {
        self.trust.read().is_some()
    }

    /// Whether a [`Waiter`] can be relied on to hear of this order's next change.
    pub fn announces(&self, order: OrderId) -> bool {
        believes_orders(&self.trust, order.stream()) && self.waiters.are_woken()
    }

    /// Only Postgres can say that there is no such order.
    pub async fn order(&self, id: OrderId) -> Result<Option<Order>> {
        if believes_orders(&self.trust, id.stream())
            && let Some(order) = self.orders.ask(id).await.ok_or(Error::Overloaded)?
        {
            return Ok(Some(order));
        }
        metrics::counter!("seckill_fallback_reads_total").increment(1);
        self.store.orders.get(id).await
    }

    /// Register first and read after, or a change in between is missed.
    /// `None` if the order has too many waiters already.
    pub fn waiter(&self, order: OrderId) -> Option<Waiter> {
        self.waiters.register(order)
    }

    /// An offer that real buyers may see.
    pub async fn public_offer(&self, id: &OfferId) -> Result<Option<Arc<Summary>>> {
        Ok(self.offer(id).await?.filter(|offer| offer.is_public()))
    }

    /// Any offer. One that is on the goods list may lag as that does.
    pub async fn offer(&self, id: &OfferId) -> Result<Option<Arc<Summary>>> {
        if let Some(listed) = self.goods().await?.get(id) {
            return Ok(Some(Arc::clone(listed)));
        }
        Ok(self.store.offers.get(id).await?.map(|offer| offer.summary))
    }

    pub async fn goods(&self) -> Result<Arc<Goods>> {
        if let Some(goods) = self.fresh_goods() {
            return goods;
        }
        let mut last_good = self.refreshing.lock().await;
        if let Some(goods) = self.fresh_goods() {
            return goods;
        }
        let is_believed = self.trust.read().as_ref().is_some_and(|stale| !stale.goods);
        let from_redis = match is_believed {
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

async fn read_orders(views: Views, trust: Arc<Trust>, ids: Vec<OrderId>) -> Vec<Option<Order>> {
    let mut by_stream = HashMap::<StreamId, Vec<OrderId>>::default();
    for id in &ids {
        by_stream.entry(id.stream()).or_default().push(*id);
    }
    let reads = by_stream.iter().map(async |(stream, ids)| {
        let orders = match believes_orders(&trust, *stream) {
            true => views.orders(*stream).read(ids).await.inspect_err(|_| *trust.write() = None),
            false => Ok(Vec::new()),
        };
        (*stream, orders.unwrap_or_default().into_iter())
    });
    let mut found: HashMap<_, _> = join_all(reads.collect::<Vec<_>>()).await.into_iter().collect();
    ids.iter().map(|id| found.get_mut(&id.stream())?.next()?).collect()
}

/// Whether reads should use Redis. If a projector is alive but has no recent report, it cannot
/// reach Postgres and the views may be stale. They are then used only if this process cannot reach
/// Postgres either.
async fn judge(store: &Store, views: &Views, last_report: &mut Stale) -> crate::Result<bool> {
    if !views.are_kept_up().await? {
        return Ok(false);
    }
    let Some(report) = views.latest_report().await? else {
        return Ok(!store.log.answers().await);
    };
    *last_report = report;
    Ok(true)
}

async fn watch_redis(store: Store, views: Views, trust: Weak<Trust>, waiters: Arc<Waiters>) {
    let (mut report, mut silent_rounds) = (Stale::default(), 0_u64);
    while let Some(trust) = trust.upgrade() {
        let verdict = judge(&store, &views, &mut report).await;
        let is_good = matches!(verdict, Ok(true));
        let before = std::mem::replace(&mut *trust.write(), is_good.then(|| report.clone()));
        match (before.is_some(), verdict) {
            (false, Ok(true)) => tracing::info!("reading from Redis"),
            (true, Ok(false)) => {
                tracing::warn!("no projector is keeping Redis up; reading from Postgres")
            }
            (true, Err(error)) => tracing::warn!(%error, "reading from Postgres"),
            _ => {}
        }
        silent_rounds = if is_good && !waiters.are_woken() { silent_rounds + 1 } else { 0 };
        if silent_rounds == 12 {
            tracing::warn!(
                channel = views.changes_channel(),
                "Redis announces no changes, so long polls keep looking for themselves; \
                 allow seckill's Redis user to publish and subscribe on this channel"
            );
        }
        metrics::gauge!("seckill_redis_in_use").set(u8::from(is_good));
        drop(trust);
        next_tick(Duration::from_millis(250)).await;
    }
}

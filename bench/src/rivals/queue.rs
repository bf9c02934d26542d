//! The designs that take the stock in Redis, publish to JetStream, and write the order later.
//! Their answer is not durable: neither Redis nor NATS has synced when it is given.

use std::{
    collections::HashMap,
    env,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use async_nats::jetstream::{self, consumer, stream};
use futures_util::StreamExt;
use parking_lot::Mutex;
use redis::{
    AsyncConnectionConfig, IntoConnectionInfo, Script, aio::MultiplexedConnection,
    io::tcp::TcpSettings,
};
use seckill_domain::OrderId;
use sqlx::PgPool;
use tokio::{sync::oneshot, time::sleep};

use super::{
    Purchase,
    database::{self, QueuedOrder},
};

const BATCH: usize = 5000;
/// How long the tuned consumer lets a batch fill, unless it is full already.
const LINGER: Duration = Duration::from_millis(10);

const TAKE: &str = "
    if tonumber(redis.call('GET', KEYS[1])) <= 0 or redis.call('SADD', KEYS[2], ARGV[1]) == 0 then return 0 end
    redis.call('DECR', KEYS[1])
    return 1";
const UNLOCK: &str = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end";

pub struct Queue {
    pool: PgPool,
    redis: MultiplexedConnection,
    jetstream: jetstream::Context,
    take: Script,
    unlock: Script,
    /// Buyers in one process queue for the distributed lock here, rather than spin on it.
    local_turn: tokio::sync::Mutex<()>,
    finished: AtomicUsize,
    waiting: Mutex<HashMap<OrderId, oneshot::Sender<()>>>,
}

impl Queue {
    /// Every process of a shop starts before the first buyer comes, so each may set the stock.
    pub async fn start(pool: PgPool, is_tuned: bool, writes_orders: bool) -> Result<Arc<Self>> {
        let redis = env::var("REDIS_URL")?
            .into_connection_info()?
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let config =
            AsyncConnectionConfig::new().set_pipeline_buffer_size(4096).set_response_timeout(None);
        let mut redis = redis::Client::open(redis)?
            .get_multiplexed_async_connection_with_config(&config)
            .await?;
        let mut set_stock = redis::cmd("MSET");
        for (item, stock) in database::stock_of_items(&pool).await? {
            set_stock.arg(format!("stock:{item}")).arg(stock);
        }
        set_stock.exec_async(&mut redis).await?;

        let address: async_nats::ServerAddr = env::var("NATS_URL")?.parse()?;
        let login = address.username().zip(address.password()).context("no password")?;
        let options = async_nats::ConnectOptions::with_user_and_password(
            login.0.to_owned(),
            login.1.to_owned(),
        );
        let jetstream = jetstream::new(options.connect(address).await?);
        let stream = jetstream
            .get_or_create_stream(stream::Config { name: "orders".into(), ..Default::default() })
            .await?;

        let (take, unlock, (local_turn, finished, waiting)) =
            (Script::new(TAKE), Script::new(UNLOCK), Default::default());
        let queue =
            Arc::new(Self { pool, redis, jetstream, take, unlock, local_turn, finished, waiting });
        if writes_orders {
            let batch = if is_tuned { BATCH } else { 1 };
            let consuming = Arc::clone(&queue).consume(subscribe(&stream).await?, batch);
            tokio::spawn(async move {
                consuming.await.inspect_err(|error| eprintln!("the consumer failed: {error:#}"))
            });
        }
        Ok(queue)
    }

    pub async fn buy(&self, purchase: &Purchase) -> Result<bool> {
        Ok(self.take_stock(purchase).await? && self.publish(purchase).await?)
    }

    pub async fn buy_under_lock(&self, purchase: &Purchase) -> Result<bool> {
        let (turn, mut redis, owner) =
            (self.local_turn.lock().await, self.redis.clone(), purchase.order.as_bytes());
        let mut lock = redis::cmd("SET");
        lock.arg("lock").arg(&owner[..]).arg(&["NX", "PX", "5000"]);
        while lock.query_async::<Option<String>>(&mut redis).await?.is_none() {
            sleep(Duration::from_millis(1)).await;
        }
        let won = self.take_stock(purchase).await?;
        self.unlock.key("lock").arg(&owner[..]).invoke_async::<()>(&mut redis).await?;
        drop(turn);
        Ok(won && self.publish(purchase).await?)
    }

    async fn take_stock(&self, purchase: &Purchase) -> Result<bool> {
        let item = purchase.order.stream();
        Ok(self
            .take
            .key(format!("stock:{item}"))
            .key(format!("buyers:{item}"))
            .arg(purchase.buyer.as_str())
            .invoke_async(&mut self.redis.clone())
            .await?)
    }

    async fn publish(&self, purchase: &Purchase) -> Result<bool> {
        Ok(!self.jetstream.publish("orders", encode(purchase).into()).await?.await?.duplicate)
    }

    async fn consume(
        self: Arc<Self>,
        messages: consumer::pull::Stream,
        batch: usize,
    ) -> Result<()> {
        // Without this, tokio's budget would end each batch after 128 messages.
        let mut batches = messages.ready_chunks(batch);
        while let Some(messages) = tokio::task::unconstrained(batches.next()).await {
            let messages = messages.into_iter().collect::<Result<Vec<_>, _>>()?;
            let orders = messages.iter().map(|message| decode(&message.payload));
            let orders = orders.collect::<Option<Vec<_>>>().context("an unreadable message")?;
            database::write_orders(&self.pool, &orders).await?;
            messages[messages.len() - 1].ack().await.map_err(|error| anyhow!(error))?;
            self.finished.fetch_add(orders.len(), Relaxed);
            self.wake(&orders);
            if orders.len() < batch {
                sleep(LINGER).await;
            }
        }
        Ok(())
    }

    fn wake(&self, orders: &[QueuedOrder<'_>]) {
        let mut waiting = self.waiting.lock();
        if !waiting.is_empty() {
            orders.iter().for_each(|order| drop(waiting.remove(&order.id)));
        }
    }

    pub fn finished(&self) -> usize {
        self.finished.load(Relaxed)
    }

    /// A long poll, woken within the process: the best case for this design.
    pub async fn until_written(&self, order: OrderId) -> Result<()> {
        let (waker, written) = oneshot::channel();
        self.waiting.lock().insert(order, waker);
        if !database::has_order(&self.pool, order).await? {
            let _ = written.await;
        }
        self.waiting.lock().remove(&order);
        Ok(())
    }
}

async fn subscribe(stream: &stream::Stream) -> Result<consumer::pull::Stream> {
    let config = consumer::pull::Config {
        durable_name: Some("writer".into()),
        ack_policy: consumer::AckPolicy::All,
        max_ack_pending: -1,
        ack_wait: Duration::from_secs(300),
        ..Default::default()
    };
    Ok(stream
        .create_consumer(config)
        .await?
        .stream()
        .max_messages_per_batch(BATCH * 2)
        .messages()
        .await?)
}

/// The order's id, its buyer, a line break and any address.
fn encode(Purchase { order, buyer, address }: &Purchase) -> Vec<u8> {
    let address = address.as_ref().map_or("", |address| address.as_str());
    [&order.as_bytes()[..], buyer.as_bytes(), b"\n", address.as_bytes()].concat()
}

fn decode(message: &[u8]) -> Option<QueuedOrder<'_>> {
    let (id, text) = message.split_first_chunk()?;
    let (buyer, address) = str::from_utf8(text).ok()?.split_once('\n')?;
    let address = (!address.is_empty()).then_some(address);
    Some(QueuedOrder { id: OrderId::from_bytes(*id), buyer, address })
}

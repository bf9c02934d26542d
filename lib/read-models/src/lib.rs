//! The read models in Redis, and the Postgres fallback behind them.
//!
//! Any key may be lost or rolled back at any time. So a view and its cursor share one key and
//! change in one step, a miss is never taken for an answer, and Redis is believed only while a
//! projector is known to be keeping it up. [`Views`] is the layout; [`ReadModels`] reads it.

mod address;
mod goods;
mod goods_view;
mod link;
mod order_views;
mod reads;
mod waiters;

use std::sync::Arc;

pub use goods::Goods;
pub use goods_view::Marks;
pub use order_views::OrderView;
pub use reads::ReadModels;
pub use waiters::Waiter;

use crate::link::Link;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("Redis: {0}")]
    Redis(String),
    #[error(transparent)]
    Store(#[from] seckill_event_store::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One connection to Redis, and the names of the keys.
#[derive(Clone)]
pub struct Views {
    link: Arc<Link>,
    /// The namespace and the layout's version. A new layout takes new keys, and is rebuilt.
    prefix: Arc<str>,
}

impl Views {
    /// Checks the URL; the connection is made when it is needed.
    pub fn open(url: &str, namespace: &str) -> Result<Self> {
        Ok(Self { link: Arc::new(Link::open(url)?), prefix: format!("{namespace}:v1").into() })
    }

    fn key(&self, name: &str) -> String {
        format!("{}:{name}", self.prefix)
    }

    /// Says that a projector is at work, and returns how many times in a row that has been said.
    /// A count that did not grow shows that Redis has lost data.
    pub async fn heartbeat(&self) -> Result<u64> {
        let script = "local beats = redis.call('INCR', KEYS[1])
                      redis.call('PEXPIRE', KEYS[1], 2000)
                      return beats";
        self.link.call(&link::eval(script, &[self.key("heartbeat")])).await
    }

    /// Says that a projector can also see the log.
    pub async fn note_sight_of_log(&self) -> Result<()> {
        self.link.call(redis::cmd("SET").arg(self.key("sighted")).arg(1).arg("PX").arg(2000)).await
    }

    async fn has_sight_of_log(&self) -> Result<bool> {
        self.link.call(redis::cmd("EXISTS").arg(self.key("sighted"))).await
    }

    /// Whether a projector has been at work for long enough to have found what is stale.
    async fn are_kept_up(&self) -> Result<bool> {
        let beats: Option<u64> =
            self.link.call(redis::cmd("GET").arg(self.key("heartbeat"))).await?;
        Ok(beats.is_some_and(|beats| beats >= 4))
    }
}

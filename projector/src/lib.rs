//! Feed in, views out.
//!
//! Each active offer has a lane that folds its events into its view. A supervisor compares the
//! views' cursors with the heads, so whatever Redis or NATS lost is found and mended. Any number
//! of projectors may run: a view moves only from the cursor that its writer expected.

mod compare;
mod fold;
mod goods;
mod lane;
mod rebuild;
mod supervisor;

use std::sync::{Arc, atomic::AtomicUsize};

pub use compare::{Difference, compare_goods, compare_orders};
pub use goods::rebuild_goods;
pub use rebuild::rebuild;
use seckill_event_store::Store;
use seckill_feed::Feed;
use seckill_read_models::Views;
use tokio::sync::{Notify, Semaphore};

struct Projector {
    store: Store,
    views: Views,
    feed: Feed,
    /// Rebuilds run a few at a time.
    rebuilds: Semaphore,
    /// Some offer has changed, so the goods list may have to.
    offer_changed: Notify,
    /// Lanes that have just written, and are letting events gather.
    pausing: AtomicUsize,
}

/// Runs until it is dropped.
pub async fn run(store: Store, views: Views, feed: Feed) {
    let (rebuilds, offer_changed) = (Semaphore::new(4), Notify::new());
    let projector = Arc::new(Projector {
        store,
        views,
        feed,
        rebuilds,
        offer_changed,
        pausing: AtomicUsize::new(0),
    });
    tokio::join!(supervisor::run(&projector), goods::keep_up(&projector));
}

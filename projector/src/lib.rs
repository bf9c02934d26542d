//! Projects the feed's events into the views in Redis.
//!
//! Each active offer has a lane that folds its events into its view. An inspector compares the
//! views' cursors with the heads, so whatever Redis or NATS lost is found and mended, and readers
//! are told which views not to believe meanwhile. Any number of projectors may run: a view moves
//! only from the cursor that its writer expected.

mod backoff;
mod compare;
mod fold;
mod goods;
mod inspector;
mod lane;
mod rebuild;

use std::{sync::Arc, time::Instant};

pub use compare::{Difference, compare_goods, compare_orders};
use foldhash::HashMap;
pub use goods::rebuild_goods;
use parking_lot::Mutex;
pub use rebuild::rebuild;
use seckill_domain::StreamId;
use seckill_event_store::Store;
use seckill_feed::{Feed, Inbox, Signal};
use seckill_read_models::Views;
use tokio::sync::{Notify, Semaphore};

use crate::backoff::Backoff;

struct Projector {
    store: Store,
    views: Views,
    feed: Feed,
    lanes: Mutex<HashMap<StreamId, Inbox>>,
    /// Rebuilds run a few at a time.
    rebuilds: Semaphore,
    backoff: Backoff,
    /// Some offer has changed, so the goods list may have to.
    offer_changed: Notify,
    goods_reconciled: Mutex<Option<Instant>>,
    /// Why a lane last failed, for the warning that a view is stale.
    last_error: Mutex<Option<String>>,
}

/// Runs until it is dropped.
pub async fn run(store: Store, views: Views, feed: Feed) {
    let projector = Arc::new(Projector {
        store,
        views,
        feed,
        lanes: Mutex::default(),
        rebuilds: Semaphore::new(4),
        backoff: Backoff::default(),
        offer_changed: Notify::new(),
        goods_reconciled: Mutex::default(),
        last_error: Mutex::default(),
    });
    metrics::counter!("seckill_view_rebuilds_total").increment(0);
    tokio::join!(
        projector.hand_out_notices(),
        inspector::run(&projector),
        goods::keep_up(&projector)
    );
}

impl Projector {
    async fn hand_out_notices(self: &Arc<Self>) {
        let mut signals = self.feed.subscribe();
        while let Some(signal) = signals.next().await {
            let Signal::Events(notices) = signal else { continue };
            for notice in notices.iter().filter(|notice| notice.is_news()) {
                self.with_lane(notice.stream, |inbox| inbox.notify(Arc::clone(notice)));
            }
            self.offer_changed.notify_one();
        }
    }

    /// Starts the stream's lane if it has none.
    fn with_lane(self: &Arc<Self>, stream: StreamId, act: impl FnOnce(&Inbox)) {
        let (mut lanes, spawn) = (self.lanes.lock(), || lane::spawn(self, stream));
        let inbox = lanes.entry(stream).or_insert_with(spawn);
        if inbox.is_closed() {
            *inbox = spawn();
        }
        act(inbox);
    }
}

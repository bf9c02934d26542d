//! Turns events into deliveries, and hands out the deliveries that are due.

use std::time::{Duration, Instant};

use seckill_domain::EventType;
use seckill_event_store::{Delivery, Record, Result, Store, StreamHead};
use seckill_feed::Feed;
use seckill_wire::webhook_type;
use tokio::{sync::Notify, time::sleep};

/// Longer than an attempt, so that only a dead worker's claims run out.
const LEASE: Duration = Duration::from_secs(20);

/// While something such as pg_dump holds a snapshot, the queue's finished rows cannot be removed.
/// What has to read past all of them runs seldom enough to take this share of the time.
fn pause_after(took: Duration) -> Duration {
    (took * 500).clamp(Duration::from_secs(5), Duration::from_secs(120))
}

/// Queues the new events' deliveries after each scan of the heads.
pub(crate) async fn fill(store: &Store, feed: &Feed, queued: &Notify) {
    let mut scans = feed.scans();
    while scans.changed().await.is_ok() {
        let Some(heads) = scans.borrow_and_update().clone() else { continue };
        for head in heads.streams.iter().filter(|head| head.notified < head.head.version) {
            if let Err(error) = fill_from(store, head, queued).await {
                tracing::warn!(offer = %head.offer, %error, "cannot queue webhooks yet");
            }
        }
    }
}

async fn fill_from(store: &Store, head: &StreamHead, queued: &Notify) -> Result<()> {
    let is_announced = |record: &Record| {
        !head.is_rehearsal && EventType::named(&record.event_type).and_then(webhook_type).is_some()
    };
    let mut notified = Some(head.notified);
    while let Some(from) = notified.filter(|version| *version < head.head.version) {
        notified = store.deliveries.queue(head.stream, from, is_announced).await?;
        queued.notify_one();
    }
    Ok(())
}

/// Claims deliveries, looking back only as far as the last time that none was left.
pub(crate) struct Claimer {
    drained_at: Option<Instant>,
    /// A delivery whose commit was slow can turn up further back than that.
    next_full_look: Instant,
}

impl Claimer {
    pub fn new() -> Self {
        Self { drained_at: None, next_full_look: Instant::now() }
    }

    pub async fn claim(&mut self, store: &Store, limit: usize) -> Result<Vec<Delivery>> {
        let started = Instant::now();
        self.drained_at.take_if(|_| started >= self.next_full_look);
        let due_within = self.drained_at.map(|at| at.elapsed() + Duration::from_secs(1));
        let claimed = store.deliveries.claim(limit, LEASE, due_within).await?;
        if due_within.is_none() {
            self.next_full_look = started + pause_after(started.elapsed());
        }
        if claimed.len() < limit {
            self.drained_at = Some(started);
        }
        Ok(claimed)
    }
}

pub(crate) async fn report_backlog(store: &Store) {
    loop {
        let started = Instant::now();
        if let Ok(backlog) = store.deliveries.backlog().await {
            metrics::gauge!("seckill_webhook_backlog").set(backlog as f64);
        }
        sleep(pause_after(started.elapsed())).await;
    }
}

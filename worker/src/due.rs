//! Tells the writer when an offer has orders to create, holds to expire, or is to settle.

use std::time::Duration;

use seckill_event_store::Store;
use seckill_feed::{Feed, Signal};
use seckill_writer::Writer;

/// Notices make it prompt. The deadline on each head makes it certain, also after a restart.
pub(crate) async fn run(writer: &Writer, feed: &Feed) {
    let mut signals = feed.subscribe();
    while let Some(signal) = signals.next().await {
        match signal {
            Signal::Events(notice) if notice.work_due && notice.is_news() => {
                writer.run_due_work(notice.stream)
            }
            Signal::Scan(Some(heads)) => {
                let mut longest_wait = Duration::ZERO;
                for head in &heads.streams {
                    if let Some(due_at) = head.due_at.filter(|due_at| *due_at <= heads.now) {
                        writer.run_due_work(head.stream);
                        longest_wait = longest_wait.max(due_at.until(heads.now));
                    }
                }
                metrics::gauge!("seckill_due_work_lag_seconds").set(longest_wait);
            }
            _ => {}
        }
    }
}

/// Keeps the frequent scan small however many offers there have been.
pub(crate) async fn rest_quiet_streams(store: &Store, webhooks: bool) {
    for round in (0..12).cycle() {
        // A failure only puts this off; outages are reported by the feed.
        if webhooks && round == 0 {
            let _ = store.wake_unnotified_streams().await;
        }
        let _ = store.rest_quiet_streams(webhooks).await;
        tokio::time::sleep(Duration::from_secs(5)).await;
    }
}

//! Tells the writer when an offer has holds to expire, queued orders to create, or is to settle.

use std::time::Duration;

use seckill_feed::Feed;
use seckill_writer::Writer;

/// The deadline is on each head, so nothing is forgotten in a restart.
pub(crate) async fn run(writer: &Writer, feed: &Feed) {
    let mut scans = feed.scans();
    while scans.changed().await.is_ok() {
        let Some(heads) = scans.borrow_and_update().clone() else { continue };
        let mut longest_wait = Duration::ZERO;
        for head in &heads.streams {
            if let Some(due_at) = head.due_at.filter(|due_at| *due_at <= heads.now) {
                writer.run_due_work(head.stream);
                longest_wait = longest_wait.max(due_at.until(heads.now));
            }
        }
        metrics::gauge!("seckill_due_work_lag_seconds").set(longest_wait);
    }
}

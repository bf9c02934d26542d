//! Tells the writer when an offer has orders to create, holds to expire, or is to settle.

use std::time::Duration;

use seckill_feed::{Feed, Signal};
use seckill_writer::Writer;

/// Notices make it prompt. The deadline on each head makes it certain, also after a restart.
pub(crate) async fn run(writer: &Writer, feed: &Feed) {
    let mut signals = feed.subscribe();
    while let Some(signal) = signals.next().await {
        match signal {
            Signal::Events(notices) => {
                let due = notices.iter().filter(|notice| notice.work_due && notice.is_news());
                due.for_each(|notice| writer.run_due_work(notice.stream));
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
            Signal::Scan(None) => {}
        }
    }
}

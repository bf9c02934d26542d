use std::time::Duration;

use seckill_event_store::Store;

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

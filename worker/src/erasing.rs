//! Erases the addresses and order metadata of offers that settled long enough ago.

use std::time::Duration;

use seckill_event_store::{Result, Store};
use tokio::time::sleep;

pub(crate) async fn run(store: &Store, kept_for: Option<Duration>) {
    let Some(kept_for) = kept_for else { return };
    loop {
        if let Err(error) = erase_due(store, kept_for).await {
            tracing::warn!(%error, "cannot erase old details yet");
        }
        sleep(Duration::from_secs(60)).await;
    }
}

async fn erase_due(store: &Store, kept_for: Duration) -> Result<()> {
    for (stream, version) in store.personal_data.offers_to_erase(kept_for).await? {
        let orders = store.personal_data.erase_offer(stream, version).await?;
        if orders > 0 {
            tracing::info!(%stream, orders, "erased a settled offer's personal data");
        }
    }
    Ok(())
}

//! Indexes the orders of a rush once it is over.

use foldhash::HashMap;
use seckill_event_store::Store;
use seckill_feed::Feed;

/// If the waiting streams grew by fewer events between two scans, Postgres has time to spare.
const CALM: u64 = 2500;

pub(crate) async fn run(store: &Store, feed: &Feed) {
    let (mut scans, mut before) = (feed.scans(), HashMap::default());
    while scans.changed().await.is_ok() {
        let Some(heads) = scans.borrow_and_update().clone() else {
            continue;
        };
        let unindexed = heads.streams.iter().filter(|head| head.is_unindexed);
        let versions: HashMap<_, _> =
            unindexed.map(|head| (head.stream, head.head.version)).collect();
        let growth =
            |(stream, version): (_, &u64)| before.get(stream).map(|last| version.abs_diff(*last));
        let is_calm = versions.iter().filter_map(growth).sum::<u64>() < CALM;
        for stream in versions.keys().filter(|stream| is_calm && before.contains_key(*stream)) {
            let mut more = true;
            while more && matches!(scans.has_changed(), Ok(false)) {
                more = store.index_orders(*stream).await.unwrap_or_else(|error| {
                    tracing::warn!(%stream, %error, "cannot index orders yet");
                    false
                });
            }
        }
        before = versions;
    }
}

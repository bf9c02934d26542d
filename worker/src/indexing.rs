//! Indexes the orders of a rush once it is over.

use foldhash::HashMap;
use seckill_event_store::Store;
use seckill_feed::Feed;

/// A stream that grew by fewer events between two scans has time to spare.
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
        for (stream, version) in &versions {
            let is_calm = before.get(stream).is_some_and(|last| version.abs_diff(*last) < CALM);
            while is_calm && matches!(scans.has_changed(), Ok(false)) {
                match store.index_orders(*stream).await {
                    Ok(true) => continue,
                    Ok(false) => {}
                    Err(error) => tracing::warn!(%stream, %error, "cannot index orders yet"),
                }
                break;
            }
        }
        before = versions;
    }
}

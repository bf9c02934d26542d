//! Reconciles the goods list with the heads, which carry each offer's summary.

use std::time::{Duration, Instant};

use seckill_event_store::{Scope, Store};
use seckill_read_models::{ListVersions, Result, Views};
use tokio::time::{sleep, timeout};

use crate::Projector;

pub(crate) async fn keep_up(projector: &Projector) {
    loop {
        let started = Instant::now();
        // A failure is reported by the inspection, which finds the list stale.
        if reconcile(&projector.store, &projector.views, false).await.is_ok() {
            *projector.goods_reconciled.lock() = Some(Instant::now());
        }
        // However many offers change, this takes a bounded share of the processor.
        sleep(
            (started.elapsed() * 50).clamp(Duration::from_millis(20), Duration::from_millis(500)),
        )
        .await;
        let _ = timeout(Duration::from_secs(1), projector.offer_changed.notified()).await;
    }
}

/// Writes every listed offer anew, in one step.
pub async fn rebuild_goods(store: &Store, views: &Views) -> Result<()> {
    while !reconcile(store, views, true).await? {}
    Ok(())
}

/// False if another projector wrote first. Redis is read before Postgres, so what is written is
/// never older than what it replaces.
async fn reconcile(store: &Store, views: &Views, rewrite: bool) -> Result<bool> {
    let stored = views.goods_list().await?;
    let old = stored.versions();
    let heads = store.log.heads(Scope::Listed).await?.streams;
    let mut new: ListVersions = heads.iter().map(|head| (head.stream, head.head)).collect();
    if !rewrite && old.as_ref() == Some(&new) {
        return Ok(true);
    }
    let stale =
        new.changed_since(old.as_ref().filter(|_| !rewrite).unwrap_or(&ListVersions::default()));
    let changed = store.offers.of_streams(&stale).await?;
    stale.into_iter().for_each(|stream| new.remove(stream));
    changed.iter().for_each(|offer| new.insert(offer.summary.stream, offer.head));
    views.write_goods(&stored, &new, &changed).await
}

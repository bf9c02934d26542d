//! The goods list as one process holds it in memory.

use std::sync::Arc;

use foldhash::HashMap;
use seckill_domain::{OfferId, Summary};
use seckill_event_store::{OfferCursor, Scope, Store};

use crate::{ListVersions, Result, Views};

/// Every approved offer that has not settled, ordered by start and then by id.
#[derive(Default)]
pub struct Goods {
    versions: ListVersions,
    offers: Vec<Arc<Summary>>,
    by_id: HashMap<OfferId, usize>,
}

impl Goods {
    pub fn get(&self, id: &OfferId) -> Option<&Arc<Summary>> {
        self.by_id.get(id).map(|index| &self.offers[*index])
    }

    pub fn after(&self, cursor: Option<&OfferCursor>) -> &[Arc<Summary>] {
        let seen =
            |offer: &Arc<Summary>| cursor.is_some_and(|cursor| OfferCursor::at(offer) <= *cursor);
        &self.offers[self.offers.partition_point(seen)..]
    }

    /// Fetches only what has changed. `None` if Redis does not have all of it.
    pub(crate) async fn refreshed_from_redis(
        self: &Arc<Self>,
        views: &Views,
    ) -> Result<Option<Arc<Self>>> {
        let Some(versions) = views.goods_list().await?.versions() else {
            return Ok(None);
        };
        let changed = views.summaries(&versions.changed_since(&self.versions)).await?;
        Ok(changed
            .into_iter()
            .collect::<Option<_>>()
            .map(|changed| self.updated(versions, changed)))
    }

    pub(crate) async fn refreshed_from_postgres(
        self: &Arc<Self>,
        store: &Store,
    ) -> seckill_event_store::Result<Arc<Self>> {
        let heads = store.log.heads(Scope::Listed).await?.streams;
        let versions: ListVersions = heads.iter().map(|head| (head.stream, head.head)).collect();
        let changed = store.offers.of_streams(&versions.changed_since(&self.versions)).await?;
        Ok(self.updated(versions, changed.into_iter().map(|offer| offer.summary).collect()))
    }

    fn updated(self: &Arc<Self>, versions: ListVersions, changed: Vec<Arc<Summary>>) -> Arc<Self> {
        if versions == self.versions {
            return Arc::clone(self);
        }
        let kept = self.offers.iter().filter(|offer| versions.contains(offer.stream)).cloned();
        let latest: HashMap<_, _> =
            kept.chain(changed).map(|offer| (offer.stream, offer)).collect();
        let mut offers: Vec<_> = latest.into_values().collect();
        offers.sort_by_cached_key(|offer| OfferCursor::at(offer));
        let by_id =
            offers.iter().enumerate().map(|(index, offer)| (offer.id.clone(), index)).collect();
        Arc::new(Self { versions, offers, by_id })
    }
}

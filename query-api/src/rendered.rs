//! Keeps the JSON of public offers and lists for a moment, because a crowd asks for the same few pages.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use quick_cache::{Weighter, sync::Cache};
use seckill_domain::Failure;
use seckill_read_models::Goods;
use seckill_web::{Answer, ApiResult};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

const BUDGET_BYTES: u64 = 16 << 20;
/// What an entry takes in the cache, apart from its address and its JSON.
const ENTRY_BYTES: usize = 256;
/// The cache splits its budget into more parts for more pages, and each part must hold a full page.
const USUAL_PAGES: usize = 64;
/// Statuses depend on the clock, so a page ages even while the goods stay the same.
const FRESH_FOR: Duration = Duration::from_millis(50);

pub(crate) fn to_json(value: &impl Serialize) -> ApiResult<Box<RawValue>> {
    Ok(to_raw_value(value).map_err(|error| Failure::Internal(error.to_string()))?)
}

/// Pages by their addresses: any text that tells a page from the others.
pub(crate) struct Rendered(Cache<String, Arc<Page>, Bytes>);

struct Page {
    /// This is weak so that a stale page does not keep a whole goods list in memory.
    made_from: Weak<Goods>,
    fresh_until: Instant,
    json: Box<RawValue>,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<String, Arc<Page>> for Bytes {
    fn weight(&self, address: &String, page: &Arc<Page>) -> u64 {
        (ENTRY_BYTES + address.len() + page.json.get().len()) as u64
    }
}

impl Default for Rendered {
    fn default() -> Self {
        Self(Cache::with_weighter(USUAL_PAGES, BUDGET_BYTES, Bytes))
    }
}

impl Rendered {
    /// Answers with the page that was kept for this address and these goods, or else awaits `render`.
    pub async fn answer<T: Serialize>(
        &self,
        address: &str,
        goods: &Arc<Goods>,
        asked_at: Instant,
        render: impl Future<Output = ApiResult<T>>,
    ) -> ApiResult {
        let is_fresh = |page: &Arc<Page>| {
            page.made_from.as_ptr() == Arc::as_ptr(goods) && asked_at < page.fresh_until
        };
        if let Some(page) = self.0.get(address).filter(is_fresh) {
            return Ok(Answer::prerendered(&page.json).public());
        }
        let json = to_json(&render.await?)?;
        let answer = Answer::prerendered(&json).public();
        let (made_from, fresh_until) = (Arc::downgrade(goods), Instant::now() + FRESH_FOR);
        self.0.insert(address.to_owned(), Arc::new(Page { made_from, fresh_until, json }));
        Ok(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the page had to be rendered.
    async fn renders(cache: &Rendered, uri: &str, goods: &Arc<Goods>, at: Instant) -> bool {
        let mut rendered = false;
        let render = async {
            rendered = true;
            Ok("x".repeat(1 << 20))
        };
        cache.answer(uri, goods, at, render).await.unwrap();
        rendered
    }

    #[tokio::test]
    async fn a_full_page_is_rendered_once_until_it_ages_or_the_goods_change() {
        let (cache, goods, start) = (Rendered::default(), Arc::default(), Instant::now());
        assert!(renders(&cache, "/v1/sales", &goods, start).await);
        assert!(!renders(&cache, "/v1/sales", &goods, start).await);
        assert!(renders(&cache, "/v1/offers", &goods, start).await);
        assert!(renders(&cache, "/v1/sales", &goods, Instant::now() + FRESH_FOR).await);
        assert!(renders(&cache, "/v1/sales", &Arc::default(), start).await);
    }

    #[tokio::test]
    async fn pages_stay_within_the_budget_and_do_not_keep_the_goods() {
        let (cache, goods) = (Rendered::default(), Arc::default());
        for limit in 1..=40 {
            renders(&cache, &format!("/v1/offers?limit={limit}"), &goods, Instant::now()).await;
        }
        let kept: usize = cache.0.iter().map(|(_, page)| page.json.get().len()).sum();
        assert!((1..=BUDGET_BYTES).contains(&(kept as u64)), "{kept}");
        assert_eq!(Arc::strong_count(&goods), 1);
    }
}

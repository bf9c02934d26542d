//! Fills a page of offers up to a count and up to a size, since one offer can take 200 KB.

use seckill_domain::{Summary, Timestamp};
use seckill_event_store::OfferCursor;
use seckill_web::ApiResult;
use seckill_wire::{Limit, Offer, Page};
use serde_json::value::RawValue;

use crate::rendered::to_json;

/// A page ends with the offer that takes it past this size. A thousand ordinary offers fit.
const PAGE_BYTES: usize = 1 << 20;

pub(crate) struct OfferPage {
    limit: usize,
    view: fn(&Summary, Timestamp) -> Offer,
    items: Vec<Box<RawValue>>,
    bytes: usize,
    last: Option<OfferCursor>,
    has_more: bool,
}

impl OfferPage {
    pub fn new(limit: Limit, view: fn(&Summary, Timestamp) -> Offer) -> Self {
        Self { limit: limit.get(), view, items: Vec::new(), bytes: 0, last: None, has_more: false }
    }

    /// Takes offers until one does not fit, which shows that there is a next page.
    pub fn fill<'a>(
        &mut self,
        offers: impl Iterator<Item = (&'a Summary, Timestamp)>,
    ) -> ApiResult<()> {
        for (offer, now) in offers {
            if self.items.len() == self.limit || self.bytes >= PAGE_BYTES {
                self.has_more = true;
                break;
            }
            let json = to_json(&(self.view)(offer, now))?;
            self.bytes += json.get().len();
            self.items.push(json);
            self.last = Some(OfferCursor::at(offer));
        }
        Ok(())
    }

    /// The most offers that `fill` could still look at.
    pub fn wanted(&self) -> usize {
        if self.has_more { 0 } else { self.limit + 1 - self.items.len() }
    }

    pub fn finish(self) -> Page<Box<RawValue>> {
        let next = self.last.filter(|_| self.has_more).map(|last| last.to_string());
        Page { items: self.items, next }
    }
}

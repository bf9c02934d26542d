//! What anyone may see: the offers, the sales and the time.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{extract::State, http::Uri};
use quick_cache::sync::Cache;
use seckill_domain::{OfferId, OfferStatus, Refusal, SaleName, Sku, Summary, Timestamp};
use seckill_event_store::{OfferCursor, Snapshot};
use seckill_read_models::Goods;
use seckill_web::{Answer, ApiResult, Id, Params, now};
use seckill_wire::{Envelope, Limit, Offer, Page, Sale, ServerTime, schema};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Api, QueryApi, parsed, take_turn};

const LOOK_AHEAD_SECONDS: i64 = 3 * 24 * 3600;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct OfferQuery {
    #[param(value_type = Option<String>)]
    sale: Option<SaleName>,
    /// An offer's SKU, or a variant's.
    #[param(value_type = Option<String>)]
    sku: Option<Sku>,
    #[param(inline, value_type = Option<schema::OfferStatus>)]
    status: Option<OfferStatus>,
    #[param(inline)]
    limit: Option<Limit>,
    #[serde(default, deserialize_with = "parsed")]
    #[param(value_type = Option<String>)]
    cursor: Option<OfferCursor>,
}

impl OfferQuery {
    fn matches(&self, offer: &Summary, now: Timestamp) -> bool {
        (self.sale.is_none() || self.sale == offer.terms.sale)
            && self.sku.as_ref().is_none_or(|sku| offer.terms.has_sku(sku))
            && self.status.is_none_or(|status| status == offer.status(now))
    }

    fn page<'a>(&self, offers: impl Iterator<Item = (&'a Summary, Timestamp)>) -> Page<Offer> {
        let cursor = |(offer, _): &(&Summary, _)| OfferCursor::at(offer).to_string();
        Page::of(offers, self.limit.unwrap_or_default(), cursor, |(offer, now)| {
            Offer::of(offer, now)
        })
    }

    /// Reaches drafts and settled offers, which are not on the goods list.
    pub async fn page_from_postgres(
        &self,
        api: &QueryApi,
        visible: fn(&Summary) -> bool,
    ) -> ApiResult<Page<Offer>> {
        let wanted =
            |offer: &Snapshot| visible(&offer.summary) && self.matches(&offer.summary, offer.now);
        let limit = self.limit.unwrap_or_default().get() + 1;
        let found =
            api.store().find_offers(self.sale.as_ref(), self.cursor.clone(), limit, wanted).await?;
        Ok(self.page(found.iter().map(|offer| (&*offer.summary, offer.now))))
    }
}

/// In its window, sold out or not, or about to open.
fn is_current(offer: &Summary, now: Timestamp) -> bool {
    !offer.has_ended(now) && offer.terms.starts_at <= now.plus_seconds(LOOK_AHEAD_SECONDS)
}

/// Pages of the goods list by their query strings. A crowd asks for the same few.
pub(crate) struct Rendered(Cache<String, Arc<RenderedPage>>);

struct RenderedPage {
    goods: Arc<Goods>,
    /// Statuses depend on the clock, so a page ages even while the goods stay the same.
    until: Instant,
    json: Vec<u8>,
}

impl Default for Rendered {
    fn default() -> Self {
        Self(Cache::new(64))
    }
}

/// The server's clock, for countdowns
#[utoipa::path(get, path = "/v1/time", tag = "Goods",
    responses((status = OK, description = "The time", body = Envelope<ServerTime>)))]
pub(crate) async fn server_time() -> Answer {
    Answer::ok(&ServerTime { now: now() })
}

/// List offers, earliest start first
///
/// Without `status`: those in their window, sold out or not, and those that open within 3 days.
/// With `status=ended`, the latest start comes first.
#[utoipa::path(get, path = "/v1/offers", tag = "Goods", params(OfferQuery),
    responses((status = OK, description = "A page of offers", body = Envelope<Page<Offer>>)))]
pub(crate) async fn list_offers(State(api): Api, uri: Uri) -> ApiResult {
    let (query_string, goods) = (uri.query().unwrap_or_default(), api.models.goods().await?);
    match api.rendered.0.get(query_string) {
        Some(page) if Arc::ptr_eq(&page.goods, &goods) && Instant::now() < page.until => {
            return Ok(Answer::prerendered(&page.json).public());
        }
        _ => {}
    }
    let (query, now) = (Params::<OfferQuery>::parse(query_string)?, now());
    let page = if query.status == Some(OfferStatus::Ended) {
        let _turn = take_turn(&api.public_scans).await?;
        query.page_from_postgres(&api, Summary::is_public).await?
    } else {
        let listed = goods.after(query.cursor.as_ref()).iter().map(|offer| (&**offer, now));
        query.page(listed.filter(|(offer, _)| {
            query.matches(offer, now) && (query.status.is_some() || is_current(offer, now))
        }))
    };
    let json = serde_json::to_vec(&page).expect("wire types have only string keys");
    let answer = Answer::prerendered(&json).public();
    let until = Instant::now() + Duration::from_millis(50);
    api.rendered.0.insert(query_string.to_owned(), Arc::new(RenderedPage { goods, until, json }));
    Ok(answer)
}

/// Get one offer
#[utoipa::path(get, path = "/v1/offers/{id}", tag = "Goods", params(("id" = schema::OfferId, Path)),
    responses((status = OK, description = "The offer", body = Envelope<Offer>)))]
pub(crate) async fn get_offer(State(api): Api, Id(id): Id<OfferId>) -> ApiResult {
    let offer = api.models.public_offer(&id).await?.ok_or(Refusal::NoSuchOffer)?;
    Ok(Answer::ok(&Offer::of(&offer, now())).public())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct SaleQuery {
    #[param(inline)]
    limit: Option<Limit>,
    #[serde(default, deserialize_with = "parsed")]
    #[param(value_type = Option<String>)]
    cursor: Option<OfferCursor>,
}

/// List the sales that are running or open within 3 days, earliest first
#[utoipa::path(get, path = "/v1/sales", tag = "Goods", params(SaleQuery),
    responses((status = OK, description = "A page of sales", body = Envelope<Page<Sale>>)))]
pub(crate) async fn list_sales(State(api): Api, Params(query): Params<SaleQuery>) -> ApiResult {
    const PRECEDENCE: [OfferStatus; 4] =
        [OfferStatus::Live, OfferStatus::Upcoming, OfferStatus::Paused, OfferStatus::SoldOut];
    let rank = |status: &OfferStatus| PRECEDENCE.iter().position(|ranked| ranked == status);
    let (goods, now) = (api.models.goods().await?, now());

    // A sale stands in the list where its first offer does.
    let mut sales = BTreeMap::<&SaleName, (OfferCursor, Sale)>::new();
    for offer in goods.after(None).iter().filter(|offer| is_current(offer, now)) {
        let Some(name) = &offer.terms.sale else { continue };
        let (starts_at, ends_at, status) =
            (offer.terms.starts_at, offer.terms.ends_at, offer.status(now));
        let first = || {
            (
                OfferCursor::at(offer),
                Sale { name: name.clone(), starts_at, ends_at, status, offers: 0 },
            )
        };
        let (_, sale) = sales.entry(name).or_insert_with(first);
        sale.ends_at = sale.ends_at.max(ends_at);
        sale.status = std::cmp::min_by_key(sale.status, status, rank);
        sale.offers += 1;
    }
    let mut sales: Vec<_> =
        sales.into_values().filter(|(place, _)| Some(place) > query.cursor.as_ref()).collect();
    sales.sort_by(|(one, _), (other, _)| one.cmp(other));
    let page = Page::of(
        sales,
        query.limit.unwrap_or_default(),
        |(place, _)| place.to_string(),
        |(_, sale)| sale,
    );
    Ok(Answer::ok(&page).public())
}

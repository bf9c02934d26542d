//! What anyone may see: the offers, the sales and the time.

use std::{collections::BTreeMap, time::Instant};

use axum::{extract::State, http::Uri};
use seckill_domain::{OfferId, OfferStatus, Refusal, SaleName, Sku, Summary, Timestamp};
use seckill_event_store::{OfferCursor, Snapshot};
use seckill_read_models::Goods;
use seckill_web::{Answer, ApiResult, Id, Params, now};
use seckill_wire::{Envelope, Limit, Offer, Page, Sale, ServerTime, schema};
use serde::Deserialize;
use serde_json::value::RawValue;
use utoipa::IntoParams;

use crate::{Api, QueryApi, offer_page::OfferPage, parsed, take_turn};

const LOOK_AHEAD_SECONDS: i64 = 3 * 24 * 3600;
/// Offers are read from Postgres this many at a time, so that few are read past a full page.
const OFFERS_AT_ONCE: usize = 64;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct OfferQuery {
    #[param(value_type = Option<String>)]
    pub sale: Option<SaleName>,
    /// An offer's SKU, or a variant's.
    #[param(value_type = Option<String>)]
    pub sku: Option<Sku>,
    #[param(inline, value_type = Option<schema::OfferStatus>)]
    pub status: Option<OfferStatus>,
    #[param(inline)]
    pub limit: Option<Limit>,
    #[serde(default, deserialize_with = "parsed")]
    #[param(value_type = Option<String>)]
    pub cursor: Option<OfferCursor>,
}

impl OfferQuery {
    fn matches(&self, offer: &Summary, now: Timestamp) -> bool {
        (self.sale.is_none() || self.sale == offer.terms.sale)
            && self.sku.as_ref().is_none_or(|sku| offer.terms.has_sku(sku))
            && self.status.is_none_or(|status| status == offer.status(now))
    }

    fn page_from_goods(&self, goods: &Goods) -> ApiResult<Page<Box<RawValue>>> {
        let (mut page, now) = (OfferPage::new(self.limit.unwrap_or_default(), Offer::of), now());
        let listed = goods.after(self.cursor.as_ref()).iter().map(|offer| (&**offer, now));
        page.fill(listed.filter(|(offer, _)| {
            self.matches(offer, now) && (self.status.is_some() || is_current(offer, now))
        }))?;
        Ok(page.finish())
    }

    /// Reaches drafts and settled offers, which are not on the goods list.
    pub async fn page_from_postgres(
        &self,
        api: &QueryApi,
        visible: impl Fn(&Summary) -> bool,
        view: fn(&Summary, Timestamp) -> Offer,
    ) -> ApiResult<Page<Box<RawValue>>> {
        let wanted =
            |offer: &Snapshot| visible(&offer.summary) && self.matches(&offer.summary, offer.now);
        let (mut page, mut cursor) =
            (OfferPage::new(self.limit.unwrap_or_default(), view), self.cursor.clone());
        loop {
            let count = page.wanted().min(OFFERS_AT_ONCE);
            let found = api.store().offers.find(self.sale.as_ref(), cursor, count, &wanted).await?;
            page.fill(found.iter().map(|offer| (&*offer.summary, offer.now)))?;
            if found.len() < count || page.wanted() == 0 {
                return Ok(page.finish());
            }
            cursor = found.last().map(|offer| OfferCursor::at(&offer.summary));
        }
    }
}

/// Whether the offer is in its window, sold out or not, or opens soon.
fn is_current(offer: &Summary, now: Timestamp) -> bool {
    !offer.has_ended(now) && offer.terms.starts_at <= now.plus_seconds(LOOK_AHEAD_SECONDS)
}

fn address_of(uri: &Uri) -> &str {
    uri.path_and_query().map_or("", |address| address.as_str())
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
    let goods = api.models.goods().await?;
    let render = async {
        let query = Params::<OfferQuery>::parse(uri.query().unwrap_or_default())?;
        if query.status != Some(OfferStatus::Ended) {
            return query.page_from_goods(&goods);
        }
        let _turn = take_turn(&api.public_scans).await?;
        query.page_from_postgres(&api, Summary::is_public, Offer::of).await
    };
    api.rendered.answer(address_of(&uri), &goods, Instant::now(), render).await
}

/// Get one offer
#[utoipa::path(get, path = "/v1/offers/{id}", tag = "Goods", params(("id" = schema::OfferId, Path)),
    responses((status = OK, description = "The offer", body = Envelope<Offer>)))]
pub(crate) async fn get_offer(State(api): Api, Id(id): Id<OfferId>) -> ApiResult {
    let goods = api.models.goods().await?;
    let Some(offer) = goods.get(&id).filter(|offer| offer.is_public()) else {
        let offer = api.models.public_offer(&id).await?.ok_or(Refusal::NoSuchOffer)?;
        return Ok(Answer::ok(&Offer::of(&offer, now())).public());
    };
    // The status is part of the cache key, so an offer is shown as live from the moment it opens.
    let now = now();
    let key = format!("{:?} {id}", offer.status(now));
    let render = async { Ok(Offer::of(offer, now)) };
    api.rendered.answer(&key, &goods, Instant::now(), render).await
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
pub(crate) async fn list_sales(
    State(api): Api,
    uri: Uri,
    Params(query): Params<SaleQuery>,
) -> ApiResult {
    let goods = api.models.goods().await?;
    let render = async { Ok(page_of_sales(&goods, &query, now())) };
    api.rendered.answer(address_of(&uri), &goods, Instant::now(), render).await
}

fn page_of_sales(goods: &Goods, query: &SaleQuery, now: Timestamp) -> Page<Sale> {
    const PRECEDENCE: [OfferStatus; 4] =
        [OfferStatus::Live, OfferStatus::Upcoming, OfferStatus::Paused, OfferStatus::SoldOut];
    let rank = |status: &OfferStatus| PRECEDENCE.iter().position(|ranked| ranked == status);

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
    Page::of(
        sales,
        query.limit.unwrap_or_default(),
        |(place, _)| place.to_string(),
        |(_, sale)| sale,
    )
}

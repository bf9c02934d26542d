//! What staff may look up: every offer and every order.

use axum::extract::State;
use seckill_domain::{OfferId, OfferStatus, OrderId, Refusal, SaleName, Sku, Summary, Title};
use seckill_event_store::OfferCursor;
use seckill_web::{Answer, ApiResult, Id, Params, Staff};
use seckill_wire::{Envelope, KeyHolder, Limit, Offer, Order, Page, schema};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Api, draws::with_place, goods::OfferQuery, parsed, staff_view::as_seen_by};

/// See whose API key this is
#[utoipa::path(get, path = "/v1/admin/key", tag = "Offers (admin)", security(("staff" = [])),
    responses((status = OK, description = "The key's name and role", body = Envelope<KeyHolder>)))]
pub(crate) async fn get_key_holder(staff: Staff) -> Answer {
    Answer::ok(&KeyHolder { name: staff.name.to_string(), role: staff.role })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct StaffOfferQuery {
    /// Part of an offer's title, SKU or id, or of a variant's SKU, in any letter case.
    #[param(value_type = Option<String>)]
    q: Option<Title>,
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

fn mentions(offer: &Summary, lower_case: &str) -> bool {
    let variants = offer.terms.variants.iter().map(|variant| variant.sku.as_str());
    let mut names = [&*offer.terms.title, &offer.terms.sku, &offer.id].into_iter().chain(variants);
    names.any(|name| name.to_lowercase().contains(lower_case))
}

/// List all offers, drafts too, latest start first
#[utoipa::path(get, path = "/v1/admin/offers", tag = "Offers (admin)", security(("staff" = [])), params(StaffOfferQuery),
    responses((status = OK, description = "A page of offers", body = Envelope<Page<Offer>>)))]
pub(crate) async fn list_all_offers(
    State(api): Api,
    _: Staff,
    Params(StaffOfferQuery { q, sale, sku, status, limit, cursor }): Params<StaffOfferQuery>,
) -> ApiResult {
    let words = q.map(|words| words.trim().to_lowercase());
    let is_listed = |offer: &Summary| {
        !offer.discarded && words.as_ref().is_none_or(|words| mentions(offer, words))
    };
    let query = OfferQuery { sale, sku, status, limit, cursor };
    Ok(Answer::ok(&query.page_from_postgres(&api, is_listed, Offer::for_staff).await?))
}

/// Get any offer, as the log has it now
#[utoipa::path(get, path = "/v1/admin/offers/{id}", tag = "Offers (admin)", security(("staff" = [])),
    params(("id" = schema::OfferId, Path)),
    responses((status = OK, description = "The offer", body = Envelope<Offer>)))]
pub(crate) async fn get_any_offer(State(api): Api, _: Staff, Id(id): Id<OfferId>) -> ApiResult {
    let offer = api.offer(&id).await?;
    Ok(Answer::ok(&Offer::for_staff(&offer.summary, offer.now)))
}

/// Get any order, as the log has it now
#[utoipa::path(get, path = "/v1/admin/orders/{id}", tag = "Orders (staff)", security(("staff" = [])),
    params(("id" = schema::OrderId, Path)),
    responses((status = OK, description = "The order", body = Envelope<Order>)))]
pub(crate) async fn get_any_order(State(api): Api, staff: Staff, Id(id): Id<OrderId>) -> ApiResult {
    let order = api.store().orders.get(id).await?.ok_or(Refusal::NoSuchOrder)?;
    let details = as_seen_by(&staff, api.store(), vec![order.clone()]).await?.pop();
    let details = details.and_then(|order| order.details);
    Ok(Answer::ok(&Order { details, ..with_place(&api, order).await }))
}

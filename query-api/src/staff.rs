//! What staff may look up: every offer and every order.

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use seckill_domain::{BuyerId, OfferId, OrderId, OrderStatus, Refusal};
use seckill_event_store::{OrderFilter, SearchCursor};
use seckill_web::{Answer, ApiResult, Id, Params, Staff};
use seckill_wire::{Envelope, KeyHolder, Limit, Offer, Order, OrderPage, Page, schema};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{Api, csv_export, goods::OfferQuery, parsed, staff_view::as_seen_by};

/// See whose API key this is
#[utoipa::path(get, path = "/v1/admin/key", tag = "Offers (admin)", security(("staff" = [])),
    responses((status = OK, description = "The key's name and role", body = Envelope<KeyHolder>)))]
pub(crate) async fn get_key_holder(staff: Staff) -> Answer {
    Answer::ok(&KeyHolder { name: staff.name.to_string(), role: staff.role })
}

/// List all offers, drafts too, latest start first
#[utoipa::path(get, path = "/v1/admin/offers", tag = "Offers (admin)", security(("staff" = [])), params(OfferQuery),
    responses((status = OK, description = "A page of offers", body = Envelope<Page<Offer>>)))]
pub(crate) async fn list_all_offers(
    State(api): Api,
    _: Staff,
    Params(query): Params<OfferQuery>,
) -> ApiResult {
    Ok(Answer::ok(&query.page_from_postgres(&api, |_| true).await?))
}

/// Get any offer, as the log has it now
#[utoipa::path(get, path = "/v1/admin/offers/{id}", tag = "Offers (admin)", security(("staff" = [])),
    params(("id" = schema::OfferId, Path)),
    responses((status = OK, description = "The offer", body = Envelope<Offer>)))]
pub(crate) async fn get_any_offer(State(api): Api, _: Staff, Id(id): Id<OfferId>) -> ApiResult {
    let offer = api.offer(&id).await?;
    Ok(Answer::ok(&Offer::of(&offer.summary, offer.now)))
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct SearchQuery {
    #[param(value_type = Option<schema::OfferId>)]
    offer: Option<OfferId>,
    #[param(value_type = Option<String>)]
    buyer: Option<BuyerId>,
    #[param(inline, value_type = Option<schema::OrderStatus>)]
    status: Option<OrderStatus>,
    /// Whether the order has a payment that is due for refund.
    refund_due: Option<bool>,
    /// Orders that changed after this version of `offer`.
    after_version: Option<u64>,
    /// `csv` streams every match, and takes no notice of `limit`.
    #[param(inline)]
    format: Option<Format>,
    #[param(inline)]
    limit: Option<Limit>,
    #[serde(default, deserialize_with = "parsed")]
    #[param(value_type = Option<String>)]
    cursor: Option<SearchCursor>,
}

/// Search orders
///
/// Follow `next` until it is null: a page may be short when few orders match.
#[utoipa::path(get, path = "/v1/admin/orders", tag = "Orders (staff)", security(("staff" = [])), params(SearchQuery),
    responses((status = OK, description = "A page of orders, or all of them as CSV",
        content((Envelope<OrderPage> = "application/json"), (String = "text/csv")))))]
pub(crate) async fn search_orders(
    State(api): Api,
    staff: Staff,
    Params(query): Params<SearchQuery>,
) -> ApiResult<Response> {
    let SearchQuery { offer, buyer, status, refund_due, after_version, format, limit, cursor } =
        query;
    if after_version.is_some() && offer.is_none() {
        return Err(Refusal::invalid(
            "after_version",
            "needs offer, as each offer counts its own versions",
        )
        .into());
    }
    let filter = OrderFilter { offer, buyer, status, refund_due, after_version };
    if format == Some(Format::Csv) {
        return csv_export::stream(&api, staff, filter, cursor).await;
    }
    let page = api.store().orders.search(&filter, cursor, limit.unwrap_or_default().get()).await?;
    let items = as_seen_by(&staff, api.store(), page.orders).await?;
    let next = page.next.map(|next| next.to_string());
    Ok(Answer::ok(&OrderPage { items, next, unreadable: page.unreadable }).into_response())
}

/// Get any order, as the log has it now
#[utoipa::path(get, path = "/v1/admin/orders/{id}", tag = "Orders (staff)", security(("staff" = [])),
    params(("id" = schema::OrderId, Path)),
    responses((status = OK, description = "The order", body = Envelope<Order>)))]
pub(crate) async fn get_any_order(State(api): Api, staff: Staff, Id(id): Id<OrderId>) -> ApiResult {
    let order = api.store().orders.get(id).await?.ok_or(Refusal::NoSuchOrder)?;
    Ok(Answer::ok(&as_seen_by(&staff, api.store(), vec![order]).await?.pop()))
}

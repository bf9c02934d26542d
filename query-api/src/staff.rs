//! What staff may look up: every offer, every order, and the webhook log.

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use seckill_domain::{self as domain, BuyerId, OfferId, OrderId, OrderStatus, Refusal};
use seckill_event_store::{self as store, DeliveryFilter, OrderFilter, SearchCursor, Store};
use seckill_web::{Admin, Answer, ApiResult, Id, Params, Staff};
use seckill_wire::{
    Attempt, Delivery, DeliveryStatus, Envelope, KeyHolder, Limit, Offer, Order, Page, Role,
    schema, webhook_type,
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{Api, csv_export, goods::OfferQuery, orders::wire_details, parsed};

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

/// Orders as this member of staff may see them: with details only for those who ship.
pub(crate) async fn as_seen_by(
    staff: &Staff,
    store: &Store,
    orders: Vec<domain::Order>,
) -> store::Result<Vec<Order>> {
    let mut orders: Vec<_> = orders.into_iter().map(Order::from).collect();
    if staff.has(Role::Fulfilment) {
        let mut details =
            store.details(&orders.iter().map(|order| order.id).collect::<Vec<_>>()).await?;
        for order in &mut orders {
            order.details = Some(wire_details(details.remove(&order.id)));
        }
    }
    Ok(orders)
}

/// Search orders
///
/// Follow `next` until it is null: a page may be short when few orders match.
#[utoipa::path(get, path = "/v1/admin/orders", tag = "Orders (staff)", security(("staff" = [])), params(SearchQuery),
    responses((status = OK, description = "A page of orders, or all of them as CSV",
        content((Envelope<Page<Order>> = "application/json"), (String = "text/csv")))))]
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
    let page = api.store().search(&filter, cursor, limit.unwrap_or_default().get()).await?;
    let items = as_seen_by(&staff, api.store(), page.orders).await?;
    Ok(Answer::ok(&Page { items, next: page.next.map(|next| next.to_string()) }).into_response())
}

/// Get any order, as the log has it now
#[utoipa::path(get, path = "/v1/admin/orders/{id}", tag = "Orders (staff)", security(("staff" = [])),
    params(("id" = schema::OrderId, Path)),
    responses((status = OK, description = "The order", body = Envelope<Order>)))]
pub(crate) async fn get_any_order(State(api): Api, staff: Staff, Id(id): Id<OrderId>) -> ApiResult {
    let order = api.store().order(id).await?.ok_or(Refusal::NoSuchOrder)?;
    Ok(Answer::ok(&as_seen_by(&staff, api.store(), vec![order]).await?.pop()))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct DeliveryQuery {
    #[param(value_type = Option<schema::OfferId>)]
    offer: Option<OfferId>,
    #[param(inline)]
    status: Option<DeliveryStatus>,
    #[param(inline)]
    limit: Option<Limit>,
    #[param(value_type = Option<String>)]
    cursor: Option<i64>,
}

/// List webhook deliveries, newest first
#[utoipa::path(get, path = "/v1/admin/webhooks/deliveries", tag = "Webhooks (admin)", security(("staff" = [])),
    params(DeliveryQuery),
    responses((status = OK, description = "A page of deliveries", body = Envelope<Page<Delivery>>)))]
pub(crate) async fn list_deliveries(
    State(api): Api,
    _: Admin,
    Params(query): Params<DeliveryQuery>,
) -> ApiResult {
    let stream = match &query.offer {
        None => None,
        Some(id) => match api.store().offer(id).await? {
            Some(offer) => Some(offer.summary.stream),
            None => return Ok(Answer::ok(&Page::<Delivery>::whole(Vec::new()))),
        },
    };
    let status = query.status.map(|status| match status {
        DeliveryStatus::Pending => store::DeliveryStatus::Pending,
        DeliveryStatus::Delivered => store::DeliveryStatus::Delivered,
        DeliveryStatus::Failed => store::DeliveryStatus::Failed,
    });
    let limit = query.limit.unwrap_or_default();
    let found = api
        .store()
        .deliveries(DeliveryFilter { stream, status, before: query.cursor }, limit.get() + 1)
        .await?;
    Ok(Answer::ok(&Page::of(found, limit, |delivery| delivery.id.to_string(), wire_delivery)))
}

fn wire_delivery(delivery: store::Delivery) -> Delivery {
    let attempt = |store::Attempt { at, status, error }| Attempt { at, status, error };
    Delivery {
        id: delivery.id,
        webhook_id: delivery.webhook_id(),
        webhook_type: webhook_type(delivery.event_type).to_owned(),
        status: match delivery.status() {
            store::DeliveryStatus::Pending => DeliveryStatus::Pending,
            store::DeliveryStatus::Delivered => DeliveryStatus::Delivered,
            store::DeliveryStatus::Failed => DeliveryStatus::Failed,
        },
        offer_id: delivery.offer,
        order_id: delivery.order,
        version: delivery.version,
        timestamp: delivery.at,
        next_attempt_at: delivery.next_attempt_at,
        attempts: delivery.attempts.into_iter().map(attempt).collect(),
    }
}

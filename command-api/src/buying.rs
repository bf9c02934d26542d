//! The two requests of the rush.

use axum::{extract::State, http::StatusCode};
use seckill_domain::{Command, OfferId, Quantity, Reserve};
use seckill_event_store::Details;
use seckill_web::{Answer, ApiResult, Body, Buyer, Id, NoBody};
use seckill_wire::{Envelope, Order, OrderCode, ReserveSeckill, schema};

use crate::{Api, orders::run_with_details};

/// Get an order code
///
/// Only inside the offer's window, sold out or not. The code is good for five minutes, for this
/// buyer and this offer.
#[utoipa::path(post, path = "/v1/offers/{id}/codes", tag = "Buying", security(("buyer" = [])),
    params(("id" = schema::OfferId, Path)),
    responses((status = OK, description = "The code", body = Envelope<OrderCode>)))]
pub(crate) async fn issue_code(
    State(api): Api,
    Buyer(buyer): Buyer,
    Id(offer): Id<OfferId>,
    _: NoBody,
) -> ApiResult {
    let permit = api.writer.permit(&offer, buyer.clone()).await?;
    let order_code = api.gate.codes.issue(&offer, &buyer, permit);
    Ok(Answer::ok(&OrderCode { order_code, expires_at: permit.expires_at() }))
}

/// ReserveSeckill: take the stock
///
/// The reservation is on disk before it is answered. The same request again answers with the same
/// order, even after the offer has sold out or ended.
#[utoipa::path(post, path = "/v1/offers/{id}/reservations", tag = "Buying", security(("buyer" = [])),
    params(("id" = schema::OfferId, Path)), request_body = ReserveSeckill,
    responses((status = ACCEPTED, description = "The order; poll `Location`", body = Envelope<Order>,
        headers(("Location" = String)))))]
pub(crate) async fn reserve_seckill(
    State(api): Api,
    Buyer(buyer): Buyer,
    Id(offer): Id<OfferId>,
    Body(request): Body<ReserveSeckill>,
) -> ApiResult {
    let command = Command::Reserve(Reserve {
        permit: api.gate.codes.open(&offer, &buyer, &request.order_code)?,
        buyer: buyer.clone(),
        sku: request.sku,
        quantity: request.quantity.unwrap_or(Quantity::ONE),
        hold: request.hold.unwrap_or(false),
    });
    let details = Details { address: request.address, metadata: request.metadata };
    let order = run_with_details(&api, buyer, command, details).await?.value;
    let location = ["/v1/orders/", order.id.encode(&mut [0; 26])].concat();
    Ok(Answer::ok(&Order::from(order)).status(StatusCode::ACCEPTED).location(&location))
}

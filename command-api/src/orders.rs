//! An order's life after its reservation.

use axum::extract::State;
use seckill_domain::{Actor, Command, JsonObject, OrderId, Receipt, Refund};
use seckill_event_store::Details;
use seckill_web::{Answer, ApiResult, Body, Buyer, Caller, Id, NoBody, Payments};
use seckill_wire::{CreateOrder, Envelope, NewPayment, NewRefund, Order, OrderDetails, schema};
use seckill_writer::DetailsChange;

use crate::{Api, CommandApi};

/// Details sent along with a command: what is left out stays as it is.
pub(crate) fn given_details(
    address: Option<JsonObject>,
    metadata: Option<JsonObject>,
) -> Option<Box<DetailsChange>> {
    let details = Details { address, metadata };
    (!details.is_empty()).then(|| Box::new(DetailsChange { details, replace: false }))
}

async fn run(api: &CommandApi, actor: Actor, command: Command) -> ApiResult {
    Ok(Answer::ok(&Order::from(api.writer.order(actor, command, None).await?.value)))
}

/// CreateOrder: turn a held reservation into an order
#[utoipa::path(post, path = "/v1/orders", tag = "Buying", security(("buyer" = [])), request_body = CreateOrder,
    responses(
        (status = CREATED, description = "The order", body = Envelope<Order>),
        (status = OK, description = "It had been created already", body = Envelope<Order>),
        (status = NOT_FOUND, description = "`not_found`", body = seckill_wire::ErrorEnvelope)))]
pub(crate) async fn create_order(
    State(api): Api,
    Buyer(buyer): Buyer,
    Body(request): Body<CreateOrder>,
) -> ApiResult {
    let (actor, details) = (Actor::Buyer(buyer), given_details(request.address, request.metadata));
    let mut done =
        api.writer.order(actor.clone(), Command::CreateOrder(request.id), details.clone()).await?;
    // If the worker or a payment moved the order on first, this is no repeat, and its details
    // must be stored or refused rather than dropped.
    let is_own_creation = done.changed || done.value.created && done.value.reservation.hold;
    if !is_own_creation && details.is_some() {
        done.value =
            api.writer.order(actor, Command::ChangeDetails(request.id), details).await?.value;
    }
    let answer = Answer::ok(&Order::from(done.value)).created_if(done.changed);
    Ok(answer.location(&format!("/v1/orders/{}", request.id)))
}

/// Replace an order's address and metadata
///
/// Its buyer may until it is paid; an admin may at any time. A part left out is cleared.
#[utoipa::path(put, path = "/v1/orders/{id}/details", tag = "Buying", security(("buyer" = []), ("staff" = [])),
    params(("id" = schema::OrderId, Path)), request_body = OrderDetails,
    responses((status = OK, description = "The details", body = Envelope<OrderDetails>)))]
pub(crate) async fn put_order_details(
    State(api): Api,
    Caller(actor): Caller,
    Id(id): Id<OrderId>,
    Body(request): Body<OrderDetails>,
) -> ApiResult {
    let answer = Answer::ok(&request);
    let details = Details { address: request.address, metadata: request.metadata };
    let change = Box::new(DetailsChange { details, replace: true });
    api.writer.order(actor, Command::ChangeDetails(id), Some(change)).await?;
    Ok(answer)
}

/// Cancel an unpaid order
///
/// By its buyer or an admin. The stock returns at once. Safe to repeat.
#[utoipa::path(post, path = "/v1/orders/{id}/cancel", tag = "Buying", security(("buyer" = []), ("staff" = [])),
    params(("id" = schema::OrderId, Path)),
    responses((status = OK, description = "The order", body = Envelope<Order>)))]
pub(crate) async fn cancel_order(
    State(api): Api,
    Caller(actor): Caller,
    Id(id): Id<OrderId>,
    _: NoBody,
) -> ApiResult {
    run(&api, actor, Command::Cancel(id)).await
}

/// Report a payment
///
/// Role: payments. Money is never refused: a payment that cannot pay for the order is kept as
/// `refund_due`. A repeated `payment_id` changes nothing.
#[utoipa::path(post, path = "/v1/orders/{id}/payments", tag = "Payments", security(("staff" = [])),
    params(("id" = schema::OrderId, Path)), request_body = NewPayment,
    responses((status = OK, description = "The order", body = Envelope<Order>)))]
pub(crate) async fn record_payment(
    State(api): Api,
    Payments(actor): Payments,
    Id(id): Id<OrderId>,
    Body(payment): Body<NewPayment>,
) -> ApiResult {
    let NewPayment { payment_id, amount, currency } = payment;
    run(&api, actor, Command::Pay(id, Box::new(Receipt { payment_id, amount, currency }))).await
}

/// Report the whole refund of one payment
///
/// Role: payments. Refunding the applied payment makes the order `refunded`. Safe to repeat.
#[utoipa::path(post, path = "/v1/orders/{id}/refunds", tag = "Payments", security(("staff" = [])),
    params(("id" = schema::OrderId, Path)), request_body = NewRefund,
    responses((status = OK, description = "The order", body = Envelope<Order>)))]
pub(crate) async fn record_refund(
    State(api): Api,
    Payments(actor): Payments,
    Id(id): Id<OrderId>,
    Body(refund): Body<NewRefund>,
) -> ApiResult {
    let NewRefund { refund_id, payment_id, restock } = refund;
    let refund = Refund { refund_id, payment_id, restock: restock.unwrap_or(false) };
    run(&api, actor, Command::Refund(id, Box::new(refund))).await
}

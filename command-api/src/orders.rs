//! An order's life after its reservation.

use axum::extract::State;
use seckill_domain::{self as domain, Actor, BuyerId, Command, OrderId, Receipt, Refund, Refusal};
use seckill_event_store::Details;
use seckill_web::{Answer, ApiResult, Body, Buyer, Caller, Id, NoBody, Payments};
use seckill_wire::{CreateOrder, Envelope, NewPayment, NewRefund, Order, OrderDetails, schema};
use seckill_writer::{DetailsChange, Done};

use crate::{Api, CommandApi};

/// Runs a buyer's command that carries details, of which a part left out stays as it is.
///
/// A command that changes nothing must not drop them, so new parts are then a change of details.
/// Parts that were replaced since are not brought back: a reservation is being retried, and still
/// succeeds, while a creation is refused because its buyer may really mean them.
pub(crate) async fn run_with_details(
    api: &CommandApi,
    buyer: BuyerId,
    command: Command,
    details: Details,
) -> ApiResult<Done<domain::Order>> {
    let merging = |details: Details| {
        (!details.is_empty()).then(|| DetailsChange { details: details.into(), replace: false })
    };
    let (given, is_creation) = (merging(details), matches!(command, Command::CreateOrder(_)));
    let mut done = api.writer.order(Actor::Buyer(buyer), command, given.clone()).await?;
    if let Some(given) = given.filter(|_| !done.changed) {
        let (id, actor) = (done.value.id, Actor::Buyer(done.value.buyer.clone()));
        let changing = async {
            let compared = api.store.personal_data.compare(&done.value, &given.details).await?;
            if compared.has_outdated && is_creation {
                let reason = format!(
                    "The order exists, and these details have since been replaced. To go back to them, use PUT /v1/orders/{id}/details."
                );
                return Err(Refusal::InvalidState(reason).into());
            }
            match merging(compared.new) {
                None => Ok(None),
                new => api.writer.order(actor, Command::ChangeDetails(id), new).await.map(Some),
            }
        };
        // Boxed, so that the rush's common case does not carry room for it.
        let changed = Box::pin(changing).await?;
        done.value = changed.map_or(done.value, |changed| changed.value);
    }
    Ok(done)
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
    let details = Details { address: request.address, metadata: request.metadata };
    let done = run_with_details(&api, buyer, Command::CreateOrder(request.id), details).await?;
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
    let change = DetailsChange { details: details.into(), replace: true };
    api.writer.order(actor, Command::ChangeDetails(id), Some(change)).await?;
    Ok(answer)
}

/// Cancel an unpaid order
///
/// By its buyer or an admin. The stock returns at once. An admin may also cancel a free order, and
/// an expired one so that no late payment revives it. Safe to repeat.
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
/// Role: payments. A payment that cannot pay for the order is kept as `refund_due`. A repeated
/// `payment_id` changes nothing, and one that another order has is `payment_used`.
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

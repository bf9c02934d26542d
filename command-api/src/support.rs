//! What staff do to orders after the fact.

use std::sync::Arc;

use axum::extract::State;
use seckill_domain::{
    Actor, Command, Failure, OfferId, OrderId, OrderStatus, Payment, Refusal, VoidScope,
};
use seckill_event_store::Until;
use seckill_web::{Admin, Answer, ApiResult, Body, Id, Support};
use seckill_wire::{Envelope, Extension, Justification, Order, VoidOrders, VoidTally, schema};
use seckill_writer::Voids;

use crate::{Api, CommandApi, orders::run};

/// Give an unpaid order more time
///
/// Role: support. Safe to repeat.
#[utoipa::path(post, path = "/v1/orders/{id}/extend", tag = "Orders (staff)", security(("staff" = [])),
    params(("id" = schema::OrderId, Path)), request_body = Extension,
    responses((status = OK, description = "The order", body = Envelope<Order>)))]
pub(crate) async fn extend_order(
    State(api): Api,
    Support(actor): Support,
    Id(id): Id<OrderId>,
    Body(Extension { expires_at }): Body<Extension>,
) -> ApiResult {
    run(&api, actor, Command::Extend(id, expires_at)).await
}

/// Void an order
///
/// Role: support. The order is `cancelled` for good, even if it is expired or paid. Its units return,
/// and what is left of its payment is `refund_due`. Safe to repeat.
#[utoipa::path(post, path = "/v1/orders/{id}/void", tag = "Orders (staff)", security(("staff" = [])),
    params(("id" = schema::OrderId, Path)), request_body = Justification,
    responses((status = OK, description = "The order", body = Envelope<Order>)))]
pub(crate) async fn void_order(
    State(api): Api,
    Support(actor): Support,
    Id(id): Id<OrderId>,
    Body(Justification { reason }): Body<Justification>,
) -> ApiResult {
    run(&api, actor, Command::Void(id, reason, VoidScope::PaidToo)).await
}

/// Void all of an offer's matching orders
///
/// Orders that arrive meanwhile are not among them, so pause the offer or correct its price first.
/// `dry_run` only counts. Safe to repeat, which finishes what a failure left.
#[utoipa::path(post, path = "/v1/admin/offers/{id}/void", tag = "Offers (admin)", security(("staff" = [])),
    params(("id" = schema::OfferId, Path)), request_body = VoidOrders,
    responses((status = OK, description = "How many matched, and were voided", body = Envelope<VoidTally>)))]
pub(crate) async fn void_orders(
    State(api): Api,
    Admin(actor): Admin,
    Id(offer): Id<OfferId>,
    Body(request): Body<VoidOrders>,
) -> ApiResult {
    // A task of its own, so that it goes on if a proxy gives up on a very large offer.
    let voiding = tokio::spawn(void_matching(api, offer, actor, request));
    Ok(Answer::ok(&voiding.await.unwrap_or(Err(Failure::OutcomeUnknown))?))
}

async fn void_matching(
    api: Arc<CommandApi>,
    offer: OfferId,
    actor: Actor,
    request: VoidOrders,
) -> Result<VoidTally, Failure> {
    let scope =
        if request.include_paid == Some(true) { VoidScope::PaidToo } else { VoidScope::Unpaid };
    let stream = api.store.log.stream_of(&offer).await?.ok_or(Refusal::NoSuchOffer)?;
    let (mut tally, mut voids) = (VoidTally::default(), Voids::default());
    {
        let _turn = api.replays.acquire().await;
        let replica = api.store.log.replay(stream, Until::Version(u64::MAX)).await?;
        let offer = replica.offer().ok_or(Refusal::NoSuchOffer)?;
        let at_price = |price| request.unit_price.is_none_or(|wanted| wanted == price);
        for order in offer.orders().filter(|order| at_price(order.reservation.unit_price)) {
            let is_taken = order.can_be_voided(offer.summary(), scope);
            match order.status {
                OrderStatus::Waiting => tally.waiting += 1,
                OrderStatus::Paid => {
                    let left = order.money().applied().map(Payment::left);
                    tally.paid += 1;
                    tally.paid_amount += left.map_or(0, |left| u128::from(left.get()));
                }
                _ => tally.unpaid += u64::from(is_taken),
            }
            if is_taken {
                voids.push(order);
            }
        }
    }
    if request.dry_run != Some(true) {
        tally.voided = api.writer.void_all(voids, &actor, &request.reason, scope).await?;
    }
    Ok(tally)
}

//! What anyone may know of a draw, and an entrant of their place.

use std::time::Duration;

use axum::extract::State;
use seckill_domain::{self as domain, Digest, Failure, OfferId, OrderStatus, Refusal};
use seckill_read_models as models;
use seckill_web::{Answer, ApiError, ApiResult, Id, Params, now};
use seckill_wire::{Draw, Envelope, ErrorCode, Limit, Order, Page, Ticket, schema};
use serde::Deserialize;
use tokio::time::timeout;
use utoipa::IntoParams;

use crate::{Api, QueryApi};

/// A line of a million takes a few seconds to load. A poll does not wait for all of that.
const WAIT_FOR_PLACE: Duration = Duration::from_secs(1);
const WAIT_FOR_TICKETS: Duration = Duration::from_secs(10);

/// The order, with its `place` if it is waiting. Without one it is still worth answering with.
pub(crate) async fn with_place(api: &QueryApi, order: domain::Order) -> Order {
    if order.status != OrderStatus::Waiting {
        return order.into();
    }
    let finding = async {
        let offer = api.models.offer(&order.reservation.offer_id).await.ok()??;
        // This spares the line from being loaded while a million buyers are still entering.
        (!offer.is_before_draw()).then_some(())?;
        api.models.lines.place_of(&order).await.ok()?
    };
    let place = Box::pin(timeout(WAIT_FOR_PLACE, finding)).await.ok().flatten();
    Order { place: Some(place), ..order.into() }
}

fn no_draw() -> ApiError {
    ApiError::new(ErrorCode::NotFound, "This offer has no draw.")
}

/// Get an offer's draw
#[utoipa::path(get, path = "/v1/offers/{id}/draw", tag = "Goods", params(("id" = schema::OfferId, Path)),
    responses((status = OK, description = "The draw", body = Envelope<Draw>)))]
pub(crate) async fn get_draw(State(api): Api, Id(id): Id<OfferId>) -> ApiResult {
    let offer = api.models.public_offer(&id).await?.ok_or(Refusal::NoSuchOffer)?;
    Ok(Answer::ok(&Draw::of(&offer, now()).ok_or_else(no_draw)?).public())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct TicketQuery {
    #[param(inline)]
    limit: Option<Limit>,
    /// The last ticket already seen.
    #[param(value_type = Option<String>)]
    cursor: Option<Digest>,
}

/// List the tickets that stood when a draw closed, in ascending order
///
/// `invalid_state` while the draw is open. Outcomes move on from `waiting` while the offer lasts.
#[utoipa::path(get, path = "/v1/offers/{id}/draw/tickets", tag = "Goods",
    params(("id" = schema::OfferId, Path), TicketQuery),
    responses((status = OK, description = "A page of tickets", body = Envelope<Page<Ticket>>)))]
pub(crate) async fn list_tickets(
    State(api): Api,
    Id(id): Id<OfferId>,
    Params(query): Params<TicketQuery>,
) -> ApiResult {
    let offer = api.models.public_offer(&id).await?.ok_or(Refusal::NoSuchOffer)?;
    offer.terms.draw.as_ref().ok_or_else(no_draw)?;
    if offer.draw.is_none() {
        return Err(Refusal::InvalidState("The draw's entries are still open.".to_owned()).into());
    }
    let limit = query.limit.unwrap_or_default();
    let reading =
        api.models.lines.tickets((offer.stream, offer.version), query.cursor, limit.get() + 1);
    let tickets = timeout(WAIT_FOR_TICKETS, reading).await.map_err(|_| Failure::Overloaded)??;
    let item = |models::Ticket { ticket, sku, quantity, outcome }| Ticket {
        ticket,
        sku,
        quantity: quantity.get(),
        outcome,
    };
    Ok(Answer::ok(&Page::of(tickets, limit, |last| last.ticket.to_string(), item)).public())
}

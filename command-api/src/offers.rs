//! An admin's commands on one offer.

use axum::extract::State;
use seckill_domain::{Actor, Command, Creation, OfferId};
use seckill_web::{Admin, Answer, ApiResult, Body, Id, NoBody, OFFER_BODY_BYTES, now};
use seckill_wire::{Envelope, NewOffer, Offer, OfferPatch, schema};

use crate::{Api, CommandApi};

pub(crate) async fn run(
    api: &CommandApi,
    id: &OfferId,
    actor: Actor,
    command: Command,
) -> ApiResult<Offer> {
    let done = api.writer.offer(id, actor, command).await?;
    Ok(Offer::of(&done.value, done.now))
}

/// Create a draft offer
#[utoipa::path(post, path = "/v1/admin/offers", tag = "Offers (admin)", security(("staff" = [])),
    request_body = NewOffer,
    responses(
        (status = CREATED, description = "The draft", body = Envelope<Offer>),
        (status = OK, description = "It exists, and was created with these terms", body = Envelope<Offer>)))]
pub(crate) async fn create_offer(
    State(api): Api,
    Admin(actor): Admin,
    Body(mut request): Body<NewOffer, OFFER_BODY_BYTES>,
) -> ApiResult {
    let offer_id = request.id.take().unwrap_or_else(|| OfferId::generate(now(), rand::random()));
    let location = format!("/v1/admin/offers/{offer_id}");
    let done = api.writer.create(actor, Creation::new(offer_id, request.into())).await?;
    Ok(Answer::ok(&Offer::of(&done.value, done.now)).created_if(done.changed).location(&location))
}

/// Edit or restock an offer
#[utoipa::path(patch, path = "/v1/admin/offers/{id}", tag = "Offers (admin)", security(("staff" = [])),
    params(("id" = schema::OfferId, Path)), request_body = OfferPatch,
    responses((status = OK, description = "The offer", body = Envelope<Offer>)))]
pub(crate) async fn edit_offer(
    State(api): Api,
    Admin(actor): Admin,
    Id(id): Id<OfferId>,
    Body(patch): Body<OfferPatch, OFFER_BODY_BYTES>,
) -> ApiResult {
    Ok(Answer::ok(&run(&api, &id, actor, Command::Edit(Box::new(patch.into()))).await?))
}

macro_rules! switch {
    ($name:ident, $path:literal, $command:ident, $summary:literal) => {
        #[utoipa::path(post, path = $path, summary = $summary, description = "Safe to repeat.",
            tag = "Offers (admin)", security(("staff" = [])), params(("id" = schema::OfferId, Path)),
            responses((status = OK, description = "The offer", body = Envelope<Offer>)))]
        pub(crate) async fn $name(State(api): Api, Admin(actor): Admin, Id(id): Id<OfferId>, _: NoBody) -> ApiResult {
            Ok(Answer::ok(&run(&api, &id, actor, Command::$command).await?))
        }
    };
}

switch!(approve_offer, "/v1/admin/offers/{id}/approve", Approve, "Show a draft to buyers");
switch!(pause_offer, "/v1/admin/offers/{id}/pause", Pause, "Stop selling for now");
switch!(resume_offer, "/v1/admin/offers/{id}/resume", Resume, "Sell again after a pause");
switch!(close_offer, "/v1/admin/offers/{id}/close", Close, "End an offer for good");

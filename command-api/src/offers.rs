//! An admin's commands on one offer.

use axum::extract::State;
use seckill_domain::{Actor, Command, Creation, DrawSeed, OfferId, Refusal};
use seckill_web::{Admin, Answer, ApiResult, Body, Id, NoBody, OFFER_BODY_BYTES, now};
use seckill_wire::{BeaconRound, Draw, Envelope, NewOffer, Offer, OfferPatch, schema};

use crate::{Api, CommandApi};

pub(crate) async fn run(
    api: &CommandApi,
    id: &OfferId,
    actor: Actor,
    command: Command,
) -> ApiResult<Offer> {
    let done = api.writer.offer(id, actor, command).await?;
    Ok(Offer::for_staff(&done.value, done.now))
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
    let done =
        api.writer.create(actor, Creation::new(offer_id, request.into_terms(&api.chain))).await?;
    Ok(Answer::ok(&Offer::for_staff(&done.value, done.now))
        .created_if(done.changed)
        .location(&location))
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
    Ok(Answer::ok(
        &run(&api, &id, actor, Command::Edit(Box::new(patch.into_edit(&api.chain)))).await?,
    ))
}

/// Discard a draft
///
/// It leaves the lists. Its log stays, and so its id cannot be used again. Safe to repeat.
#[utoipa::path(delete, path = "/v1/admin/offers/{id}", tag = "Offers (admin)", security(("staff" = [])),
    params(("id" = schema::OfferId, Path)),
    responses((status = OK, description = "The offer", body = Envelope<Offer>)))]
pub(crate) async fn discard_offer(
    State(api): Api,
    Admin(actor): Admin,
    Id(id): Id<OfferId>,
    _: NoBody,
) -> ApiResult {
    Ok(Answer::ok(&run(&api, &id, actor, Command::Discard).await?))
}

/// Hand in a draw's beacon round
///
/// For servers that cannot reach a drand relay. Only the signature of the draw's own round is
/// taken. Safe to repeat.
#[utoipa::path(post, path = "/v1/admin/offers/{id}/draw", tag = "Offers (admin)", security(("staff" = [])),
    params(("id" = schema::OfferId, Path)), request_body = BeaconRound,
    responses((status = OK, description = "The draw", body = Envelope<Draw>)))]
pub(crate) async fn hand_in_round(
    State(api): Api,
    Admin(actor): Admin,
    Id(id): Id<OfferId>,
    Body(BeaconRound { signature }): Body<BeaconRound>,
) -> ApiResult {
    let command = Command::MakeDraw(Box::new(DrawSeed::from_beacon(signature)));
    let done = api.writer.offer(&id, actor, command).await?;
    Ok(Answer::ok(&Draw::of(&done.value, done.now).ok_or(Refusal::NoSuchOffer)?))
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

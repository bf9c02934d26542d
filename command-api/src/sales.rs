//! An admin's commands on every offer of a sale. Each offer is its own stream, so each succeeds
//! or fails alone, and the answer has a result for each.

use axum::extract::State;
use futures_util::{StreamExt, stream};
use seckill_domain::{Actor, Command, DrawEdit, Edit, Refusal, SaleName, Timestamp};
use seckill_event_store::Snapshot;
use seckill_web::{Admin, Answer, ApiError, ApiResult, Body, Id, NoBody, OFFER_BODY_BYTES};
use seckill_wire::{Envelope, ErrorCode, Page, Reschedule, SaleResult};

use crate::{Api, CommandApi, offers};

const AT_ONCE: usize = 64;

/// Offers for which `command` gives `None` are left out.
async fn run(
    api: &CommandApi,
    sale: &SaleName,
    actor: Actor,
    command: impl Fn(&Snapshot) -> Option<Result<Command, Refusal>>,
) -> ApiResult {
    let found = api.store.offers.of_sale(sale).await?;
    if found.is_empty() {
        return Err(ApiError::new(ErrorCode::NotFound, "No offer belongs to a sale of this name."));
    }
    let commands =
        found.iter().filter_map(|offer| Some((offer.summary.id.clone(), command(offer)?)));
    let actor = &actor;
    let results = stream::iter(Vec::from_iter(commands)).map(|(id, command)| async move {
        let done = async { offers::run(api, &id, actor.clone(), command?).await }.await;
        let (error, message) = done.as_ref().err().map(|it| (it.code, it.message.clone())).unzip();
        SaleResult { id, ok: done.is_ok(), offer: done.ok(), error, message }
    });
    Ok(Answer::ok(&Page::whole(results.buffered(AT_ONCE).collect().await)))
}

macro_rules! switch {
    ($name:ident, $path:literal, $command:ident, $summary:literal) => {
        #[utoipa::path(post, path = $path, summary = $summary, description = "Safe to repeat.",
            tag = "Sales (admin)", security(("staff" = [])), params(("name" = String, Path, example = "10am")),
            responses((status = OK, description = "A result for each offer", body = Envelope<Page<SaleResult>>)))]
        pub(crate) async fn $name(State(api): Api, Admin(actor): Admin, Id(sale): Id<SaleName>, _: NoBody) -> ApiResult {
            run(&api, &sale, actor, |_| Some(Ok(Command::$command))).await
        }
    };
}

switch!(approve_sale, "/v1/admin/sales/{name}/approve", Approve, "Approve every offer of a sale");
switch!(pause_sale, "/v1/admin/sales/{name}/pause", Pause, "Pause every offer of a sale");
switch!(resume_sale, "/v1/admin/sales/{name}/resume", Resume, "Resume every offer of a sale");
switch!(close_sale, "/v1/admin/sales/{name}/close", Close, "Close every offer of a sale");

/// Move the window of every offer of a sale
#[utoipa::path(post, path = "/v1/admin/sales/{name}/reschedule", tag = "Sales (admin)", security(("staff" = [])),
    params(("name" = String, Path, example = "10am")), request_body = Reschedule,
    responses((status = OK, description = "A result for each offer", body = Envelope<Page<SaleResult>>)))]
pub(crate) async fn reschedule_sale(
    State(api): Api,
    Admin(actor): Admin,
    Id(sale): Id<SaleName>,
    Body(request): Body<Reschedule, OFFER_BODY_BYTES>,
) -> ApiResult {
    let Reschedule { starts_at, ends_at, shift_seconds, from } = request;
    let invalid = |field, problem| Err(Refusal::invalid(field, problem).into());
    match (starts_at, ends_at, shift_seconds) {
        (None, None, Some(seconds)) => {
            let shift = |offer: &Snapshot| {
                let start = from.as_ref().map(|from| from.get(&offer.summary.id).copied());
                Some(shift(offer, start.unwrap_or(Some(offer.summary.terms.starts_at))?, seconds))
            };
            run(&api, &sale, actor, shift).await
        }
        (.., Some(_)) => invalid("shift_seconds", "give it or new times, not both"),
        _ if from.is_some() => invalid("from", "needs shift_seconds"),
        (None, None, _) => invalid("starts_at", "give it, or ends_at, or both, or shift_seconds"),
        (Some(start), Some(end), _) if end <= start => {
            invalid("ends_at", "must be after starts_at")
        }
        _ => {
            let edit = Edit { starts_at, ends_at, ..Edit::default() };
            run(&api, &sale, actor, |_| Some(Ok(Command::Edit(Box::new(edit.clone()))))).await
        }
    }
}

/// The edit that moves an offer from `start`. It changes nothing if the offer has been moved already.
fn shift(offer: &Snapshot, start: Timestamp, seconds: i32) -> Result<Command, Refusal> {
    let terms = &offer.summary.terms;
    let moved_by = |seconds: i64| Edit {
        starts_at: Some(terms.starts_at.plus_seconds(seconds)),
        ends_at: Some(terms.ends_at.plus_seconds(seconds)),
        draw: (terms.draw.as_ref())
            .map(|draw| Some(DrawEdit { at: draw.at.plus_seconds(seconds), chain: None })),
        ..Edit::default()
    };
    let (target, end) =
        (start.plus_seconds(seconds.into()), terms.ends_at.plus_seconds(seconds.into()));
    let edit = if terms.starts_at == target {
        Edit::default()
    } else if terms.starts_at != start {
        return Err(Refusal::EditConflict { fields: vec!["starts_at".to_owned()] });
    } else if offer.summary.approved && offer.summary.has_ended(offer.now) {
        return Err(Refusal::Ended);
    } else if !target.is_in_range() || !end.is_in_range() {
        return Err(Refusal::invalid(
            "shift_seconds",
            "moves the offer out of the years 1970 to 8999",
        ));
    } else {
        Edit { expected: Some(Box::new(moved_by(0))), ..moved_by(seconds.into()) }
    };
    Ok(Command::Edit(Box::new(edit)))
}

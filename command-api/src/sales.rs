//! An admin's commands on every offer of a sale. Each offer is its own stream, so each succeeds
//! or fails alone, and the answer has a result for each.

use axum::extract::State;
use futures_util::{StreamExt, stream};
use seckill_domain::{Actor, Command, Edit, OfferId, Refusal, SaleName};
use seckill_web::{Admin, Answer, ApiError, ApiResult, Body, Id, NoBody};
use seckill_wire::{Envelope, ErrorCode, Page, Reschedule, SaleResult};

use crate::{Api, CommandApi, offers};

const AT_ONCE: usize = 64;

async fn run(api: &CommandApi, sale: &SaleName, actor: Actor, command: Command) -> ApiResult {
    let found = api.store.offers.find(Some(sale), None, usize::MAX, |_| true).await?;
    if found.is_empty() {
        return Err(ApiError::new(ErrorCode::NotFound, "No offer belongs to a sale of this name."));
    }
    let ids: Vec<_> = found.iter().rev().map(|offer| offer.summary.id.clone()).collect();
    let results = stream::iter(ids).map(|id| result(api, id, actor.clone(), command.clone()));
    Ok(Answer::ok(&Page::whole(results.buffered(AT_ONCE).collect().await)))
}

async fn result(api: &CommandApi, id: OfferId, actor: Actor, command: Command) -> SaleResult {
    match offers::run(api, &id, actor, command).await {
        Ok(offer) => SaleResult { id, ok: true, offer: Some(offer), error: None, message: None },
        Err(error) => SaleResult {
            id,
            ok: false,
            offer: None,
            error: Some(error.code),
            message: Some(error.message),
        },
    }
}

macro_rules! switch {
    ($name:ident, $path:literal, $command:ident, $summary:literal) => {
        #[utoipa::path(post, path = $path, summary = $summary, description = "Safe to repeat.",
            tag = "Sales (admin)", security(("staff" = [])), params(("name" = String, Path, example = "10am")),
            responses((status = OK, description = "A result for each offer", body = Envelope<Page<SaleResult>>)))]
        pub(crate) async fn $name(State(api): Api, Admin(actor): Admin, Id(sale): Id<SaleName>, _: NoBody) -> ApiResult {
            run(&api, &sale, actor, Command::$command).await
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
    Body(Reschedule { starts_at, ends_at }): Body<Reschedule>,
) -> ApiResult {
    match (starts_at, ends_at) {
        (None, None) => Err(Refusal::invalid("starts_at", "give it, or ends_at, or both").into()),
        (Some(start), Some(end)) if end <= start => {
            Err(Refusal::invalid("ends_at", "must be after starts_at").into())
        }
        _ => {
            run(
                &api,
                &sale,
                actor,
                Command::Edit(Box::new(Edit { starts_at, ends_at, ..Edit::default() })),
            )
            .await
        }
    }
}

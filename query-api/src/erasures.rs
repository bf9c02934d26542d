//! The record of erased personal data.

use axum::extract::State;
use seckill_event_store as store;
use seckill_web::{Answer, ApiResult, Auditor, Params};
use seckill_wire::{Envelope, Erasure, Page};

use crate::{Api, NewestFirst};

/// List the erasures of personal data, newest first
#[utoipa::path(get, path = "/v1/audit/erasures", tag = "Audit", security(("staff" = [])), params(NewestFirst),
    responses((status = OK, description = "A page of erasures", body = Envelope<Page<Erasure>>)))]
pub(crate) async fn list_erasures(
    State(api): Api,
    _: Auditor,
    Params(query): Params<NewestFirst>,
) -> ApiResult {
    let limit = query.limit.unwrap_or_default();
    let found = api.store().personal_data.erasures(query.cursor, limit.get() + 1).await?;
    let item = |store::Erasure { id, at, buyer, offer, actor, orders }| Erasure {
        id,
        at,
        buyer_id: buyer,
        offer_id: offer,
        actor,
        orders,
    };
    Ok(Answer::ok(&Page::of(found, limit, |erasure| erasure.id.to_string(), item)))
}

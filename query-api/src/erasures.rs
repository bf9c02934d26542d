//! The record of erased personal data.

use axum::extract::State;
use seckill_event_store as store;
use seckill_web::{Answer, ApiResult, Auditor, Params};
use seckill_wire::{Envelope, Erasure, Limit, Page};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::Api;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct ErasureQuery {
    #[param(inline)]
    limit: Option<Limit>,
    #[param(value_type = Option<String>)]
    cursor: Option<i64>,
}

/// List the erasures of personal data, newest first
#[utoipa::path(get, path = "/v1/audit/erasures", tag = "Audit", security(("staff" = [])), params(ErasureQuery),
    responses((status = OK, description = "A page of erasures", body = Envelope<Page<Erasure>>)))]
pub(crate) async fn list_erasures(
    State(api): Api,
    _: Auditor,
    Params(query): Params<ErasureQuery>,
) -> ApiResult {
    let limit = query.limit.unwrap_or_default();
    let found = api.store().personal_data.erasures(query.cursor, limit.get() + 1).await?;
    let item = |store::Erasure { id, at, buyer, actor, orders }| Erasure {
        id,
        at,
        buyer_id: buyer,
        actor,
        orders,
    };
    Ok(Answer::ok(&Page::of(found, limit, |erasure| erasure.id.to_string(), item)))
}

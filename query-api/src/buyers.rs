//! Lists and bans.

use axum::extract::State;
use seckill_domain::{BuyerId, ListName};
use seckill_event_store::{self as store, ListSize};
use seckill_web::{Admin, Answer, ApiResult, Id, Params, SupportOrAuditor};
use seckill_wire::{Ban, BuyerList, Envelope, Limit, Page, schema};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Api, NewestFirst};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct ListQuery {
    #[param(inline)]
    limit: Option<Limit>,
    #[param(value_type = Option<String>)]
    cursor: Option<ListName>,
}

/// List the buyer lists, by name
#[utoipa::path(get, path = "/v1/admin/lists", tag = "Buyers (staff)", security(("staff" = [])), params(ListQuery),
    responses((status = OK, description = "A page of lists", body = Envelope<Page<BuyerList>>)))]
pub(crate) async fn list_lists(
    State(api): Api,
    _: Admin,
    Params(query): Params<ListQuery>,
) -> ApiResult {
    let limit = query.limit.unwrap_or_default();
    let found = api.store().lists.all(query.cursor.as_ref(), limit.get() + 1).await?;
    let item = |ListSize { name, size, updated_at }| BuyerList { name, size, updated_at };
    Ok(Answer::ok(&Page::of(found, limit, |list| list.name.to_string(), item)))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct MemberQuery {
    #[param(inline)]
    limit: Option<Limit>,
    #[param(value_type = Option<String>)]
    cursor: Option<BuyerId>,
}

/// List a list's buyers, by id
///
/// A list that was never changed is empty.
#[utoipa::path(get, path = "/v1/admin/lists/{name}", tag = "Buyers (staff)", security(("staff" = [])),
    params(("name" = schema::ListName, Path), MemberQuery),
    responses((status = OK, description = "A page of buyer ids", body = Envelope<Page<String>>)))]
pub(crate) async fn list_members(
    State(api): Api,
    _: Admin,
    Id(name): Id<ListName>,
    Params(query): Params<MemberQuery>,
) -> ApiResult {
    let limit = query.limit.unwrap_or_default();
    let found = api.store().lists.members(&name, query.cursor.as_ref(), limit.get() + 1).await?;
    Ok(Answer::ok(&Page::of(found, limit, BuyerId::to_string, |buyer| buyer)))
}

fn wire_ban(ban: store::Ban) -> Ban {
    let (at, actor, reason) = (Some(ban.at), Some(ban.actor.to_string()), Some(ban.reason));
    Ban { banned: ban.is_banned, at, actor, reason, ..Ban::none(ban.buyer) }
}

/// See whether a buyer is banned
///
/// Roles: support and auditor.
#[utoipa::path(get, path = "/v1/admin/buyers/{id}/ban", tag = "Buyers (staff)", security(("staff" = [])),
    params(("id" = String, Path)),
    responses((status = OK, description = "The ban in force, if there is one", body = Envelope<Ban>)))]
pub(crate) async fn get_ban(
    State(api): Api,
    _: SupportOrAuditor,
    Id(buyer): Id<BuyerId>,
) -> ApiResult {
    let ban = api.store().lists.ban_of(&buyer).await?;
    Ok(Answer::ok(&ban.map_or(Ban::none(buyer), wire_ban)))
}

/// List bans and their liftings, newest first
///
/// Roles: support and auditor.
#[utoipa::path(get, path = "/v1/audit/bans", tag = "Audit", security(("staff" = [])), params(NewestFirst),
    responses((status = OK, description = "A page of the record", body = Envelope<Page<Ban>>)))]
pub(crate) async fn list_bans(
    State(api): Api,
    _: SupportOrAuditor,
    Params(query): Params<NewestFirst>,
) -> ApiResult {
    let limit = query.limit.unwrap_or_default();
    let found = api.store().lists.bans(query.cursor, limit.get() + 1).await?;
    Ok(Answer::ok(&Page::of(found, limit, |ban| ban.id.to_string(), wire_ban)))
}

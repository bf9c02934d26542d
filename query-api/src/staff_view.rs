//! Which parts of an order a member of staff may see.

use seckill_domain as domain;
use seckill_event_store::{self as store, Store};
use seckill_web::Staff;
use seckill_wire::{Order, Role};

use crate::orders::wire_details;

/// Only staff with the fulfilment role get the addresses and metadata.
pub(crate) async fn as_seen_by(
    staff: &Staff,
    store: &Store,
    orders: Vec<domain::Order>,
) -> store::Result<Vec<Order>> {
    let mut details = match staff.has(Role::Fulfilment) {
        true => Some(store.personal_data.details(&orders).await?),
        false => None,
    };
    let as_seen = |order: domain::Order| {
        let details = details.as_mut().map(|details| wire_details(details.remove(&order.id)));
        Order { details, ..order.into() }
    };
    Ok(orders.into_iter().map(as_seen).collect())
}

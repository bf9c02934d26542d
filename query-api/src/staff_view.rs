//! Which parts of an order a member of staff may see.

use seckill_domain as domain;
use seckill_event_store::{self as store, Store};
use seckill_web::Staff;
use seckill_wire::{Order, Role};

use crate::orders::wire_details;

/// Whether they get the addresses and metadata.
pub(crate) fn sees_details(staff: &Staff) -> bool {
    staff.has(Role::Fulfilment) || staff.has(Role::Support)
}

pub(crate) async fn as_seen_by(
    staff: &Staff,
    store: &Store,
    orders: Vec<domain::Order>,
) -> store::Result<Vec<Order>> {
    let mut details = match sees_details(staff) {
        true => Some(store.personal_data.details(&orders).await?),
        false => None,
    };
    let as_seen = |order: domain::Order| {
        let details = details.as_mut().map(|details| wire_details(details.remove(&order.id)));
        Order { details, ..order.into() }
    };
    Ok(orders.into_iter().map(as_seen).collect())
}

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
    let mut orders: Vec<_> = orders.into_iter().map(Order::from).collect();
    if staff.has(Role::Fulfilment) {
        let mut details = store
            .personal_data
            .details(&orders.iter().map(|order| order.id).collect::<Vec<_>>())
            .await?;
        for order in &mut orders {
            order.details = Some(wire_details(details.remove(&order.id)));
        }
    }
    Ok(orders)
}

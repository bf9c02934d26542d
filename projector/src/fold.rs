//! Applies a run of events to a view.

use foldhash::HashMap;
use seckill_domain::{Change, Order, OrderId};
use seckill_event_store::{Decoder, Run};
use seckill_read_models::{OrderView, Result};

pub(crate) struct Folder {
    pub view: OrderView,
    decoder: Decoder,
}

pub(crate) enum Folded {
    Written,
    /// The view was not where the run starts.
    Conflict,
    /// The view lacks an order that it should have.
    Broken,
}

impl Folder {
    pub fn new(view: OrderView) -> Self {
        Self { view, decoder: Decoder::default() }
    }

    pub async fn fold(&mut self, run: &Run) -> Result<Folded> {
        let mut orders: Vec<Order> = Vec::with_capacity(run.records.len());
        let mut places = HashMap::<OrderId, usize>::with_capacity_and_hasher(
            run.records.len(),
            Default::default(),
        );
        let mut deferred = Vec::new();
        for record in &run.records {
            let event = self.decoder.decode(run.stream, record)?;
            if let Change::Order(id, _) = event.change {
                match places.get(&id) {
                    Some(place) => orders[*place].apply(&event),
                    None => deferred.push((id, event)),
                }
            } else if let Some(order) = Order::opened_by(&event) {
                places.insert(order.id, orders.len());
                orders.push(order);
            }
        }

        // If the view moves between this read and the write, the write is refused.
        let mut missing: Vec<_> = deferred.iter().map(|(id, _)| *id).collect();
        missing.sort_unstable();
        missing.dedup();
        for order in self.view.read(&missing).await?.into_iter().flatten() {
            places.insert(order.id, orders.len());
            orders.push(order);
        }
        for (id, event) in &deferred {
            match places.get(id) {
                Some(place) => orders[*place].apply(event),
                None if self.view.cursor().await? == Some(run.previous) => {
                    return Ok(Folded::Broken);
                }
                None => return Ok(Folded::Conflict),
            }
        }

        if !self.view.write(run.previous, run.head(), &orders).await? {
            return Ok(Folded::Conflict);
        }
        Ok(Folded::Written)
    }
}

//! The work that nobody asks for: expire holds, create queued orders, settle.

use crate::{Command, Offer, Timestamp};

impl Offer {
    /// The worker's next command, if one is due at `now`.
    pub fn due(&self, now: Timestamp) -> Option<Command> {
        let now = self.clock(now);
        let overdue = self.orders.first_to_expire();
        if let Some(order) = overdue.filter(|order| order.reservation.expires_at <= now) {
            Some(Command::Expire(order.id))
        } else if let Some(order) = self.orders.first_queued() {
            Some(Command::CreateOrder(order.id))
        } else {
            let settles = self.summary.settles_at().is_some_and(|at| at <= now);
            settles.then_some(Command::Settle)
        }
    }

    /// The earliest instant at which [`Offer::due`] has something, if nothing else happens.
    pub fn next_due(&self) -> Option<Timestamp> {
        let orders = &self.orders;
        (orders.first_queued().map(|order| order.reserved_at))
            .or_else(|| orders.first_to_expire().map(|order| order.reservation.expires_at))
            .or_else(|| self.summary.settles_at())
    }
}

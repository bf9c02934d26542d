//! The work that nobody asks for: expire holds, create queued orders, settle.

use crate::{Command, Offer, Timestamp};

impl Offer {
    /// The worker's next command, if one is due at `now`.
    pub fn due(&self, now: Timestamp) -> Option<Command> {
        self.due_except_holds_after(now, self.clock(now))
    }

    /// Like [`Offer::due`], but leaves the holds whose deadline is after `cutoff`, since their
    /// payments may still be on the way.
    pub fn due_except_holds_after(&self, now: Timestamp, cutoff: Timestamp) -> Option<Command> {
        let now = self.clock(now);
        let overdue = self.orders.first_to_expire();
        if let Some(order) = overdue.filter(|order| order.reservation.expires_at <= cutoff.min(now))
        {
            Some(Command::Expire(order.id))
        } else if let Some(order) = self.orders.first_queued() {
            (now < order.reservation.expires_at).then_some(Command::CreateOrder(order.id))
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

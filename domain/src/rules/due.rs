//! The work that nobody asks for: close draws, serve and dismiss the line, expire holds, create
//! queued orders, settle.

use crate::{Command, Offer, Summary, Timestamp};

impl Offer {
    /// The worker's next command, if one is due at `now`. Holds that run out after `cutoff` are
    /// left, since their payments may still be on the way.
    ///
    /// Making a draw is not among these, because it needs randomness.
    pub fn due(&self, now: Timestamp, cutoff: Timestamp) -> Option<Command> {
        let (now, summary) = (self.clock(now), &self.summary);
        let is_overdue = |deadline, at| deadline <= summary.overdue_by(at);
        let first_to_expire = self.orders.first_to_expire();
        if summary.draw_closes_at().is_some_and(|at| at <= now) {
            Some(Command::CloseDraw)
        } else if self.award(now).is_some() {
            Some(Command::Award)
        } else if let Some((_, order)) =
            first_to_expire.filter(|(deadline, _)| is_overdue(*deadline, cutoff.min(now)))
        {
            Some(Command::Expire(order.id))
        } else if let Some(order) = self.orders.first_queued() {
            (!is_overdue(order.deadline()?, now)).then_some(Command::CreateOrder(order.id))
        } else if self.dismiss_last(now).is_some() {
            Some(Command::DismissLast)
        } else {
            summary.settles_at().is_some_and(|at| at <= now).then_some(Command::Settle)
        }
    }

    /// The earliest instant at which the worker has something to do, if nothing else happens.
    pub fn next_due(&self) -> Option<Timestamp> {
        let (orders, summary) = (&self.orders, &self.summary);
        let grace = summary.terms.payment_grace_seconds.into();
        let line_moves_at = || match self.next_winner() {
            Some(_) => summary.updated_at.max(summary.terms.starts_at).min(summary.end()),
            None => summary.end(),
        };
        let instants = [
            orders.first_queued().map(|order| order.reserved_at),
            orders.first_to_expire().map(|(deadline, _)| deadline.plus_seconds(grace)),
            summary.draw_closes_at(),
            summary.awaits_randomness_at(),
            (!orders.line().is_empty()).then(line_moves_at),
            summary.settles_at(),
        ];
        instants.into_iter().flatten().min()
    }
}

impl Summary {
    /// The latest `expires_at` whose grace is over at `now`.
    pub(crate) fn overdue_by(&self, now: Timestamp) -> Timestamp {
        now.plus_seconds(-i64::from(self.terms.payment_grace_seconds))
    }
}

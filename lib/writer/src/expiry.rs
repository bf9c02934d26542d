//! When a hold may expire, so that a payment that reached any instance in time wins.
//!
//! A payment can be waiting on another instance for this offer's lock. So a hold expires only if
//! this writer had the lock at some moment after the deadline, and has let it go for a while since
//! without anyone keeping it. Whoever was waiting at that moment has then had a turn.

use std::time::Duration;

use seckill_domain::Timestamp;

const GRACE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct ExpiryCutoff {
    cutoff: Timestamp,
    /// The moment under the lock that becomes the cutoff once its grace is over.
    next: Option<Timestamp>,
}

impl ExpiryCutoff {
    /// Call it under the lock. Holds with a deadline up to the time returned may expire.
    pub fn advance(&mut self, now: Timestamp) -> Timestamp {
        match self.next {
            Some(next) if next.plus(GRACE) <= now => (self.cutoff, self.next) = (next, Some(now)),
            Some(next) if next <= now => {}
            // This is the first visit, or the clock was set back.
            _ => (self.cutoff, self.next) = (self.cutoff.min(now), Some(now)),
        }
        self.cutoff
    }

    /// Someone kept the lock, so others may not have had their turn.
    pub fn restart_grace(&mut self) {
        self.next = None;
    }
}

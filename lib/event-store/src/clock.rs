//! The database's clock, followed from here so that a commit need not ask for it first.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use seckill_domain::Timestamp;

use crate::{Result, Store, sql::Columns};

/// How long a reading is gone by.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// The database's clock may gain one part in this many on ours.
const DRIFT: u32 = 4096;

/// An instant here, and the latest that the database's clock can have shown then.
#[derive(Clone, Copy)]
struct Bound(Instant, Timestamp);

impl Bound {
    fn at(self, instant: Instant) -> Timestamp {
        let elapsed = instant.saturating_duration_since(self.0);
        self.1.plus(elapsed + elapsed / DRIFT)
    }
}

fn whole_millis(time: Timestamp) -> Timestamp {
    Timestamp::from_millis(time.millis())
}

#[derive(Default)]
pub(crate) struct Clock(Mutex<Option<Bound>>);

impl Clock {
    /// Takes in what the clock showed to a call that was sent at `sent` and has just returned.
    /// Gives that in the whole milliseconds that events have, and an instant before it was read.
    pub fn saw(&self, sent: Instant, shown: Timestamp) -> (Timestamp, Instant) {
        (whole_millis(shown), self.narrow(sent, shown, Instant::now()))
    }

    /// The quickest call gives the tightest bound. One that the clock has overtaken is dropped.
    fn narrow(&self, sent: Instant, shown: Timestamp, returned: Instant) -> Instant {
        let (mut bound, new) = (self.0.lock(), Bound(sent, shown).at(returned));
        let old = bound.map(|bound| bound.at(returned)).filter(|old| *old >= shown);
        let latest = old.map_or(new, |old| old.min(new));
        *bound = Some(Bound(returned, latest));
        returned.checked_sub(shown.until(latest)).unwrap_or(sent)
    }

    fn estimate(&self, instant: Instant) -> Option<Timestamp> {
        let bound = self.0.lock().filter(|bound| instant - bound.0 < FRESH_FOR);
        bound.map(|bound| whole_millis(bound.at(instant)))
    }
}

impl Store {
    /// The database's clock, by which every window and deadline is judged.
    pub async fn now(&self) -> Result<Timestamp> {
        let mut lease = self.db.lease().await?;
        let sent = Instant::now();
        let row = lease.fetch_one(sqlx::query("SELECT clock_timestamp()")).await?;
        Ok(self.clock.saw(sent, row.time(0)?).0)
    }

    /// The database's clock or a little after, mostly without asking. [`Store::append`] checks
    /// that it has come, so it lies between this call and the commit.
    pub async fn estimate_now(&self) -> Result<Timestamp> {
        match self.clock.estimate(Instant::now()) {
            Some(now) => Ok(now),
            None => self.now().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_keeps_to_the_quickest_call_follows_steps_and_runs_out() {
        let (clock, start) = (Clock::default(), Instant::now());
        let at = |millis| start + Duration::from_millis(millis);
        let call = |sent, shown, returned| {
            clock.narrow(at(sent), Timestamp::from_millis(shown), at(returned))
        };
        let estimate = |millis| clock.estimate(at(millis)).map(Timestamp::millis);
        assert_eq!(estimate(0), None);
        // The database's clock is ours plus 5,000. The calls take 9, 1 and 30 ms to reach it.
        call(0, 5009, 10);
        assert_eq!(estimate(20), Some(5029));
        call(20, 5021, 22);
        assert_eq!((call(30, 5060, 70) - start).as_millis(), 58);
        assert_eq!(estimate(100), Some(5101));
        call(100, 9101, 102);
        assert_eq!(estimate(110), Some(9111));
        call(110, 111, 112);
        assert_eq!((estimate(120), estimate(1200)), (Some(121), None));
    }
}

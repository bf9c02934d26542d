//! What the last confirmed batch means for the next.

use std::time::Duration;

use seckill_event_store::Commit;
use tokio::time::Instant;

use crate::limit;

/// A batch that answers this many buyers is part of a rush.
const RUSH: usize = limit(64, 2);
pub(crate) const LONGEST_REST: Duration = Duration::from_millis(25);

#[derive(Default)]
pub(crate) struct LastBatch {
    pub had_events: bool,
    pub rest: Option<Rest>,
}

/// A wait before the next batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rest {
    pub until: Instant,
    /// It ends early once this many commands wait. A proxy sends only so many requests at a time, so
    /// there may be no more to wait for.
    pub enough_commands: usize,
}

impl LastBatch {
    /// `commits` are the events that the batch wrote or caught up with.
    ///
    /// In a rush on several instances, the writer rests 1.5 times as long as it had the locks, or
    /// until it has as large a batch again. The others need most of that time for their own turns.
    /// Without the rest, the instances would swap the locks as fast as they can, and spend the
    /// processor on reading each other's small batches.
    pub fn note(&mut self, commits: &[Commit], buyers: usize, had_locks_for: Duration) {
        self.had_events = !commits.is_empty();
        if buyers >= RUSH && commits.iter().any(|commit| !commit.is_own) {
            let until = Instant::now() + (had_locks_for * 3 / 2).min(LONGEST_REST);
            self.rest = Some(Rest { until, enough_commands: buyers });
        }
    }
}

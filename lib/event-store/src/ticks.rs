//! One clock for a process's frequent checks.

use std::{sync::LazyLock, time::Duration};

use tokio::time::{Instant, Sleep, sleep_until};

/// Waits until the next multiple of `period` since a start that the whole process shares, which may
/// be much sooner than `period`. Checks that wait this way wake an idle process together, and waking
/// it costs more than a check does.
pub fn next_tick(period: Duration) -> Sleep {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let (start, now) = (*START, Instant::now());
    let since_last = Duration::from_nanos_u128((now - start).as_nanos() % period.as_nanos());
    sleep_until(now - since_last + period)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn ticks_asked_for_at_different_times_are_whole_periods_apart() {
        let period = Duration::from_millis(7);
        let first = next_tick(period).deadline();
        for _ in 0..10 {
            tokio::time::sleep(Duration::from_millis(2)).await;
            let (before, tick, after) = (Instant::now(), next_tick(period), Instant::now());
            assert!(before < tick.deadline() && tick.deadline() <= after + period);
            assert_eq!((tick.deadline() - first).as_nanos() % period.as_nanos(), 0);
        }
    }
}

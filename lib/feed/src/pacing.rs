//! How long events gather before they are passed on. A message or a Redis transaction costs as
//! much as dozens of the events in it.

use std::{sync::OnceLock, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, sleep_until},
};

const FOR_EACH_WRITE: Duration = Duration::from_millis(3);
const LONGEST: Duration = Duration::from_millis(750);
/// With no new events for this long, and none expected, there is nothing to wait for.
const LULL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Pacer {
    /// When a lull begins, unless more events come first.
    lull_from: Mutex<Option<Instant>>,
    /// Whether this process is working on its next commit. In a rush, commits can be further apart
    /// than `LULL`.
    pub expects_events: OnceLock<Box<dyn Fn() -> bool + Send + Sync>>,
    /// The pause that the views share.
    views_pause: Mutex<Option<Pause>>,
    events: Notify,
    lull: Notify,
}

#[derive(Clone, Copy)]
struct Pause {
    start: Instant,
    /// What the pause makes up for, counted in writes to a view.
    cost: usize,
}

impl Pause {
    fn end(self) -> Instant {
        self.start + (FOR_EACH_WRITE * self.cost.min(10_000) as u32).min(LONGEST)
    }
}

impl Pacer {
    pub fn note_events(&self) {
        *self.lull_from.lock() = Some(Instant::now() + LULL);
        self.events.notify_one();
    }

    /// Waits in proportion to `cost`, which is counted in writes to a view, or until a lull.
    pub async fn pause_for(&self, cost: usize) {
        let end = Pause { start: Instant::now(), cost }.end();
        self.unless_lull(sleep_until(end)).await;
    }

    /// Joins the pause of the other views, which makes it longer for all. They then write at the
    /// same time, so their transactions reach Redis together. Once that pause is as long as it may
    /// be, further views pause alone, so that thousands never wake at once.
    pub async fn pause_with_other_views(&self) {
        let wait = async {
            let Some(start) = self.join_views_pause() else { return sleep(LONGEST).await };
            let end =
                || self.views_pause.lock().filter(|pause| pause.start == start).map(Pause::end);
            while let Some(end) = end().filter(|end| *end > Instant::now()) {
                sleep_until(end).await;
            }
        };
        self.unless_lull(wait).await;
    }

    /// Returns when the pause began, or `None` if it is full.
    fn join_views_pause(&self) -> Option<Instant> {
        let (mut shared, now) = (self.views_pause.lock(), Instant::now());
        shared.take_if(|pause| pause.end() <= now);
        let pause = shared.get_or_insert(Pause { start: now, cost: 0 });
        (pause.end() < pause.start + LONGEST).then(|| {
            pause.cost += 1;
            pause.start
        })
    }

    async fn unless_lull(&self, wait: impl Future<Output = ()>) {
        let lull = self.lull.notified();
        if self.lull_from.lock().is_some() {
            tokio::select! {
                () = wait => {}
                () = lull => {}
            }
        }
    }

    pub async fn watch_for_lulls(&self) {
        loop {
            self.events.notified().await;
            while let Some(start) = self.begin_or_put_off_lull() {
                sleep_until(start).await;
            }
            *self.views_pause.lock() = None;
            self.lull.notify_waiters();
        }
    }

    /// Returns when to look again, or `None` if the lull has begun.
    fn begin_or_put_off_lull(&self) -> Option<Instant> {
        let (mut lull_from, now) = (self.lull_from.lock(), Instant::now());
        if lull_from.is_some_and(|start| start <= now) {
            let expects_events = self.expects_events.get().is_some_and(|expects| expects());
            *lull_from = expects_events.then(|| now + LULL);
        }
        *lull_from
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use futures_util::future::join_all;

    use super::*;

    /// A pacer that has just heard of events, in a process that expects more for `busy_for`.
    fn pacer(busy_for: Duration) -> Arc<Pacer> {
        let (pacer, idle_from) = (Arc::<Pacer>::default(), Instant::now() + busy_for);
        pacer.expects_events.get_or_init(|| Box::new(move || Instant::now() < idle_from));
        let watching = Arc::clone(&pacer);
        tokio::spawn(async move { watching.watch_for_lulls().await });
        pacer.note_events();
        pacer
    }

    /// The milliseconds until each view's pause is over. They join it 1 ms apart.
    async fn pauses_of(views: u64, pacer: &Pacer) -> Vec<u128> {
        let start = Instant::now();
        let view = async |number| {
            sleep(Duration::from_millis(number)).await;
            pacer.pause_with_other_views().await;
            start.elapsed().as_millis()
        };
        join_all((0..views).map(view)).await
    }

    #[tokio::test(start_paused = true)]
    async fn busy_views_end_their_pause_together_and_the_next_pause_starts_afresh() {
        let pacer = pacer(Duration::from_hours(1));
        assert_eq!(pauses_of(50, &pacer).await, [150; 50]);
        assert_eq!(pauses_of(1, &pacer).await, [3]);
        let crowd = pauses_of(300, &pacer).await;
        assert_eq!(crowd[..250], [750; 250]);
        assert!(crowd[250..].iter().copied().eq(1000..1050));
    }

    #[tokio::test(start_paused = true)]
    async fn a_pause_ends_early_only_once_no_commit_is_under_way() {
        for (busy_for, expected) in [(0, 20), (90, 100), (1000, 300)] {
            let (pacer, start) = (pacer(Duration::from_millis(busy_for)), Instant::now());
            pacer.pause_for(100).await;
            assert_eq!(start.elapsed().as_millis(), expected);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn nobody_pauses_in_a_lull_and_the_next_events_do_not_inherit_its_pause() {
        let pacer = pacer(Duration::ZERO);
        assert_eq!(pauses_of(15, &pacer).await, [20; 15]);
        assert_eq!(pauses_of(1, &pacer).await, [0]);
        pacer.note_events();
        assert_eq!(pauses_of(1, &pacer).await, [3]);
    }
}

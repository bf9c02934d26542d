//! Compares the views with the heads: wakes the lanes of those that differ, and tells readers which
//! are too far behind to be believed.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use foldhash::{HashMap, HashSet};
use seckill_domain::{StreamId, Timestamp};
use seckill_event_store::{Head, Heads, LastChange, next_tick};
use seckill_feed::Inbox;
use seckill_read_models::{Result, Stale};
use tokio::{sync::watch, time::sleep};

use crate::Projector;

const TICK: Duration = Duration::from_millis(250);
/// How often every view is compared, when nothing hints at a loss.
const SWEEP_INTERVAL: Duration = Duration::from_secs(20);
/// A view that lacks an event this old is stale.
const MAX_LAG: Duration = Duration::from_secs(2);
/// The goods list is reconciled at least every one and a half seconds.
const MAX_GOODS_AGE: Duration = Duration::from_secs(3);

pub(crate) async fn run(projector: &Arc<Projector>) {
    let (losses, seen_losses) = watch::channel(());
    let mut inspector = Inspector {
        projector,
        cursors: HashMap::default(),
        behind: HashMap::default(),
        quiet_lag: 0,
        was_stale: false,
        next_sweep: Instant::now(),
        sweep_interval: TICK,
    };
    tokio::join!(
        beat(projector, losses),
        inspector.run(seen_losses),
        drop_abandoned_views(projector)
    );
}

/// Sends heartbeats. This runs apart from the inspection, so that Redis stays in use while Postgres
/// is down. `losses` is notified when Redis is seen to have lost data.
async fn beat(projector: &Projector, losses: watch::Sender<()>) {
    let mut last = Some(0);
    loop {
        let beats = projector.views.heartbeat().await;
        if let (Some(_), Err(error)) = (last, &beats) {
            tracing::warn!(%error, "cannot keep the views up");
        }
        let beats = beats.ok();
        if beats.is_some() && (last.is_none() || beats <= last) {
            losses.send_replace(());
        }
        last = beats;
        next_tick(TICK).await;
    }
}

async fn drop_abandoned_views(projector: &Projector) {
    let mut suspects = Vec::new();
    loop {
        suspects = projector.views.drop_abandoned(&suspects).await.unwrap_or(suspects);
        sleep(Duration::from_secs(10)).await;
    }
}

struct Behind {
    latest: LastChange,
    /// The version and time of the oldest head that the view was seen to lack.
    oldest: (u64, Timestamp),
}

struct Inspector<'a> {
    projector: &'a Arc<Projector>,
    /// Where the views stood at the last inspection.
    cursors: HashMap<StreamId, Option<Head>>,
    /// The views that exist and are behind. They are inspected until they have caught up, even if
    /// their streams are no longer watched.
    behind: HashMap<StreamId, Behind>,
    /// The events of quiet streams that had no view at the last sweep.
    quiet_lag: u64,
    was_stale: bool,
    next_sweep: Instant,
    sweep_interval: Duration,
}

impl Inspector<'_> {
    async fn run(&mut self, mut losses: watch::Receiver<()>) {
        let mut scans = self.projector.feed.scans();
        while scans.changed().await.is_ok() {
            let watched = scans.borrow_and_update().clone();
            // A Postgres that was away may have been restored.
            if watched.is_none() || losses.borrow_and_update().has_changed() {
                (self.next_sweep, self.sweep_interval) = (Instant::now(), TICK);
            }
            if let Some(watched) = watched
                && let Err(error) = self.inspect(&watched).await
            {
                tracing::debug!(%error, "cannot compare the views");
            }
        }
    }

    async fn inspect(&mut self, watched: &Heads) -> Result<()> {
        let mut heads: HashMap<_, _> =
            self.behind.iter().map(|(stream, behind)| (*stream, behind.latest)).collect();
        heads.extend(watched.streams.iter().map(|head| (head.stream, head.last_change())));
        let (heads, mut cursors, mut lag) =
            (Vec::from_iter(heads.into_values()), HashMap::default(), 0);
        for (head, cursor) in self.read_cursors(&heads).await? {
            // A view that differs and is moving is just catching up.
            if cursor != Some(head.head)
                && self.cursors.get(&head.stream).is_none_or(|last| *last == cursor)
            {
                self.projector.with_lane(head.stream, Inbox::check);
            }
            self.track(head, cursor);
            lag += head.head.version.saturating_sub(cursor.unwrap_or_default().version);
            cursors.insert(head.stream, cursor);
        }
        self.cursors = cursors;
        if Instant::now() >= self.next_sweep {
            self.sweep_interval = match self.sweep().await? {
                true => SWEEP_INTERVAL,
                false if self.sweep_interval == SWEEP_INTERVAL => TICK * 4,
                false => (self.sweep_interval * 2).min(SWEEP_INTERVAL / 2),
            };
            self.next_sweep = Instant::now() + self.sweep_interval;
        }
        metrics::gauge!("seckill_view_lag_events").set((lag + self.quiet_lag) as f64);
        self.report(watched.now).await
    }

    /// A missing view is not behind: its readers already go to Postgres.
    fn track(&mut self, head: &LastChange, cursor: Option<Head>) {
        let Some(cursor) = cursor.filter(|cursor| cursor.version < head.head.version) else {
            self.behind.remove(&head.stream);
            return;
        };
        let known = self.behind.get(&head.stream).map(|behind| behind.oldest);
        let oldest = known.filter(|(version, _)| cursor.version < *version);
        let oldest = oldest.unwrap_or((head.head.version, head.at));
        self.behind.insert(head.stream, Behind { latest: *head, oldest });
    }

    async fn report(&mut self, now: Timestamp) -> Result<()> {
        let Projector { views, goods_reconciled, last_error, .. } = &**self.projector;
        // The scan reads the clock together with the heads, so `now` is zero if no stream is
        // watched. Every stream has then been quiet for a while, and any view that is behind is
        // stale.
        let is_stale =
            |behind: &&Behind| now == Timestamp::default() || behind.oldest.1.plus(MAX_LAG) <= now;
        let orders =
            self.behind.values().filter(is_stale).map(|behind| behind.latest.stream).collect();
        let goods = goods_reconciled.lock().is_none_or(|at| at.elapsed() > MAX_GOODS_AGE);
        let stale = Stale { goods, orders };
        metrics::gauge!("seckill_stale_views")
            .set((stale.orders.len() + usize::from(goods)) as f64);
        let is_stale = !stale.orders.is_empty();
        if !std::mem::replace(&mut self.was_stale, is_stale) && is_stale {
            let (offers, error) = (stale.orders.len(), last_error.lock().take());
            tracing::warn!(offers, error, "views are behind the log, so Postgres answers for them");
        }
        views.report(&stale).await
    }

    /// Compares the views of quiet streams too, and drops those of streams that are long over or
    /// were lost in a restore. Returns whether all was well.
    async fn sweep(&mut self) -> Result<bool> {
        let Projector { store, views, lanes, backoff, .. } = &**self.projector;
        let mut unwanted: HashSet<_> = views.registered().await?.into_iter().collect();
        let retained = store.log.retained_changes().await?;
        let (mut all_sound, mut unregistered) = (true, Vec::new());
        self.quiet_lag = 0;
        for (head, cursor) in self.read_cursors(&retained).await? {
            if !unwanted.remove(&head.stream) && cursor.is_some() {
                unregistered.push(head.stream);
            }
            self.track(head, cursor);
            if cursor != Some(head.head) && !self.cursors.contains_key(&head.stream) {
                self.projector.with_lane(head.stream, Inbox::check);
                self.quiet_lag += if cursor.is_none() { head.head.version } else { 0 };
                all_sound = false;
            }
        }
        for stream in unwanted {
            views.unregister(stream).await?;
        }
        for stream in unregistered {
            views.register(stream).await?;
        }
        lanes.lock().retain(|_, inbox| !inbox.is_closed());
        backoff.forget_old();
        Ok(all_sound)
    }

    async fn read_cursors<'h>(
        &self,
        heads: &'h [LastChange],
    ) -> Result<Vec<(&'h LastChange, Option<Head>)>> {
        let streams = Vec::from_iter(heads.iter().map(|head| head.stream));
        Ok(heads.iter().zip(self.projector.views.cursors(&streams).await?).collect())
    }
}

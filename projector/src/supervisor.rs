//! Hands notices to lanes, and finds the views that notices alone would leave wrong.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use foldhash::{HashMap, HashSet};
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use seckill_domain::StreamId;
use seckill_event_store::{Head, Heads, Scope, StreamHead};
use seckill_feed::{Inbox, Signal};
use seckill_read_models::Result;
use tokio::{sync::watch, time::sleep};

use crate::{Projector, lane};

const TICK: Duration = Duration::from_millis(250);
/// How often every view is compared, when nothing hints at a loss.
const SWEEP_INTERVAL: Duration = Duration::from_secs(20);

struct Lanes<'a> {
    projector: &'a Arc<Projector>,
    inboxes: Mutex<HashMap<StreamId, Inbox>>,
}

impl Lanes<'_> {
    fn with_inbox(&self, stream: StreamId, act: impl FnOnce(&Inbox)) {
        let mut inboxes = self.inboxes.lock();
        let spawn = || lane::spawn(self.projector, stream);
        let inbox = inboxes.entry(stream).or_insert_with(spawn);
        if inbox.is_closed() {
            *inbox = spawn();
        }
        act(inbox);
    }
}

pub(crate) async fn run(projector: &Arc<Projector>) {
    let lanes = Lanes { projector, inboxes: Mutex::default() };
    let (mut signals, scans) = (projector.feed.subscribe(), projector.feed.scans());
    let dispatch = async {
        while let Some(signal) = signals.next().await {
            if let Signal::Events(notice) = signal
                && notice.is_news()
            {
                lanes.with_inbox(notice.stream, |inbox| inbox.notify(notice));
                projector.offer_changed.notify_one();
            }
        }
    };
    let mut inspector =
        Inspector { lanes: &lanes, cursors: HashMap::default(), next_sweep: Instant::now() };
    let (latest_beat, beats) = watch::channel(0);
    tokio::join!(
        dispatch,
        beat(projector, scans.clone(), latest_beat),
        inspector.run(scans, beats)
    );
}

/// Apart from the inspection, so that Redis stays in use while Postgres is down. `losses` counts
/// the times that Redis was seen to have lost data.
async fn beat(
    projector: &Projector,
    scans: watch::Receiver<Option<Arc<Heads>>>,
    losses: watch::Sender<u64>,
) {
    let mut last = Some(0);
    loop {
        let beats = projector.views.heartbeat().await;
        if let (Some(_), Err(error)) = (last, &beats) {
            tracing::warn!(%error, "cannot keep the views up");
        }
        let beats = beats.ok();
        if beats.is_some() && (last.is_none() || beats <= last) {
            losses.send_modify(|losses| *losses += 1);
        }
        last = beats;
        if beats.is_some() && scans.borrow().is_some() {
            let _ = projector.views.note_sight_of_log().await;
        }
        sleep(TICK).await;
    }
}

struct Inspector<'a> {
    lanes: &'a Lanes<'a>,
    /// Where the watched streams' views stood at the last scan.
    cursors: HashMap<StreamId, Option<Head>>,
    next_sweep: Instant,
}

impl Inspector<'_> {
    async fn run(
        &mut self,
        mut scans: watch::Receiver<Option<Arc<Heads>>>,
        mut losses: watch::Receiver<u64>,
    ) {
        while scans.changed().await.is_ok() {
            let watched = scans.borrow_and_update().clone();
            // A Postgres that was away may have been restored.
            if watched.is_none() || losses.borrow_and_update().has_changed() {
                self.next_sweep = Instant::now();
            }
            if let Some(watched) = watched {
                let inspected = self.inspect(&watched).await;
                inspected
                    .unwrap_or_else(|error| tracing::debug!(%error, "cannot compare the views"));
            }
        }
    }

    async fn inspect(&mut self, watched: &Heads) -> Result<()> {
        let (mut cursors, mut lag) = (HashMap::default(), 0);
        for (head, cursor) in self.read_cursors(&watched.streams).await? {
            // A view that differs and is moving is just catching up.
            if cursor != Some(head.head)
                && self.cursors.get(&head.stream).is_none_or(|last| *last == cursor)
            {
                self.lanes.with_inbox(head.stream, Inbox::check);
            }
            lag += head.head.version.saturating_sub(cursor.unwrap_or_default().version);
            cursors.insert(head.stream, cursor);
        }
        self.cursors = cursors;
        metrics::gauge!("seckill_view_lag_events").set(lag as f64);
        if Instant::now() >= self.next_sweep {
            let all_sound = self.sweep().await?;
            self.next_sweep =
                Instant::now() + if all_sound { SWEEP_INTERVAL } else { Duration::from_secs(1) };
        }
        Ok(())
    }

    /// Compares the views of quiet streams too, and drops those of streams that are long over or
    /// were lost in a restore. Returns whether all was well.
    async fn sweep(&self) -> Result<bool> {
        let Projector { store, views, .. } = &**self.lanes.projector;
        let mut unwanted: HashSet<_> = views.registered().await?.into_iter().collect();
        let retained = store.heads(Scope::Retained).await?.streams;
        let mut all_sound = true;
        for (head, cursor) in self.read_cursors(&retained).await? {
            if !unwanted.remove(&head.stream) && cursor.is_some() {
                views.register(head.stream).await?;
            }
            if cursor != Some(head.head) && !self.cursors.contains_key(&head.stream) {
                self.lanes.with_inbox(head.stream, Inbox::check);
                all_sound = false;
            }
        }
        for stream in unwanted {
            views.unregister(stream).await?;
        }
        self.lanes.inboxes.lock().retain(|_, inbox| !inbox.is_closed());
        Ok(all_sound)
    }

    async fn read_cursors<'h>(
        &self,
        heads: &'h [StreamHead],
    ) -> Result<Vec<(&'h StreamHead, Option<Head>)>> {
        let views = &self.lanes.projector.views;
        let mut cursors = Vec::with_capacity(heads.len());
        for chunk in heads.chunks(500) {
            let orders: Vec<_> = chunk.iter().map(|head| views.orders(head.stream)).collect();
            cursors.extend(try_join_all(orders.iter().map(|view| view.cursor())).await?);
        }
        Ok(heads.iter().zip(cursors).collect())
    }
}

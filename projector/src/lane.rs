//! The task that keeps one offer's view up.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use seckill_domain::StreamId;
use seckill_event_store::{EventsAfter, Head};
use seckill_feed::{Inbox, Reader};
use seckill_read_models::{Error, Result};
use tokio::time::sleep;

use crate::{
    Projector,
    fold::{Folded, Folder},
    rebuild,
};

const IDLE: Duration = Duration::from_secs(30);

struct Lane {
    projector: Arc<Projector>,
    reader: Reader,
    folder: Folder,
    /// Where this lane left the view. `None` means that the cursor must be read from Redis.
    cursor: Option<Head>,
}

pub(crate) fn spawn(projector: &Arc<Projector>, stream: StreamId) -> Inbox {
    let (inbox, reader) = projector.feed.reader(stream);
    let folder = Folder::new(projector.views.orders(stream));
    tokio::spawn(Lane { projector: Arc::clone(projector), reader, folder, cursor: None }.run());
    inbox
}

impl Lane {
    async fn run(mut self) {
        while self.reader.wait(IDLE).await {
            if let Err(error) = self.step().await {
                *self.projector.last_error.lock() = Some(error.to_string());
                // The inspector starts a new lane for as long as the view is behind.
                if matches!(error, Error::Store(seckill_event_store::Error::Damaged { .. })) {
                    tracing::error!(%error, "cannot project an offer, so its view is dropped");
                    let _ = self.folder.view.delete().await;
                    sleep(IDLE).await;
                }
                return sleep(Duration::from_millis(500)).await;
            }
        }
    }

    async fn step(&mut self) -> Result<()> {
        if self.reader.is_in_doubt() || self.cursor.is_none() {
            self.cursor = self.folder.view.cursor().await?;
        }
        let Some(cursor) = self.cursor.take() else {
            return self.rebuild().await;
        };
        let run = match self.reader.next(cursor).await? {
            EventsAfter::Events(run) => run,
            EventsAfter::Forked => return self.discard().await,
        };
        let folded =
            if run.records.is_empty() { Folded::Written } else { self.folder.fold(&run).await? };
        match folded {
            Folded::Written => self.cursor = Some(run.head()),
            // Another projector is at work. Racing it would only double the cost, and if it stops,
            // the inspector asks for a check.
            Folded::Conflict => self.reader.stand_by(IDLE).await,
            Folded::Broken => self.discard().await?,
        }
        if !run.records.is_empty() && !run.is_full_page() {
            self.projector.feed.let_events_gather().await;
        }
        Ok(())
    }

    /// A wrong view goes at once, so that reads fall back to Postgres while it is rebuilt.
    async fn discard(&mut self) -> Result<()> {
        tracing::warn!(stream = %self.folder.view.stream(), "a view does not match the log; rebuilding it");
        self.folder.view.delete().await?;
        self.rebuild().await
    }

    async fn rebuild(&mut self) -> Result<()> {
        let Projector { store, views, rebuilds, backoff, .. } = &*self.projector;
        let stream = self.folder.view.stream();
        let wait = backoff.wait_before(stream);
        if !wait.is_zero() {
            let seconds = wait.as_secs();
            tracing::warn!(%stream, seconds, "Redis does not keep this view, and may need more memory; waiting before the next rebuild");
            sleep(wait).await;
        }
        let _slot = rebuilds.acquire().await;
        if self.folder.view.cursor().await?.is_some() {
            return Ok(());
        }
        let started = Instant::now();
        let rebuilt = rebuild(store, views, stream, |_| {}).await;
        // An outage says nothing about whether the view fits.
        if !matches!(rebuilt, Err(Error::Store(_))) {
            backoff.rebuilt(stream, started.elapsed());
            metrics::counter!("seckill_view_rebuilds_total").increment(1);
        }
        match rebuilt? == Head::default() {
            true => {
                Err(seckill_event_store::Error::Unexpected(format!("stream {stream} is gone"))
                    .into())
            }
            false => Ok(()),
        }
    }
}

//! Carries committed events to their readers.
//!
//! Postgres is the outbox and NATS only transport: it may lose, repeat or reorder, or be down.
//! Readers hear of events three ways: from this process's own commits, from JetStream, and from
//! a frequent scan of the heads. [`Reader`] turns those into one gap-free sequence for each
//! stream, and [`relay`] sees to it that every event reaches JetStream at least once.

mod connection;
mod deployment;
mod inspection;
mod jetstream;
mod message;
mod notice;
mod pacing;
mod reader;
mod relay;
mod rounds;
mod stream_name;

use std::sync::Arc;

pub use connection::NatsSettings;
pub use inspection::{Inspection, inspect};
pub use notice::Notice;
pub use reader::{Inbox, Reader};
pub use relay::relay;
use seckill_event_store::{Commit, Heads, SCAN_INTERVAL, Scope, Store, next_tick};
pub use stream_name::RETENTION_BYTES;
use tokio::sync::{broadcast, mpsc, watch};

use crate::{jetstream::JetStream, pacing::Pacer};

#[derive(Debug, thiserror::Error)]
#[error("NATS: {0}")]
pub struct NatsError(String);

#[derive(Clone)]
pub enum Signal {
    /// Events were committed. Any notice may be lost.
    Events(Arc<[Arc<Notice>]>),
    /// The heads of the watched streams; `None` if Postgres did not answer.
    Scan(Option<Arc<Heads>>),
}

#[derive(Clone)]
pub struct Feed {
    store: Store,
    jetstream: Arc<JetStream>,
    pacer: Arc<Pacer>,
    signals: broadcast::Sender<Signal>,
    latest_scan: watch::Sender<Option<Arc<Heads>>>,
    outgoing: mpsc::Sender<Vec<Arc<Commit>>>,
}

impl Feed {
    /// Does not wait for NATS to be up.
    pub async fn start(store: Store, settings: &NatsSettings) -> Result<Self, NatsError> {
        let jetstream = Arc::new(JetStream::connect(settings, store.identity.clone()).await?);
        let (outgoing, commits) = mpsc::channel(4096);
        let pacer = Arc::<Pacer>::default();
        let (publisher, pacing) = (Arc::clone(&jetstream), Arc::clone(&pacer));
        tokio::spawn(async move {
            tokio::select! {
                () = publisher.publish_commits(commits, &pacing) => {}
                () = pacing.watch_for_lulls() => {}
            }
        });
        let (signals, latest_scan) = (broadcast::Sender::new(4096), watch::Sender::new(None));
        Ok(Self { store, jetstream, pacer, signals, latest_scan, outgoing })
    }

    /// Takes the events that this process has just committed or read. If they are dropped on the
    /// way, the scan finds them.
    pub fn committed(&self, commits: Vec<Commit>) {
        let commits = Vec::from_iter(commits.into_iter().map(Arc::new));
        self.announce(commits.iter().cloned().map(Notice::local).map(Arc::new).collect());
        if commits.iter().any(|commit| commit.is_own) {
            let _ = self.outgoing.try_send(commits);
        }
    }

    fn announce(&self, notices: Vec<Arc<Notice>>) {
        if notices.iter().any(|notice| notice.is_news()) {
            self.pacer.note_events();
        }
        if !notices.is_empty() {
            let _ = self.signals.send(Signal::Events(notices.into()));
        }
    }

    /// Pauses a reader after it has written a view, so that its next write covers more events. The
    /// more readers pause, the longer the pause.
    pub async fn let_events_gather(&self) {
        self.pacer.pause_with_other_views().await;
    }

    /// Events go on gathering while `expects_events` says that this process is about to commit
    /// more. A process has one writer, so only the first call counts.
    pub fn gather_while(&self, expects_events: impl Fn() -> bool + Send + Sync + 'static) {
        self.pacer.expects_events.get_or_init(|| Box::new(expects_events));
    }

    /// Sets the JetStream stream up and keeps it so, until it is dropped. It needs the schema.
    pub async fn keep_stream(self) {
        self.jetstream.keep_stream().await;
    }

    pub fn subscribe(&self) -> Signals {
        Signals(self.signals.subscribe())
    }

    /// The latest [`Signal::Scan`], for a reader that needs no notices.
    pub fn scans(&self) -> watch::Receiver<Option<Arc<Heads>>> {
        self.latest_scan.subscribe()
    }

    /// Listens to JetStream and scans the heads, until it is dropped. A process that only
    /// writes has no need of it.
    pub async fn follow(self) {
        tokio::join!(self.jetstream.listen(|notices| self.announce(notices)), self.scan());
    }

    async fn scan(&self) {
        let mut reachable = true;
        loop {
            let tick = next_tick(SCAN_INTERVAL);
            let heads = self.store.log.heads(Scope::Watched).await;
            match (std::mem::replace(&mut reachable, heads.is_ok()), &heads) {
                (true, Err(error)) => tracing::warn!(%error, "cannot scan the heads"),
                (false, Ok(_)) => tracing::info!("Postgres is back"),
                _ => {}
            }
            let heads = heads.ok().map(Arc::new);
            self.latest_scan.send_replace(heads.clone());
            let _ = self.signals.send(Signal::Scan(heads));
            tick.await;
        }
    }

    pub fn is_connected(&self) -> bool {
        self.jetstream.is_connected()
    }
}

pub struct Signals(broadcast::Receiver<Signal>);

impl Signals {
    /// A reader that falls behind skips signals; the next scan makes up for them.
    pub async fn next(&mut self) -> Option<Signal> {
        loop {
            match self.0.recv().await {
                Err(broadcast::error::RecvError::Lagged(_)) => {}
                signal => return signal.ok(),
            }
        }
    }
}

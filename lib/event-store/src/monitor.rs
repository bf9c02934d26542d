//! Watches Postgres on two connections of its own: one finds out whether writes are taken, and the
//! other whether the network has dropped this process's connections without a word.

use std::{
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use sqlx::{Executor, PgConnection};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{
    Error, Result, Store,
    db::{BREAKAGE, COMMITS_STALL, DISK_FULL, Db, SILENCE},
    next_tick,
};

const PING_EVERY: Duration = Duration::from_millis(250);
const PING_TIMEOUT: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const WRITE_EVERY: Duration = Duration::from_secs(1);
/// Postgres may log each temporary file, so only one in so many checks writes one while all is well.
const CHECKS_FOR_A_FILE: u32 = 5;

/// Writes about 100 KB to a temporary file beside the tables. A commit alone proves nothing about
/// the disk, because Postgres reuses the space of its WAL.
const WRITE_A_FILE: &str = "SET LOCAL work_mem = '64kB'; SET LOCAL temp_tablespaces = '';
                            SELECT count(*) FROM generate_series(1, 8000)";

/// What becomes of a write now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes {
    Taken,
    ReadOnly,
    DiskFull,
    /// A commit has waited for seconds, as it does for a synchronous standby that is away.
    Stalled,
    /// Postgres cannot be reached, or gave an error, which is logged.
    Failing,
}

impl Writes {
    pub fn name(self) -> &'static str {
        match self {
            Self::Taken => "ok",
            Self::ReadOnly => "read_only",
            Self::DiskFull => "disk_full",
            Self::Stalled => "stalled",
            Self::Failing => "failing",
        }
    }
}

#[derive(Clone)]
pub struct Monitor {
    db: Db,
    latest: watch::Sender<Option<Writes>>,
    /// When Postgres last answered a ping. `None` once the connection has failed.
    answered: watch::Sender<Option<Instant>>,
    /// Names the advisory lock that this process's checks take.
    key: i32,
}

impl Monitor {
    /// `store` must be used for nothing else, so that a busy pool is not taken for an outage.
    /// `key` must differ from other processes', as a random one does.
    pub fn new(store: Store, key: i32) -> Self {
        let (latest, answered) = (watch::Sender::new(None), watch::Sender::new(None));
        Self { db: store.db, latest, answered, key }
    }

    /// Whether Postgres has answered within the last second, however busy the other pools are.
    pub fn has_fresh_answer(&self) -> bool {
        self.answered.borrow().is_some_and(|at| at.elapsed() < PING_TIMEOUT)
    }

    /// One full check, for a caller that does not [`run`](Self::run) the monitor. It changes no data.
    pub async fn check_once(&self) -> (Writes, Option<Error>) {
        self.check(true).await
    }

    /// The result of the latest check. It waits only for the first.
    pub async fn writes(&self) -> Writes {
        let latest = self.latest.subscribe().wait_for(Option::is_some).await.map(|latest| *latest);
        latest.ok().flatten().unwrap_or(Writes::Failing)
    }

    /// Runs until it is dropped.
    pub async fn run(self) {
        tokio::join!(self.watch_writes(), self.watch_for_silence());
    }

    async fn watch_writes(&self) {
        let mut before = Writes::Taken;
        for check in (0..CHECKS_FOR_A_FILE).cycle() {
            let (writes, error) = self.check(check == 0 || before == Writes::DiskFull).await;
            COMMITS_STALL.store(writes == Writes::Stalled, Relaxed);
            self.latest.send_replace(Some(writes));
            if writes != before && writes == Writes::Taken {
                tracing::info!("Postgres takes writes again");
            } else if writes != before {
                let error = error.map(|error| error.to_string());
                tracing::warn!(cause = writes.name(), error, "Postgres takes no writes");
            }
            before = writes;
            sleep(if writes == Writes::Taken { WRITE_EVERY } else { WRITE_EVERY / 2 }).await;
        }
    }

    async fn check(&self, tries_the_disk: bool) -> (Writes, Option<Error>) {
        if tries_the_disk {
            // The result is not needed: a call that meets a full disk records that in
            // `DISK_FULL`, which is read below.
            let _ = async { self.db.lease().await?.transact(WRITE_A_FILE).await }.await;
        }
        // A failure may only mean that the pooled connection was stale, so try twice.
        let tried = match self.try_a_write().await {
            Err(_) => self.try_a_write().await,
            tried => tried,
        };
        let writes = match DISK_FULL.came_within(WRITE_EVERY) {
            true => Writes::DiskFull,
            false => *tried.as_ref().unwrap_or(&Writes::Failing),
        };
        (writes, tried.err())
    }

    /// Commits a row lock. That waits for the disk and the standby as an order does, but leaves no
    /// dead row to pile up behind a backup's snapshot.
    ///
    /// A commit that waits for a standby outlives its connection, and keeps its locks. The next
    /// check finds the advisory lock taken, and does not join the wait.
    async fn try_a_write(&self) -> Result<Writes> {
        let mut lease = self.db.lease().await?;
        let is_read_only = "SELECT WHERE current_setting('transaction_read_only')::bool";
        if !lease.fetch(sqlx::query(is_read_only)).await?.is_empty() {
            // A session keeps the setting that it started with, and a new one may reach a new primary.
            lease.close();
            return Ok(Writes::ReadOnly);
        }
        let write = format!(
            "SET LOCAL synchronous_commit = on; SET LOCAL lock_timeout = '2s';
             SELECT (SELECT true FROM deployment FOR KEY SHARE)
             WHERE pg_try_advisory_xact_lock(1936026480, {})",
            self.key
        );
        Ok(if lease.transact(&write).await?.is_empty() { Writes::Stalled } else { Writes::Taken })
    }

    /// A failover or a firewall can leave connections open but dead. The sign is that an old
    /// connection gets no answer while a new one does, which a Postgres that is only slow never shows.
    async fn watch_for_silence(&self) {
        let db = &self.db;
        let mut old = connect(db).await;
        loop {
            next_tick(PING_EVERY).await;
            let second_opinion = async {
                sleep(PING_TIMEOUT).await;
                connect(db).await
            };
            old = tokio::select! {
                biased;
                answer = old.execute("SELECT 1") => {
                    self.answered.send_replace(answer.is_ok().then(Instant::now));
                    if answer.is_ok() {
                        continue;
                    }
                    connect(db).await
                }
                new = second_opinion => {
                    BREAKAGE.note();
                    SILENCE.note();
                    tracing::warn!("the connections to Postgres have gone silent, and are replaced");
                    new
                }
            };
        }
    }
}

/// Tries until a new connection has answered a query, since a pooler accepts one by itself.
async fn connect(db: &Db) -> PgConnection {
    loop {
        let connecting = async {
            let mut connection = db.connect_once().await.ok()?;
            connection.execute("SELECT 1").await.ok().map(|_| connection)
        };
        if let Ok(Some(connection)) = timeout(CONNECT_TIMEOUT, connecting).await {
            return connection;
        }
        sleep(PING_EVERY).await;
    }
}

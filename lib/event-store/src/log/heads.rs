//! Streams' heads. There is no global position: readers compare a cursor with each head.

use std::time::Duration;

use foldhash::HashMap;
use seckill_domain::{OfferId, SaleName, StreamId, Timestamp};

use crate::{
    Head, Log, Result,
    db::{Db, Query},
    sql::{Columns, array},
};

/// A head and the database's clock, read together.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub head: Head,
    pub now: Timestamp,
}

pub(crate) async fn read_many(
    db: Db,
    streams: Vec<StreamId>,
) -> Result<HashMap<StreamId, Result<Reading>>> {
    let sql = "SELECT stream, version, hash, date_trunc('milliseconds', clock_timestamp())
               FROM heads WHERE stream = ANY ($1)";
    let rows = db.fetch(sqlx::query(sql).bind(array(streams, |stream| stream.0))).await?;
    let reading = |row: &sqlx::postgres::PgRow| {
        Ok((row.stream(0)?, Ok(Reading { head: row.head(1)?, now: row.time(3)? })))
    };
    rows.iter().map(reading).collect()
}

#[derive(Clone, Debug)]
pub struct StreamHead {
    pub stream: StreamId,
    pub offer: OfferId,
    pub head: Head,
    pub updated_at: Timestamp,
    pub due_at: Option<Timestamp>,
    /// The last version known to be on JetStream.
    pub relayed: u64,
    /// The last version turned into webhook deliveries.
    pub notified: u64,
    /// The last version passed on to its payment sessions.
    pub reviewed: u64,
    /// Whether a rush has left events for [`Orders::index_next`](crate::Orders::index_next).
    pub is_unindexed: bool,
    pub is_rehearsal: bool,
    /// Whether its draw has closed, and is yet to be made.
    pub awaits_randomness: bool,
}

/// Where a stream ends, and since when.
#[derive(Clone, Copy, Debug)]
pub struct LastChange {
    pub stream: StreamId,
    pub head: Head,
    pub at: Timestamp,
}

impl StreamHead {
    pub fn last_change(&self) -> LastChange {
        LastChange { stream: self.stream, head: self.head, at: self.updated_at }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Streams that changed lately or have work due: few, so they can be read often.
    Watched,
    /// Streams on the goods list.
    Listed,
    /// Streams that should have views: all but those that have been over for a week.
    Retained,
    All,
}

#[derive(Clone, Debug)]
pub struct Heads {
    /// The database's clock, if there was any head to read it with.
    pub now: Timestamp,
    pub streams: Vec<StreamHead>,
}

macro_rules! select_heads {
    ($condition:expr) => {
        concat!(
            "SELECT stream, offer_id, version, hash, due_at, relayed, notified, now(), indexed_to IS NOT NULL,
                    updated_at, rehearsal, awaits_randomness, reviewed
             FROM heads LEFT JOIN cursors USING (stream) WHERE ",
            $condition
        )
    };
}

/// The condition for [`Scope::Retained`]. Its parameter is [`VIEW_RETENTION`] in seconds.
macro_rules! is_retained {
    () => {
        "due_at IS NOT NULL OR updated_at > now() - make_interval(secs => $1)"
    };
}

/// How often readers scan the heads of the watched streams.
pub const SCAN_INTERVAL: Duration = Duration::from_millis(250);

/// How long an offer that is over keeps its views.
const VIEW_RETENTION: Duration = Duration::from_secs(7 * 24 * 3600);

impl Log {
    /// The database's clock, by which every window and deadline is judged.
    pub async fn now(&self) -> Result<Timestamp> {
        let sql = "SELECT date_trunc('milliseconds', clock_timestamp())";
        self.db.fetch_one(sqlx::query(sql)).await?.time(0)
    }

    /// Merged with other callers' reads.
    pub async fn head(&self, stream: StreamId) -> Result<Option<Reading>> {
        self.heads.look_up(stream).await
    }

    /// Reads only the offer's id and stream, so it works even if the rest of the head is damaged.
    pub async fn stream_of(&self, id: &OfferId) -> Result<Option<StreamId>> {
        let query = sqlx::query("SELECT stream FROM offers WHERE offer_id = $1").bind(id.as_str());
        self.db.fetch(query).await?.first().map(|row| row.stream(0)).transpose()
    }

    /// Whether Postgres answers within a second. Concurrent calls share one query, so that health
    /// probes cannot use up the pool.
    pub async fn answers(&self) -> bool {
        matches!(
            tokio::time::timeout(Duration::from_secs(1), self.head(StreamId(0))).await,
            Ok(Ok(_))
        )
    }

    /// The heads of a sale's offers, by id.
    pub async fn heads_of_sale(&self, sale: &SaleName) -> Result<Heads> {
        let query = sqlx::query(select_heads!("sale = $1 ORDER BY offer_id"));
        self.read_heads(query.bind(sale.as_str())).await
    }

    pub async fn heads(&self, scope: Scope) -> Result<Heads> {
        let query = match scope {
            // It looks one scan ahead, so that due work can be started on time.
            Scope::Watched => {
                sqlx::query(select_heads!("watch_from <= now() + make_interval(secs => $1)"))
                    .bind(SCAN_INTERVAL.as_secs_f64())
            }
            Scope::Listed => sqlx::query(select_heads!("listed")),
            Scope::Retained => {
                sqlx::query(select_heads!(is_retained!())).bind(VIEW_RETENTION.as_secs_f64())
            }
            Scope::All => sqlx::query(select_heads!("true ORDER BY offer_id")),
        };
        self.read_heads(query).await
    }

    /// The streams of [`Scope::Retained`], in few columns, because there can be thousands.
    pub async fn retained_changes(&self) -> Result<Vec<LastChange>> {
        let sql =
            concat!("SELECT stream, version, hash, updated_at FROM heads WHERE ", is_retained!());
        let rows = self.db.fetch(sqlx::query(sql).bind(VIEW_RETENTION.as_secs_f64())).await?;
        rows.iter()
            .map(|row| {
                Ok(LastChange { stream: row.stream(0)?, head: row.head(1)?, at: row.time(3)? })
            })
            .collect()
    }

    async fn read_heads(&self, query: Query<'_>) -> Result<Heads> {
        let rows = self.db.fetch(query).await?;
        let streams = rows.iter().map(|row| {
            let cursor =
                |index| row.get_as(index).map(|at: Option<i64>| at.unwrap_or(0).cast_unsigned());
            Ok(StreamHead {
                stream: row.stream(0)?,
                offer: row.parsed(1)?,
                head: row.head(2)?,
                updated_at: row.time(9)?,
                due_at: row.optional_time(4)?,
                relayed: cursor(5)?,
                notified: cursor(6)?,
                reviewed: cursor(12)?,
                is_unindexed: row.get_as(8)?,
                is_rehearsal: row.get_as(10)?,
                awaits_randomness: row.get_as(11)?,
            })
        });
        let now = rows.first().map(|row| row.time(7)).transpose()?.unwrap_or_default();
        Ok(Heads { now, streams: streams.collect::<Result<_>>()? })
    }
}

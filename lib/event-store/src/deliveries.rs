//! The webhook queue and its log.

use std::time::Duration;

use seckill_domain::{Event, EventType, OfferId, OrderId, StreamId, Timestamp};
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgRow;

use crate::{
    Error, Hash, Result, Store,
    codec::to_json,
    orders::read_events,
    sql::{Columns, array},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub at: Timestamp,
    /// The receiver's HTTP status, if it answered.
    pub status: Option<u16>,
    /// `None` if the attempt succeeded.
    pub error: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Delivery {
    pub id: i64,
    pub stream: StreamId,
    pub offer: OfferId,
    pub version: u64,
    pub hash: Hash,
    pub event_type: EventType,
    pub at: Timestamp,
    pub order: Option<OrderId>,
    pub next_attempt_at: Option<Timestamp>,
    pub delivered_at: Option<Timestamp>,
    pub failures: u32,
    /// The last twenty, newest first.
    pub attempts: Vec<Attempt>,
}

impl Delivery {
    /// Made from the event's hash, so it is the same on every attempt, and never reused after a restore.
    pub fn webhook_id(&self) -> String {
        format!("msg_{}", const_hex::encode(&self.hash.0[..16]))
    }

    pub fn status(&self) -> DeliveryStatus {
        match (self.next_attempt_at, self.delivered_at) {
            (Some(_), _) => DeliveryStatus::Pending,
            (None, Some(_)) => DeliveryStatus::Delivered,
            (None, None) => DeliveryStatus::Failed,
        }
    }
}

/// A delivery that this worker is to attempt, with its order's events up to the one announced.
pub struct Claimed {
    pub delivery: Delivery,
    pub history: Vec<Event>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DeliveryFilter {
    pub stream: Option<StreamId>,
    pub status: Option<DeliveryStatus>,
    pub before: Option<i64>,
}

/// Reads `Delivery` rows for the deliveries that `$d` yields.
macro_rules! select_deliveries {
    ($($d:literal),+) => {
        concat!(
            "WITH d AS (", $($d),+, ")
             SELECT d.id, d.stream, s.offer_id, e.version, e.hash, e.type, e.at, e.order_id,
                    d.next_attempt_at, d.delivered_at, d.failures, d.attempts::text
             FROM d JOIN streams s USING (stream),
                  event_at(d.stream, d.version) e
             ORDER BY d.id DESC"
        )
    };
}

macro_rules! list_deliveries {
    ($condition:literal) => {
        select_deliveries!(
            "(SELECT * FROM deliveries WHERE id < $1 AND $2::int IS NULL AND ",
            $condition,
            " ORDER BY id DESC LIMIT $3) UNION ALL
             (SELECT * FROM deliveries WHERE stream >= $2 AND (stream, id) < ($2, $1) AND ",
            $condition,
            " ORDER BY stream DESC, id DESC LIMIT $3)"
        )
    };
}

fn deliveries(rows: &[PgRow]) -> Result<Vec<Delivery>> {
    let delivery = |row: &PgRow| {
        let (head, name) = (row.head(3)?, row.get_as(5)?);
        let unknown = || Error::Unexpected(format!("unknown event type {name:?}"));
        Ok(Delivery {
            id: row.get_as(0)?,
            stream: row.stream(1)?,
            offer: row.parsed(2)?,
            version: head.version,
            hash: head.hash,
            event_type: EventType::named(name).ok_or_else(unknown)?,
            at: row.time(6)?,
            order: row.order(7)?,
            next_attempt_at: row.optional_time(8)?,
            delivered_at: row.optional_time(9)?,
            failures: row.get_as::<i32>(10)?.cast_unsigned(),
            attempts: row.json(11)?,
        })
    };
    rows.iter().map(delivery).collect()
}

impl Store {
    /// Queues a delivery for each event of `types` in the next stretch of a stream, and moves the
    /// stream's cursor in the same commit. Rehearsals queue nothing. Returns whether more is left.
    pub async fn queue_deliveries(&self, stream: StreamId, types: &[EventType]) -> Result<bool> {
        let sql = "WITH stretch AS (
                SELECT notified AS after, least(version, notified + 10000) AS through, version AS head,
                       (summary -> 'terms' ->> 'rehearsal')::bool AS rehearsal
                FROM cursors c JOIN streams USING (stream)
                WHERE stream = $1 AND notified < version FOR UPDATE OF c SKIP LOCKED),
            moved AS (UPDATE cursors SET notified = through FROM stretch WHERE stream = $1),
            queued AS (
                INSERT INTO deliveries (stream, version, next_attempt_at)
                SELECT stream, version, now()
                FROM stretch, LATERAL (SELECT * FROM events_between($1, after + 1, through) ORDER BY version) e
                WHERE type = ANY ($2) AND NOT rehearsal)
            SELECT FROM stretch WHERE through < head";
        let query =
            sqlx::query(sql).bind(stream.0).bind(array(types, |event_type| event_type.name()));
        Ok(!self.db.fetch(query).await?.is_empty())
    }

    /// Takes due deliveries. If this worker dies, they fall due again when `lease` is over.
    pub async fn claim_deliveries(&self, limit: usize, lease: Duration) -> Result<Vec<Claimed>> {
        let sql = select_deliveries!(
            "UPDATE deliveries SET next_attempt_at = now() + make_interval(secs => $2)
             WHERE id = ANY (ARRAY(SELECT id FROM deliveries WHERE next_attempt_at <= now()
                                   ORDER BY next_attempt_at LIMIT $1 FOR UPDATE SKIP LOCKED))
             RETURNING *"
        );
        let query = sqlx::query(sql).bind(limit as i64).bind(lease.as_secs_f64());
        let claimed = deliveries(&self.db.fetch(query).await?)?;
        if claimed.is_empty() {
            return Ok(Vec::new());
        }
        let orders: Vec<_> = claimed.iter().filter_map(|delivery| delivery.order).collect();
        let histories = read_events(&self.finder, &orders).await?;
        let claim = |delivery: Delivery| {
            let events =
                delivery.order.and_then(|order| histories.get(&order)).into_iter().flatten();
            let history =
                events.filter(|event| event.version <= delivery.version).cloned().collect();
            Claimed { delivery, history }
        };
        Ok(claimed.into_iter().rev().map(claim).collect())
    }

    /// Logs attempts, each with the wait before the next: `None` after a success, or to give up.
    pub async fn record_attempts(
        &self,
        attempts: &[(Delivery, Attempt, Option<Duration>)],
    ) -> Result<()> {
        // The hash is compared because a restore may have given the id to another delivery.
        let sql = "UPDATE deliveries d
            SET next_attempt_at = now() + make_interval(secs => n.wait),
                delivered_at = CASE WHEN n.succeeded THEN now() END,
                failures = failures + (NOT n.succeeded)::int,
                attempts = (n.attempt::jsonb || attempts) - 20
            FROM unnest($1::bigint[], $2::bytea[], $3::text[], $4::bool[], $5::float8[])
                 AS n (id, hash, attempt, succeeded, wait)
            WHERE d.id = n.id AND d.id = ANY ($1)
              AND n.hash = (SELECT hash FROM event_at(d.stream, d.version))";
        let query = sqlx::query(sql)
            .bind(array(attempts, |(delivery, ..)| delivery.id))
            .bind(array(attempts, |(delivery, ..)| delivery.hash.0))
            .bind(array(attempts, |(_, attempt, _)| to_json(attempt)))
            .bind(array(attempts, |(_, attempt, _)| attempt.error.is_none()))
            .bind(array(attempts, |(.., wait)| wait.map(|wait| wait.as_secs_f64())));
        self.db.fetch(query).await.map(drop)
    }

    /// Makes a delivery due now, with a fresh schedule of retries.
    pub async fn redeliver(&self, id: i64) -> Result<Option<Delivery>> {
        let sql = select_deliveries!(
            "UPDATE deliveries SET next_attempt_at = now(), delivered_at = NULL, failures = 0
             WHERE id = $1 RETURNING *"
        );
        Ok(deliveries(&self.db.fetch(sqlx::query(sql).bind(id)).await?)?.pop())
    }

    /// Newest first.
    pub async fn deliveries(&self, filter: DeliveryFilter, limit: usize) -> Result<Vec<Delivery>> {
        let sql = match filter.status {
            None => list_deliveries!("true"),
            Some(DeliveryStatus::Pending) => list_deliveries!("next_attempt_at IS NOT NULL"),
            Some(DeliveryStatus::Delivered) => list_deliveries!("delivered_at IS NOT NULL"),
            Some(DeliveryStatus::Failed) => {
                list_deliveries!("next_attempt_at IS NULL AND delivered_at IS NULL")
            }
        };
        let query = sqlx::query(sql)
            .bind(filter.before.unwrap_or(i64::MAX))
            .bind(filter.stream.map(|stream| stream.0))
            .bind(limit as i64);
        deliveries(&self.db.fetch(query).await?)
    }

    /// Pending deliveries, counted up to a million.
    pub async fn delivery_backlog(&self) -> Result<u64> {
        let sql = "SELECT count(*) FROM (SELECT FROM deliveries WHERE next_attempt_at IS NOT NULL LIMIT 1000000) d";
        self.db.fetch_one(sqlx::query(sql)).await?.count(0)
    }
}

//! The write path: lock streams, append their events, move their heads, commit.

use foldhash::HashMap;
use seckill_domain::{Event, Failure, Offer, OfferId, StreamId, Timestamp};

use crate::{
    DetailsUpdate, Encoder, Error, Head, Reading, Replica, Result, Run, Sequel, Store,
    chain::put_field,
    codec::to_json,
    db::Lease,
    details,
    log::read_sequel,
    sql::{Columns, Time, Uuid, array},
};

/// One stream's share of a commit. `offer` is the state after `run`.
pub struct Append<'a> {
    pub offer: &'a Offer,
    pub run: &'a Run,
    pub details: &'a [DetailsUpdate],
}

#[derive(Debug, thiserror::Error)]
pub enum CommitError {
    #[error("nothing was written: {0}")]
    NotWritten(Error),
    /// COMMIT was sent and not answered. Only the log can say what happened.
    #[error("the commit may have happened: {0}")]
    Unknown(Error),
}

impl From<CommitError> for Failure {
    fn from(error: CommitError) -> Self {
        match error {
            CommitError::NotWritten(error) => error.into(),
            CommitError::Unknown(_) => Self::OutcomeUnknown,
        }
    }
}

/// Events that are on disk, handed to readers so that they need not read them back.
#[derive(Debug)]
pub struct Commit {
    pub offer: OfferId,
    pub run: Run,
    /// Whether the worker has something to do for this offer right away.
    pub work_due: bool,
}

impl Commit {
    /// `offer` is the state after `run`.
    pub fn new(offer: &Offer, run: Run) -> Self {
        let summary = offer.summary();
        Self { offer: summary.id.clone(), run, work_due: offer.due(summary.updated_at).is_some() }
    }
}

/// An open transaction that holds streams' write locks. Dropping it closes the connection.
pub struct Locked {
    lease: Lease,
    heads: HashMap<StreamId, Reading>,
}

pub enum CreateOutcome {
    Stored(Run),
    /// The offer's id is taken, or, very rarely, its random number.
    Conflict,
}

impl Store {
    /// Waits up to a second for one stream's lock.
    pub async fn lock(&self, stream: StreamId) -> Result<Locked> {
        self.lock_streams(&[stream], true).await
    }

    /// Locks those of `streams` that are free, and waits for none.
    pub async fn try_lock(&self, streams: &[StreamId]) -> Result<Locked> {
        self.lock_streams(streams, false).await
    }

    async fn lock_streams(&self, streams: &[StreamId], patient: bool) -> Result<Locked> {
        let mut lease = self.db.lease().await?;
        let streams = array(streams, StreamId::to_string).join(",");
        let locking = format!("SELECT * FROM lock_streams('{{{streams}}}', {patient})");
        let rows = match lease.begin(&locking).await {
            Err(Error::LockTimeout) => lease.end("ROLLBACK").await.and(Err(Error::LockTimeout))?,
            rows => rows?,
        };
        let heads = rows.iter().map(|row| {
            let now = Timestamp::from_micros(row.get_as(3)?);
            Ok((row.stream(0)?, Reading { head: row.head(1)?, now }))
        });
        Ok(Locked { lease, heads: heads.collect::<Result<_>>()? })
    }

    /// Ends the session of a writer that has held `stream`'s lock for too long. Postgres' own
    /// timeouts miss a client that froze in the middle of a message. A holder that waits for a
    /// standby is spared: ending it would show a commit that is not yet replicated.
    pub async fn evict_frozen_holder(&self, stream: StreamId) -> Result<bool> {
        let sql = "SELECT pg_terminate_backend(a.pid)
            FROM pg_locks l JOIN pg_stat_activity a USING (pid)
            WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 2
              AND l.classid = 1936026475 AND l.objid = $1::bigint::oid
              AND a.datname = current_database() AND a.usename = current_user
              AND a.xact_start < clock_timestamp() - interval '3 seconds'
              AND a.wait_event IS DISTINCT FROM 'SyncRep'";
        let key = i64::from(stream.0.cast_unsigned());
        Ok(!self.db.fetch(sqlx::query(sql).bind(key)).await?.is_empty())
    }

    /// Stores a new stream with its first event.
    pub async fn create(
        &self,
        offer: &Offer,
        created: &Event,
    ) -> Result<CreateOutcome, CommitError> {
        let summary = offer.summary();
        let mut run =
            Run { stream: summary.stream, previous: Head::default(), records: Vec::new() };
        Encoder::default().push(&mut run, created);
        let mut locked = self.lock(run.stream).await.map_err(CommitError::NotWritten)?;
        let sql = "WITH new AS (
                INSERT INTO streams (stream, offer_id, version, hash, summary, starts_at, updated_at, listed)
                VALUES ($1, $2, 0, '', '{}', now(), now(), false)
                ON CONFLICT DO NOTHING RETURNING stream)
            INSERT INTO cursors (stream) SELECT stream FROM new RETURNING stream";
        let insert = sqlx::query(sql).bind(run.stream.0).bind(summary.id.as_str());
        if locked.lease.fetch(insert).await.map_err(CommitError::NotWritten)?.is_empty() {
            locked.release().await;
            return Ok(CreateOutcome::Conflict);
        }
        locked.commit(&[Append { offer, run: &run, details: &[] }]).await?;
        Ok(CreateOutcome::Stored(run))
    }
}

impl Locked {
    /// The stream's head and the clock, read under its lock. `None` if it was not locked or does
    /// not exist.
    pub fn reading(&self, stream: StreamId) -> Option<Reading> {
        self.heads.get(&stream).copied()
    }

    /// Applies the next page of what other writers appended. `false` if the replica is on a
    /// history that the log no longer has.
    pub async fn advance(&mut self, replica: &mut Replica) -> Result<bool> {
        match read_sequel(&mut self.lease, replica.stream(), replica.head()).await? {
            Sequel::Events(run) => replica.extend(&run).map(|()| true),
            Sequel::Forked => Ok(false),
        }
    }

    pub async fn release(mut self) {
        // If this fails the connection is dropped, which frees the locks as well.
        let _ = self.lease.end("ROLLBACK").await;
    }

    pub async fn commit(mut self, appends: &[Append<'_>]) -> Result<(), CommitError> {
        self.write(appends).await.map_err(CommitError::NotWritten)?;
        self.lease.end("COMMIT").await.map_err(CommitError::Unknown)
    }

    async fn write(&mut self, appends: &[Append<'_>]) -> Result<()> {
        let copy = "COPY events (version, at, stream, schema_version, order_id, buyer_id, type, actor, data, hash)
                    FROM STDIN (FORMAT binary)";
        self.lease.copy_in(copy, &copy_data(appends)).await?;
        details::write(&mut self.lease, appends.iter().flat_map(|append| append.details)).await?;

        let sql = "UPDATE streams s
            SET version = n.version, hash = n.hash, summary = n.summary::json, sale = n.sale,
                starts_at = n.starts_at, updated_at = n.updated_at, listed = n.listed,
                due_at = n.due_at, watch_from = 'epoch'
            FROM unnest($1::int[], $2::bigint[], $3::bytea[], $4::text[], $5::text[],
                        $6::timestamptz[], $7::timestamptz[], $8::bool[], $9::timestamptz[])
                 AS n (stream, version, hash, summary, sale, starts_at, updated_at, listed, due_at)
            WHERE s.stream = n.stream AND s.stream = ANY ($1)";
        let summaries = array(appends, |append| append.offer.summary());
        let move_heads = sqlx::query(sql)
            .bind(array(appends, |append| append.run.stream.0))
            .bind(array(appends, |append| append.run.head().version.cast_signed()))
            .bind(array(appends, |append| append.run.head().hash.0))
            .bind(array(&summaries, to_json))
            .bind(array(&summaries, |summary| summary.terms.sale.as_deref()))
            .bind(array(&summaries, |summary| Time(summary.terms.starts_at)))
            .bind(array(&summaries, |summary| Time(summary.updated_at)))
            .bind(array(&summaries, |summary| summary.is_public() && !summary.settled))
            .bind(array(appends, |append| append.offer.next_due().map(Time)));
        self.lease.fetch(move_heads).await.map(drop)
    }
}

fn copy_data(appends: &[Append<'_>]) -> Vec<u8> {
    let rows: usize = appends.iter().map(|append| append.run.records.len()).sum();
    let mut out = Vec::with_capacity(rows * 384 + 32);
    out.extend_from_slice(b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0");
    for Append { run, .. } in appends {
        for record in &run.records {
            let (at, order) =
                (Time(record.at).wire_bytes(), record.order.map(|id| Uuid(id).wire_bytes()));
            let fields: [Option<&[u8]>; 10] = [
                Some(&record.version.to_be_bytes()),
                Some(at.as_ref()),
                Some(&run.stream.0.to_be_bytes()),
                Some(&record.schema_version.to_be_bytes()),
                order.as_ref().map(AsRef::as_ref),
                record.buyer.as_ref().map(|buyer| buyer.as_bytes()),
                Some(record.event_type.as_bytes()),
                Some(record.actor.as_bytes()),
                Some(record.data.as_bytes()),
                Some(&record.hash.0),
            ];
            out.extend_from_slice(&(fields.len() as i16).to_be_bytes());
            for field in fields {
                put_field(&mut out, field);
            }
        }
    }
    out.extend_from_slice(&(-1i16).to_be_bytes());
    out
}

//! The write path: one call that checks streams' heads, appends their events and commits.

use std::time::{Duration, Instant};

use seckill_domain::{Event, Failure, Offer, OfferId, StreamId, Timestamp};

use crate::{
    Block, DetailsUpdate, Encoder, Error, Head, Result, Run, Store,
    clock::Clock,
    codec::to_json,
    db::{Lease, Query},
    details,
    sql::{Columns, Time, Uuid, array},
};

/// An append without the lock takes no effect later than this after its time. Once that is over,
/// taking the lock shows for certain what became of it.
pub const APPEND_WINDOW: Duration = Duration::from_millis(200);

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
    /// The commit was sent and not confirmed. Only the log can say what happened.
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

pub enum CreateOutcome {
    Stored(Run),
    /// The offer's id is taken, or, very rarely, its random number.
    Conflict,
}

impl Store {
    /// Commits, in one round trip, the appends that were decided on the head that their stream
    /// still has, and returns those streams. It waits for no other writer, and appends nothing unless
    /// `decided_at` has come and is within [`APPEND_WINDOW`].
    pub async fn append(
        &self,
        decided_at: Timestamp,
        appends: &[Append<'_>],
    ) -> Result<Vec<StreamId>, CommitError> {
        let mut lease = self.db.lease().await.map_err(CommitError::NotWritten)?;
        call(&mut lease, &self.clock, Some(decided_at), appends).await.map_err(CommitError::Unknown)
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
                VALUES ($1, $2, 0, $3, '{}', now(), now(), false)
                ON CONFLICT DO NOTHING RETURNING stream)
            INSERT INTO cursors (stream) SELECT stream FROM new RETURNING stream";
        let insert =
            sqlx::query(sql).bind(run.stream.0).bind(summary.id.as_str()).bind(run.previous.hash.0);
        if locked.lease.fetch(insert).await.map_err(CommitError::NotWritten)?.is_empty() {
            locked.release().await;
            return Ok(CreateOutcome::Conflict);
        }
        locked.commit(Append { offer, run: &run, details: &[] }).await?;
        Ok(CreateOutcome::Stored(run))
    }
}

/// Calls the schema's `append`. Under a lock, the time was read and needs no check.
pub(crate) async fn call(
    lease: &mut Lease,
    clock: &Clock,
    decided_at: Option<Timestamp>,
    appends: &[Append<'_>],
) -> Result<Vec<StreamId>> {
    let sql =
        "SELECT * FROM append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15,
        $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31)";
    let query = sqlx::query(sql)
        .bind(decided_at.map(Time))
        .bind(decided_at.map(|at| Time(at.plus(APPEND_WINDOW))));
    let query = bind_blocks(bind_heads(query, appends), appends);
    let query = details::bind(query, appends.iter().flat_map(|append| append.details));
    let sent = Instant::now();
    let row = lease.fetch_one(query).await?;
    clock.saw(sent, Timestamp::from_micros(row.get_as(1)?));
    Ok(array(row.get_as::<Vec<i32>>(0)?, StreamId))
}

/// Whether the commit's index can wait. Not if its events are spread thinly, since each stream
/// that waits costs a search for a buyer one more read.
fn is_rush(appends: &[Append<'_>]) -> bool {
    let events: usize = appends.iter().map(|append| append.run.records.len()).sum();
    events >= 32 && events >= 4 * appends.len()
}

fn bind_heads<'q>(query: Query<'q>, appends: &[Append<'_>]) -> Query<'q> {
    let index_later = is_rush(appends);
    let summaries = array(appends, |append| append.offer.summary());
    query
        .bind(array(appends, |append| append.run.stream.0))
        .bind(array(appends, |append| append.run.previous.hash.0))
        .bind(array(appends, |append| append.run.head().version.cast_signed()))
        .bind(array(appends, |append| append.run.head().hash.0))
        .bind(array(&summaries, to_json))
        .bind(array(&summaries, |summary| summary.terms.sale.as_deref()))
        .bind(array(&summaries, |summary| Time(summary.terms.starts_at)))
        .bind(array(&summaries, |summary| Time(summary.updated_at)))
        .bind(array(&summaries, |summary| summary.is_public() && !summary.settled))
        .bind(array(appends, |append| append.offer.next_due().map(Time)))
        .bind(array(appends, |append| {
            index_later.then_some(append.run.previous.version.cast_signed())
        }))
}

fn bind_blocks<'q>(query: Query<'q>, appends: &[Append<'_>]) -> Query<'q> {
    let (mut blocks, mut streams, mut hashes) = (Vec::new(), Vec::new(), Vec::new());
    let (mut orders, mut first_orders, mut last_orders) = (Vec::new(), Vec::new(), Vec::new());
    for Append { run, .. } in appends {
        for (block, records) in Block::pack(&run.records) {
            streams.push(run.stream.0);
            hashes.push(array(records, |record| record.hash.0).into_flattened());
            first_orders.push(orders.len() as i32 + 1);
            orders.extend(block.order_ids.iter().copied().map(Uuid));
            last_orders.push(orders.len() as i32);
            blocks.push(block);
        }
    }
    query
        .bind(streams)
        .bind(array(&blocks, |block| block.version.cast_signed()))
        .bind(array(&blocks, |block| Time(block.at)))
        .bind(array(&blocks, |block| block.schema_version))
        .bind(array(&blocks, |block| block.created))
        .bind(array(&blocks, |block| block.event_type))
        .bind(array(&blocks, |block| block.actor.as_deref()))
        .bind(array(&blocks, |block| block.data))
        .bind(hashes)
        .bind(first_orders)
        .bind(last_orders)
        // A buyer's id has no control characters.
        .bind(array(&blocks, |block| block.buyer_ids.join("\n")))
        .bind(orders)
}

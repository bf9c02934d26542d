//! The first half of a commit: locking streams, and reading what the decisions depend on.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use seckill_domain::{PaymentId, PaymentOwners, StreamId, Timestamp};

use super::{block_columns, unpack_rows};
use crate::{
    Head, Log, Record, Result,
    db::Lease,
    sql::{Columns, array},
};

/// How long the locks are wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only while the heads are read. That shows that no commit of theirs is still under way.
    Read,
    /// Until the transaction ends.
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockState {
    /// Locked, at this head.
    At(Head),
    NoSuchStream,
    /// Another writer kept the lock for the whole wait.
    TimedOut,
    /// The lock was not free, and was not waited for because an earlier wait had timed out.
    Busy,
}

pub struct Locked<T> {
    /// One for each stream that was asked for, in that order.
    pub states: Vec<LockState>,
    /// The database's clock under the locks, in the whole milliseconds that events have.
    pub now: Timestamp,
    /// The heads and the clock were read after this instant.
    pub read_after: Instant,
    pub transaction: T,
}

/// A connection on which streams were locked. Dropping it while it holds them closes it.
pub struct Transaction {
    pub(super) lease: Lease,
    pub(super) access: Access,
}

impl Log {
    /// Takes the locks in the order given, in one round trip, waiting up to `patience` for each.
    /// Each stream comes with a version that an earlier lock has found it to have, or 0.
    pub async fn lock(
        &self,
        streams: &[(StreamId, u64)],
        access: Access,
        patience: Duration,
    ) -> Result<Locked<Transaction>> {
        let wanted = array(streams, |(stream, _)| stream.to_string()).join(",");
        let (seen, millis) =
            (array(streams, |(_, seen)| seen.to_string()).join(","), patience.as_millis());
        let sql = format!("SELECT * FROM lock_streams('{{{wanted}}}', '{{{seen}}}', '{millis}ms')");
        let mut lease = self.db.lease().await?;
        let sent = Instant::now();
        let rows = match access {
            Access::Read => lease.transact(&sql).await?,
            Access::Write => lease.begin(&sql).await?,
        };
        let states = rows.iter().map(|row| {
            Ok(match row.get_as(0)? {
                "timed_out" => LockState::TimedOut,
                "busy" => LockState::Busy,
                _ if row.get_as::<Option<i64>>(1)?.is_none() => LockState::NoSuchStream,
                _ => LockState::At(row.head(1)?),
            })
        });
        let first = rows.first().ok_or(sqlx::Error::RowNotFound)?;
        let waited = Duration::from_micros(first.get_as::<i64>(4)?.max(0).unsigned_abs());
        Ok(Locked {
            states: states.collect::<Result<_>>()?,
            now: Timestamp::from_millis(Timestamp::from_micros(first.get_as(3)?).millis()),
            read_after: Instant::now().min(sent + waited),
            transaction: Transaction { lease, access },
        })
    }

    /// Ends the sessions of writers that have held any of these locks for too long, and returns
    /// how many. Postgres' own timeouts miss a client that froze in the middle of a message. A
    /// holder that waits for a standby is spared: ending it would show a commit that is not yet
    /// replicated.
    pub async fn evict_frozen_holders(&self, streams: &[StreamId]) -> Result<usize> {
        let sql = "SELECT pg_terminate_backend(a.pid) FROM pg_stat_activity a
            WHERE a.datname = current_database() AND a.usename = current_user
              AND a.xact_start < clock_timestamp() - interval '3 seconds'
              AND a.wait_event IS DISTINCT FROM 'SyncRep'
              AND a.pid IN (SELECT pid FROM pg_locks
                            WHERE locktype = 'advisory' AND granted AND objsubid = 2
                              AND classid = 1936026475 AND objid::bigint = ANY ($1))";
        let keys = array(streams, |stream| i64::from(stream.0.cast_unsigned()));
        Ok(self.db.fetch(sqlx::query(sql).bind(keys)).await?.len())
    }
}

impl Transaction {
    /// For each `(stream, after, through)`, the blocks that end in that stretch, unchecked.
    pub async fn events_between(
        &mut self,
        stretches: &[(StreamId, u64, u64)],
    ) -> Result<HashMap<StreamId, Vec<Record>>> {
        let sql = concat!(
            "SELECT ",
            block_columns!(),
            " FROM unnest($1::int[], $2::bigint[], $3::bigint[]) stretch (stream, after, through),
              LATERAL (SELECT * FROM blocks WHERE stream = stretch.stream AND version > after
                       AND version <= through ORDER BY version) b"
        );
        let query = sqlx::query(sql)
            .bind(array(stretches, |(stream, ..)| stream.0))
            .bind(array(stretches, |(_, after, _)| after.cast_signed()))
            .bind(array(stretches, |(.., through)| through.cast_signed()));
        let room = |(stream, after, through): &(_, u64, u64)| {
            (*stream, Vec::with_capacity((through - after) as usize))
        };
        let mut found: HashMap<_, _> = stretches.iter().map(room).collect();
        unpack_rows(
            &self.lease.fetch(query).await?,
            |_| true,
            |stream, record| {
                found.entry(stream).or_default().push(record);
            },
        )?;
        Ok(found)
    }

    /// The orders that any of these payments have been reported on.
    pub async fn payment_owners(&mut self, payments: &[&PaymentId]) -> Result<PaymentOwners> {
        let sql = "SELECT payment_id, order_id FROM payments WHERE payment_id = ANY ($1)";
        let mut owners = PaymentOwners::default();
        for row in
            self.lease.fetch(sqlx::query(sql).bind(array(payments, |id| id.as_str()))).await?
        {
            if let Some(order) = row.order(1)? {
                owners.insert(row.parsed(0)?, order);
            }
        }
        Ok(owners)
    }

    pub async fn release(mut self) {
        if self.access == Access::Write {
            // If this fails the connection is dropped, which frees the locks as well.
            let _ = self.lease.end("ROLLBACK").await;
        }
    }
}

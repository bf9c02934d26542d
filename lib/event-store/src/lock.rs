//! A stream's write lock, for a writer that must first learn what others appended.

use std::{sync::Arc, time::Instant};

use seckill_domain::{StreamId, Timestamp};

use crate::{
    Append, CommitError, Error, Reading, Replica, Result, Sequel, Store, append, clock::Clock,
    db::Lease, log::read_sequel, sql::Columns,
};

/// An open transaction that holds a stream's write lock. Dropping it closes the connection.
pub struct Locked {
    pub(crate) lease: Lease,
    clock: Arc<Clock>,
    /// The head and the clock, read under the lock. `None` if there is no such stream.
    pub reading: Option<Reading>,
    /// The reading was made during every request that had arrived by this instant.
    pub read_after: Instant,
}

impl Store {
    /// Waits up to a second.
    pub async fn lock(&self, stream: StreamId) -> Result<Locked> {
        let mut lease = self.db.lease().await?;
        let sent = Instant::now();
        let rows = match lease.begin(&format!("SELECT * FROM lock_stream({stream})")).await {
            Err(Error::LockTimeout) => lease.end("ROLLBACK").await.and(Err(Error::LockTimeout))?,
            rows => rows?,
        };
        let (reading, read_after) = match rows.first() {
            Some(row) => {
                let (now, after) = self.clock.saw(sent, Timestamp::from_micros(row.get_as(2)?));
                (Some(Reading { head: row.head(0)?, now }), after)
            }
            None => (None, sent),
        };
        Ok(Locked { lease, clock: Arc::clone(&self.clock), reading, read_after })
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
}

impl Locked {
    /// Applies the next page of what other writers appended. `false` if the replica is on a
    /// history that the log no longer has.
    pub async fn advance(&mut self, replica: &mut Replica) -> Result<bool> {
        match read_sequel(&mut self.lease, replica.stream(), replica.head()).await? {
            Sequel::Events(run) => replica.extend(&run).map(|()| true),
            Sequel::Forked => Ok(false),
        }
    }

    pub async fn release(mut self) {
        // If this fails the connection is dropped, which frees the lock as well.
        let _ = self.lease.end("ROLLBACK").await;
    }

    pub async fn commit(mut self, append: Append<'_>) -> Result<(), CommitError> {
        let appended = append::call(&mut self.lease, &self.clock, None, &[append]).await;
        if appended.map_err(CommitError::NotWritten)?.is_empty() {
            let moved = Error::Unexpected("a stream's head moved under its lock".to_owned());
            return Err(CommitError::NotWritten(moved));
        }
        self.lease.end("COMMIT").await.map_err(CommitError::Unknown)
    }
}

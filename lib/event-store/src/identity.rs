//! Which database this is. Redis and NATS may be shared with another one, even with a copy.

use std::{sync::Arc, time::Duration};

use parking_lot::RwLock;

use crate::{Result, db::Db, next_tick, sql::Columns};

/// A copy of the database has the same contents, so the id is made of what a copy does not share:
/// the server's start time and port, the database's name, and the OID of the table `offers`.
const RUNNING_ID: &str = "SELECT left(encode(sha256(convert_to(concat_ws(' ',
        extract(epoch FROM pg_postmaster_start_time()), current_setting('port'), current_database(),
        to_regclass('offers')::oid), 'UTF8')), 'hex'), 16)";

#[derive(Clone)]
pub struct Identity {
    db: Db,
    running_id: Arc<RwLock<Arc<str>>>,
}

impl Identity {
    pub(crate) fn new(db: Db) -> Self {
        Self { db, running_id: Arc::default() }
    }

    /// Names this database in the current run of its server. It changes with a restart or a
    /// failover, so it suits only what can be rebuilt. Empty before the first [`Identity::refresh`].
    pub fn running_id(&self) -> Arc<str> {
        Arc::clone(&self.running_id.read())
    }

    pub async fn refresh(&self) -> Result<()> {
        let row = self.db.fetch_one(sqlx::query(RUNNING_ID)).await?;
        *self.running_id.write() = row.get_as::<&str>(0)?.into();
        Ok(())
    }

    /// Runs until it is dropped. While Postgres is away, the last id stands.
    pub async fn keep_fresh(self) {
        loop {
            next_tick(Duration::from_millis(500)).await;
            let _ = self.refresh().await;
        }
    }

    /// The running id under which the deployment was last registered; empty if it never was.
    pub async fn registered_running_id(&self) -> Result<String> {
        self.db.fetch_one(sqlx::query("SELECT running_id FROM deployment")).await?.get_as(0)
    }

    /// Records where the database runs now, and returns the deployment's id. That lasts over a
    /// restart, a failover and a restore at the same address. It is new for a database that is
    /// reached at another address, or that `is_copy` of one that is still running.
    pub async fn register_deployment(&self, is_copy: bool) -> Result<String> {
        let sql = "UPDATE deployment SET running_id = $1,
                id = CASE WHEN running_id = $1 OR $2 = ANY (addresses) AND NOT $3 THEN id
                          ELSE left(gen_random_uuid()::text, 8) END,
                addresses = CASE WHEN $2 = ANY (addresses) THEN addresses
                                 WHEN running_id = $1 THEN addresses || $2 ELSE ARRAY[$2] END
            RETURNING id";
        let query = sqlx::query(sql).bind(self.running_id().to_string()).bind(self.db.address());
        self.db.change_one(query.bind(is_copy)).await?.get_as(0)
    }
}

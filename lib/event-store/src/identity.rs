//! Which database this is. Redis and NATS may be shared with another one, even with a copy.

use std::{sync::Arc, time::Duration};

use parking_lot::RwLock;

use crate::{Result, db::Db, sql::Columns};

/// A copy has the same contents, so the id is made of what no copy shares: when and where the
/// server was started, and which of its tables holds the offers.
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

    /// Names the database as it was last seen running. It changes with a restart or a failover, so
    /// it suits only what can be rebuilt. Empty before the first [`Identity::refresh`].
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
            tokio::time::sleep(Duration::from_millis(500)).await;
            let _ = self.refresh().await;
        }
    }

    /// Names the deployment. It lasts over a restart, a failover and a restore at the same address,
    /// and is new for a copy that is reached at another one.
    pub async fn deployment_id(&self) -> Result<String> {
        let sql = "UPDATE deployment SET running_id = $1,
                id = CASE WHEN running_id = $1 OR $2 = ANY (addresses) THEN id
                          ELSE left(gen_random_uuid()::text, 8) END,
                addresses = CASE WHEN $2 = ANY (addresses) THEN addresses
                                 WHEN running_id = $1 THEN addresses || $2 ELSE ARRAY[$2] END
            RETURNING id";
        self.refresh().await?;
        let query = sqlx::query(sql).bind(self.running_id().to_string()).bind(self.db.address());
        self.db.fetch_one(query).await?.get_as(0)
    }
}

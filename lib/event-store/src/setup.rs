//! What a process does once, at its start.

use sqlx::{Connection, Executor};

use crate::{Error, Result, Store};

impl Store {
    /// Brings the schema up to date. Instances that start together take turns.
    pub async fn migrate(&self) -> Result<()> {
        let mut connection = self.db.connect_once().await?;
        let mut transaction = connection.begin().await?;
        // The key is "seck" in ASCII, as in `lock_stream`.
        transaction.execute("SELECT pg_advisory_xact_lock(1936026475)").await?;
        let migrator = seckill_migrations::migrator();
        let migrated = migrator.run_direct(None, &mut *transaction, false).await;
        migrated.map_err(|error| Error::Unexpected(error.to_string()))?;
        if self.db.is_pooled() {
            // The migrator prepares statements, which would stay behind on the pooler's server.
            transaction.execute("DEALLOCATE ALL").await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Fails with the reason if Postgres cannot be reached.
    pub async fn check_connection(&self) -> Result<()> {
        Ok(self.db.connect_once().await?.close().await?)
    }

    /// False if the server was told not to, which no transaction can override.
    pub async fn syncs_to_disk(&self) -> Result<bool> {
        let sql = "SELECT WHERE current_setting('fsync')::bool";
        Ok(!self.db.fetch(sqlx::query(sql)).await?.is_empty())
    }
}

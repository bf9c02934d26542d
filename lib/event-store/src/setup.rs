//! What a process does once, at its start.

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, Row, migrate::MigrateError};

use crate::{Error, Result, Store, db::find_schema};

impl Store {
    /// Brings the schema up to date. Instances that start together take turns.
    pub async fn migrate(&self) -> Result<()> {
        let mut connection = self.connect_checked().await?;
        let mut transaction = connection.begin().await?;
        // The key is "seck" in ASCII, as in `lock_streams`. A role's own time limit is for requests.
        transaction
            .execute("SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(1936026475)")
            .await?;
        let schema = find_schema(&mut transaction).await?;
        transaction.execute(AssertSqlSafe(format!("SET LOCAL search_path = {schema}"))).await?;
        if transaction.fetch_one("SELECT current_schema() IS NULL").await?.try_get(0)? {
            transaction.execute("CREATE SCHEMA seckill").await.map_err(|error| {
                Error::Unexpected(format!(
                    "cannot create the schema seckill ({error}); have an administrator run \
                     CREATE SCHEMA seckill AUTHORIZATION <this role>"
                ))
            })?;
        }
        let migrator = seckill_migrations::migrator();
        match migrator.run_direct(None, &mut *transaction, false).await {
            Err(MigrateError::ExecuteMigration(error, _)) => return Err(error.into()),
            migrated => migrated.map_err(|error| Error::Unexpected(error.to_string()))?,
        }
        if self.db.is_pooled() {
            // The migrator prepares statements, which would stay behind on the pooler's server.
            transaction.execute("DEALLOCATE ALL").await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Fails with the reason if Postgres cannot be reached, or does not hold this release's format.
    pub async fn check_connection(&self) -> Result<()> {
        self.connect_checked().await?.close().await?;
        let is_migrated = "SELECT WHERE to_regclass('heads') IS NOT NULL";
        match self.db.fetch(sqlx::query(is_migrated)).await?.is_empty() {
            true => Err(Error::Unexpected(
                "seckill's tables are missing, hidden from this role, or of an earlier release; \
                 run `seckill migrate`"
                    .to_owned(),
            )),
            false => Ok(()),
        }
    }

    /// Any other encoding would fail a whole commit for one buyer's id.
    async fn connect_checked(&self) -> Result<PgConnection> {
        let mut connection = self.db.connect_once().await?;
        match connection.fetch_one("SHOW server_encoding").await?.try_get(0)? {
            "UTF8" => Ok(connection),
            other => Err(Error::Unexpected(format!(
                "the database's encoding is {other}, and seckill needs UTF8; make one with \
                 CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0"
            ))),
        }
    }

    /// False if the server was told not to, which no transaction can override.
    pub async fn syncs_to_disk(&self) -> Result<bool> {
        let sql = "SELECT WHERE current_setting('fsync')::bool";
        Ok(!self.db.fetch(sqlx::query(sql)).await?.is_empty())
    }
}

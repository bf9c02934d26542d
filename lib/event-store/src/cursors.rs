//! The worker's progress through each stream, and which streams it still needs to watch.

use seckill_domain::StreamId;

use crate::{Head, Result, Store, sql::array};

impl Store {
    /// Records that JetStream has each stream up to a place. A place that the log does not have,
    /// as after a restore, is ignored.
    pub async fn mark_relayed(&self, places: &[(StreamId, Head)]) -> Result<()> {
        let sql = "WITH confirmed AS (
                SELECT c.stream, n.version
                FROM unnest($1::int[], $2::bigint[], $3::bytea[]) AS n (stream, version, hash)
                JOIN cursors c ON c.stream = n.stream AND c.relayed < n.version
                WHERE n.hash = (SELECT hash FROM event_at(n.stream, n.version))
                FOR UPDATE OF c SKIP LOCKED)
            UPDATE cursors c SET relayed = confirmed.version FROM confirmed WHERE c.stream = confirmed.stream";
        let query = sqlx::query(sql)
            .bind(array(places, |(stream, _)| stream.0))
            .bind(array(places, |(_, head)| head.version.cast_signed()))
            .bind(array(places, |(_, head)| head.hash.0));
        self.db.fetch(query).await.map(drop)
    }

    /// Stops the frequent scanning of quiet streams, until their next deadline or append.
    pub async fn rest_quiet_streams(&self, webhooks: bool) -> Result<()> {
        let sql = "UPDATE streams SET watch_from = due_at WHERE stream IN (
                SELECT stream FROM streams s JOIN cursors c USING (stream)
                WHERE watch_from <= now() AND updated_at < now() - interval '10 seconds'
                  AND (due_at IS NULL OR due_at > now())
                  AND indexed_to IS NULL AND relayed = version AND (notified = version OR NOT $1)
                FOR NO KEY UPDATE OF s SKIP LOCKED)";
        self.db.fetch(sqlx::query(sql).bind(webhooks)).await.map(drop)
    }

    /// Watches again the streams that went quiet while no worker was sending webhooks.
    pub async fn wake_unnotified_streams(&self) -> Result<()> {
        let sql = "UPDATE streams SET watch_from = 'epoch' WHERE stream IN (
                SELECT stream FROM streams s JOIN cursors c USING (stream)
                WHERE notified < version AND watch_from IS DISTINCT FROM 'epoch'
                FOR NO KEY UPDATE OF s SKIP LOCKED)";
        self.db.fetch(sqlx::query(sql)).await.map(drop)
    }
}

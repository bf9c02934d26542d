//! Keeping `order_index` whole: adding what a rush left out, and what was lost.

use seckill_domain::{OrderId, StreamId};

use crate::{Result, Store, sql::Columns};

/// Events compared with the index in one statement.
const STRETCH: usize = 20_000;

/// The entries that the index lacks and should have, for the blocks of one stretch.
macro_rules! select_lost {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " SELECT entry.* FROM blocks b, index_entries(b) entry
              WHERE b.stream = $1 AND b.version > $2 AND b.version <= $3
                AND b.version <= (SELECT coalesce(indexed_to, version) FROM streams WHERE stream = $1)
                AND NOT EXISTS (SELECT FROM order_index i
                                WHERE i.order_id = entry.order_id AND i IS NOT DISTINCT FROM entry OFFSET 0) ",
            $after
        )
    };
}

impl Store {
    /// Indexes the next stretch of what a rush left. Returns whether more is left for this caller.
    pub async fn index_orders(&self, stream: StreamId) -> Result<bool> {
        let query = sqlx::query("SELECT index_orders($1)").bind(stream.0);
        self.db.fetch_one(query).await?.get_as(0)
    }

    /// The orders with an event up to version `last` that the index has lost. With `mend`, it gets
    /// them back.
    pub async fn check_index(
        &self,
        stream: StreamId,
        last: u64,
        mend: bool,
    ) -> Result<Vec<OrderId>> {
        let sql = match mend {
            true => select_lost!("INSERT INTO order_index", "RETURNING *"),
            false => select_lost!("", ""),
        };
        let mut lost = Vec::new();
        for after in (0..last.cast_signed()).step_by(STRETCH) {
            let query = sqlx::query(sql).bind(stream.0).bind(after).bind(after + STRETCH as i64);
            for row in self.db.fetch(query).await? {
                lost.extend(row.order(1)?);
            }
        }
        lost.sort_unstable();
        lost.dedup();
        Ok(lost)
    }
}

//! The SQL schema. A released migration is never edited: a change is a new file in `sql/`.

use sqlx::migrate::Migrator;

/// The caller holds a transaction-level lock; sqlx's own lock is per session, which a
/// connection pooler would break.
pub fn migrator() -> Migrator {
    let mut migrator = sqlx::migrate!("./sql");
    migrator.set_locking(false);
    migrator
}

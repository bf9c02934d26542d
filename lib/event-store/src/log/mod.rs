//! The log: its streams' heads, reading them, and appending to them.

mod append;
mod cursors;
mod heads;
mod lock;
mod read;
mod replica;
mod rows;
mod verify;

use std::sync::Arc;

pub use append::{Append, Commit, CommitError, CreateOutcome};
pub(crate) use cursors::{move_cursor, moving_cursor};
pub use heads::{Heads, LastChange, Reading, SCAN_INTERVAL, Scope, StreamHead};
pub use lock::{Access, LockState, Locked, Transaction, Wanted};
pub use read::{EventsAfter, Until};
pub(crate) use read::{is_full_page, page_from};
pub use replica::Replica;
pub(crate) use rows::{block_columns, blocks_at, records_at, unpack_rows};
use seckill_domain::StreamId;
pub use verify::{Problem, Verdict, Verifier};

use crate::{Batcher, Result, db::Db};

#[derive(Clone)]
pub struct Log {
    db: Db,
    heads: Arc<Batcher<StreamId, Result<Option<Reading>>>>,
}

impl Log {
    pub(crate) fn new(db: Db) -> Self {
        Self { heads: Arc::new(Batcher::of_lookups(db.clone(), heads::read_many)), db }
    }
}

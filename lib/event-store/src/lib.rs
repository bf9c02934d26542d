//! Everything that seckill keeps in Postgres, and all of its SQL.
//!
//! The log is append-only and hash-chained, one stream for each offer. A stream's head is its
//! (version, hash): after a restore a version can be reused, a hash cannot. Every call has a
//! deadline, and a connection that missed one is never used again.

mod append;
mod batcher;
mod block;
mod chain;
mod clock;
mod codec;
mod cursors;
mod db;
mod deliveries;
mod details;
mod finder;
mod heads;
mod index;
mod lines;
mod lock;
mod log;
mod offers;
mod orders;
mod replica;
mod search;
mod setup;
mod sql;
mod verify;

use std::sync::Arc;

pub use append::{APPEND_WINDOW, Append, Commit, CommitError, CreateOutcome};
pub use batcher::{Batcher, let_queue_fill};
pub use block::Block;
pub use chain::{Hash, Head, Record, Run};
pub use codec::{Decoder, Encoder};
pub use deliveries::{Attempt, Claimed, Delivery, DeliveryFilter, DeliveryStatus};
pub use details::{Details, DetailsUpdate};
pub use heads::{Heads, Reading, Scope, StreamHead};
pub use lines::{ExportLine, LineWriter};
pub use lock::Locked;
pub use log::{Sequel, Until};
pub use offers::{OfferCursor, Snapshot};
pub use replica::Replica;
pub use search::{OrderFilter, OrderPage, SearchCursor};
use seckill_domain::{Failure, OfferId, Order, OrderId, StreamId};
pub use verify::{Problem, Verdict, Verifier};

use crate::{clock::Clock, db::Db, finder::Finder};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Worth retrying.
    #[error("Postgres is unavailable: {0}")]
    Unavailable(String),
    #[error("too many requests are waiting for Postgres")]
    Overloaded,
    #[error("a stream is locked by another writer")]
    LockTimeout,
    #[error("event {version} of stream {stream} cannot be used: {reason}")]
    Damaged { stream: StreamId, version: u64, reason: String },
    #[error("{0}")]
    Unexpected(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Unavailable(_) => Self::Unavailable,
            Error::Overloaded | Error::LockTimeout => Self::Overloaded,
            Error::Damaged { .. } | Error::Unexpected(_) => Self::Internal(error.to_string()),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A handle to one bounded pool. Roles that must not starve each other take one each.
#[derive(Clone)]
pub struct Store {
    db: Db,
    clock: Arc<Clock>,
    finder: Finder,
    merged: Arc<Merged>,
}

/// Look-ups that many requests make at once, each kind merged into one query.
struct Merged {
    heads: Batcher<StreamId, Result<Option<Reading>>>,
    offers: Batcher<OfferId, Result<Option<Snapshot>>>,
    orders: Batcher<OrderId, Result<Option<Order>>>,
}

impl Store {
    /// Checks the URL; connections are made when they are needed.
    pub fn open(url: &str, max_connections: u32) -> Result<Self> {
        let db = Db::open(url, max_connections)?;
        let finder = Finder::start(db.clone());
        let merged = Merged {
            heads: Batcher::of_lookups(db.clone(), heads::read_many),
            offers: Batcher::of_lookups(db.clone(), offers::read_many),
            orders: Batcher::of_lookups(finder.clone(), orders::read_many),
        };
        Ok(Self { db, clock: Arc::default(), finder, merged: Arc::new(merged) })
    }
}

//! Everything that seckill keeps in Postgres, and all of its SQL.
//!
//! The log is append-only and hash-chained, one stream for each offer. A stream's head is its
//! (version, hash): after a restore a version can be reused, a hash cannot. Every call has a
//! deadline, and a connection that missed one is never used again. A damaged event fails only the
//! calls that need it.

mod address;
mod batcher;
mod db;
mod deliveries;
mod erasure;
mod format;
mod identity;
mod inspection;
mod lists;
mod log;
mod monitor;
mod offers;
mod orders;
mod personal_data;
mod providers;
mod receivers;
mod schema;
mod setup;
mod sql;
mod ticks;

pub use address::{Address, Certificates, ClientCertificate};
pub use batcher::{Batcher, let_queue_fill};
pub use deliveries::{Attempt, Deliveries, Delivery, DeliveryFilter, DeliveryStatus, Urgency};
pub use erasure::Erasure;
pub use format::{Block, Decoder, Encoder, ExportLine, Hash, Head, LineWriter, Record, Run};
pub use identity::Identity;
pub use inspection::{Inspection, ServerFacts};
pub use lists::{Ban, List, ListChange, ListCursor, ListSize, ListTally, Lists};
pub use log::{
    Access, Append, Commit, CommitError, CreateOutcome, EventsAfter, Heads, LastChange, LockState,
    Locked, Log, Problem, Reading, Replica, SCAN_INTERVAL, Scope, StreamHead, Transaction, Until,
    Verdict, Verifier, Wanted,
};
pub use monitor::{Monitor, Writes};
pub use offers::{OfferCursor, Offers, Snapshot};
pub use orders::{
    LedgerPage, Moment, Movement, OrderFilter, OrderPage, Orders, SaleChanges, SaleCursor,
    SearchCursor,
};
pub use personal_data::{Comparison, Details, DetailsUpdate, DetailsWrite, PersonalData};
pub use providers::{
    PaymentSession, PaymentSessions, ProviderRefund, ProviderRefunds, RefundFilter, RefundRequest,
    RefundState, SessionStatus,
};
pub use receivers::{ANNOUNCE_EVERY, Receiver};
pub use schema::{MissingRights, Schema, SchemaMismatch};
use seckill_domain::{Failure, StreamId};
pub use ticks::next_tick;

use crate::db::Db;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Worth retrying.
    #[error("Postgres is unavailable: {0}")]
    Unavailable(String),
    #[error("too many requests are waiting for Postgres")]
    Overloaded,
    /// Nothing was written, and the same transaction may succeed now.
    #[error("another transaction was in the way: {0}")]
    Conflict(String),
    #[error("event {version} of stream {stream} cannot be used: {reason}")]
    Damaged { stream: StreamId, version: u64, reason: String },
    #[error("{0}")]
    Unexpected(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Unavailable(_) => Self::Unavailable,
            Error::Overloaded | Error::Conflict(_) => Self::Overloaded,
            Error::Damaged { .. } | Error::Unexpected(_) => Self::Internal(error.to_string()),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One bounded pool of connections, and a handle for each job that is done through it. Roles that
/// must not starve each other take one each.
#[derive(Clone)]
pub struct Store {
    pub log: Log,
    pub offers: Offers,
    pub orders: Orders,
    pub deliveries: Deliveries,
    pub personal_data: PersonalData,
    pub lists: Lists,
    pub payment_sessions: PaymentSessions,
    pub provider_refunds: ProviderRefunds,
    pub identity: Identity,
    db: Db,
}

impl Store {
    /// Checks the URL; connections are made when they are needed.
    pub fn open(url: &str, max_connections: u32) -> Result<Self> {
        Self::at(Address::new(url, &Certificates::default())?, max_connections)
    }

    pub fn at(address: Address, max_connections: u32) -> Result<Self> {
        let db = Db::open(address, max_connections)?;
        Ok(Self {
            log: Log::new(db.clone()),
            offers: Offers::new(db.clone()),
            orders: Orders::new(db.clone()),
            deliveries: Deliveries::new(db.clone()),
            personal_data: PersonalData::new(db.clone()),
            lists: Lists::new(db.clone()),
            payment_sessions: PaymentSessions::new(db.clone()),
            provider_refunds: ProviderRefunds::new(db.clone()),
            identity: Identity::new(db.clone()),
            db,
        })
    }
}

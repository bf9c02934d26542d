use seckill_domain::{BeaconSignature, Digest, EntryOutcome, OrderStatus, Sku, Summary, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DrawStatus {
    Open,
    /// The entries are fixed, and the randomness is awaited.
    Closed,
    Drawn,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Draw {
    pub status: DrawStatus,
    /// The entries so far, or those that stood at the close.
    pub entries: u64,
    /// The hash of their tickets, sorted and joined. Null while the draw is open.
    #[schema(value_type = Option<schema::Digest>, required)]
    pub digest: Option<Digest>,
    /// Null until the draw is made.
    #[schema(value_type = Option<schema::Digest>, required)]
    pub randomness: Option<Digest>,
    /// Null if the randomness is local.
    #[schema(required)]
    pub beacon: Option<Beacon>,
    /// When entries close.
    #[schema(value_type = schema::Time)]
    pub at: Timestamp,
    /// When the digest was recorded.
    #[schema(value_type = Option<schema::Time>, required)]
    pub closed_at: Option<Timestamp>,
    /// When the randomness can first be had. A draw that is still `closed` later is waiting for it.
    #[schema(value_type = schema::Time)]
    pub randomness_at: Timestamp,
    /// The offer ended before the draw was made, so it never will be.
    pub called_off: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Beacon {
    /// The hash by which drand names the chain.
    #[schema(value_type = schema::Digest)]
    pub chain: Digest,
    pub round: u64,
    /// Null until the draw is made.
    #[schema(value_type = Option<String>, required)]
    pub signature: Option<BeaconSignature>,
}

impl Draw {
    /// `None` if the offer has no draw.
    pub fn of(summary: &Summary, now: Timestamp) -> Option<Self> {
        let (terms, progress) = (summary.terms.draw.as_ref()?, summary.draw.as_deref());
        let seed = progress.and_then(|progress| progress.seed);
        let waiting = summary.orders_with(OrderStatus::Waiting);
        Some(Self {
            status: match (progress, seed) {
                (None, _) => DrawStatus::Open,
                (_, None) => DrawStatus::Closed,
                _ => DrawStatus::Drawn,
            },
            entries: progress.map_or(waiting, |progress| progress.closing.entries),
            digest: progress.map(|progress| progress.closing.digest),
            randomness: seed.map(|seed| seed.randomness),
            beacon: terms.chain.as_ref().map(|chain| Beacon {
                chain: chain.hash(),
                round: chain.round_for(terms.at),
                signature: seed.and_then(|seed| seed.signature),
            }),
            at: terms.at,
            closed_at: progress.map(|progress| progress.closed_at),
            randomness_at: terms.randomness_at(),
            called_off: seed.is_none() && summary.has_ended(now),
        })
    }
}

/// What anyone may know of an entry.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Ticket {
    #[schema(value_type = schema::Digest)]
    pub ticket: Digest,
    #[schema(value_type = String)]
    pub sku: Sku,
    pub quantity: u32,
    /// `won` stays, even if the order is never paid, unless staff void or cancel it.
    #[schema(value_type = schema::EntryOutcome)]
    pub outcome: EntryOutcome,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BeaconRound {
    /// The round's signature, as a drand relay gives it.
    #[schema(value_type = String, pattern = "^[0-9a-fA-F]{96}$")]
    pub signature: BeaconSignature,
}

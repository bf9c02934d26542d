//! Each suite prints its tables as Markdown on standard output.

mod aftermath;
mod fairness;
mod idle;
mod large;
mod latency;
mod lists;
mod opening;
mod pressure;
mod routes;
mod rush;
mod shapes;
mod snapshot;
mod upgrade;

use anyhow::Result;

use crate::{Args, lab::Lab};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Suite {
    /// One hot offer: seckill, the rivals and the floor, in alternating rounds
    Rush,
    /// seckill against tuned Redis with addresses, instances, many offers and slow commits
    Shapes,
    /// 200,000 buyers for 500 units, each on a new connection, against the floor
    Opening,
    /// Open loop at half of tuned Redis's capacity
    Latency,
    /// An offer with a million orders: rate, memory, cold load, audit, export and search
    Large,
    /// Entries and audiences beside plain reservations, and a draw of a million entries
    Fairness,
    /// Reports, searches and exports for a sale of 200 offers and a million orders
    Aftermath,
    /// Losers, mass expiry, long polls, slow clients and random ids
    Pressure,
    /// Payments while 18,000 connections ask for more than the server can do
    Overload,
    /// The list of sales beside the list of offers, with 10,000 live offers
    Lists,
    /// Postgres' cost while a backup holds a snapshot for six minutes
    Snapshot,
    /// Every other route
    Routes,
    /// Ten thousand finished offers and no traffic
    Idle,
    /// Migrating a million orders; needs --first-release
    Upgrade,
}

impl Suite {
    pub async fn run(self, lab: &mut Lab, args: &Args) -> Result<()> {
        let rounds = args.runs.unwrap_or(5);
        match self {
            Self::Rush => rush::run(lab, args, rounds).await,
            Self::Shapes => shapes::run(lab, args).await,
            Self::Opening => opening::run(lab, args).await,
            Self::Latency => latency::run(lab, rounds).await,
            Self::Large => large::run(lab, rounds).await,
            Self::Fairness => fairness::run(lab, args).await,
            Self::Aftermath => aftermath::run(lab, args).await,
            Self::Pressure => pressure::run(lab).await,
            Self::Overload => pressure::overload(lab, args).await,
            Self::Lists => lists::run(lab, args).await,
            Self::Snapshot => snapshot::run(lab, args).await,
            Self::Routes => routes::run(lab).await,
            Self::Idle => idle::run(lab).await,
            Self::Upgrade => upgrade::run(lab, args.first_release.as_deref()).await,
        }
    }
}

/// The numbers below `count`, once for each round and backwards in every other one, so that a
/// machine that grows faster or slower favours none of them.
fn alternating(rounds: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..rounds).flat_map(move |round| {
        (0..count).map(move |place| if round % 2 == 0 { place } else { count - 1 - place })
    })
}

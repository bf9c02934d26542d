//! Each suite prints its tables as Markdown on standard output.

mod idle;
mod large;
mod latency;
mod pressure;
mod routes;
mod rush;

use anyhow::Result;

use crate::{Args, lab::Lab};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Suite {
    /// One hot offer: seckill, the rivals and the floor, in alternating rounds
    Rush,
    /// Open loop at half of tuned Redis's capacity
    Latency,
    /// An offer with a million orders: rate, memory, cold load, audit, export and search
    Large,
    /// Losers, mass expiry, ten times capacity, long polls, slow clients and random ids
    Pressure,
    /// Every other route
    Routes,
    /// Ten thousand finished offers and no traffic
    Idle,
}

impl Suite {
    pub async fn run(self, lab: &mut Lab, args: &Args) -> Result<()> {
        match self {
            Self::Rush => rush::run(lab, args).await,
            Self::Latency => latency::run(lab, args.rounds).await,
            Self::Large => large::run(lab, args.rounds).await,
            Self::Pressure => pressure::run(lab).await,
            Self::Routes => routes::run(lab).await,
            Self::Idle => idle::run(lab).await,
        }
    }
}

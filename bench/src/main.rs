//! Measures seckill beside the designs that a shop would otherwise build. Linux only.
//!
//! This one executable is the load generator, and starts itself again as each server, so that all
//! of them share one build, one allocator and one HTTP front.

mod internals;
mod lab;
mod load;
mod report;
mod requests;
mod rivals;
mod suites;
mod usage;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::{lab::Lab, suites::Suite};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Args {
    /// The suites to run; all by default
    suites: Vec<Suite>,
    /// Rounds of each measurement that has rounds
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// In the rush, only the measurements whose names contain one of these
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Draw the rush as an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    match std::env::args().nth(1).as_deref() {
        Some("seckill") => return Ok(seckill::main(std::env::args_os().skip(1))),
        Some("rival") => tokio::runtime::Runtime::new()?.block_on(rivals::serve())?,
        _ => tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(measure(Args::parse()))?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn measure(args: Args) -> Result<()> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    let mut lab = Lab::open()?;
    for suite in if args.suites.is_empty() { Suite::value_variants() } else { &args.suites } {
        suite.run(&mut lab, &args).await?;
    }
    Ok(())
}

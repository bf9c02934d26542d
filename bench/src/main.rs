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
mod sale;
mod suites;
mod usage;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum, builder::RangedU64ValueParser};

use crate::{lab::Lab, suites::Suite};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Args {
    /// The suites to run; all by default
    suites: Vec<Suite>,
    /// Repeats of each measurement [default: 3 in shapes, opening and lists; otherwise 5]
    #[arg(long, alias = "rounds", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    runs: Option<usize>,
    /// Length of a run [default: 5 in shapes, 2 in lists, 360 in snapshot]
    #[arg(long, value_parser = positive)]
    seconds: Option<f64>,
    /// In rush and shapes, only the rows whose names contain one of these. The shapes are
    /// one-offer, deferred, address, roles, two-instances, 50-offers, slow-commits, real-shop and
    /// 1000-offers. In fairness, rates or draw
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// In shapes and opening, measure seckill alone
    #[arg(long)]
    no_rival: bool,
    /// In opening, overload, lists, fairness and aftermath, a share of the full size, for a quick look
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    scale: f64,
    /// Draw the rush as an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// In upgrade, the full path of a `seckill` built from release 0.1.0
    #[arg(long, value_name = "FILE")]
    first_release: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn positive(text: &str) -> Result<f64> {
    let number: f64 = text.parse()?;
    ensure!(number > 0.0 && number.is_finite(), "must be above 0");
    Ok(number)
}

impl Args {
    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| name.contains(part))
    }

    /// Side 0 of a comparison is seckill, and side 1 is its rival.
    fn sides(&self) -> usize {
        if self.no_rival { 1 } else { 2 }
    }

    fn scaled(&self, count: usize) -> usize {
        (count as f64 * self.scale.min(1.0)).ceil() as usize
    }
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

//! Steady trade while a backup holds a snapshot, so that Postgres can remove no old row version.

use anyhow::Result;
use sqlx::Executor;

use crate::{
    Args,
    lab::{ALL_ROLES, Lab},
    load::{FollowUp, Load},
    report::{figure, latencies, row, table, times},
    requests::{Buyer, Requests, buyers},
    usage::Cpu,
};

const BUYERS_A_SECOND: f64 = 100.0;
const SECONDS: f64 = 360.0;
const LEAST_PARTS: usize = 6;
/// Each part's order codes are made just before it, and must not expire during it.
const LONGEST_PART_SECONDS: f64 = 60.0;

pub async fn run(lab: &mut Lab, args: &Args) -> Result<()> {
    let seconds = args.seconds.unwrap_or(SECONDS);
    let parts = LEAST_PARTS.max((seconds / LONGEST_PART_SECONDS).ceil() as usize);
    let each = (BUYERS_A_SECOND * seconds / parts as f64).ceil() as usize;
    lab.reset()?;
    let servers = [lab.seckill(ALL_ROLES).await?];
    let targets = lab.offer(&servers[0], parts * each).await?;
    // As in pg_dump, the first query takes a snapshot that lasts until the transaction ends.
    let mut backup = lab.postgres().await?;
    backup.execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SELECT 1").await?;

    table(
        "100 buyers a second buy and pay while a snapshot is held",
        &["Up to second", "% of a core: Postgres", "seckill", "From buying until paid"],
    );
    let mut shares = Vec::new();
    for part in 1..=parts {
        let crowd = buyers(&targets, (part - 1) * each..part * each);
        let requests = Requests::of(&crowd, Buyer::payment);
        let load = Load {
            connections: 16,
            rate: Some(BUYERS_A_SECOND),
            follow_up: Some(FollowUp { every: 1, requests, expected: r#""status":"paid""# }),
            ..Load::new(&servers[0], Requests::reservations(&crowd))
        };
        let before = Cpu::now(&servers, &lab.stores);
        let outcome = load.run().await?;
        outcome.rate_of(202)?;
        let used = Cpu::now(&servers, &lab.stores).since(before);
        let [server, postgres, ..] = used.percent_of_a_core(outcome.elapsed);
        let second = (part * each) as f64 / BUYERS_A_SECOND;
        let figures = [second, postgres, server].map(figure).join(" | ");
        row(&[&figures, &latencies(&outcome.follow_up_latency)]);
        shares.push(postgres);
    }
    // This fails if the snapshot was lost on the way.
    backup.execute("COMMIT").await?;
    let (first, last) = (shares[0], shares[parts - 1]);
    println!(
        "\nPostgres took {}% of a core in the first part and {}% in the last: {}. The goal is about flat.",
        figure(first),
        figure(last),
        times(last / first)
    );
    Ok(())
}

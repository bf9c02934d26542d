use std::time::Duration;

use anyhow::Result;
use seckill_web::now;
use serde_json::json;
use tokio::time::sleep;

use crate::{
    internals::{WATCHED, until_viewed},
    lab::{ALL_ROLES, Lab},
    report::{figure, row, table, verdict},
    usage::{Cpu, resident_mb},
};

/// Long enough for two sweeps of every view.
const SECONDS: u64 = 40;

pub async fn run(lab: &mut Lab) -> Result<()> {
    lab.reset()?;
    let server = lab.seckill(ALL_ROLES).await?;
    let over =
        json!({ "stock": 1, "payment_window_seconds": 1, "ends_at": now().plus_seconds(-30) });
    let targets = lab.offers(&server, "phone", 10_000, over).await?;
    until_viewed(lab, &targets, targets.len()).await?;
    lab.until_none(WATCHED).await?;
    drop(server);
    lab.sql("VACUUM ANALYZE; CHECKPOINT")?;

    let servers = [lab.seckill(ALL_ROLES).await?];
    sleep(Duration::from_secs(2)).await;
    let before = Cpu::now(&servers, &lab.stores);
    sleep(Duration::from_secs(SECONDS)).await;
    let [server, postgres, redis, nats, _] = Cpu::now(&servers, &lab.stores)
        .since(before)
        .percent_of_a_core(Duration::from_secs(SECONDS));
    let total = server + postgres + redis + nats;
    table(
        "Idle, with 10,000 finished offers",
        &[
            "% of a core: seckill",
            "Postgres",
            "Redis",
            "NATS",
            "All",
            "Goal: under 2",
            "seckill's memory",
        ],
    );
    let memory = format!("{} MB", figure(resident_mb(&servers[0])));
    row(&[
        &[server, postgres, redis, nats, total].map(figure).join(" | "),
        verdict(total < 2.0),
        &memory,
    ]);
    Ok(())
}

//! Takes a million orders from the first release's format to this one's.

use std::{
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use seckill::local::free_port;
use serde_json::json;

use crate::{
    internals::{COUNT_CREATED, COUNT_ORDERS, FIRST_RELEASE_VIEW, UNINDEXED, WAITING_WEBHOOKS},
    lab::{ALL_ROLES, Lab, until},
    load::Load,
    report::{figure, row, table},
    requests::{ADDRESS, Buyer, Requests, buyers},
};

const STEP: usize = 100_000;
const PAID_STEPS: usize = 3;
/// The last steps are sold with no worker, so their orders stay queued and are not indexed.
const INDEXED_STEPS: usize = 8;
const STEPS: usize = 10;

pub async fn run(lab: &mut Lab, first_release: Option<&Path>) -> Result<()> {
    let Some(first_release) = first_release else {
        eprintln!("The upgrade is measured only with --first-release.");
        return Ok(());
    };
    lab.reset()?;
    lab.binary = Some(first_release.to_owned());
    lab.settings = vec![
        ("SECKILL_WEBHOOK_URL", format!("http://127.0.0.1:{}/nobody-listens", free_port()?)),
        ("SECKILL_WEBHOOK_SECRET", format!("whsec_{}", "A".repeat(44))),
    ];
    let mut old = lab.seckill(ALL_ROLES).await?;
    lab.sql(FIRST_RELEASE_VIEW)?;
    let targets = lab.offer(&old, 2 * STEPS * STEP).await?;
    lab.sql("DROP VIEW offers")?;
    for step in 0..STEPS {
        if step == INDEXED_STEPS {
            lab.until_none("SELECT FROM streams WHERE indexed_to IS NOT NULL").await?;
            old = lab.seckill("command-api").await?;
        }
        let crowd = buyers(&targets, step * STEP..(step + 1) * STEP);
        let reservations = Requests::of(&crowd, |buyer| buyer.reservation(ADDRESS));
        Load::new(&old, reservations).run().await?.rate_of(202)?;
        if step < PAID_STEPS {
            Load::new(&old, Requests::of(&crowd, Buyer::payment)).run().await?.rate_of(200)?;
        }
    }
    let checkpoint = tempfile::NamedTempFile::new()?;
    succeed(lab, &["audit", "checkpoint"], checkpoint.reopen()?.into())?;
    let (orders, webhooks) = (lab.sql(COUNT_ORDERS)?, lab.sql(WAITING_WEBHOOKS)?);

    lab.binary = None;
    let migrating = succeed(lab, &["migrate"], Stdio::null())?;
    let late = buyers(&targets, [STEPS * STEP]);
    let refused = Load { connections: 1, ..Load::new(&old, Requests::reservations(&late)) };
    let answers = refused.run().await?;
    ensure!(answers.count(500) + answers.count(503) == 1, "the first release went on selling");
    ensure!(
        lab.post(&old, "/v1/admin/offers/phone-0/pause", &json!({})).await.is_err(),
        "it paused"
    );
    drop(old);
    ensure!(
        lab.sql(COUNT_ORDERS)? == orders && lab.sql(WAITING_WEBHOOKS)? == webhooks,
        "rows were lost"
    );

    let (started, _new) = (Instant::now(), lab.seckill(ALL_ROLES).await?);
    let is_created = async || {
        tokio::time::sleep(Duration::from_millis(200)).await;
        Ok(lab.sql(COUNT_CREATED)? == (STEPS * STEP).to_string())
    };
    until("every queued order is created", is_created).await?;
    lab.until_none(UNINDEXED).await?;
    let catching_up = started.elapsed().as_secs_f64();
    let path = checkpoint.path().to_string_lossy();
    succeed(lab, &["audit", "verify", "--checkpoint", &path], Stdio::null())?;

    table(
        "Upgrading",
        &[
            "Orders",
            "Webhooks waiting",
            "`seckill migrate`",
            "Then, until all are created and indexed",
        ],
    );
    let seconds = [migrating, catching_up].map(|seconds| format!("{} s", figure(seconds)));
    row(&[&figure((STEPS * STEP) as f64), &figure(webhooks.parse()?), &seconds[0], &seconds[1]]);
    Ok(())
}

/// Returns the seconds that the command took.
fn succeed(lab: &Lab, args: &[&str], output: Stdio) -> Result<f64> {
    let started = Instant::now();
    let status = lab.command(&[&["seckill"], args].concat())?.stdout(output).status()?;
    ensure!(status.success(), "seckill {args:?} failed");
    Ok(started.elapsed().as_secs_f64())
}

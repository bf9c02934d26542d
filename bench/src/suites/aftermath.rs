//! What staff ask of a large sale once it is over.

use std::time::Instant;

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::json;

use crate::{
    Args,
    internals::UNINDEXED,
    lab::{ALL_ROLES, Lab},
    load::Load,
    report::{figure, millis, row, table, verdict},
    requests::{ADDRESS, Buyer, Requests, buyers},
    usage::{peak_mb, pid},
};

const OFFERS: usize = 200;

pub async fn run(lab: &mut Lab, args: &Args) -> Result<()> {
    lab.reset()?;
    let (server, orders) = (lab.seckill(ALL_ROLES).await?, args.scaled(1_000_000));
    let targets =
        lab.offers(&server, "sale", OFFERS, json!({ "stock": orders.div_ceil(OFFERS) })).await?;
    let crowd = buyers(&targets, 0..orders);
    let payers = &crowd[..orders / 10];
    for (requests, status) in [
        (Requests::of(&crowd, |buyer| buyer.reservation(ADDRESS)), 202),
        (Requests::of(payers, Buyer::payment), 200),
    ] {
        Load { connections: 4096, ..Load::new(&server, requests) }.run().await?.rate_of(status)?;
    }
    lab.until_none(UNINDEXED).await?;

    let title = format!(
        "A sale of {OFFERS} offers and {} orders, a tenth of them paid",
        figure(orders as f64)
    );
    table(&title, &["Request", "p50", "Goal"]);
    let payment = format!("/v1/admin/orders?payment_id=pay-{}", payers[payers.len() / 2].order);
    for (name, path, goal) in [
        ("The sale's report", "/v1/audit/sales/sale/report", Some(1000.0)),
        ("An order by its payment id", &payment, Some(10.0)),
        ("The sale's newest 50 orders", "/v1/admin/orders?sale=sale&sort=newest", None),
        ("The ledger's newest 50 rows", "/v1/admin/payments?sale=sale&sort=newest", None),
        ("1,000 changes, from the start", "/v1/admin/sales/sale/changes?limit=1000", None),
        ("One offer's lookalikes", "/v1/admin/offers/sale-0/lookalikes", None),
    ] {
        // The server closes a connection after a large answer.
        let asking = Load::new(&server, Requests::get(path));
        let outcome = Load { connections: 1, total: 9, reconnects: true, ..asking }.run().await?;
        outcome.rate_of(200)?;
        let took = millis(&outcome.latency, 0.5);
        let goal = goal.map(|goal| format!("{} ms {}", figure(goal), verdict(took < goal)));
        row(&[name, &format!("{} ms", figure(took)), &goal.unwrap_or_default()]);
    }
    drop(server);

    table("Exports", &["File", "Size", "Time", "The server's peak memory"]);
    for (name, path) in [
        ("One offer's orders, xlsx", "orders?offer=sale-0&format=xlsx"),
        ("The sale's paid orders, xlsx", "orders?sale=sale&status=paid&format=xlsx"),
        ("All of its orders, xlsx", "orders?sale=sale&format=xlsx"),
        ("Its ledger, xlsx", "payments?sale=sale&format=xlsx"),
    ] {
        let reader = lab.seckill("query-api").await?;
        let (request, started) =
            (lab.request(Method::GET, &reader, &format!("/v1/admin/{path}")), Instant::now());
        let (mut file, mut bytes) = (request.send().await?.error_for_status()?, 0);
        while let Some(chunk) = file.chunk().await? {
            bytes += chunk.len();
        }
        let peak = peak_mb(pid(&reader)).context("the server has ended")?;
        let [size, peak] =
            [bytes as f64 / 1e6, peak].map(|megabytes| format!("{} MB", figure(megabytes)));
        row(&[name, &size, &format!("{} s", figure(started.elapsed().as_secs_f64())), &peak]);
    }
    Ok(())
}

//! A mixed crowd buys from six processes while one fault after another strikes. Then a checker
//! that shares no rule with the product compares what each client was told with the log, the views
//! and the webhooks.
//!
//! `FAULTS` sets how many strike (by default one of each kind) and `SEED` their order and the
//! crowd's choices.

mod checker;
mod crowd;
mod line;
mod nemesis;

use std::{collections::BTreeMap, time::Duration};

use futures_util::{StreamExt, stream};
use rand::{SeedableRng, rngs::StdRng, seq::SliceRandom};
use serde_json::{Value, json};

use self::{checker::Log, crowd::Crowd, nemesis::Site};
use crate::harness::*;

/// Milliseconds on the clock that Postgres shares.
fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_promises_hold_through_every_kind_of_fault() {
    let seed = setting("SEED").unwrap_or(1);
    let mut random = StdRng::seed_from_u64(seed);
    let mut kinds = nemesis::kinds();
    let count = setting("FAULTS").map_or(kinds.len(), |count| count as usize);
    let mut site = Site::open().await;
    let crowd = Crowd::gather(&site, seed).await;

    let mut recoveries = BTreeMap::<String, Vec<Duration>>::new();
    for strike in 0..count {
        if strike % kinds.len() == 0 {
            kinds.shuffle(&mut random);
        }
        let kind = kinds[strike % kinds.len()];
        let recovery = site.strike(kind, &mut random).await;
        println!("fault {}: {kind:?}, healed in {recovery:.2?}", strike + 1);
        recoveries.entry(format!("{kind:?}")).or_default().push(recovery);
    }

    let mut history = crowd.disperse().await;
    history.append(&mut site.probes);
    site.commands()[0].admin().act("/v1/admin/offers/drawn/pause").await.ok();
    let open = "SELECT count(*) FROM heads JOIN cursors USING (stream)
                WHERE due_at < now() + interval '1 hour' OR notified < version OR relayed < version";
    until("every reservation has ended", async || site.shop.sql(open).unwrap() == "0").await;
    let pending = "SELECT count(*) FROM deliveries WHERE delivered_at IS NULL";
    until("every webhook is delivered", async || site.shop.sql(pending).unwrap() == "0").await;

    let log = Log::read(&site.shop);
    let mut problems = log.broken_rules();
    problems.extend(log.contradictions(&history, &site.lost));
    problems.extend(log.wrong_webhooks(&site.receiver.all(), &site.lost));
    assert!(
        problems.is_empty(),
        "seed {seed}: {} problems:\n{}",
        problems.len(),
        problems[..problems.len().min(10)].join("\n")
    );
    site.shop.assert_consistent().await;
    assert_views_match(&mut site, &log).await;

    println!("\nseed {seed}: {count} faults, {} requests, {}", history.len(), log.summary());
    println!("| Fault | Times | Median recovery | Worst |\n|---|---|---|---|");
    for (kind, mut times) in recoveries {
        times.sort();
        let (median, worst) =
            (times[times.len() / 2].as_secs_f64(), times[times.len() - 1].as_secs_f64());
        println!("| {kind} | {} | {median:.1} s | {worst:.1} s |", times.len());
    }
}

/// With Postgres stopped there is no fallback, so these answers are the views themselves.
async fn assert_views_match(site: &mut Site, log: &Log) {
    site.queries()[0].until_reading_from_redis().await;
    site.shop.stores.postgres.server.stop();
    let app = site.queries()[0];
    let polls =
        stream::iter(log.final_orders()).for_each_concurrent(32, async |(id, buyer, state)| {
            let order = app.buyer(buyer).get(&format!("/v1/orders/{id}")).await.ok();
            assert_eq!(json!([order["status"], order["version"]]), state, "the view of {id}");
        });
    polls.await;
    let listed = app.anyone().get("/v1/offers").await.items();
    let units = |offer: &Value| {
        (
            offer["id"].as_str().unwrap().to_owned(),
            json!([offer["available"], offer["held"], offer["sold"]]),
        )
    };
    assert_eq!(listed.iter().map(units).collect::<BTreeMap<_, _>>(), log.final_units());
}

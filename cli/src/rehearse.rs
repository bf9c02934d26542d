//! `seckill rehearse`: a crowd against a throwaway offer, on the real servers.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result};
use clap::value_parser;
use seckill_client::{
    Client,
    crowd::{self, CrowdReport, Latency},
    entrants::Entrants,
};
use seckill_domain::OfferId;
use seckill_wire::{DrawTerms, OfferPatch, RehearsalBuyers, Report, Verification};
use serde_json::json;

use crate::{settings::Environment, terminal};

const TOKENS_AT_ONCE: u32 = 1000;

#[derive(clap::Args)]
pub struct RehearseArgs {
    /// Pretend buyers, each of whom tries once
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    buyers: u32,
    /// Units on sale
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    stock: u32,
    /// Buyers at the server at one time
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u16).range(1..=10_000))]
    connections: u16,
    /// Sell by a draw: all buyers enter, and then each reads their order or their place
    #[arg(long)]
    draw: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(env: &Environment, args: RehearseArgs) -> Result<bool> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    let client = env.client()?;
    let mut tokens = Vec::new();
    for first in (0..args.buyers).step_by(TOKENS_AT_ONCE as usize) {
        let count = TOKENS_AT_ONCE.min(args.buyers - first);
        tokens.extend(
            client
                .rehearsal_tokens(&RehearsalBuyers { first, count })
                .await
                .context("SECKILL_URL")?,
        );
    }
    let offer = open_offer(&client, &args).await?;
    if args.draw {
        return rehearse_draw(&client, &offer, tokens, &args).await;
    }

    let bar = terminal::progress(args.buyers.into(), "buyers");
    let tokens = futures_util::stream::iter(tokens);
    let crowd = crowd::rush(&client, &offer, tokens, args.connections.into(), || bar.inc(1)).await;
    drop(bar);
    client.close(&offer).await?;

    let (verification, log) = (client.verify(&offer).await?, client.report(&offer).await?);
    let (logged, expected) =
        (log.orders.values().sum::<u64>(), u64::from(args.stock.min(args.buyers)));
    let ok = verification.ok
        && crowd.failures.is_empty()
        && [logged, crowd.winners, crowd.orders_created] == [expected; 3];
    if args.json {
        let (stock, verification) = (args.stock, &verification);
        let report = json!({ "ok": ok, "offer_id": offer, "stock": stock, "crowd": crowd, "orders_in_log": logged, "verification": verification });
        return terminal::print_json(&report).map(|()| ok);
    }
    println!("Offer           {offer}, {} units", args.stock);
    print_crowd(&crowd);
    print_verdict(&verification, &log, expected, ok);
    Ok(ok)
}

async fn rehearse_draw(
    client: &Client,
    offer: &OfferId,
    tokens: Vec<String>,
    args: &RehearseArgs,
) -> Result<bool> {
    let (at_once, expected) = (args.connections.into(), u64::from(args.stock.min(args.buyers)));
    let bar = terminal::progress(2 * u64::from(args.buyers), "steps");
    let entrants = Entrants::enter(client, offer, tokens, at_once, || bar.inc(1)).await;
    // Entries close as soon as all are in.
    let at = client.time().await?.plus_seconds(2);
    let draw = Some(Some(DrawTerms { at, randomness: None }));
    client.edit_offer(offer, &OfferPatch { draw, ..OfferPatch::default() }).await?;
    let awarded = expected.min(entrants.report.entries);
    let seconds_to_draw = loop {
        let held = client.offer(offer).await?.context("the offer has vanished")?.held;
        let waited = at.until(client.time().await?).as_secs_f64();
        if held >= awarded || waited > 60.0 {
            break waited;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    };
    let crowd = entrants.look(at_once, || bar.inc(1)).await;
    drop(bar);
    client.close(offer).await?;

    let (verification, log) = (client.verify(offer).await?, client.report(offer).await?);
    let ok =
        verification.ok && crowd.failures.is_empty() && [log.held, crowd.winners] == [expected; 2];
    if args.json {
        let report = json!({ "ok": ok, "offer_id": offer, "stock": args.stock, "crowd": crowd,
                             "seconds_to_draw": seconds_to_draw, "verification": verification });
        return terminal::print_json(&report).map(|()| ok);
    }
    println!("Offer           {offer}, {} units by a draw", args.stock);
    println!("Entries         {}, {:.0} a second", crowd.entries, crowd.entries_per_second);
    println!("Draw            {} units awarded, {seconds_to_draw:.2} s after the close", log.held);
    let (winners, placed, seconds) = (crowd.winners, crowd.placed, crowd.seconds_to_look);
    println!(
        "Results         {winners} saw their order and {placed} their place, in {seconds:.2} s"
    );
    print_failures(&crowd.failures);
    print_verdict(&verification, &log, expected, ok);
    Ok(ok)
}

fn print_failures(failures: &BTreeMap<String, u64>) {
    failures.iter().for_each(|(error, buyers)| println!("Failed          {buyers}: {error}"));
}

fn print_verdict(verification: &Verification, log: &Report, expected: u64, ok: bool) {
    let verdict = verification.problems.first().map_or("verified".to_owned(), |problem| {
        format!("NOT SOUND at event {}: {}", problem.version, problem.message)
    });
    let logged = log.orders.values().sum::<u64>();
    println!("Log             {logged} orders in {} events, {verdict}", log.version);
    match ok {
        true => println!("The rehearsal passed."),
        false => println!(
            "The rehearsal FAILED: {expected} buyers should have won and seen their orders, and none failed."
        ),
    }
}

/// If the rehearsal is interrupted, the offer ends and settles by itself.
async fn open_offer(client: &Client, args: &RehearseArgs) -> Result<OfferId> {
    let now = client.time().await?;
    let offer = json!({
        "id": format!("rehearsal-{}", OfferId::generate(now, rand::random())), "sku": "REHEARSAL", "title": "Rehearsal",
        "price": 100, "currency": "XTS", "stock": args.stock, "payment_window_seconds": 3600, "rehearsal": true,
        "starts_at": now.plus_seconds(-60), "ends_at": now.plus_seconds(3600),
        "draw": args.draw.then(|| json!({ "at": now.plus_seconds(3000) })),
    });
    let offer = client.create_offer(&serde_json::from_value(offer)?).await?;
    Ok(client.approve(&offer.id).await?.id)
}

fn print_crowd(crowd: &CrowdReport) {
    let latency = |Latency { p50, p99, max }: &Latency| {
        format!("p50 {p50:.1} ms, p99 {p99:.1} ms, max {max:.1} ms")
    };
    println!(
        "Buyers          {} in {:.2} s, {:.0} a second",
        crowd.buyers, crowd.seconds, crowd.buyers_per_second
    );
    println!(
        "Winners         {}, of whom {} saw their order, {:.0} a second",
        crowd.winners, crowd.orders_created, crowd.orders_per_second
    );
    for (error, buyers) in &crowd.refusals {
        println!("Refused         {buyers} {error}");
    }
    print_failures(&crowd.failures);
    println!("To the answer   {}", latency(&crowd.answer_ms));
    println!("To the order    {}", latency(&crowd.order_ms));
}

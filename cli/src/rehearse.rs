//! `seckill rehearse`: a crowd against a throwaway offer, on the real servers.

use anyhow::{Context, Result};
use clap::value_parser;
use seckill_client::{
    Client,
    crowd::{self, CrowdReport, Latency},
};
use seckill_domain::OfferId;
use seckill_wire::RehearsalBuyers;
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
    let offer = open_offer(&client, args.stock).await?;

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
    let verdict = verification.problems.first().map_or("verified".to_owned(), |problem| {
        format!("NOT SOUND at event {}: {}", problem.version, problem.message)
    });
    println!("Log             {logged} orders in {} events, {verdict}", log.version);
    match ok {
        true => println!("The rehearsal passed."),
        false => println!(
            "The rehearsal FAILED: {expected} buyers should have won and seen their orders, and none failed."
        ),
    }
    Ok(ok)
}

/// If the rehearsal is interrupted, the offer ends and settles by itself.
async fn open_offer(client: &Client, stock: u32) -> Result<OfferId> {
    let now = client.time().await?;
    let offer = json!({
        "id": format!("rehearsal-{}", OfferId::generate(now, rand::random())), "sku": "REHEARSAL", "title": "Rehearsal",
        "price": 100, "currency": "XTS", "stock": stock, "payment_window_seconds": 3600, "rehearsal": true,
        "starts_at": now.plus_seconds(-60), "ends_at": now.plus_seconds(3600),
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
    for (error, buyers) in &crowd.failures {
        println!("Failed          {buyers}: {error}");
    }
    println!("To the answer   {}", latency(&crowd.answer_ms));
    println!("To the order    {}", latency(&crowd.order_ms));
}

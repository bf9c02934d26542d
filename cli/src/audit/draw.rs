//! `seckill audit draw`: a draw, checked with no key and no database.

use anyhow::{Context, Result, bail};
use seckill_client::{
    Client,
    draw_check::{self, Findings, Trusted},
};
use seckill_domain::{Digest, OfferId};
use seckill_wire::DrawStatus;
use serde_json::json;
use url::Url;

use crate::{settings::Environment, terminal};

#[derive(clap::Args)]
pub struct DrawArgs {
    /// The offer's page in the storefront, or its address in the API, such as
    /// https://shop.example/v1/offers/sneaker
    url: Url,
    /// The digest that you noted between the close and the beacon's round
    #[arg(long, value_name = "HEX")]
    digest: Option<Digest>,
    /// The beacon's round that you noted with it
    #[arg(long, value_name = "NUMBER")]
    round: Option<u64>,
    /// Your ticket, which must be in the draw
    #[arg(long, value_name = "HEX")]
    ticket: Option<Digest>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// The server, and the offer's id.
fn locate(url: &Url) -> Option<(Url, OfferId)> {
    let (base, rest) = match url.path().split_once("/v1/offers/") {
        Some(parts) => parts,
        None => (url.path(), url.fragment()?.split_once("offers/")?.1),
    };
    let mut server = url.clone();
    server.set_path(base);
    server.set_query(None);
    server.set_fragment(None);
    Some((server, rest.split(['/', '?']).next()?.parse().ok()?))
}

pub async fn run(env: &Environment, args: DrawArgs) -> Result<bool> {
    let (server, offer) = locate(&args.url)
        .context("the URL must be an offer's, such as https://shop.example/v1/offers/sneaker")?;
    let (client, chain) = (Client::new(&server, "")?, env.chain()?);
    let trusted =
        Trusted { chain: &chain, digest: args.digest, round: args.round, ticket: args.ticket };
    let bar = terminal::progress(client.draw(&offer).await?.entries, "tickets");
    let findings = draw_check::check(&client, &offer, &trusted, &|read| bar.inc(read)).await?;
    drop(bar);
    let (draw, is_sound) = (&findings.draw, findings.problems.is_empty());
    if is_sound && draw.status == DrawStatus::Open {
        bail!("entries are open until {}, so there is nothing to check yet", draw.at);
    }
    if args.json {
        terminal::print_json(&json!({ "ok": is_sound, "offer_id": offer, "findings": findings }))?;
    } else {
        print(&offer, &findings);
    }
    Ok(is_sound)
}

fn print(offer: &OfferId, findings: &Findings) {
    let Findings { draw, outcomes, ticket, position, problems, not_ruled_out } = findings;
    let outcomes = outcomes.iter().map(|(outcome, count)| format!("{count} {}", json!(outcome)));
    println!("Offer       {offer}");
    println!("Tickets     {}", Vec::from_iter(outcomes).join(", ").replace('"', ""));
    draw.digest.inspect(|digest| println!("Digest      {digest}"));
    draw.beacon
        .as_ref()
        .inspect(|it| println!("Beacon      round {} of chain {}", it.round, it.chain));
    draw.randomness.inspect(|randomness| println!("Randomness  {randomness}"));
    if let Some(own) = ticket {
        let (sku, outcome) = (&own.sku, json!(own.outcome));
        println!("Your ticket is listed as {outcome}, for {} of {sku}.", own.quantity);
    }
    position.inspect(|position| println!("It is number {position} in the line."));
    problems.iter().for_each(|problem| println!("Wrong: {problem}."));
    match draw.status {
        _ if !problems.is_empty() => return println!("NOT SOUND."),
        DrawStatus::Drawn => {
            println!("Sound: the tickets match the digest, and the winners follow the line.")
        }
        _ if draw.called_off => {
            println!("Called off: the tickets match the digest, and none has won.")
        }
        _ => println!(
            "Not drawn yet: the tickets match the digest. Give it and the round as --digest and --round later."
        ),
    }
    not_ruled_out.iter().for_each(|doubt| println!("Not ruled out: {doubt}."));
}

//! The list of sales beside the list of offers, in a shop with many live offers.

use anyhow::Result;
use serde_json::json;

use super::alternating;
use crate::{
    Args,
    internals::WATCHED,
    lab::{ALL_ROLES, Lab, until},
    load::Load,
    report::{Rounds, comparison, figure},
    requests::Requests,
};

/// Enough for both lists to fill a page.
const SALES: usize = 100;
const OFFERS_OF_A_SALE: usize = 100;
const RUNS: usize = 3;
const SECONDS: f64 = 2.0;

pub async fn run(lab: &mut Lab, args: &Args) -> Result<()> {
    lab.reset()?;
    let (server, sales) = (lab.seckill(ALL_ROLES).await?, args.scaled(SALES));
    for sale in 0..sales {
        let name = format!("sale-{sale}");
        lab.offers(&server, &name, OFFERS_OF_A_SALE, json!({ "stock": 100 })).await?;
    }
    let offers = sales * OFFERS_OF_A_SALE;
    until("all are listed", async || {
        let page = lab.get(&server, &format!("/v1/sales?limit={SALES}")).await?;
        let listed = page["items"].as_array().into_iter().flatten();
        Ok(listed.filter_map(|sale| sale["offers"].as_u64()).sum::<u64>() == offers as u64)
    })
    .await?;
    // The worker watches an offer closely for a while after it changes, which would slow the
    // first runs only.
    lab.until_none(WATCHED).await?;

    let mut rates: [Rounds; 2] = Default::default();
    for side in alternating(args.runs.unwrap_or(RUNS), 2) {
        let load = Load::new(&server, Requests::get(["/v1/sales", "/v1/offers"][side]));
        let outcome = load.lasting(args.seconds.unwrap_or(SECONDS)).run().await?;
        rates[side].0.push(outcome.rate_of(200)?);
    }
    let title = format!("Lists, with {} live offers in {sales} sales", figure(offers as f64));
    comparison(&title, ["A second: `/v1/sales`", "`/v1/offers`"], &rates, 1.0);
    Ok(())
}

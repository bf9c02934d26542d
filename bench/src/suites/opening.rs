//! A whole opening: a crowd for a few units, in which each buyer does all that a browser would.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use seckill::local::Server;

use super::alternating;
use crate::{
    Args,
    internals::until_viewed,
    lab::{ALL_ROLES, Lab},
    load::Connection,
    report::{Rounds, comparison, figure},
    requests::{Buyer, Request, buyers},
    rivals,
    usage::{Cpu, Measured, cost_table},
};

const BUYERS: usize = 200_000;
const STOCK: usize = 500;
const AT_ONCE: usize = 1024;
const RUNS: usize = 3;

/// The text of a field of an answer, found without the cost of parsing the answer.
fn field<'a>(answer: &'a str, opening: &str) -> Result<&'a str> {
    let text = answer.split_once(opening).and_then(|(_, rest)| rest.split('"').next());
    text.with_context(|| format!("no {opening} in {answer}"))
}

/// Returns whether the buyer won. A loser has no order to poll.
async fn visit(port: u16, buyer: &Buyer) -> Result<bool> {
    let mut connection = Connection::short_lived(port).await?;
    let offer = Request::new(format!("GET /v1/offers/{}", buyer.offer), &buyer.token);
    connection.ask(&offer, &[200]).await?;
    let (_, answer) = connection.ask(&buyer.code_request(), &[200]).await?;
    let reservation = buyer.reservation_with(field(answer, r#""order_code":""#)?, "");
    let (202, answer) = connection.ask(&reservation, &[202, 409]).await? else {
        return Ok(false);
    };
    let poll = format!("GET /v1/orders/{}?wait=30", field(answer, r#""id":""#)?);
    let (_, answer) = connection.ask(&Request::new(poll, &buyer.token), &[200]).await?;
    ensure!(answer.contains("awaiting_payment"), "not created: {answer}");
    Ok(true)
}

async fn open(lab: &Lab, server: Server, crowd: &[Buyer], stock: usize) -> Result<Measured> {
    let (port, servers, next) = (server.port, [server], AtomicUsize::new(0));
    let visit_in_turn = async |_| {
        let mut winners = 0;
        while let Some(buyer) = crowd.get(next.fetch_add(1, Relaxed)) {
            winners += usize::from(visit(port, buyer).await?);
        }
        anyhow::Ok(winners)
    };
    let (before, started) = (Cpu::now(&servers, &lab.stores), Instant::now());
    // All visits share one task, which tokio's budget would otherwise stop after 128 reads.
    let visits = tokio::task::unconstrained(try_join_all((0..AT_ONCE).map(visit_in_turn)));
    let winners: usize = visits.await?.into_iter().sum();
    let (elapsed, cpu) = (started.elapsed(), Cpu::now(&servers, &lab.stores).since(before));
    ensure!(winners == stock, "{winners} buyers won {stock} units");
    Ok(Measured::new(crowd.len(), elapsed, cpu))
}

pub async fn run(lab: &mut Lab, args: &Args) -> Result<()> {
    let (count, stock) = (args.scaled(BUYERS), args.scaled(STOCK));
    let title = format!("A whole opening: {} buyers for {stock} units", figure(count as f64));
    cost_table(&format!("{title}, each run"));
    let mut rates: [Rounds; 2] = Default::default();
    for side in alternating(args.runs.unwrap_or(RUNS), args.sides()) {
        lab.reset()?;
        let mut server = lab.seckill(ALL_ROLES).await?;
        let targets = lab.offer(&server, stock).await?;
        until_viewed(lab, &targets, 0).await?;
        if side == 1 {
            let path = format!("/v1/offers/{}", targets[0].offer);
            server = rivals::floor_in_place_of(lab, server, &path, stock).await?;
        }
        let measured = open(lab, server, &buyers(&targets, 0..count), stock).await?;
        measured.print(["seckill", "The floor"][side]);
        rates[side].0.push(measured.rate);
    }
    comparison(&title, ["Buyers a second: seckill", "The floor"], &rates, 0.9);
    Ok(())
}

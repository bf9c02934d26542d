//! Many buyers at once, each doing what a real one does: get a code, reserve, wait for the order.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use futures_util::{Stream, StreamExt};
use hdrhistogram::Histogram;
use seckill_domain::{OfferId, OrderStatus};
use seckill_wire::ReserveSeckill;
use serde::Serialize;

use crate::{Client, Result};

#[derive(Debug, Serialize)]
pub struct CrowdReport {
    pub buyers: u64,
    /// Buyers whose reservation was accepted.
    pub winners: u64,
    /// Winners who saw their order created.
    pub orders_created: u64,
    /// Buyers who were told no, by the answer's `error`.
    pub refusals: BTreeMap<&'static str, u64>,
    /// Buyers who never got an answer, or got one that a healthy sale does not give.
    pub failures: BTreeMap<String, u64>,
    pub seconds: f64,
    pub buyers_per_second: f64,
    /// Over the time until the last order was created.
    pub orders_per_second: f64,
    /// From sending the reservation to its answer.
    pub answer_ms: Latency,
    /// From sending the reservation to seeing the order created.
    pub order_ms: Latency,
}

#[derive(Debug, Serialize)]
pub struct Latency {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

impl From<&Histogram<u64>> for Latency {
    fn from(micros: &Histogram<u64>) -> Self {
        let at = |quantile| micros.value_at_quantile(quantile) as f64 / 1000.0;
        Self { p50: at(0.5), p99: at(0.99), max: at(1.0) }
    }
}

#[derive(Default)]
struct Visit {
    answered_after: Option<Duration>,
    won: bool,
    created_after: Option<Duration>,
}

async fn visit(buyer: Client, offer: &OfferId, visit: &mut Visit) -> Result<()> {
    let order_code = buyer.order_code(offer).await?.order_code;
    let sent = Instant::now();
    let answer =
        buyer.reserve(offer, &ReserveSeckill { order_code, ..ReserveSeckill::default() }).await;
    visit.answered_after = Some(sent.elapsed());
    let id = answer?.id;
    visit.won = true;
    let created = buyer.wait_for_order(id).await?.status == OrderStatus::AwaitingPayment;
    visit.created_after = created.then(|| sent.elapsed());
    Ok(())
}

/// Sends one buyer for each token, `at_once` at a time. `progress` is called as each is done.
pub async fn rush(
    client: &Client,
    offer: &OfferId,
    tokens: impl Stream<Item = String>,
    at_once: usize,
    progress: impl Fn(),
) -> CrowdReport {
    let visits = tokens.map(|token| {
        let (buyer, offer) = (client.with_bearer(token), offer.clone());
        tokio::spawn(async move {
            let mut steps = Visit::default();
            let outcome = visit(buyer, &offer, &mut steps).await;
            (steps, outcome)
        })
    });
    let histogram = || Histogram::<u64>::new(3).expect("three digits is a valid precision");
    let (mut answers, mut orders) = (histogram(), histogram());
    let (mut buyers, mut winners, mut refusals, mut failures) =
        (0, 0, BTreeMap::new(), BTreeMap::new());
    let (started, mut last_order) = (Instant::now(), Duration::MAX);
    let mut visits = std::pin::pin!(visits.buffer_unordered(at_once));
    while let Some(visit) = visits.next().await {
        let (steps, outcome) =
            visit.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        buyers += 1;
        winners += u64::from(steps.won);
        for (histogram, time) in
            [(&mut answers, steps.answered_after), (&mut orders, steps.created_after)]
        {
            time.map(|time| histogram.record(time.as_micros() as u64));
        }
        if steps.created_after.is_some() {
            last_order = started.elapsed();
        }
        match outcome.map_err(|error| (error.code().filter(|code| code.status() == 409), error)) {
            Ok(()) => {}
            Err((Some(refusal), _)) => *refusals.entry(refusal.name()).or_default() += 1,
            Err((None, error)) => *failures.entry(error.to_string()).or_default() += 1,
        }
        progress();
    }
    let seconds = started.elapsed().as_secs_f64();
    CrowdReport {
        buyers,
        winners,
        orders_created: orders.len(),
        refusals,
        failures,
        seconds,
        buyers_per_second: buyers as f64 / seconds,
        orders_per_second: orders.len() as f64 / last_order.as_secs_f64(),
        answer_ms: Latency::from(&answers),
        order_ms: Latency::from(&orders),
    }
}

//! Many entrants at once: each gets a code and enters, and after the draw looks at the result.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use seckill_domain::{OfferId, OrderId, OrderStatus};
use seckill_wire::NewEntry;
use serde::Serialize;

use crate::{Client, Result};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Entrants {
    entered: Vec<(Client, OrderId)>,
    pub report: EntrantReport,
}

#[derive(Debug, Default, Serialize)]
pub struct EntrantReport {
    pub entries: u64,
    pub entries_per_second: f64,
    /// Entrants who saw their order after the draw.
    pub winners: u64,
    /// Entrants who saw their place in the line.
    pub placed: u64,
    /// How long it took for all to look.
    pub seconds_to_look: f64,
    /// Entrants who were refused, or got no answer or no result.
    pub failures: BTreeMap<String, u64>,
}

/// Runs the tasks on all cores, `at_once` at a time.
async fn run_all<T: Send + 'static>(
    tasks: impl Iterator<Item = impl Future<Output = Result<T>> + Send + 'static>,
    at_once: usize,
    mut take: impl FnMut(Result<T>),
) {
    let mut outcomes = stream::iter(tasks).map(tokio::spawn).buffer_unordered(at_once);
    while let Some(outcome) = outcomes.next().await {
        take(outcome.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())));
    }
}

impl Entrants {
    /// Sends one entrant for each token. `progress` is called as each is done.
    pub async fn enter(
        client: &Client,
        offer: &OfferId,
        tokens: Vec<String>,
        at_once: usize,
        progress: impl Fn(),
    ) -> Self {
        let visits = tokens.into_iter().map(|token| {
            let (buyer, offer) = (client.with_bearer(token), offer.clone());
            async move {
                let order_code = buyer.order_code(&offer).await?.order_code;
                let entry =
                    buyer.enter(&offer, &NewEntry { order_code, ..NewEntry::default() }).await?;
                Ok((buyer, entry.id))
            }
        });
        let (mut all, started) = (Self::default(), Instant::now());
        let take = |outcome: Result<_>| {
            match outcome {
                Ok(entrant) => all.entered.push(entrant),
                Err(error) => *all.report.failures.entry(error.to_string()).or_default() += 1,
            }
            progress();
        };
        run_all(visits, at_once, take).await;
        all.report.entries = all.entered.len() as u64;
        all.report.entries_per_second = all.entered.len() as f64 / started.elapsed().as_secs_f64();
        all
    }

    /// Has each entrant read their entry, until it has won or has a place.
    pub async fn look(self, at_once: usize, progress: impl Fn()) -> EntrantReport {
        let (Self { entered, mut report }, started) = (self, Instant::now());
        let looks = entered.into_iter().map(|(buyer, id)| async move {
            buyer.wait_for_place(id, PATIENCE.saturating_sub(started.elapsed())).await
        });
        let take = |outcome: Result<seckill_wire::Order>| {
            match outcome.map(|order| (order.status, order.place.flatten())) {
                Ok((OrderStatus::AwaitingPayment, _)) => report.winners += 1,
                Ok((_, Some(_))) => report.placed += 1,
                Ok((status, _)) => {
                    *report.failures.entry(format!("{status}, with no place")).or_default() += 1;
                }
                Err(error) => *report.failures.entry(error.to_string()).or_default() += 1,
            }
            progress();
        };
        run_all(looks, at_once, take).await;
        EntrantReport { seconds_to_look: started.elapsed().as_secs_f64(), ..report }
    }
}

//! Tells the shop what happened. Deliveries are rows in Postgres, made from events that are in
//! Postgres, so none is lost, and a rebuild of the views sends none again.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use reqwest::{Client, Url, header::CONTENT_TYPE, redirect::Policy};
use seckill_domain::{Order, Timestamp};
use seckill_event_store::{Attempt, Batcher, Claimed, Delivery, Store};
use seckill_feed::Feed;
use seckill_wire::{WEBHOOK_TYPES, Webhook, webhook_type};
use tokio::{
    sync::{Notify, Semaphore},
    time::{sleep, timeout},
};

use crate::WebhookSecret;

const IN_FLIGHT: usize = 64;
const DEADLINE: Duration = Duration::from_secs(15);
/// Longer than an attempt, so that only a dead worker's claims run out.
const LEASE: Duration = Duration::from_secs(20);

/// The wait after each failure: a little over four days in all.
const RETRY_SECONDS: [u64; 15] =
    [1, 5, 15, 60, 300, 900, 1800, 3600, 7200, 18_000, 36_000, 50_400, 72_000, 86_400, 86_400];

type Outcome = (Delivery, Attempt, Option<Duration>);

#[derive(Clone)]
pub struct Webhooks {
    client: Client,
    url: Url,
    secret: WebhookSecret,
}

impl Webhooks {
    pub fn new(url: Url, secret: WebhookSecret) -> reqwest::Result<Self> {
        let client = Client::builder()
            .user_agent("seckill")
            .redirect(Policy::none())
            .timeout(DEADLINE)
            .build()?;
        Ok(Self { client, url, secret })
    }

    pub(crate) async fn run(self, store: &Store, feed: &Feed) {
        let queued = Notify::new();
        tokio::join!(
            queue(store, feed, &queued),
            Arc::new(self).send_due(store, &queued),
            report_backlog(store)
        );
    }

    async fn send_due(self: Arc<Self>, store: &Store, queued: &Notify) {
        let log = Arc::new(Batcher::new(IN_FLIGHT, {
            let store = store.clone();
            move |outcomes: Vec<Outcome>| {
                let store = store.clone();
                // If this fails, the claims run out and the webhooks are sent again.
                async move { vec![store.record_attempts(&outcomes).await.is_ok(); outcomes.len()] }
            }
        }));
        let slots = Arc::new(Semaphore::new(IN_FLIGHT));
        loop {
            // Waiting for a quarter of the slots makes claims worth their round trips.
            drop(slots.acquire_many(IN_FLIGHT as u32 / 4).await);
            let claims = store
                .claim_deliveries(slots.available_permits(), LEASE)
                .await
                .unwrap_or_else(|error| {
                    tracing::warn!(%error, "cannot claim webhooks");
                    Vec::new()
                });
            if claims.is_empty() {
                let _ = timeout(Duration::from_millis(500), queued.notified()).await;
            }
            for claim in claims {
                let slot = Arc::clone(&slots).acquire_owned().await;
                let (webhooks, store, log) = (Arc::clone(&self), store.clone(), Arc::clone(&log));
                tokio::spawn(async move {
                    let _slot = slot;
                    if let Some(outcome) = webhooks.attempt(&store, claim).await {
                        let failed = outcome.1.error.is_some();
                        log.ask(outcome).await;
                        // A receiver that refuses at once must not turn a backlog into a busy loop.
                        if failed {
                            sleep(Duration::from_millis(500)).await;
                        }
                    }
                });
            }
        }
    }

    async fn attempt(
        &self,
        store: &Store,
        Claimed { delivery, history }: Claimed,
    ) -> Option<Outcome> {
        let (webhook_type, timestamp) = (webhook_type(delivery.event_type), delivery.at);
        let body = match Order::fold(&history) {
            Some(order) => serde_json::to_vec(&Webhook {
                webhook_type,
                timestamp,
                data: seckill_wire::Order::from(order),
            }),
            None => {
                let summary = store.summary_at(delivery.stream, delivery.version).await.ok()??;
                let data = seckill_wire::Offer::of(&summary, timestamp);
                serde_json::to_vec(&Webhook { webhook_type, timestamp, data })
            }
        };
        let attempt = self.post(&delivery.webhook_id(), body.ok()?).await;
        let outcome = if attempt.error.is_none() { "delivered" } else { "failed" };
        metrics::counter!("seckill_webhook_attempts_total", "outcome" => outcome).increment(1);
        let wait =
            RETRY_SECONDS.get(delivery.failures as usize).filter(|_| attempt.error.is_some());
        let wait =
            wait.map(|seconds| Duration::from_secs(*seconds).mul_f64(rand::random_range(1.0..1.2)));
        Some((delivery, attempt, wait))
    }

    async fn post(&self, id: &str, body: Vec<u8>) -> Attempt {
        let at = Timestamp::from(SystemTime::now());
        let seconds = at.millis() / 1000;
        let request = (self.client.post(self.url.clone()))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", self.secret.sign(id, seconds, &body));
        // Neither the URL nor the receiver's answer is logged: either could hold a secret or an address.
        let (status, error) = match request.body(body).send().await {
            Ok(answer) if answer.status().is_success() => (Some(answer.status()), None),
            Ok(answer) => (Some(answer.status()), Some("the receiver did not answer 2xx")),
            Err(error) if error.is_timeout() => (None, Some("no answer within 15 seconds")),
            Err(error) if error.is_connect() => (None, Some("could not connect")),
            Err(_) => (None, Some("the connection broke")),
        };
        Attempt {
            at,
            status: status.map(|status| status.as_u16()),
            error: error.map(str::to_owned),
        }
    }
}

/// Turns new events into deliveries, after each scan of the heads.
async fn queue(store: &Store, feed: &Feed, queued: &Notify) {
    let mut scans = feed.scans();
    let types = WEBHOOK_TYPES.map(|(event_type, _)| event_type);
    while scans.changed().await.is_ok() {
        let heads = scans.borrow_and_update().clone();
        for head in heads.iter().flat_map(|heads| &heads.streams) {
            let mut more = head.notified < head.head.version;
            while more {
                more = store.queue_deliveries(head.stream, &types).await.unwrap_or_else(|error| {
                    tracing::warn!(offer = %head.offer, %error, "cannot queue webhooks yet");
                    false
                });
                queued.notify_one();
            }
        }
    }
}

async fn report_backlog(store: &Store) {
    loop {
        if let Ok(backlog) = store.delivery_backlog().await {
            metrics::gauge!("seckill_webhook_backlog").set(backlog as f64);
        }
        sleep(Duration::from_secs(10)).await;
    }
}

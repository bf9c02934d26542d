//! Clients that buy, enter, retry, poll, pay, cancel, refund and restock, and note what they were told.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{task::JoinSet, time::sleep};

use super::{nemesis::Site, now};
use crate::harness::*;

const CLIENTS: u64 = 12;
/// `plenty` has a few buyers, who meet their limit; `scarce` is sold out most of the time;
/// `drawn` has a draw among the first faults, and then a waiting list.
const OFFERS: [&str; 3] = ["plenty", "scarce", "drawn"];

/// One request and its outcome.
#[derive(Debug)]
pub struct Told {
    pub what: &'static str,
    pub offer: &'static str,
    pub buyer: String,
    /// For a request about an order: when its buyer was told of it.
    pub known_since: i64,
    pub request: Value,
    pub sent: i64,
    pub answered: i64,
    /// 0 if no answer came.
    pub status: u16,
    pub error: String,
    pub data: Value,
}

impl Told {
    pub fn new(what: &'static str, offer: &'static str, buyer: &str, request: Value) -> Self {
        let (buyer, error, data) = (buyer.to_owned(), String::new(), Value::Null);
        Self {
            what,
            offer,
            buyer,
            known_since: 0,
            request,
            sent: 0,
            answered: 0,
            status: 0,
            error,
            data,
        }
    }

    /// Sends the request once.
    pub async fn ask(&self, caller: &Caller, method: Method, path: &str) -> Self {
        let mut request = caller.request(method, path).timeout(Duration::from_secs(8));
        if !self.request.is_null() {
            request = request.json(&self.request);
        }
        let mut told = Self {
            sent: now(),
            known_since: self.known_since,
            ..Self::new(self.what, self.offer, &self.buyer, self.request.clone())
        };
        if let Ok(reply) = Reply::to(request).await {
            (told.status, told.error, told.data) =
                (reply.status, reply.error().to_owned(), reply.body["data"].clone());
        }
        Self { answered: now(), ..told }
    }

    pub fn is_definite(&self) -> bool {
        ![0, 429, 503].contains(&self.status)
    }
}

pub struct Crowd {
    clients: JoinSet<Vec<Told>>,
    leave: Arc<AtomicBool>,
}

impl Crowd {
    pub async fn gather(site: &Site, seed: u64) -> Self {
        for (id, stock, limit) in [(OFFERS[0], 1_000_000, 3), (OFFERS[1], 5, 2), (OFFERS[2], 6, 2)]
        {
            let terms = json!({ "per_buyer_limit": limit, "payment_window_seconds": 1, "ends_at": at(86_400) });
            let mut terms = with(offer(id, stock), terms);
            // The crowd is a few buyers, who let many orders lapse.
            terms["max_lapsed_orders"] = Value::Null;
            if id == "drawn" {
                (terms["draw"], terms["waiting_list"]) = (json!({ "at": at(6) }), true.into());
            }
            site.commands()[0].put_on_sale(terms).await;
        }
        let (mut clients, leave) = (JoinSet::new(), Arc::<AtomicBool>::default());
        for number in 0..CLIENTS {
            let apis = |instances: Vec<&Instance>| {
                instances.iter().map(|instance| instance.api.clone()).collect()
            };
            let random = StdRng::seed_from_u64(seed * CLIENTS + number);
            let mut client = Client {
                commands: apis(site.commands()),
                queries: apis(site.queries()),
                random,
                history: Vec::new(),
            };
            let leave = Arc::clone(&leave);
            clients.spawn(async move {
                while !leave.load(Relaxed) {
                    client.visit().await;
                    sleep(Duration::from_millis(client.random.random_range(0..150))).await;
                }
                client.history
            });
        }
        Self { clients, leave }
    }

    pub async fn disperse(self) -> Vec<Told> {
        self.leave.store(true, Relaxed);
        self.clients.join_all().await.into_iter().flatten().collect()
    }
}

struct Client {
    commands: Vec<Api>,
    queries: Vec<Api>,
    random: StdRng,
    history: Vec<Told>,
}

impl Client {
    /// Tries random instances until the answer is definite, and returns its data if it is a success.
    async fn insist(&mut self, ask: Told, method: Method, path: &str) -> Option<Value> {
        loop {
            let instances = if method == Method::GET { &self.queries } else { &self.commands };
            let api = instances.choose(&mut self.random).unwrap();
            let caller = if ["pay", "refund", "restock"].contains(&ask.what) {
                api.admin()
            } else {
                api.buyer(&ask.buyer)
            };
            let told = ask.ask(&caller, method.clone(), path).await;
            let outcome =
                told.is_definite().then(|| (told.status < 300).then(|| told.data.clone()));
            self.history.push(told);
            match outcome {
                Some(outcome) => return outcome,
                None => sleep(Duration::from_millis(50)).await,
            }
        }
    }

    async fn visit(&mut self) -> Option<()> {
        let offer = *OFFERS.choose(&mut self.random)?;
        // The pool of buyers drifts, so that there are always some below their limit.
        let buyer = format!("buyer-{}", now() / 200 + self.random.random_range(0..8));
        let ask = |what, request| Told::new(what, offer, &buyer, request);
        if offer != "plenty" && self.random.random_bool(0.1) {
            let path = format!("/v1/admin/offers/{offer}");
            let stock =
                self.insist(ask("restock", Value::Null), Method::GET, &path).await?["stock"]
                    .as_u64()?;
            return self
                .insist(ask("restock", json!({ "stock": stock + 2 })), Method::PATCH, &path)
                .await
                .map(drop);
        }

        let code = self
            .insist(ask("code", Value::Null), Method::POST, &format!("/v1/offers/{offer}/codes"))
            .await?;
        let mut request = json!({ "order_code": code["order_code"], "quantity": self.random.random_range(1..=2), "hold": self.random.random_bool(0.2) });
        let mut path = format!("/v1/offers/{offer}/reservations");
        if offer == "drawn" && self.random.random_bool(0.8) {
            request.as_object_mut()?.remove("hold");
            path = format!("/v1/offers/{offer}/entries");
        }
        let order = self.insist(ask("reserve", request.clone()), Method::POST, &path).await?;
        let (known_since, id) = (self.history.last()?.sent, order["id"].as_str()?);
        let about = |what, request| Told { known_since, ..ask(what, request) };
        for _ in 0..self.random.random_range(0..5) {
            let payment = format!("{id}-{}", self.random.random_range(0..2));
            let at = |action| format!("/v1/orders/{id}{action}");
            match self.random.random_range(0..20) {
                0..3 => self.insist(ask("reserve", request.clone()), Method::POST, &path).await,
                3..8 => {
                    self.insist(about("poll", Value::Null), Method::GET, &at("?wait=0.2")).await
                }
                8..12 => {
                    self.insist(about("cancel", Value::Null), Method::POST, &at("/cancel")).await
                }
                12..17 => {
                    let payment = json!({ "payment_id": payment, "amount": order["total"], "currency": "CNY" });
                    self.insist(about("pay", payment), Method::POST, &at("/payments")).await
                }
                17..19 => {
                    // A refund says the same whenever it is sent, and may come before its payment.
                    let refund = json!({ "refund_id": payment, "payment_id": payment, "restock": known_since % 2 == 0 });
                    self.insist(about("refund", refund), Method::POST, &at("/refunds")).await
                }
                _ => {
                    // Long enough for the hold to expire, so that what follows comes late.
                    sleep(Duration::from_millis(1200)).await;
                    None
                }
            };
        }
        Some(())
    }
}

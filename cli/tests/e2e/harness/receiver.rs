//! The shop's end of webhooks. Signatures are checked with the Standard Webhooks project's library.

use std::sync::{
    Arc,
    atomic::{AtomicU16, Ordering::Relaxed},
};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::Value;

use super::{Shop, eventually};

pub const WEBHOOK_SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

/// Serves until the test ends, and returns the URL.
pub async fn serve_on_loopback(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { axum::serve(listener, router).await });
    url
}

#[derive(Clone)]
pub struct Receiver {
    /// Each well-signed body that was answered with 200, with its `webhook-id` added as `id`.
    accepted: Arc<Mutex<Vec<Value>>>,
    status: Arc<AtomicU16>,
    unanswered: Arc<AtomicU16>,
}

impl Receiver {
    pub const NEVER_ANSWER: u16 = 0;

    /// Points the shop's webhooks at a new receiver.
    pub async fn of(shop: &mut Shop) -> Self {
        let receiver = Self {
            accepted: Arc::default(),
            status: Arc::new(200.into()),
            unanswered: Arc::default(),
        };
        let Self { accepted, status, unanswered } = receiver.clone();
        let receive = async move |headers: HeaderMap, body: Bytes| {
            if standardwebhooks::Webhook::new(WEBHOOK_SECRET)
                .unwrap()
                .verify(&body, &headers)
                .is_err()
            {
                return StatusCode::UNAUTHORIZED;
            }
            let Ok(status) = StatusCode::from_u16(status.load(Relaxed)) else {
                unanswered.fetch_add(1, Relaxed);
                return std::future::pending().await;
            };
            if status == StatusCode::OK {
                let mut webhook: Value = serde_json::from_slice(&body).unwrap();
                webhook["id"] = headers["webhook-id"].to_str().unwrap().into();
                accepted.lock().push(webhook);
            }
            status
        };
        let url = serve_on_loopback(Router::new().route("/", post(receive))).await;
        shop.set("SECKILL_WEBHOOK_URL", &url).set("SECKILL_WEBHOOK_SECRET", WEBHOOK_SECRET);
        receiver
    }

    pub fn answer_with(&self, status: u16) {
        self.status.store(status, Relaxed);
    }

    /// How many webhooks have been left waiting for ever.
    pub fn unanswered(&self) -> u16 {
        self.unanswered.load(Relaxed)
    }

    pub fn all(&self) -> Vec<Value> {
        self.accepted.lock().clone()
    }

    /// Waits for at least `count` webhooks of a type, and returns all of that type.
    pub async fn wait_for(&self, count: usize, webhook_type: &str) -> Vec<Value> {
        let of_type = || {
            self.all()
                .into_iter()
                .filter(|webhook| webhook["type"] == webhook_type)
                .collect::<Vec<_>>()
        };
        eventually(&format!("{count} {webhook_type} arrive"), async || {
            Some(of_type()).filter(|found| found.len() >= count)
        })
        .await
    }
}

//! A shop's back end, as small as it can be: login, payment and fulfilment around seckill.
//!
//! The payment provider and the warehouse are two maps in memory, and login asks for no password.
//! Everything between the shop and seckill is as a real shop would have it. See
//! `docs/integration.md` for how to run it.

use std::{collections::BTreeMap, env, sync::Arc};

use anyhow::{Context, Result};
use axum::{
    Router,
    body::Bytes,
    extract::{Path, RawQuery, State},
    http::{HeaderMap, StatusCode},
    response::Redirect,
    routing::{get, post},
};
use jsonwebtoken::{EncodingKey, Header};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use standardwebhooks::Webhook;

struct Shop {
    http: reqwest::Client,
    seckill: String,
    payments_key: String,
    fulfilment_key: String,
    token_key: EncodingKey,
    webhooks: Webhook,
    books: Mutex<Books>,
}

#[derive(Default, Serialize)]
struct Books {
    /// The provider's payment pages, by their ids.
    sessions: BTreeMap<String, Session>,
    /// Addresses by order id, so that a repeated webhook ships nothing twice.
    shipments: BTreeMap<String, Value>,
}

#[derive(Clone, Serialize)]
struct Session {
    order: String,
    amount: Value,
    currency: Value,
    open: bool,
}

type Outcome<T = ()> = Result<T, StatusCode>;

#[tokio::main]
async fn main() -> Result<()> {
    let setting = |name| env::var(name).with_context(|| format!("set {name}"));
    let shop = Shop {
        http: reqwest::Client::new(),
        seckill: setting("SECKILL_URL")?,
        payments_key: setting("SHOP_PAYMENTS_KEY")?,
        fulfilment_key: setting("SHOP_FULFILMENT_KEY")?,
        token_key: EncodingKey::from_secret(setting("SECKILL_JWT_SECRET")?.as_bytes())?,
        webhooks: Webhook::new(&setting("SECKILL_WEBHOOK_SECRET")?)?,
        books: Mutex::default(),
    };
    let books = async |State(shop): State<Arc<Shop>>| json!(*shop.books.lock()).to_string();
    let router = Router::new()
        .route("/login", get(log_in))
        .route("/checkout/{order}", post(open_session))
        .route("/provider/{session}/paid", post(provider_was_paid))
        .route("/webhooks", post(receive_webhook))
        .route("/books", get(books));
    let listener = tokio::net::TcpListener::bind(setting("SHOP_LISTEN")?).await?;
    Ok(axum::serve(listener, router.with_state(Arc::new(shop))).await?)
}

/// A real shop takes the buyer's id from its own session cookie.
async fn log_in(State(shop): State<Arc<Shop>>, RawQuery(query): RawQuery) -> Outcome<Redirect> {
    let buyer = query
        .as_deref()
        .and_then(|query| query.strip_prefix("user="))
        .ok_or(StatusCode::BAD_REQUEST)?;
    let claims = json!({ "sub": buyer, "exp": jsonwebtoken::get_current_timestamp() + 3600 });
    let token = jsonwebtoken::encode(&Header::default(), &claims, &shop.token_key)
        .or(Err(StatusCode::BAD_REQUEST))?;
    Ok(Redirect::to(&format!("{}/#token={token}", shop.seckill)))
}

/// The amount comes from seckill, never from the browser. A real shop also checks that the order's
/// `buyer_id` is the one who is logged in.
async fn open_session(State(shop): State<Arc<Shop>>, Path(id): Path<String>) -> Outcome<String> {
    let order = shop.order(&id, &shop.payments_key).await?;
    let mut books = shop.books.lock();
    let name = format!("session-{}", books.sessions.len());
    let session = Session {
        order: id,
        amount: order["total"].clone(),
        currency: order["currency"].clone(),
        open: true,
    };
    books.sessions.insert(name.clone(), session);
    Ok(name)
}

/// The provider's notice. Passing a failure on makes the provider send it again, which is safe.
async fn provider_was_paid(State(shop): State<Arc<Shop>>, Path(name): Path<String>) -> Outcome {
    let session = shop.books.lock().sessions.get(&name).filter(|session| session.open).cloned();
    let Session { order, amount, currency, .. } = session.ok_or(StatusCode::GONE)?;
    shop.report(
        &order,
        "payments",
        json!({ "payment_id": name, "amount": amount, "currency": currency }),
    )
    .await
}

/// Webhooks come at least once and in any order, so every branch is safe to repeat.
async fn receive_webhook(
    State(shop): State<Arc<Shop>>,
    headers: HeaderMap,
    body: Bytes,
) -> Outcome {
    shop.webhooks.verify(&body, &headers).or(Err(StatusCode::UNAUTHORIZED))?;
    let webhook: Value = serde_json::from_slice(&body).or(Err(StatusCode::BAD_REQUEST))?;
    let id = webhook["data"]["id"].as_str().unwrap_or_default();
    match webhook["type"].as_str().unwrap_or_default() {
        "order.paid" | "order.details_changed" => {
            // The address is never in a webhook, and the order may have been refunded since.
            let order = shop.order(id, &shop.fulfilment_key).await?;
            if order["status"] == "paid" {
                shop.books
                    .lock()
                    .shipments
                    .insert(id.to_owned(), order["details"]["address"].clone());
            }
        }
        // The provider's page outlives the hold unless it is closed.
        "order.expired" | "order.cancelled" => {
            let mut books = shop.books.lock();
            books
                .sessions
                .values_mut()
                .filter(|session| session.order == id)
                .for_each(|session| session.open = false);
        }
        "payment.refund_due" => {
            let payments = webhook["data"]["payments"].as_array().into_iter().flatten();
            for payment in payments.filter(|payment| payment["status"] == "refund_due") {
                // Here a real shop asks its provider for the refund, with this as the idempotency key.
                let refund_id =
                    format!("refund-{}", payment["payment_id"].as_str().unwrap_or_default());
                shop.report(
                    id,
                    "refunds",
                    json!({ "refund_id": refund_id, "payment_id": payment["payment_id"] }),
                )
                .await?;
            }
        }
        _ => {}
    }
    Ok(())
}

impl Shop {
    async fn order(&self, id: &str, key: &str) -> Outcome<Value> {
        if !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(StatusCode::NOT_FOUND);
        }
        call(self.http.get(format!("{}/v1/admin/orders/{id}", self.seckill)).bearer_auth(key)).await
    }

    async fn report(&self, order: &str, what: &str, body: Value) -> Outcome {
        let url = format!("{}/v1/orders/{order}/{what}", self.seckill);
        call(self.http.post(url).bearer_auth(&self.payments_key).json(&body)).await.map(drop)
    }
}

async fn call(request: reqwest::RequestBuilder) -> Outcome<Value> {
    let answer = async { request.send().await?.error_for_status()?.json::<Value>().await };
    Ok(answer.await.map_err(|error| error.status().unwrap_or(StatusCode::BAD_GATEWAY))?["data"]
        .take())
}

use std::time::Duration;

use jsonwebtoken::{EncodingKey, Header};
use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use super::{JWT_SECRET, eventually, key};

/// The time `seconds` from now.
pub fn at(seconds: i64) -> String {
    jiff::Timestamp::from_millisecond(jiff::Timestamp::now().as_millisecond() + seconds * 1000)
        .unwrap()
        .to_string()
}

/// An offer that is in its window, at 1999.00 CNY.
pub fn offer(id: &str, stock: u64) -> Value {
    json!({ "id": id, "sku": "P-128", "title": "Phone 128 GB", "price": 199_900, "currency": "CNY",
            "stock": stock, "starts_at": at(-60), "ends_at": at(3600) })
}

/// `base` with some fields replaced; a null removes one.
pub fn with(mut base: Value, changes: Value) -> Value {
    for (name, value) in changes.as_object().unwrap() {
        match value {
            Value::Null => base.as_object_mut().unwrap().remove(name),
            _ => base.as_object_mut().unwrap().insert(name.clone(), value.clone()),
        };
    }
    base
}

pub fn token(claims: &Value) -> String {
    jsonwebtoken::encode(
        &Header::default(),
        claims,
        &EncodingKey::from_secret(JWT_SECRET.as_bytes()).unwrap(),
    )
    .unwrap()
}

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub http: reqwest::Client,
}

#[derive(Clone)]
pub struct Caller {
    pub api: Api,
    pub bearer: Option<String>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the answer is not JSON.
    pub body: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = String::from_utf8_lossy(&response.bytes().await?).into_owned();
        Ok(Self { status, headers, body: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    /// Asserts a success in the envelope, and gives its data.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!((self.status, &self.body["code"]), (status, &json!(200)), "{}", self.text);
        assert!(
            self.body["message"] == "success" && self.body["timestamp"].is_i64(),
            "{}",
            self.text
        );
        self.body["data"].clone()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.expect(200)
    }

    #[track_caller]
    pub fn items(&self) -> Vec<Value> {
        self.ok()["items"].as_array().unwrap().clone()
    }

    /// Asserts a failure in the envelope.
    #[track_caller]
    pub fn refused(&self, status: u16, error: &str) -> &Self {
        assert_eq!(
            (self.status, &self.body["code"], self.error()),
            (status, &json!(status), error),
            "{}",
            self.text
        );
        assert!(
            self.body["timestamp"].is_i64() && self.body.get("data").is_some(),
            "{}",
            self.text
        );
        self
    }

    /// Asserts that the message has `words`.
    #[track_caller]
    pub fn naming(&self, words: &str) -> &Self {
        assert!(
            self.body["message"].as_str().unwrap().contains(words),
            "no {words:?} in {}",
            self.text
        );
        self
    }

    pub fn error(&self) -> &str {
        self.body["error"].as_str().unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Api {
    pub fn new(url: String) -> Self {
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .timeout(Duration::from_secs(60));
        Self { url, http: http.build().unwrap() }
    }

    pub fn anyone(&self) -> Caller {
        Caller { api: self.clone(), bearer: None }
    }

    pub fn bearing(&self, secret: &str) -> Caller {
        Caller { api: self.clone(), bearer: Some(secret.to_owned()) }
    }

    pub fn buyer(&self, id: &str) -> Caller {
        self.bearing(&token(&json!({ "sub": id, "exp": 4_000_000_000u64 })))
    }

    pub fn staff(&self, role: &str) -> Caller {
        self.bearing(&key(role))
    }

    pub fn admin(&self) -> Caller {
        self.staff("admin")
    }

    /// Creates and approves an offer.
    pub async fn put_on_sale(&self, offer: Value) -> Value {
        let draft = self.admin().post("/v1/admin/offers", &offer).await.expect(201);
        self.admin()
            .act(&format!("/v1/admin/offers/{}/approve", draft["id"].as_str().unwrap()))
            .await
            .ok()
    }

    /// Moves a draw's close to a second from now, and waits until its status is `status`.
    pub async fn close_draw(&self, offer: &str, status: &str) -> Value {
        self.admin().edit(offer, json!({ "draw": { "at": at(1) } })).await.ok();
        self.until_draw_is(offer, status).await
    }

    pub async fn until_draw_is(&self, offer: &str, status: &str) -> Value {
        let read = async || {
            let draw = self.anyone().get(&format!("/v1/offers/{offer}/draw")).await.ok();
            Some(draw).filter(|draw| draw["status"] == status)
        };
        eventually(&format!("the draw is {status}"), read).await
    }

    /// `[available, held, sold]`, as the log has them.
    pub async fn units(&self, offer: &str) -> [u64; 3] {
        let offer = self.admin().get(&format!("/v1/admin/offers/{offer}")).await.ok();
        ["available", "held", "sold"].map(|name| offer[name].as_u64().unwrap())
    }

    pub async fn events(&self, offer: &str) -> Vec<Value> {
        self.staff("auditor").all(&format!("/v1/audit/offers/{offer}/events?limit=1000")).await
    }

    pub async fn count_events(&self, offer: &str, event_type: &str) -> usize {
        self.events(offer).await.iter().filter(|event| event["type"] == event_type).count()
    }

    /// Reports a payment of 1999.00 CNY.
    pub async fn pay(&self, order: &str, payment_id: &str) -> Reply {
        let payment = json!({ "payment_id": payment_id, "amount": 199_900, "currency": "CNY" });
        self.staff("payments").post(&format!("/v1/orders/{order}/payments"), &payment).await
    }
}

impl Caller {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.api.http.request(method, format!("{}{path}", self.api.url));
        match &self.bearer {
            Some(bearer) => request.bearer_auth(bearer),
            None => request,
        }
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await.unwrap()
    }

    /// A POST with no body.
    pub async fn act(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::POST, path)).await.unwrap()
    }

    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Reply {
        Reply::to(self.request(method, path).json(body)).await.unwrap()
    }

    pub async fn post(&self, path: &str, body: &Value) -> Reply {
        self.send(Method::POST, path, body).await
    }

    pub async fn edit(&self, offer: &str, patch: Value) -> Reply {
        self.send(Method::PATCH, &format!("/v1/admin/offers/{offer}"), &patch).await
    }

    /// The items of every page. `path` must have a query.
    pub async fn all(&self, path: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.get(&format!("{path}&cursor={cursor}")).await;
            items.extend(page.items());
            match page.ok()["next"].as_str() {
                Some(next) => cursor = next.to_owned(),
                None => return items,
            }
        }
    }

    pub async fn code(&self, offer: &str) -> String {
        self.act(&format!("/v1/offers/{offer}/codes")).await.ok()["order_code"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Gets a code unless `fields` has one, and reserves.
    pub async fn reserve(&self, offer: &str, fields: Value) -> Reply {
        self.use_code(offer, "reservations", fields).await
    }

    /// Gets a code unless `fields` has one, and enters the line.
    pub async fn enter(&self, offer: &str, fields: Value) -> Reply {
        self.use_code(offer, "entries", fields).await
    }

    /// Enters the line, and returns the entry's id.
    pub async fn join(&self, offer: &str, fields: Value) -> String {
        self.enter(offer, fields).await.expect(202)["id"].as_str().unwrap().to_owned()
    }

    async fn use_code(&self, offer: &str, route: &str, mut fields: Value) -> Reply {
        if fields.get("order_code").is_none() {
            fields["order_code"] = self.code(offer).await.into();
        }
        self.post(&format!("/v1/offers/{offer}/{route}"), &fields).await
    }

    /// Reserves, and returns the order's id.
    pub async fn buy(&self, offer: &str, fields: Value) -> String {
        self.reserve(offer, fields).await.expect(202)["id"].as_str().unwrap().to_owned()
    }

    /// Polls until the order has `status`.
    pub async fn until_status(&self, order: &str, status: &str) -> Value {
        let poll = async || {
            Some(self.get(&format!("/v1/orders/{order}")).await.ok())
                .filter(|order| order["status"] == status)
        };
        eventually(&format!("order {order} is {status}"), poll).await
    }
}

//! A typed client for the HTTP API, the reader of offer files, and a crowd of buyers.

pub mod crowd;
pub mod import;

use std::time::Duration;

use reqwest::{Method, Url};
use seckill_domain::{OfferId, OrderId, Timestamp};
use seckill_wire::{
    Envelope, ErrorCode, ErrorEnvelope, NewOffer, Offer, Order, OrderCode, Page, RehearsalBuyers,
    Report, ReserveSeckill, ServerTime, Verification,
};
use serde::{Serialize, de::DeserializeOwned};

const ATTEMPTS: u32 = 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} ({})", .0.message, .0.error.name())]
    Refused(ErrorEnvelope),
    #[error("no answer from the server")]
    Unreachable(#[from] reqwest::Error),
    #[error("the answer (HTTP {0}) is not seckill's")]
    Foreign(u16),
}

impl Error {
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Refused(refusal) => Some(refusal.error),
            _ => None,
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Speaks as one caller: a buyer or an API key. Every command of the API is safe to repeat, so
/// each is sent again after a 429, a 503 or a broken connection.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: String,
    bearer: String,
}

impl Client {
    pub fn new(base: &Url, bearer: &str) -> Result<Self> {
        let http = reqwest::Client::builder().timeout(Duration::from_secs(120)).build()?;
        Ok(Self {
            http,
            base: base.as_str().trim_end_matches('/').to_owned(),
            bearer: bearer.to_owned(),
        })
    }

    /// Another caller on the same connections.
    pub fn with_bearer(&self, bearer: String) -> Self {
        Self { http: self.http.clone(), base: self.base.clone(), bearer }
    }

    pub async fn time(&self) -> Result<Timestamp> {
        self.get::<ServerTime>("/v1/time").await.map(|time| time.now)
    }

    pub async fn create_offer(&self, offer: &NewOffer) -> Result<Offer> {
        self.post("/v1/admin/offers", Some(offer)).await
    }

    pub async fn offer(&self, id: &OfferId) -> Result<Option<Offer>> {
        match self.get(&format!("/v1/admin/offers/{id}")).await {
            Err(error) if error.code() == Some(ErrorCode::NotFound) => Ok(None),
            offer => offer.map(Some),
        }
    }

    pub async fn approve(&self, id: &OfferId) -> Result<Offer> {
        self.post(&format!("/v1/admin/offers/{id}/approve"), None::<&()>).await
    }

    pub async fn close(&self, id: &OfferId) -> Result<Offer> {
        self.post(&format!("/v1/admin/offers/{id}/close"), None::<&()>).await
    }

    pub async fn rehearsal_tokens(&self, buyers: &RehearsalBuyers) -> Result<Vec<String>> {
        self.post::<Page<_>>("/v1/admin/rehearsal-tokens", Some(buyers))
            .await
            .map(|page| page.items)
    }

    pub async fn order_code(&self, offer: &OfferId) -> Result<OrderCode> {
        self.post(&format!("/v1/offers/{offer}/codes"), None::<&()>).await
    }

    pub async fn reserve(&self, offer: &OfferId, request: &ReserveSeckill) -> Result<Order> {
        self.post(&format!("/v1/offers/{offer}/reservations"), Some(request)).await
    }

    /// The order once it has left `queued`, or after 30 seconds.
    pub async fn wait_for_order(&self, id: OrderId) -> Result<Order> {
        self.get(&format!("/v1/orders/{id}?wait=30")).await
    }

    pub async fn verify(&self, id: &OfferId) -> Result<Verification> {
        self.get(&format!("/v1/audit/offers/{id}/verify")).await
    }

    pub async fn report(&self, id: &OfferId) -> Result<Report> {
        self.get(&format!("/v1/audit/offers/{id}/report")).await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, None::<&()>).await
    }

    async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        self.call(Method::POST, path, body).await
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        for _ in 1..ATTEMPTS {
            match self.attempt(method.clone(), path, body).await {
                Err(Error::Refused(refusal)) if refusal.error.is_transient() => {}
                Err(Error::Unreachable(error))
                    if !error.is_connect() && !error.is_timeout() && !error.is_builder() => {}
                outcome => return outcome,
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        self.attempt(method, path, body).await
    }

    async fn attempt<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        let mut request =
            self.http.request(method, [&self.base, path].concat()).bearer_auth(&self.bearer);
        if let Some(body) = body {
            request = request.json(body);
        }
        let response = request.send().await?;
        let (status, bytes) = (response.status(), response.bytes().await?);
        let foreign = |_| Error::Foreign(status.as_u16());
        match status.is_success() {
            true => Ok(serde_json::from_slice::<Envelope<T>>(&bytes).map_err(foreign)?.data),
            false => Err(Error::Refused(serde_json::from_slice(&bytes).map_err(foreign)?)),
        }
    }
}

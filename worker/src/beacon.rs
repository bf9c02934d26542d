//! Fetches rounds from drand's relays. No relay is trusted: a round counts only if its chain signed it.

use std::time::Duration;

use futures_util::future::select_ok;
use reqwest::{Client, Url, redirect::Policy};
use seckill_domain::{BeaconSignature, Chain};
use serde::Deserialize;

#[derive(Clone)]
pub struct Relays {
    client: Client,
    urls: Vec<Url>,
}

impl Relays {
    /// With no `urls`, rounds must be handed in.
    pub fn new(urls: Vec<Url>) -> reqwest::Result<Self> {
        let client = Client::builder().user_agent("seckill").redirect(Policy::none());
        Ok(Self { client: client.timeout(Duration::from_secs(3)).build()?, urls })
    }

    /// Asks all relays at once. The error says what went wrong with one of them.
    pub(crate) async fn fetch(&self, chain: &Chain, round: u64) -> Result<BeaconSignature, String> {
        if self.urls.is_empty() {
            return Err("SECKILL_DRAND_URL is off".to_owned());
        }
        let asks = self.urls.iter().map(|url| Box::pin(self.fetch_from(url, chain, round)));
        select_ok(asks).await.map(|(signature, _)| signature)
    }

    async fn fetch_from(
        &self,
        relay: &Url,
        chain: &Chain,
        round: u64,
    ) -> Result<BeaconSignature, String> {
        #[derive(Deserialize)]
        struct Round {
            signature: BeaconSignature,
        }

        let url =
            format!("{}/{}/public/{round}", relay.as_str().trim_end_matches('/'), chain.hash());
        let asking = async { self.client.get(url).send().await?.error_for_status()?.json().await };
        let host = relay.host_str().unwrap_or_default();
        match asking.await {
            Ok(Round { signature }) if chain.has_signed(round, &signature) => Ok(signature),
            Ok(_) => Err(format!("{host} sent a signature that is not this round's")),
            Err(error) => Err(format!("{host}: {}", error.without_url())),
        }
    }
}

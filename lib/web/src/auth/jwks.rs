//! Tokens from the shop's OIDC provider, checked against its published keys.
//!
//! The last good key set is kept through any outage of the provider. An unknown key may mean a
//! rotation, so it causes a fetch, but at most one every five seconds.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jsonwebtoken::{
    Algorithm, DecodingKey, Header, Validation,
    errors::ErrorKind,
    jwk::{AlgorithmParameters, Jwk, PublicKeyUse},
};
use parking_lot::RwLock;
use reqwest::{Client, Url};
use seckill_domain::BuyerId;
use seckill_wire::ErrorCode;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;

use super::{
    claims::{Claims, LEEWAY_SECONDS, TokenSettings, rejected},
    unauthenticated,
    verified::{self, Verified, VerifiedTokens},
};
use crate::{ApiError, ApiResult, now};

const REFRESH_EVERY: Duration = Duration::from_secs(300);
const COOL_DOWN: Duration = Duration::from_secs(5);
/// Room for about 800,000 tokens whose buyer ids are UUIDs.
const VERIFIED_TOKEN_BYTES: u64 = 128 << 20;

struct Key {
    id: Option<String>,
    key: DecodingKey,
    validation: Validation,
    /// The key as it was published, by which it is recognised in a later set.
    source: Value,
}

pub(super) struct Provider {
    client: Client,
    url: Url,
    settings: TokenSettings,
    keys: RwLock<Vec<Arc<Key>>>,
    /// Locked during a fetch. It holds the time of the last fetch that an unknown key caused.
    fetching: Mutex<Option<Instant>>,
    verified: VerifiedTokens<Key>,
}

impl Provider {
    pub fn start(url: Url, settings: TokenSettings) -> reqwest::Result<Arc<Self>> {
        let client =
            Client::builder().user_agent("seckill").timeout(Duration::from_secs(3)).build()?;
        let (keys, fetching) = Default::default();
        let provider = Arc::new(Self {
            client,
            url,
            settings,
            keys,
            fetching,
            verified: verified::with_budget(VERIFIED_TOKEN_BYTES),
        });
        let weak = Arc::downgrade(&provider);
        tokio::spawn(async move {
            while let Some(provider) = weak.upgrade() {
                let fetching = provider.fetching.lock().await;
                let wait = if provider.refresh().await { REFRESH_EVERY } else { COOL_DOWN };
                drop(fetching);
                drop(provider);
                tokio::time::sleep(wait).await;
            }
        });
        Ok(provider)
    }

    pub async fn verify(self: &Arc<Self>, token: &str) -> ApiResult<BuyerId> {
        let digest = Sha256::digest(token).into();
        let seconds = now().millis() as f64 / 1000.0 - LEEWAY_SECONDS as f64;
        match self.verified.get(&digest) {
            Some(seen) if seconds < seen.expires_at_seconds && seen.key.strong_count() > 0 => {
                return Ok(seen.buyer);
            }
            _ => {}
        }

        let header = jsonwebtoken::decode_header(token).map_err(|error| rejected(&error))?;
        if ![Algorithm::RS256, Algorithm::ES256, Algorithm::EdDSA].contains(&header.alg) {
            return Err(rejected(&ErrorKind::InvalidAlgorithm.into()));
        }
        if let Some(outcome) = self.check(token, &header, digest) {
            return outcome;
        }
        // No known key made this signature, so the provider may have a new one. The fetch has a
        // task of its own, so that a caller who hangs up cannot waste it.
        let _ = tokio::spawn(Arc::clone(self).refresh_on_demand()).await;
        self.check(token, &header, digest).unwrap_or_else(|| {
            Err(if self.keys.read().is_empty() {
                ApiError::new(
                    ErrorCode::Unavailable,
                    "The login provider's keys could not be fetched yet.",
                )
            } else if self.keys_for(&header).is_empty() {
                unauthenticated(
                    "The token is refused: its key (`kid`) is not among the provider's.",
                )
            } else {
                rejected(&ErrorKind::InvalidSignature.into())
            })
        })
    }

    /// `None` if no known key made the signature.
    fn check(&self, token: &str, header: &Header, digest: [u8; 32]) -> Option<ApiResult<BuyerId>> {
        self.keys_for(header).iter().find_map(|key| {
            match jsonwebtoken::decode::<Claims>(token, &key.key, &key.validation)
                .map(|token| token.claims)
            {
                Ok(claims) => Some(self.settings.buyer(&claims).inspect(|buyer| {
                    let verified = Verified {
                        buyer: buyer.clone(),
                        expires_at_seconds: claims
                            .get("exp")
                            .and_then(Value::as_f64)
                            .unwrap_or(0.0),
                        key: Arc::downgrade(key),
                    };
                    self.verified.insert(digest, verified);
                })),
                Err(error) if *error.kind() == ErrorKind::InvalidSignature => None,
                Err(error) => Some(Err(rejected(&error))),
            }
        })
    }

    fn keys_for(&self, header: &Header) -> Vec<Arc<Key>> {
        let fits = |key: &&Arc<Key>| {
            key.validation.algorithms == [header.alg]
                && (header.kid.is_none() || key.id == header.kid)
        };
        self.keys.read().iter().filter(fits).cloned().collect()
    }

    async fn refresh_on_demand(self: Arc<Self>) {
        let mut last = self.fetching.lock().await;
        if last.is_none_or(|last| last.elapsed() >= COOL_DOWN) {
            self.refresh().await;
            *last = Some(Instant::now());
        }
    }

    async fn refresh(&self) -> bool {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }

        let fetch = async {
            self.client
                .get(self.url.clone())
                .send()
                .await?
                .error_for_status()?
                .json::<KeySet>()
                .await
        };
        let keys: Vec<_> = match fetch.await {
            Ok(set) => set.keys.into_iter().filter_map(|source| self.key(source)).collect(),
            Err(error) => {
                tracing::warn!(error = %error.without_url(), "cannot fetch SECKILL_JWKS_URL; keeping the keys known");
                return false;
            }
        };
        if keys.is_empty() {
            tracing::warn!(
                "SECKILL_JWKS_URL has no RS256, ES256 or EdDSA key; keeping the keys known"
            );
            return false;
        }
        *self.keys.write() = keys;
        true
    }

    /// `None` for a key of a kind that is not accepted; the rest of the set still counts.
    fn key(&self, source: Value) -> Option<Arc<Key>> {
        if let Some(known) = self.keys.read().iter().find(|key| key.source == source) {
            return Some(Arc::clone(known));
        }
        let jwk = Jwk::deserialize(&source)
            .ok()
            .filter(|jwk| jwk.common.public_key_use != Some(PublicKeyUse::Encryption))?;
        let (algorithm, name) = match jwk.algorithm {
            AlgorithmParameters::RSA(_) => (Algorithm::RS256, "RS256"),
            AlgorithmParameters::EllipticCurve(_) => (Algorithm::ES256, "ES256"),
            AlgorithmParameters::OctetKeyPair(_) => (Algorithm::EdDSA, "EdDSA"),
            _ => return None,
        };
        let key = DecodingKey::from_jwk(&jwk)
            .ok()
            .filter(|_| source.get("alg").is_none_or(|stated| stated == name))?;
        Some(Arc::new(Key {
            id: jwk.common.key_id,
            key,
            validation: self.settings.validation(algorithm),
            source,
        }))
    }
}

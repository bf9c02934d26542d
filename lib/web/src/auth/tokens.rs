//! Picks the key that checks a buyer's token. Each key is pinned to one algorithm, whatever the
//! token's header asks for.

use std::sync::Arc;

use jsonwebtoken::{Algorithm, DecodingKey, Validation, errors::ErrorKind};
use seckill_domain::BuyerId;

use super::{
    claims::{Claims, TokenSettings, rejected},
    jwks::Provider,
    rehearsal::RehearsalTokens,
    unauthenticated,
};
use crate::ApiResult;

pub(super) struct Tokens {
    settings: TokenSettings,
    shared_secret: Option<(DecodingKey, Validation)>,
    provider: Option<Arc<Provider>>,
    pub rehearsal: RehearsalTokens,
}

impl Tokens {
    pub fn start(settings: &TokenSettings, code_secret: &str) -> reqwest::Result<Self> {
        let key = settings
            .secret
            .as_ref()
            .and_then(|secret| DecodingKey::from_secret(secret.as_bytes()).ok());
        Ok(Self {
            shared_secret: key.map(|key| (key, settings.validation(Algorithm::HS256))),
            provider: settings
                .jwks_url
                .clone()
                .map(|url| Provider::start(url, settings.clone()))
                .transpose()?,
            rehearsal: RehearsalTokens::new(code_secret),
            settings: settings.clone(),
        })
    }

    pub async fn verify(&self, token: &str) -> ApiResult<BuyerId> {
        if let Some(outcome) = self.rehearsal.verify(token) {
            return outcome;
        }
        let own = self
            .shared_secret
            .as_ref()
            .map(|(key, validation)| jsonwebtoken::decode::<Claims>(token, key, validation));
        match (own, &self.provider) {
            (Some(Ok(token)), _) => self.settings.buyer(&token.claims),
            (Some(Err(error)), Some(provider)) if *error.kind() == ErrorKind::InvalidAlgorithm => {
                Box::pin(provider.verify(token)).await
            }
            (None, Some(provider)) => Box::pin(provider.verify(token)).await,
            (Some(Err(error)), _) => Err(rejected(&error)),
            (None, None) => Err(unauthenticated("This server takes no buyer tokens.")),
        }
    }
}

//! Tokens for pretend buyers. The server signs them itself, so a rehearsal needs no login provider.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use seckill_domain::{BuyerId, Failure, Timestamp};
use serde::{Deserialize, Serialize};

use super::{claims::LEEWAY_SECONDS, unauthenticated};
use crate::{ApiResult, order_code::derive_key};

const PREFIX: &str = "rehearsal.";
/// A rehearsal's offer is open for an hour, and its tokens are fetched before it opens.
const LIFETIME_SECONDS: i64 = 2 * 3600;

#[derive(Serialize, Deserialize)]
struct Claims {
    number: u32,
    exp: i64,
}

pub(super) struct RehearsalTokens {
    key: [u8; 32],
    validation: Validation,
}

impl RehearsalTokens {
    pub fn new(code_secret: &str) -> Self {
        let mut validation = Validation::new(Algorithm::HS256);
        validation.leeway = LEEWAY_SECONDS;
        Self { key: derive_key(code_secret, "rehearsal token"), validation }
    }

    pub fn issue(&self, number: u32, now: Timestamp) -> ApiResult<String> {
        let claims = Claims { number, exp: now.millis() / 1000 + LIFETIME_SECONDS };
        let token = EncodingKey::from_secret(&self.key)
            .and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &key))
            .map_err(|error| Failure::Internal(format!("cannot sign a token: {error}")))?;
        Ok(format!("{PREFIX}{token}"))
    }

    /// `None` if this is not a rehearsal token at all.
    pub fn verify(&self, token: &str) -> Option<ApiResult<BuyerId>> {
        let token = token.strip_prefix(PREFIX)?;
        let decoded = DecodingKey::from_secret(&self.key)
            .and_then(|key| jsonwebtoken::decode::<Claims>(token, &key, &self.validation));
        Some(decoded.map(|token| BuyerId::rehearsal(token.claims.number)).map_err(|error| {
            unauthenticated(match error.kind() {
                ErrorKind::ExpiredSignature => "The rehearsal token has expired.",
                _ => "The rehearsal token is refused.",
            })
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::now;

    #[test]
    fn a_token_is_good_for_two_hours_and_only_under_its_own_secret() {
        let tokens = RehearsalTokens::new("one secret");
        let aged = |minutes: i64| tokens.issue(7, now().plus_seconds(-60 * minutes)).unwrap();
        assert_eq!(tokens.verify(&aged(110)).unwrap().unwrap(), BuyerId::rehearsal(7));
        assert!(tokens.verify(&aged(121)).unwrap().unwrap_err().message.contains("expired"));
        assert!(RehearsalTokens::new("another secret").verify(&aged(0)).unwrap().is_err());
    }
}

//! Buyer tokens. Each key is pinned to one algorithm, whatever a token's header asks for.

use std::{fmt, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use hmac::Mac;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use seckill_domain::{BuyerId, Timestamp};
use serde::{Deserialize, Deserializer, de};

use super::{jwks::Provider, unauthenticated};
use crate::{
    ApiError, ApiResult,
    order_code::{Signer, signer},
};

/// For clocks that differ a little from the token issuer's.
pub(super) const LEEWAY_SECONDS: u64 = 5;
const REHEARSAL_PREFIX: &str = "rehearsal.";

#[derive(Clone, Default)]
pub struct TokenSettings {
    pub secret: Option<String>,
    pub jwks_url: Option<reqwest::Url>,
    pub issuer: Option<String>,
    pub audience: Option<String>,
}

impl TokenSettings {
    /// An HS256 token; `None` without a secret.
    pub fn mint(&self, buyer: &BuyerId, expires_at: Timestamp) -> Option<String> {
        let mut claims = serde_json::json!({ "sub": buyer, "exp": expires_at.millis() / 1000 });
        for (claim, value) in self.pinned_claims() {
            claims[claim] = value.into();
        }
        let key = EncodingKey::from_secret(self.secret.as_ref()?.as_bytes()).ok()?;
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &key).ok()
    }

    fn pinned_claims(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let claims = [("iss", &self.issuer), ("aud", &self.audience)];
        claims.into_iter().filter_map(|(claim, value)| Some((claim, value.as_deref()?)))
    }

    pub(super) fn validation(&self, algorithm: Algorithm) -> Validation {
        let mut validation = Validation::new(algorithm);
        validation.leeway = LEEWAY_SECONDS;
        validation.validate_nbf = true;
        validation.validate_aud = self.audience.is_some();
        validation.iss = self.issuer.clone().map(|issuer| [issuer].into());
        validation.aud = self.audience.clone().map(|audience| [audience].into());
        // Beside a provider they describe its tokens, and the shop's own need not carry them.
        if algorithm != Algorithm::HS256 || self.jwks_url.is_none() {
            validation
                .required_spec_claims
                .extend(self.pinned_claims().map(|(claim, _)| claim.to_owned()));
        }
        validation
    }
}

#[derive(Deserialize)]
pub(super) struct Claims {
    #[serde(deserialize_with = "subject")]
    pub sub: BuyerId,
    pub exp: f64,
}

/// Shops' ids are strings or numbers, and 42 is the same buyer as "42".
fn subject<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BuyerId, D::Error> {
    struct Subject;

    impl de::Visitor<'_> for Subject {
        type Value = BuyerId;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("`sub` to be a string or a whole number")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<BuyerId, E> {
            match text.parse::<BuyerId>() {
                Ok(buyer) if buyer.is_rehearsal() => {
                    Err(E::custom("this `sub` is kept for rehearsals"))
                }
                parsed => parsed.map_err(|error| E::custom(format!("`sub` {error}"))),
            }
        }

        fn visit_u64<E: de::Error>(self, number: u64) -> Result<BuyerId, E> {
            self.visit_str(&number.to_string())
        }

        fn visit_i64<E: de::Error>(self, number: i64) -> Result<BuyerId, E> {
            self.visit_str(&number.to_string())
        }
    }

    deserializer.deserialize_any(Subject)
}

pub(super) fn rejected(error: &jsonwebtoken::errors::Error) -> ApiError {
    let reason = match error.kind() {
        ErrorKind::ExpiredSignature => "it has expired".to_owned(),
        ErrorKind::ImmatureSignature => "it is not valid yet".to_owned(),
        ErrorKind::InvalidSignature => "its signature is wrong".to_owned(),
        ErrorKind::InvalidIssuer => "its issuer (`iss`) is wrong".to_owned(),
        ErrorKind::InvalidAudience => "its audience (`aud`) is wrong".to_owned(),
        ErrorKind::InvalidAlgorithm => "its algorithm (`alg`) is not accepted".to_owned(),
        ErrorKind::Json(error) if error.to_string().starts_with("unknown variant") => {
            "its algorithm (`alg`) is not accepted".to_owned()
        }
        ErrorKind::MissingRequiredClaim(claim) => format!("it has no `{claim}`"),
        ErrorKind::InvalidClaimFormat(claim) => format!("its `{claim}` is malformed"),
        ErrorKind::Json(error) if error.is_data() => error.to_string(),
        _ => "it is not a JWT".to_owned(),
    };
    unauthenticated(format!("The token is refused: {reason}."))
}

pub(super) struct Tokens {
    shared_secret: Option<(DecodingKey, Validation)>,
    provider: Option<Arc<Provider>>,
    rehearsal: Signer,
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
            rehearsal: signer(code_secret, "rehearsal token"),
        })
    }

    pub async fn verify(&self, token: &str) -> ApiResult<BuyerId> {
        if let Some(rest) = token.strip_prefix(REHEARSAL_PREFIX) {
            return self
                .rehearsal_buyer(rest)
                .ok_or_else(|| unauthenticated("The rehearsal token is refused."));
        }
        let own = self
            .shared_secret
            .as_ref()
            .map(|(key, validation)| jsonwebtoken::decode::<Claims>(token, key, validation));
        match (own, &self.provider) {
            (Some(Ok(token)), _) => Ok(token.claims.sub),
            (Some(Err(error)), Some(provider)) if *error.kind() == ErrorKind::InvalidAlgorithm => {
                Box::pin(provider.verify(token)).await
            }
            (None, Some(provider)) => Box::pin(provider.verify(token)).await,
            (Some(Err(error)), _) => Err(rejected(&error)),
            (None, None) => Err(unauthenticated("This server takes no buyer tokens.")),
        }
    }

    pub fn rehearsal_token(&self, number: u32) -> String {
        let tag = self.rehearsal.clone().chain_update(number.to_be_bytes()).finalize().into_bytes();
        format!("{REHEARSAL_PREFIX}{number}.{}", BASE64.encode(tag))
    }

    fn rehearsal_buyer(&self, token: &str) -> Option<BuyerId> {
        let (number, tag) = token.split_once('.')?;
        let (number, tag) = (number.parse::<u32>().ok()?, BASE64.decode(tag).ok()?);
        self.rehearsal.clone().chain_update(number.to_be_bytes()).verify_slice(&tag).ok()?;
        Some(BuyerId::rehearsal(number))
    }
}

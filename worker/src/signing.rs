//! Signatures as the Standard Webhooks specification has them.

use std::str::FromStr;

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use seckill_domain::BadValue;
use sha2::Sha256;

/// One secret, or several separated by commas while the shop changes from one to another.
#[derive(Clone)]
pub struct WebhookSecret(Vec<Hmac<Sha256>>);

impl FromStr for WebhookSecret {
    type Err = BadValue;

    fn from_str(secrets: &str) -> Result<Self, BadValue> {
        let key = |secret: &str| {
            let encoded = secret.trim().strip_prefix("whsec_").unwrap_or(secret.trim());
            let bytes = BASE64_STANDARD.decode(encoded).ok().filter(|bytes| bytes.len() >= 24)?;
            Hmac::new_from_slice(&bytes).ok()
        };
        secrets.split(',').map(key).collect::<Option<_>>().map(Self).ok_or(BadValue(
            "must be whsec_ and then at least 32 characters of base64, such as whsec_$(openssl rand -base64 32)",
        ))
    }
}

impl WebhookSecret {
    /// The value of the `webhook-signature` header.
    pub(crate) fn sign(&self, id: &str, unix_seconds: i64, body: &[u8]) -> String {
        let sign = |key: &Hmac<Sha256>| {
            let signature = key
                .clone()
                .chain_update(format!("{id}.{unix_seconds}."))
                .chain_update(body)
                .finalize();
            format!("v1,{}", BASE64_STANDARD.encode(signature.into_bytes()))
        };
        self.0.iter().map(sign).collect::<Vec<_>>().join(" ")
    }
}

//! Signatures as the Standard Webhooks specification has them.

use std::{str::FromStr, sync::Arc};

use seckill_domain::BadValue;
use standardwebhooks::Webhook;

/// This many characters of base64 hold 24 bytes, the shortest key that the specification allows.
const MIN_SECRET_CHARS: usize = 32;

/// One secret, or several separated by commas while the shop changes from one to another.
#[derive(Clone)]
pub struct WebhookSecret(Arc<[Webhook]>);

impl FromStr for WebhookSecret {
    type Err = BadValue;

    fn from_str(secrets: &str) -> Result<Self, BadValue> {
        let key = |secret: &str| {
            let encoded = secret.trim_start_matches("whsec_").trim_end_matches('=');
            Webhook::new(secret).ok().filter(|_| encoded.len() >= MIN_SECRET_CHARS)
        };
        secrets.split(',').map(str::trim).map(key).collect::<Option<_>>().map(Self).ok_or(BadValue(
            "must be whsec_ and then at least 32 characters of base64, such as whsec_$(openssl rand -base64 32)",
        ))
    }
}

impl WebhookSecret {
    /// The value of the `webhook-signature` header.
    pub(crate) fn sign(&self, id: &str, unix_seconds: i64, json: &[u8]) -> String {
        // The library refuses only a body that is not UTF-8, and JSON always is.
        let signatures = self.0.iter().filter_map(|key| key.sign(id, unix_seconds, json).ok());
        signatures.collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example that the specification's reference libraries share.
    const SECRET: &str = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
    const SIGNATURE: &str = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=";

    #[test]
    fn every_secret_signs() {
        let secrets: WebhookSecret = format!("{SECRET}, {SECRET}").parse().unwrap();
        let header =
            secrets.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, br#"{"test": 2432232314}"#);
        assert_eq!(header, format!("{SIGNATURE} {SIGNATURE}"));
    }

    #[test]
    fn a_key_of_23_bytes_is_too_short() {
        assert!(format!("whsec_{}=", "A".repeat(31)).parse::<WebhookSecret>().is_err());
    }
}

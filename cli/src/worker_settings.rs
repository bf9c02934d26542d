//! The settings of the worker's jobs: webhooks, draws and erasure.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use seckill_domain::{Chain, Digest, Hex};
use seckill_wire::{WEBHOOK_TYPES, WebhookType};
use seckill_worker::{Relays, Settings, Webhooks};
use serde::Deserialize;
use url::Url;

use crate::settings::Environment;

const PUBLIC_RELAYS: &str =
    "https://api.drand.sh,https://api2.drand.sh,https://api3.drand.sh,https://drand.cloudflare.com";

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|it: char| it == ',' || it.is_whitespace()).filter(|item| !item.is_empty())
}

impl Environment {
    pub fn worker(&self) -> Result<Settings> {
        let days: Option<u16> = self.parsed("SECKILL_ERASE_AFTER_DAYS")?;
        let details_kept_for = days.map(|days| Duration::from_secs(u64::from(days) * 24 * 3600));
        Ok(Settings { webhooks: self.webhooks()?, relays: self.relays()?, details_kept_for })
    }

    fn webhooks(&self) -> Result<Option<Webhooks>> {
        let types = self.webhook_types()?;
        match (self.web_url("SECKILL_WEBHOOK_URL")?, self.parsed("SECKILL_WEBHOOK_SECRET")?) {
            (Some(url), Some(secret)) => {
                Ok(Some(Webhooks::new(url, secret, types).context("SECKILL_WEBHOOK_URL")?))
            }
            (Some(_), None) => bail!("SECKILL_WEBHOOK_URL needs SECKILL_WEBHOOK_SECRET too"),
            (None, _) => Ok(None),
        }
    }

    fn webhook_types(&self) -> Result<Vec<&'static WebhookType>> {
        let Some(names) = self.text("SECKILL_WEBHOOK_EVENTS") else {
            return Ok(WEBHOOK_TYPES.iter().filter(|it| it.is_sent_by_default()).collect());
        };
        let named = |name| WEBHOOK_TYPES.iter().find(|it| it.name.eq_ignore_ascii_case(name));
        let types = items(names).map(named).collect::<Option<Vec<_>>>();
        types.filter(|types| !types.is_empty()).with_context(|| {
            let known = Vec::from_iter(WEBHOOK_TYPES.iter().map(|it| it.name)).join(", ");
            format!("SECKILL_WEBHOOK_EVENTS must be some of these, separated by commas: {known}")
        })
    }

    fn relays(&self) -> Result<Relays> {
        let list = self.text("SECKILL_DRAND_URL").unwrap_or(PUBLIC_RELAYS);
        let relay =
            |url| Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let urls = match list.trim().eq_ignore_ascii_case("off") {
            true => Some(Vec::new()),
            false => items(list).map(relay).collect(),
        };
        let urls =
            urls.context("SECKILL_DRAND_URL must be off, or URLs such as https://api.drand.sh")?;
        Relays::new(urls).context("SECKILL_DRAND_URL")
    }

    /// The chain that new draws are announced with, and that `audit draw` trusts.
    pub fn chain(&self) -> Result<Arc<Chain>> {
        /// As a relay answers `GET /{chain}/info`.
        #[derive(Deserialize)]
        struct Info {
            public_key: Hex<96>,
            period: NonZeroU32,
            genesis_time: u32,
            hash: Digest,
            #[serde(rename = "groupHash")]
            group_hash: Digest,
            #[serde(rename = "schemeID")]
            scheme: String,
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        struct Metadata {
            #[serde(rename = "beaconID")]
            name: String,
        }

        let Some(json) = self.text("SECKILL_DRAND_CHAIN") else { return Ok(Chain::quicknet()) };
        let Info { public_key, period, genesis_time, hash, group_hash, scheme, metadata } =
            serde_json::from_str(json).context("SECKILL_DRAND_CHAIN must be a chain's info")?;
        ensure!(
            scheme == Chain::SCHEME,
            "SECKILL_DRAND_CHAIN: the scheme must be {}",
            Chain::SCHEME
        );
        let chain = Chain {
            name: metadata.name,
            public_key,
            period_seconds: period,
            genesis_time,
            group_hash,
        };
        ensure!(
            chain.hash() == hash,
            "SECKILL_DRAND_CHAIN: the hash does not match the other fields"
        );
        Ok(Arc::new(chain))
    }
}

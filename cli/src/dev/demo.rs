//! The demo sale.

use anyhow::{Context, Result};
use seckill_command_api::CommandApi;
use seckill_domain::{Actor, Command, Creation, OfferId, Timestamp};
use seckill_wire::NewOffer;
use serde_json::{Map, Value, json};

const HOUR: i64 = 3600;
/// Long enough to enter from a few windows, and short enough to wait for.
const DRAW_AFTER_SECONDS: i64 = 180;

/// Puts on a round that is open now and one that opens within two hours, unless the last demo is
/// still running. Returns an offer that can be bought.
pub async fn seed(api: &CommandApi) -> Result<OfferId> {
    let offers: Vec<Map<String, Value>> = serde_json::from_str(include_str!("demo.json"))?;
    let id = |offer: &Map<_, Value>, suffix: &str| {
        format!("{}{suffix}", offer["id"].as_str().unwrap_or_default()).parse::<OfferId>()
    };
    let mut suffix = String::new();
    for edition in 2.. {
        match api.store.offers.get(&id(&offers[0], &suffix)?).await? {
            Some(last) if last.summary.has_ended(last.now) => suffix = format!("-{edition}"),
            _ => break,
        }
    }

    let actor = Actor::Staff("demo".parse()?);
    let now = api.store.log.now().await?;
    let this_hour = Timestamp::from_millis(now.millis() / (HOUR * 1000) * (HOUR * 1000));
    for offer in &offers {
        let offer_id = id(offer, &suffix)?;
        if api.store.offers.get(&offer_id).await?.is_none() {
            let opens_in = if offer["sale"] == offers[0]["sale"] { 0 } else { 2 * HOUR };
            let mut fields = offer.clone();
            fields.insert("starts_at".to_owned(), json!(this_hour.plus_seconds(opens_in)));
            fields.insert("ends_at".to_owned(), json!(this_hour.plus_seconds(24 * HOUR)));
            if let Some(draw) = fields.get_mut("draw") {
                draw["at"] = json!(now.plus_seconds(DRAW_AFTER_SECONDS));
            }
            let terms = serde_json::from_value::<NewOffer>(fields.into())?.into_terms(&api.chain);
            api.writer.create(actor.clone(), Creation::new(offer_id.clone(), terms)).await?;
        }
        api.writer
            .offer(&offer_id, actor.clone(), Command::Approve)
            .await
            .context("cannot open the demo sale")?;
    }
    Ok(id(&offers[0], &suffix)?)
}

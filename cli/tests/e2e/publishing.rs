//! What writers put on JetStream by themselves, with no relay to make up for a gap.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::*;

const OFFERS: usize = 12;
const LANES: usize = 24;
const ORDERS_IN_A_LANE: usize = 20;

#[tokio::test]
async fn two_instances_that_share_many_offers_publish_every_event_between_them() {
    let shop = Shop::new();
    let instances = [(); 2].map(|()| shop.serve("command-api,projector"));
    let jetstream = shop.jetstream().await;
    let stream =
        eventually("the stream exists", async || jetstream.get_stream("seckill-events").await.ok())
            .await;
    // What an instance commits before it has found the stream is left to the relay.
    for (number, instance) in instances.iter().enumerate() {
        let mut drafts = Vec::new();
        until("the instance publishes", async || {
            let id = format!("draft-{number}-{}", drafts.len());
            instance.admin().post("/v1/admin/offers", &offer(&id, 1)).await.expect(201);
            drafts.push(format!("seckill.events.{id}"));
            let messages =
                drafts.iter().map(|subject| stream.get_last_raw_message_by_subject(subject));
            join_all(messages).await.iter().any(Result::is_ok)
        })
        .await;
    }
    let ids = Vec::from_iter((0..OFFERS).map(|number| format!("offer-{number}")));
    join_all(ids.iter().map(|id| instances[0].put_on_sale(offer(id, 1000)))).await;
    // Each offer has a lane of buyers on each instance.
    let lane = async |lane: usize| {
        for number in 0..ORDERS_IN_A_LANE {
            let buyer = instances[lane / OFFERS].buyer(&format!("buyer-{lane}-{number}"));
            buyer.buy(&ids[lane % OFFERS], json!({})).await;
        }
    };
    join_all((0..LANES).map(lane)).await;

    // An offer is created and approved, and an order is reserved and created.
    let events = 2 * (OFFERS + LANES * ORDERS_IN_A_LANE);
    let (mut published, mut next) = (BTreeSet::new(), 1);
    until("JetStream has every event", async || {
        while let Ok(message) = stream.get_raw_message(next).await {
            let message: Value = serde_json::from_slice(&message.payload).unwrap();
            let [previous, head] =
                ["previous", "head"].map(|place| message[place]["version"].as_u64().unwrap());
            if let Some(offer) = ids.iter().position(|id| message["offer_id"] == *id) {
                published.extend((previous + 1..=head).map(|version| (offer, version)));
            }
            next += 1;
        }
        published.len() == events
    })
    .await;
}

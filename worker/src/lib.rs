//! The work that no request starts: the relay, due work, webhooks, indexing, and resting quiet
//! streams.
//!
//! All progress is kept in Postgres, so any number of workers may run, and any may die. The
//! jobs share no queue: a dead webhook receiver or a dead NATS cannot delay an order.

mod due;
mod indexing;
mod resting;
mod signing;
mod webhook_body;
mod webhook_queue;
mod webhooks;

use seckill_event_store::Store;
use seckill_feed::Feed;
use seckill_writer::Writer;
pub use signing::WebhookSecret;
pub use webhooks::Webhooks;

/// Runs until it is dropped.
pub async fn run(store: Store, writer: Writer, feed: Feed, webhooks: Option<Webhooks>) {
    let resting = resting::rest_quiet_streams(&store, &feed, webhooks.is_some());
    let sending = async {
        if let Some(webhooks) = webhooks {
            webhooks.run(&store, &feed).await;
        }
    };
    tokio::join!(
        seckill_feed::relay(feed.clone()),
        due::run(&writer, &feed),
        indexing::run(&store, &feed),
        resting,
        sending
    );
}

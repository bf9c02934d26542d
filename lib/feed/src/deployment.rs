//! Telling a database that was restarted from a copy of one that is still running.

use std::{sync::Arc, time::Duration};

use async_nats::Client;
use futures_util::StreamExt;
use seckill_event_store::{Identity, Result};
use tokio::time::{sleep, timeout};

pub(crate) struct Deployment {
    pub id: String,
    /// The run of the database in which `id` was registered.
    pub running_id: Arc<str>,
}

/// Where a process asks whether any other still reaches the database with a given running id.
fn roll_call(namespace: &str) -> String {
    format!("{namespace}.roll-call")
}

impl Deployment {
    pub async fn register(client: &Client, namespace: &str, identity: &Identity) -> Result<Self> {
        identity.refresh().await?;
        let (running_id, earlier) =
            (identity.running_id(), identity.registered_running_id().await?);
        let is_copy = !earlier.is_empty() && earlier != *running_id && {
            let asking = client.request(roll_call(namespace), earlier.into());
            matches!(timeout(Duration::from_millis(500), asking).await, Ok(Ok(_)))
        };
        Ok(Self { id: identity.register_deployment(is_copy).await?, running_id })
    }
}

/// Runs until it is dropped.
pub(crate) async fn answer_roll_calls(client: &Client, namespace: &str, identity: &Identity) {
    loop {
        if let Ok(mut calls) = client.subscribe(roll_call(namespace)).await {
            while let Some(call) = calls.next().await {
                let is_called = || call.payload == identity.running_id().as_bytes();
                // This process may not have noticed yet that the database was restarted.
                if is_called()
                    && identity.refresh().await.is_ok()
                    && is_called()
                    && let Some(reply) = call.reply.clone()
                {
                    let _ = client.publish(reply, "".into()).await;
                }
            }
        }
        sleep(Duration::from_secs(1)).await;
    }
}

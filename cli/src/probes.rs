//! What monitors ask: liveness, readiness and metrics.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use axum::{Router, extract::State, routing::get};
use futures_util::{FutureExt, future::BoxFuture};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder};
use seckill_domain::Failure;
use seckill_event_store::Store;
use seckill_feed::Feed;
use seckill_read_models::ReadModels;
use seckill_web::{Answer, ApiResult, Server};
use serde_json::json;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::settings::Environment;

pub struct Health {
    pub store: Store,
    pub feed: Option<Feed>,
    pub models: Option<Arc<ReadModels>>,
    pub reads_only: bool,
}

impl Health {
    pub fn router(self) -> Router {
        let alive = async || Answer::ok(&json!({ "alive": true }));
        Router::new()
            .route("/healthz", get(alive))
            .route("/readyz", get(ready))
            .with_state(Arc::new(self))
    }
}

/// Buying goes on without Redis and NATS, so only Postgres decides; and a process that only reads
/// is still of use with Redis alone.
async fn ready(State(health): State<Arc<Health>>) -> ApiResult {
    let postgres = health.store.log.answers().await;
    let redis = health.models.as_ref().map(|models| models.uses_redis());
    if !(postgres || health.reads_only && redis == Some(true)) {
        return Err(Failure::Unavailable.into());
    }
    let nats = health.feed.as_ref().map(Feed::is_connected);
    Ok(Answer::ok(&json!({ "postgres": postgres, "redis": redis, "nats": nats })))
}

/// Metrics have a port of their own, so that no proxy rule can show them to buyers.
pub fn metrics(
    env: &Environment,
    shutdown: CancellationToken,
) -> Result<Option<BoxFuture<'static, ()>>> {
    let Some(address) = env.address("SECKILL_METRICS_LISTEN")? else {
        return Ok(None);
    };
    let listener = seckill_web::listen(address)
        .with_context(|| format!("SECKILL_METRICS_LISTEN: cannot listen on {address}"))?;
    let recorder = PrometheusBuilder::new()
        .set_buckets(&[
            0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0,
        ])?
        .set_buckets_for_metric(
            Matcher::Suffix("_events".into()),
            &[1.0, 4.0, 16.0, 64.0, 256.0, 1024.0, 4096.0],
        )?
        .install_recorder()?;
    let scraped = recorder.clone();
    let router = Router::new().route("/metrics", get(async move || scraped.render()));
    let serve =
        Server { router, gate: None, cors_origins: Vec::new(), max_connections: 64, shutdown }
            .run(listener);
    let drain_histograms = async move {
        loop {
            sleep(Duration::from_secs(1)).await;
            recorder.run_upkeep();
        }
    };
    Ok(Some(futures_util::future::join(serve, drain_histograms).map(drop).boxed()))
}

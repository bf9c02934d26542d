//! Wires the roles of one process together.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use axum::Router;
use futures_util::{FutureExt, future::BoxFuture};
use seckill_command_api::CommandApi;
use seckill_event_store::{Error, Monitor, Store};
use seckill_feed::Feed;
use seckill_query_api::QueryApi;
use seckill_read_models::ReadModels;
use seckill_web::{Gate, Server};
use seckill_writer::Writer;
use tokio::{
    net::TcpListener,
    runtime::Builder,
    signal::unix::{SignalKind, signal},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{
    args::Role, exporter::Exporter, probes::Health, rotation, settings::Environment, terminal,
};

/// File descriptors kept for the stores, webhooks, and the connections that are only for staff.
const RESERVED_DESCRIPTORS: u64 = 768;

pub async fn run(env: &Environment, roles: &[Role]) -> Result<()> {
    terminal::start_log(env, "info")?;
    let shutdown = on_stop_signal()?;
    // From here on, SIGHUP no longer ends the process, whatever its roles.
    let hangups = signal(SignalKind::hangup())?;
    let mut service = Service::new(env, roles, false, shutdown.clone()).await?;
    if let Some(gate) = service.server.gate.clone() {
        service.tasks.push(rotation::follow_files(env.clone(), gate, hangups).boxed());
    }
    if shutdown.run_until_cancelled(migrate(&service.store)).await.transpose()?.is_some() {
        let listener = listen(env)?;
        tracing::info!(address = %listener.local_addr()?, ?roles, "listening");
        service.run(listener).await?;
    }
    Ok(())
}

pub fn listen(env: &Environment) -> Result<TcpListener> {
    let address = env.listen()?;
    seckill_web::listen(address)
        .with_context(|| format!("SECKILL_LISTEN: cannot listen on {address}"))
}

pub fn on_stop_signal() -> Result<CancellationToken> {
    let shutdown = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move { signals.recv().await.map(|()| shutdown.cancel()) });
    }
    Ok(shutdown)
}

/// Migrates, and retries for a while if Postgres is still starting or the tables are locked.
pub async fn migrate(store: &Store) -> Result<()> {
    for _ in 0..20 {
        let millis = match store.migrate().await {
            Err(Error::Unavailable(_)) => 250,
            Err(Error::Conflict(_)) => 1500,
            migrated => return migrated.context("DATABASE_URL"),
        };
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }
    match store.migrate().await {
        Err(Error::Conflict(_)) => {
            bail!(
                "DATABASE_URL: cannot migrate while a long transaction, such as pg_dump, uses seckill's tables"
            )
        }
        migrated => migrated.context("DATABASE_URL"),
    }
}

/// The roles of one process, with every setting checked and nothing running yet.
pub struct Service {
    pub store: Store,
    pub commands: Option<Arc<CommandApi>>,
    pub server: Server,
    /// None of these ends while the process is healthy.
    tasks: Vec<BoxFuture<'static, ()>>,
}

impl Service {
    /// Writes, reads and background work each get a Postgres pool, so none can starve another.
    pub async fn new(
        env: &Environment,
        roles: &[Role],
        dev: bool,
        shutdown: CancellationToken,
    ) -> Result<Self> {
        let has = |wanted: &[Role]| wanted.iter().any(|role| roles.contains(role));
        let (exporter, mut tasks) = (Exporter::install(env)?, Vec::new());
        let background = env.store()?;
        let gate = match has(&[Role::CommandApi, Role::QueryApi]) {
            true => Some(Gate::start(env.gate()?).context("cannot call the login provider")?),
            false => None,
        };
        let (mut router, mut commands, mut models, mut feed) = (documentation(), None, None, None);

        tasks.push(background.identity.clone().keep_fresh().boxed());
        if has(&[Role::CommandApi, Role::Worker, Role::Projector]) {
            let started =
                Feed::start(background.clone(), &env.nats()?).await.context("NATS_URL")?;
            tasks.push(started.clone().keep_stream().boxed());
            feed = Some(started);
        }
        let feed_for = |roles| feed.clone().filter(|_| has(roles));
        if let Some(feed) = feed_for(&[Role::Worker, Role::Projector]) {
            tasks.push(feed.follow().boxed());
        }
        if let Some(feed) = feed_for(&[Role::Projector]) {
            let views = env.views(&background)?;
            tasks.push(seckill_projector::run(background.clone(), views, feed).boxed());
        }
        if let Some(feed) = feed_for(&[Role::CommandApi, Role::Worker]) {
            let (writer, writing) = start_writer(env, feed.clone())?;
            tasks.push(writing);
            let cashier = env.cashier()?;
            if has(&[Role::Worker]) {
                let cashiers = cashier.for_worker(&background, &writer)?;
                let working = seckill_worker::run(
                    background.clone(),
                    writer.clone(),
                    feed,
                    cashiers,
                    env.worker()?,
                );
                tasks.push(working.boxed());
            }
            if let Some(gate) = gate.clone().filter(|_| has(&[Role::CommandApi])) {
                let cashiers = cashier.for_requests(&background, &writer)?;
                let api = CommandApi::new(gate, writer, background.clone(), env.chain()?, cashiers);
                let api = commands.insert(Arc::new(api));
                router = router.merge(seckill_command_api::routes().with_state(Arc::clone(api)));
            }
        }
        if let Some(gate) = gate.clone().filter(|_| has(&[Role::QueryApi])) {
            let (views, budget) = (env.views(&background)?, env.offer_memory_bytes()?);
            let models = models.insert(Arc::new(ReadModels::start(env.store()?, views, budget)));
            let api = Arc::new(QueryApi::new(
                gate,
                Arc::clone(models),
                env.providers(),
                shutdown.clone(),
            ));
            router = router.merge(seckill_query_api::routes().with_state(api));
            router = router.merge(seckill_console::router(env.console(dev)?));
        }

        let monitor = Monitor::new(env.store()?, rand::random());
        tasks.push(monitor.clone().run().boxed());
        let health = Arc::new(Health { store: background.clone(), monitor, feed, models });
        if let Some(exporter) = exporter {
            tasks.push(exporter.run(roles.into(), Arc::clone(&health), shutdown.clone()).boxed());
        }
        let (router, cors_origins) = (router.merge(health.router()), env.cors_origins()?);
        let server = Server {
            router,
            gate,
            cors_origins,
            max_connections: connection_limit(env)?,
            shutdown,
        };
        Ok(Self { store: background, commands, server, tasks })
    }

    /// Serves until the shutdown signal. Background work just stops: its progress is in Postgres.
    pub async fn run(self, listener: TcpListener) -> Result<()> {
        self.store.identity.refresh().await.context("DATABASE_URL")?;
        if !self.store.syncs_to_disk().await.unwrap_or(true) {
            tracing::error!("Postgres runs with fsync off: a power cut can lose accepted orders");
        }
        let mut tasks = JoinSet::from_iter(self.tasks);
        let shutdown = self.server.shutdown.clone();
        let mut serving = tokio::spawn(self.server.run(listener));
        tokio::select! {
            served = &mut serving => served?,
            Some(Err(panic)) = tasks.join_next() => {
                shutdown.cancel();
                serving.await?;
                return Err(panic).context("a background task failed");
            }
        }
        tracing::info!("stopped");
        Ok(())
    }
}

/// The writer gets one thread for every four cores. They last as long as the process.
fn start_writer(env: &Environment, feed: Feed) -> Result<(Writer, BoxFuture<'static, ()>)> {
    let threads = std::thread::available_parallelism()?.get().div_ceil(4);
    let runtime = Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name("writer")
        .enable_all()
        .build()?;
    let runtime = Box::leak(Box::new(runtime)).handle().clone();
    let store = {
        let _in_runtime = runtime.enter();
        env.store()?
    };
    let receiver = feed.clone();
    let on_commit = move |commits| receiver.committed(commits);
    let (writer, task) = Writer::start(runtime, store, env.offer_memory_bytes()?, on_commit);
    let watched = writer.clone();
    feed.gather_while(move || watched.expects_events());
    Ok((writer, task.map(|ended| ended.expect("the writer panicked")).boxed()))
}

fn connection_limit(env: &Environment) -> Result<usize> {
    let wanted = u64::from(env.max_connections()?);
    let descriptors =
        rlimit::increase_nofile_limit(u64::MAX).context("cannot raise the limit on open files")?;
    let limit = wanted.min(descriptors.saturating_sub(RESERVED_DESCRIPTORS).max(64));
    if limit < wanted {
        tracing::warn!(
            limit,
            "the limit on open files allows fewer connections than SECKILL_MAX_CONNECTIONS"
        );
    }
    Ok(limit as usize)
}

/// Every role documents the whole API, since a proxy makes them one.
fn documentation() -> Router {
    let routes = seckill_command_api::routes()
        .into_openapi()
        .merge_from(seckill_query_api::routes().into_openapi());
    let offline = Config::default().validator_url("none");
    SwaggerUi::new("/docs")
        .url("/openapi.json", seckill_web::openapi::complete(routes))
        .config(offline)
        .into()
}

//! The deployment under test, the faults, and what it means to have healed.

use std::{
    fs,
    ops::RangeInclusive,
    time::{Duration, Instant},
};

use nix::sys::signal::Signal::{SIGCONT, SIGKILL, SIGQUIT, SIGSTOP};
use rand::{RngExt, rngs::StdRng};
use reqwest::Method;
use seckill::local::{Postgres, Server};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};
use tokio::{task::block_in_place, time::sleep};

use super::{crowd::Told, now};
use crate::harness::*;

/// There are three workers and three projectors, so those always run side by side.
const PROCESSES: [&str; 6] =
    [ALL_ROLES, ALL_ROLES, "command-api", "worker", "projector", "query-api"];

#[derive(Clone, Copy, Debug)]
pub enum Role {
    AllRoles = 1,
    CommandApi,
    Worker,
    Projector,
    QueryApi,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Kill(Role),
    Freeze(Role),
    KillLockHolder,
    FreezeLockHolder,
    Connection(Fault),
    ConnectionsGoSilent,
    PostgresCrashes,
    PostgresRestored,
    RedisFlushed,
    RedisEvicting,
    RedisRolledBack,
    RedisDown,
    RedisFrozen,
    NatsWiped,
    NatsDown,
    NatsFrozen,
}

pub fn kinds() -> Vec<Kind> {
    use Kind::*;
    let roles = [Role::AllRoles, Role::CommandApi, Role::Worker, Role::Projector, Role::QueryApi];
    let connections =
        [Fault::CutAfterCommit, Fault::CutBeforeCommit, Fault::LateCommit, Fault::StallInAppend]
            .map(Connection);
    let postgres =
        [KillLockHolder, FreezeLockHolder, ConnectionsGoSilent, PostgresCrashes, PostgresRestored];
    let others = [
        RedisFlushed,
        RedisEvicting,
        RedisRolledBack,
        RedisDown,
        RedisFrozen,
        NatsWiped,
        NatsDown,
        NatsFrozen,
    ];
    [&roles.map(Kill)[..], &roles.map(Freeze), &connections, &postgres, &others].concat()
}

/// What a restore undid. Commands in `commands` may be gone; reads may show them until `healed`.
pub struct Lost {
    pub commands: RangeInclusive<i64>,
    pub healed: i64,
}

pub struct Site {
    instances: Vec<Instance>,
    pub shop: Shop,
    pub receiver: Receiver,
    pub lost: Vec<Lost>,
    /// The purchases made to see whether it has healed.
    pub probes: Vec<Told>,
    proxy: Proxy,
}

fn restart(server: &mut Server) {
    block_in_place(|| server.start().unwrap());
}

impl Site {
    pub async fn open() -> Self {
        let mut shop = Shop::new();
        shop.sql("ALTER SYSTEM SET max_connections = 300").unwrap();
        restart(&mut shop.stores.postgres.server);
        let (receiver, proxy) =
            (Receiver::of(&mut shop).await, Proxy::to(shop.stores.postgres.server.port).await);
        let direct = shop.stores.postgres.url();
        shop.set("DATABASE_URL", &proxy.in_place_of(&direct)).set("SECKILL_DB_CONNECTIONS", "4");
        let instances = Vec::from(PROCESSES.map(|roles| shop.serve(roles)));
        shop.set("DATABASE_URL", &direct);
        instances[0]
            .put_on_sale(with(
                offer("probe", 1_000_000),
                json!({ "payment_window_seconds": 2, "ends_at": at(86_400) }),
            ))
            .await;
        Self { instances, shop, receiver, lost: Vec::new(), probes: Vec::new(), proxy }
    }

    pub fn commands(&self) -> Vec<&Instance> {
        self.instances[..3].iter().collect()
    }

    pub fn queries(&self) -> Vec<&Instance> {
        [5, 0, 1].map(|index| &self.instances[index]).into()
    }

    /// Returns how long healing took, from the moment that the fault was lifted.
    pub async fn strike(&mut self, kind: Kind, random: &mut StdRng) -> Duration {
        let a_while = sleep(Duration::from_millis(random.random_range(300..1200)));
        let stores = &mut self.shop.stores;
        match kind {
            Kind::Kill(role) => {
                self.instances[role as usize].server.signal(SIGKILL);
                a_while.await;
                restart(&mut self.instances[role as usize].server);
            }
            Kind::Freeze(role) => {
                self.instances[role as usize].server.signal(SIGSTOP);
                a_while.await;
                self.instances[role as usize].server.signal(SIGCONT);
            }
            Kind::KillLockHolder => {
                self.freeze_while_holding_a_lock().await;
                self.instances[1].server.signal(SIGKILL);
                restart(&mut self.instances[1].server);
            }
            Kind::FreezeLockHolder => {
                let (holder, frozen) = (self.freeze_while_holding_a_lock().await, Instant::now());
                let holds = format!("SELECT count(*) FROM pg_locks WHERE pid = {holder}");
                until("the frozen holder loses its lock", async || {
                    self.shop.sql(&holds).unwrap() == "0"
                })
                .await;
                self.instances[1].server.signal(SIGCONT);
                return frozen.elapsed() + self.heal().await;
            }
            Kind::Connection(fault) => {
                for _ in 0..if fault == Fault::StallInAppend { 1 } else { 10 } {
                    self.proxy.arm(fault);
                    until("the connection breaks", async || self.proxy.has_fired()).await;
                }
            }
            Kind::ConnectionsGoSilent => self.proxy.silence(),
            Kind::PostgresCrashes => {
                stores.postgres.server.stop_with(SIGQUIT);
                a_while.await;
                restart(&mut stores.postgres.server);
            }
            Kind::PostgresRestored => return self.restore(random).await,
            Kind::RedisFlushed => self.shop.redis(&redis::cmd("FLUSHALL")),
            Kind::RedisEvicting => {
                self.shop.redis::<()>(redis::cmd("CONFIG").arg(&[
                    "SET",
                    "maxmemory-policy",
                    "allkeys-random",
                    "maxmemory",
                    "1mb",
                ]));
                a_while.await;
                self.shop.redis::<()>(redis::cmd("CONFIG").arg(&["SET", "maxmemory", "0"]));
            }
            Kind::RedisRolledBack => {
                self.shop.redis::<()>(&redis::cmd("SAVE"));
                a_while.await;
                self.shop.stores.redis.signal(SIGKILL);
                restart(&mut self.shop.stores.redis);
            }
            Kind::NatsWiped => {
                stores.nats.stop_with(SIGKILL);
                fs::remove_dir_all(stores.nats.dir.join("jetstream")).unwrap();
                restart(&mut stores.nats);
            }
            Kind::RedisDown | Kind::RedisFrozen | Kind::NatsDown | Kind::NatsFrozen => {
                let is_frozen = matches!(kind, Kind::RedisFrozen | Kind::NatsFrozen);
                self.store_of(kind).signal(if is_frozen { SIGSTOP } else { SIGKILL });
                a_while.await;
                self.buy_and_poll_everywhere().await;
                match is_frozen {
                    true => self.store_of(kind).signal(SIGCONT),
                    false => restart(self.store_of(kind)),
                }
            }
        }
        self.heal().await
    }

    fn store_of(&mut self, kind: Kind) -> &mut Server {
        match kind {
            Kind::RedisDown | Kind::RedisFrozen => &mut self.shop.stores.redis,
            _ => &mut self.shop.stores.nats,
        }
    }

    /// Stops the second instance over and over until it is caught holding a stream's lock.
    /// Returns the Postgres process that holds it.
    async fn freeze_while_holding_a_lock(&mut self) -> i32 {
        let mut database = PgConnection::connect(&self.shop.stores.postgres.url()).await.unwrap();
        let stuck = "SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
                     WHERE locktype = 'advisory' AND granted AND xact_start < now() - $1 * interval '1 ms'";
        let server = &mut self.instances[1].server;
        eventually("it is caught with a lock", async || {
            server.signal(SIGSTOP);
            let mut holder = None;
            for age_ms in [0, 20, 200] {
                sleep(Duration::from_millis(age_ms as u64)).await;
                holder = sqlx::query_scalar(stuck)
                    .bind(age_ms)
                    .fetch_optional(&mut database)
                    .await
                    .unwrap();
                if holder.is_none() {
                    server.signal(SIGCONT);
                    break;
                }
            }
            holder
        })
        .await
    }

    async fn restore(&mut self, random: &mut StdRng) -> Duration {
        let (backup, began) = (self.shop.path("backup"), now());
        fs::create_dir(&backup).unwrap();
        Postgres::hand_over(&backup).unwrap();
        fs::set_permissions(&backup, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
        let postgres = &mut self.shop.stores.postgres;
        block_in_place(|| {
            postgres
                .run_tool(
                    "pg_basebackup",
                    &["--checkpoint=fast", "-D", backup.to_str().unwrap()],
                    b"",
                )
                .unwrap()
        });
        sleep(Duration::from_millis(random.random_range(500..1500))).await;
        postgres.server.stop_with(SIGQUIT);
        let ended = now();
        fs::remove_dir_all(&postgres.server.dir).unwrap();
        fs::rename(backup, &postgres.server.dir).unwrap();
        restart(&mut postgres.server);
        let recovery = self.heal().await;
        self.lost.push(Lost { commands: began..=ended, healed: now() });
        recovery
    }

    /// Each command API takes an order, a worker creates it, and a query API shows that.
    async fn buy_and_poll_everywhere(&mut self) {
        for (commands, queries) in [(0, 5), (1, 0), (2, 1)] {
            let name = format!("probe-{}", self.probes.len());
            let (buyer, reader) =
                (self.instances[commands].buyer(&name), self.instances[queries].buyer(&name));
            let code = async || {
                Some(
                    Told::new("code", "probe", &name, Value::Null)
                        .ask(&buyer, Method::POST, "/v1/offers/probe/codes")
                        .await,
                )
                .filter(Told::is_definite)
            };
            let reserve = Told::new(
                "reserve",
                "probe",
                &name,
                json!({ "order_code": eventually("a code is issued", code).await.data["order_code"] }),
            );
            let reserve = async || {
                Some(reserve.ask(&buyer, Method::POST, "/v1/offers/probe/reservations").await)
                    .filter(Told::is_definite)
            };
            let told = eventually("an order is taken", reserve).await;
            let path = format!(
                "/v1/orders/{}?wait=1",
                told.data["id"].as_str().unwrap_or_else(|| panic!("{told:?}"))
            );
            let moved_on = |reply: Reply| reply.status == 200 && reply.ok()["status"] != "queued";
            until("the worker gets to the order", async || moved_on(reader.get(&path).await)).await;
            self.probes.push(told);
        }
    }

    /// Healed means: buying works everywhere, every offer takes commits, and JetStream and the
    /// views have all that the log had, with reads served from Redis again.
    async fn heal(&mut self) -> Duration {
        let lifted = Instant::now();
        self.buy_and_poll_everywhere().await;
        let mut database = PgConnection::connect(&self.shop.stores.postgres.url()).await.unwrap();
        let heads = sqlx::query_as::<_, (i32, i64)>("SELECT stream, version FROM heads");
        for (stream, version) in heads.fetch_all(&mut database).await.unwrap() {
            let mut cursor = redis::cmd("HGET");
            cursor.arg(self.shop.redis_key(&format!("orders:{{{stream}}}")).await).arg("cursor");
            let [_, (_, redis), _] = self.shop.stores.urls();
            let caught_up = "SELECT FROM events JOIN cursors USING (stream) WHERE stream = $1 AND relayed >= $2
                             AND version >= $2 AND int8send(version) || hash = $3 AND pg_try_advisory_xact_lock(1936026475, $1)";
            until("the stream is free, relayed and viewed", async || {
                let cursor = redis::Client::open(&*redis)
                    .and_then(|mut client| cursor.query::<Vec<u8>>(&mut client))
                    .unwrap_or_default();
                sqlx::query(caught_up)
                    .bind(stream)
                    .bind(version)
                    .bind(cursor)
                    .fetch_optional(&mut database)
                    .await
                    .unwrap()
                    .is_some()
            })
            .await;
        }
        for instance in self.queries() {
            instance.until_reading_from_redis().await;
        }
        lifted.elapsed()
    }
}

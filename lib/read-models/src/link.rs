//! A connection to one Redis, a cluster, or the master that sentinels name.
//!
//! The redis crate does not reconnect after a timeout or a READONLY answer, so every call has a
//! deadline here, and any failure replaces the connection.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::try_join_all;
use parking_lot::RwLock;
use redis::{
    AsyncConnectionConfig, Client, ClientTlsConfig, Cmd, ConnectionAddr, ConnectionInfo,
    FromRedisValue, Pipeline, RedisResult, TlsCertificates, aio::MultiplexedConnection,
    cluster::ClusterClient, cluster_async::ClusterConnection,
};
use seckill_event_store::Certificates;
use tokio::{sync::Mutex, time::timeout};

use crate::{
    Error, Result,
    address::{Address, Topology, no_delay},
    sentinel,
};

const CALL_DEADLINE: Duration = Duration::from_secs(1);
const CONNECT_DEADLINE: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_millis(200);

impl From<redis::RedisError> for Error {
    fn from(error: redis::RedisError) -> Self {
        Self::Redis(error.to_string())
    }
}

/// EVAL rather than EVALSHA: the scripts are short, and no server can have forgotten them.
pub(crate) fn eval(script: &str, keys: &[String]) -> Cmd {
    let mut command = redis::cmd("EVAL");
    command.arg(script).arg(keys.len()).arg(keys);
    command
}

enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

pub(crate) struct Link {
    topology: Topology,
    nodes: Vec<ConnectionInfo>,
    certificates: Option<TlsCertificates>,
    current: RwLock<Option<Arc<Connection>>>,
    /// Held while connecting; keeps the last failure.
    dialling: Mutex<Option<(Instant, Error)>>,
}

impl Link {
    pub fn open(url: &str, certificates: &Certificates) -> Result<Self> {
        let Address { topology, nodes } = url.parse()?;
        let certificates = (!certificates.is_empty()).then(|| TlsCertificates {
            root_cert: certificates.authorities.clone().map(String::into_bytes),
            client_tls: certificates.client.clone().map(|client| ClientTlsConfig {
                client_cert: client.chain.into_bytes(),
                client_key: client.key.into_bytes(),
            }),
        });
        let (current, dialling) = Default::default();
        Ok(Self { topology, nodes, certificates, current, dialling })
    }

    pub fn is_cluster(&self) -> bool {
        matches!(self.topology, Topology::Cluster)
    }

    pub fn hosts(&self) -> Vec<(String, bool)> {
        let host = |node: &ConnectionInfo| match node.addr() {
            ConnectionAddr::Tcp(host, _) => Some((host.clone(), false)),
            ConnectionAddr::TcpTls { host, .. } => Some((host.clone(), true)),
            _ => None,
        };
        self.nodes.iter().filter_map(host).collect()
    }

    pub async fn connect(&self) -> Result<()> {
        self.connection().await.map(drop)
    }

    pub async fn call<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.ask(async |connection| match connection {
            Connection::Single(single) => command.query_async(&mut single.clone()).await,
            Connection::Cluster(cluster) => command.query_async(&mut cluster.clone()).await,
        })
        .await
    }

    /// Independent commands, which in a cluster may be for different nodes.
    pub async fn call_each<T: FromRedisValue>(&self, commands: &Pipeline) -> Result<Vec<T>> {
        self.ask(async |connection| match connection {
            Connection::Single(single) => commands.query_async(&mut single.clone()).await,
            Connection::Cluster(cluster) => {
                let calls = commands.cmd_iter().map(|command| {
                    let mut cluster = cluster.clone();
                    async move { command.query_async(&mut cluster).await }
                });
                try_join_all(Vec::from_iter(calls)).await
            }
        })
        .await
    }

    pub async fn transact<T: FromRedisValue>(&self, steps: &Pipeline) -> Result<T> {
        self.ask(async |connection| match connection {
            Connection::Single(single) => steps.query_async(&mut single.clone()).await,
            Connection::Cluster(cluster) => steps.query_async(&mut cluster.clone()).await,
        })
        .await
    }

    async fn ask<T>(&self, ask: impl AsyncFnOnce(&Connection) -> RedisResult<T>) -> Result<T> {
        let connection = self.connection().await?;
        let answer = within(CALL_DEADLINE, async { Ok(ask(&connection).await?) });
        answer.await.inspect_err(|_| {
            self.current.write().take_if(|current| Arc::ptr_eq(current, &connection));
        })
    }

    async fn connection(&self) -> Result<Arc<Connection>> {
        if let Some(connection) = self.current.read().clone() {
            return Ok(connection);
        }
        let mut last_failure = self.dialling.lock().await;
        if let Some(connection) = self.current.read().clone() {
            return Ok(connection);
        }
        if let Some((_, error)) = last_failure.as_ref().filter(|(at, _)| at.elapsed() < RETRY_AFTER)
        {
            return Err(error.clone());
        }
        let dialled = within(CONNECT_DEADLINE, self.dial()).await.map(Arc::new);
        *last_failure = dialled.as_ref().err().map(|error| (Instant::now(), error.clone()));
        *self.current.write() = dialled.as_ref().ok().cloned();
        dialled
    }

    async fn dial(&self) -> Result<Connection> {
        if self.is_cluster() {
            let mut builder =
                ClusterClient::builder(self.nodes.clone()).tcp_settings(no_delay()).retries(3);
            if let Some(certificates) = self.certificates.clone() {
                builder = builder.certs(certificates);
            }
            let client = builder
                .connection_timeout(CALL_DEADLINE)
                .response_timeout(CALL_DEADLINE)
                .build()?;
            return Ok(Connection::Cluster(client.get_async_connection().await?));
        }
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let client = self.node(0).await?;
        Ok(Connection::Single(client.get_multiplexed_async_connection_with_config(&config).await?))
    }

    /// A client for a node that receives all published messages. In a cluster every node does, so
    /// each `attempt` picks the next one.
    pub async fn node(&self, attempt: usize) -> Result<Client> {
        let node = self.nodes[attempt % self.nodes.len()].clone();
        Ok(match (&self.topology, self.certificates.clone()) {
            (Topology::Sentinel { master, login }, certificates) => {
                sentinel::find_master(&self.nodes, master, login, certificates).await?
            }
            (_, Some(certificates)) => Client::build_with_tls(node, certificates)?,
            (_, None) => Client::open(node)?,
        })
    }
}

pub(crate) async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = Result<T>>,
) -> Result<T> {
    let silent = |_| Error::Redis("no answer within the deadline".to_owned());
    timeout(deadline, call).await.map_err(silent)?
}

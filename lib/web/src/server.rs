//! The accept loop, with the bounds that `axum::serve` lacks: on connections, on how long a
//! client may dawdle, and on how long a shutdown may take.

use std::{
    convert::Infallible,
    io,
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use axum::{
    Router,
    http::{HeaderName, HeaderValue, Method, Request, StatusCode, header},
    response::{IntoResponse, Response},
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use metrics::{Counter, Histogram};
use seckill_domain::Failure;
use seckill_wire::ErrorCode;
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::Service;
use tower_http::cors::{AllowOrigin, CorsLayer};

use crate::{ApiError, Gate, error::outcome_counter};

/// Connections past the limit, on which only staff are served and everyone else gets a 503.
const SPARE_CONNECTIONS: usize = 512;
const FIRST_REQUEST: Duration = Duration::from_secs(10);
const FIRST_REQUEST_WHEN_FULL: Duration = Duration::from_secs(1);
/// Longer than the minute for which load balancers commonly keep an idle connection.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
const SHUTDOWN: Duration = Duration::from_secs(10);
const HEAD_BYTES: usize = 32 * 1024;

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(4096)
}

/// Lets pages from `origins` call the API; `*` allows any.
pub fn with_cors(router: Router, origins: Vec<HeaderValue>) -> Router {
    if origins.is_empty() {
        return router;
    }
    let any = origins.iter().any(|origin| origin == "*");
    let cors = CorsLayer::new()
        .allow_origin(if any { AllowOrigin::any() } else { AllowOrigin::list(origins) })
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE])
        .allow_headers([
            header::AUTHORIZATION,
            header::CONTENT_TYPE,
            HeaderName::from_static("order-code"),
        ])
        .expose_headers([header::LOCATION, header::RETRY_AFTER])
        .max_age(Duration::from_secs(7200));
    router.layer(cors)
}

pub struct Server {
    pub router: Router,
    /// Tells staff from buyers when the server is full.
    pub gate: Option<Arc<Gate>>,
    pub max_connections: usize,
    pub shutdown: CancellationToken,
}

struct Front {
    server: Server,
    successes: Counter,
    command_seconds: Histogram,
    query_seconds: Histogram,
}

impl Server {
    /// Serves until `shutdown`, then lets the requests under way finish.
    pub async fn run(self, listener: TcpListener) {
        let slots = Arc::new(Semaphore::new(self.max_connections));
        let spare_slots = Arc::new(Semaphore::new(SPARE_CONNECTIONS));
        let seconds = |kind| metrics::histogram!("seckill_request_seconds", "kind" => kind);
        let front = Arc::new(Front {
            server: self,
            successes: outcome_counter("success"),
            command_seconds: seconds("command"),
            query_seconds: seconds("query"),
        });
        let connections = TaskTracker::new();
        let accept = async {
            loop {
                let Ok((socket, _)) = listener.accept().await else {
                    sleep(Duration::from_millis(20)).await;
                    continue;
                };
                let (slot, is_spare) = match Arc::clone(&slots).try_acquire_owned() {
                    Ok(slot) => (Some(slot), false),
                    Err(_) => (Arc::clone(&spare_slots).acquire_owned().await.ok(), true),
                };
                connections.spawn(Arc::clone(&front).serve(socket, slot, is_spare));
            }
        };
        front.server.shutdown.run_until_cancelled(accept).await;
        drop(listener);
        connections.close();
        let _ = timeout(SHUTDOWN, connections.wait()).await;
    }
}

impl Front {
    async fn serve(
        self: Arc<Self>,
        socket: TcpStream,
        _slot: Option<OwnedSemaphorePermit>,
        is_spare: bool,
    ) {
        let _ = socket.set_nodelay(true);
        // Drops a client that has vanished or has stopped reading.
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(Duration::from_secs(60)));

        let has_spoken = AtomicBool::new(false);
        let service = service_fn(|request| {
            has_spoken.store(true, Relaxed);
            self.answer(request, is_spare)
        });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(KEEP_ALIVE)
                .max_buf_size(HEAD_BYTES)
                .writev(false)
                .keep_alive(!is_spare)
                .serve_connection(TokioIo::new(socket), service)
        );
        let shutdown = self.server.shutdown.child_token();
        let patience = if is_spare { FIRST_REQUEST_WHEN_FULL } else { FIRST_REQUEST };
        let mut serving = pin!(async {
            if shutdown.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        });
        if timeout(patience, serving.as_mut()).await.is_err() && has_spoken.load(Relaxed) {
            serving.await;
        }
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        is_spare: bool,
    ) -> Result<Response, Infallible> {
        let (started, is_query) = (Instant::now(), request.method().is_safe());
        // A long poll's time says nothing of the server's speed.
        let is_timed = !request.uri().query().is_some_and(|query| query.contains("wait="));
        let mut response = match is_spare && !self.is_privileged(&request) {
            true => ApiError::from(Failure::Overloaded).into_response(),
            false => with_envelope(self.server.router.clone().call(request).await?),
        };
        let headers = response.headers_mut();
        headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        if response.status().as_u16() < 400 {
            self.successes.increment(1);
        }
        if is_timed {
            if is_query { &self.query_seconds } else { &self.command_seconds }
                .record(started.elapsed());
        }
        Ok(response)
    }

    fn is_privileged(&self, request: &Request<Incoming>) -> bool {
        let gate = self.server.gate.as_ref();
        matches!(request.uri().path(), "/healthz" | "/readyz")
            || gate.is_some_and(|gate| gate.staff(request.headers()).is_some())
    }
}

/// The router's own refusals have no body.
fn with_envelope(response: Response) -> Response {
    let error = match response.status() {
        StatusCode::NOT_FOUND => (ErrorCode::NotFound, "There is no such route on this server."),
        StatusCode::METHOD_NOT_ALLOWED => {
            (ErrorCode::MethodNotAllowed, "This route does not take this method.")
        }
        _ => return response,
    };
    if response.headers().contains_key(header::CONTENT_TYPE) {
        return response;
    }
    let (mut bare, _) = response.into_parts();
    bare.headers.remove(header::CONTENT_LENGTH);
    (bare.headers, ApiError::new(error.0, error.1)).into_response()
}

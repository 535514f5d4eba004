//! The HTTP server that every binary runs.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tower::ServiceExt;

use crate::access::{self, AccessOptions, Policy};
use crate::listener::Limited;
use crate::{Problem, Stop, Worker, health};

/// The time allowed until a reply begins. A download may go on for longer.
const REQUEST_TIME: Duration = Duration::from_secs(60);
const MAX_REQUESTS_AT_ONCE: usize = 256;
const MAX_CONNECTIONS: usize = 12_000;
const GRACE: Duration = Duration::from_secs(5);

/// Answers the health paths from the start, and the service's own once it has them.
pub struct Server {
    pub address: SocketAddr,
    routes: Arc<OnceLock<Router>>,
    worker: Worker,
}

impl Server {
    /// With no `access`, the server has only the health paths, which anyone may read.
    pub fn start(listen: &str, access: Option<AccessOptions>, stop: &Stop) -> Result<Self> {
        let asked = listen.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
        let asked =
            asked.with_context(|| format!("--listen {listen}: give an address and port, such as 127.0.0.1:8080"))?;
        let policy = access.map(|access| Policy::new(access, asked)).transpose()?;
        let listener = crate::block_on(TcpListener::bind(asked))
            .with_context(|| format!("cannot listen on {asked}; choose another address with --listen"))?;
        let address = listener.local_addr()?;
        // The usual soft limit of 1,024 open files is too low for the live feed. If it cannot be raised, it stands.
        let _ = rlimit::increase_nofile_limit(2 * MAX_CONNECTIONS as u64);
        health::set_ready("start", false);

        let routes = Arc::new(OnceLock::<Router>::new());
        let own_routes = routes.clone();
        let mut own = Router::new().fallback(async move |request: Request| match own_routes.get() {
            Some(routes) => routes.clone().oneshot(request).await.into_response(),
            None => Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the service is starting").into_response(),
        });
        if let Some(policy) = policy {
            own = own.layer(from_fn(limit)).layer(from_fn_with_state(Arc::new(policy), access::guard));
        }
        let app = health::routes().fallback_service(own);

        let stop_signal = stop.clone();
        let worker = stop.spawn("http", move || {
            let listener = Limited::new(listener, MAX_CONNECTIONS);
            let stop = stop_signal.clone();
            let serving = axum::serve(listener, app).with_graceful_shutdown(async move { stop.wait().await });
            crate::block_on(async {
                tokio::select! {
                    served = serving => Ok(served?),
                    () = async { stop_signal.wait().await; tokio::time::sleep(GRACE).await } => Ok(()),
                }
            })
        });
        tracing::info!("listening on http://{address}");
        Ok(Self { address, routes, worker })
    }

    pub fn serve(&self, routes: Router) {
        let not_found = async || Problem::new(StatusCode::NOT_FOUND, "there is no such path");
        let not_allowed = async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this path takes another method");
        self.routes.get_or_init(|| routes.fallback(not_found).method_not_allowed_fallback(not_allowed));
        health::set_ready("start", true);
    }

    pub fn serve_health_only(&self) {
        self.serve(Router::new());
    }

    /// Returns once the stop is set and the requests in hand have been answered.
    pub fn join(self) -> Result<()> {
        self.worker.join()
    }
}

async fn limit(request: Request, next: Next) -> Response {
    static PLACES: Semaphore = Semaphore::const_new(MAX_REQUESTS_AT_ONCE);
    let Ok(_place) = PLACES.try_acquire() else {
        let detail = format!("over the limit of {MAX_REQUESTS_AT_ONCE} requests at once");
        return Problem::new(StatusCode::TOO_MANY_REQUESTS, detail).into_response();
    };
    tokio::time::timeout(REQUEST_TIME, next.run(request)).await.unwrap_or_else(|_| {
        let detail = format!("the request took over {} seconds", REQUEST_TIME.as_secs());
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail).into_response()
    })
}

//! REST, the live feed and the web dashboard.

mod dashboard;
mod export;
mod live;
mod params;
pub mod report;
mod stats;
mod status;
mod tweets;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::routing::get;
use bus::Bus;
use runtime::{Problem, Stop};
use store::Store;
use tokio::sync::Semaphore;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_swagger_ui::{Config, SwaggerUi};

/// More reads than this at once would only share the same cores and take more memory.
static READERS: Semaphore = Semaphore::const_new(8);

#[derive(OpenApi)]
#[openapi(
    info(title = "Tweetpulse", description = "Search, statistics, exports and a live feed over analysed posts."),
    paths(
        tweets::search, tweets::one, stats::summary, stats::timeline, stats::top, stats::influencers, stats::authors,
        export::export, live::live, status::status,
    ),
    components(responses(Problem), schemas(store::Sort, store::TopList)),
    security((), ("token" = [])),
)]
struct Api;

#[derive(Clone)]
struct App {
    store: Store,
    bus: Arc<dyn Bus>,
    hub: live::Hub,
    stop: Stop,
}

impl App {
    async fn read<T: Send + 'static>(&self, read: impl FnOnce(&Store) -> Result<T> + Send + 'static) -> Result<T> {
        let (store, place) = (self.store.clone(), READERS.acquire().await);
        runtime::blocking(move || {
            let _held_until_done = place;
            read(&store)
        })
        .await
    }
}

/// `more` describes paths that another service adds to the same port.
pub fn routes(store: Store, bus: Arc<dyn Bus>, more: Option<utoipa::openapi::OpenApi>, stop: &Stop) -> Result<Router> {
    let mut description = Api::openapi();
    description
        .components
        .get_or_insert_default()
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    more.into_iter().for_each(|more| description.merge(more));
    // Swagger UI would otherwise send this server's address to an outside validator.
    let docs =
        SwaggerUi::new("/docs").url("/openapi.json", description).config(Config::default().validator_url("none"));
    let app = App { hub: live::Hub::start(bus.clone(), store.clone(), stop)?, store, bus, stop: stop.clone() };
    let api = Router::new()
        .route("/api/v1/tweets", get(tweets::search))
        .route("/api/v1/tweets/{id}", get(tweets::one))
        .route("/api/v1/stats/summary", get(stats::summary))
        .route("/api/v1/stats/timeline", get(stats::timeline))
        .route("/api/v1/stats/top/{list}", get(stats::top))
        .route("/api/v1/stats/influencers", get(stats::influencers))
        .route("/api/v1/authors", get(stats::authors))
        .route("/api/v1/export", get(export::export))
        .route(runtime::access::LIVE_PATH, get(live::live))
        .route("/api/v1/status", get(status::status));
    Ok(api.with_state(app).merge(docs).merge(dashboard::routes()))
}

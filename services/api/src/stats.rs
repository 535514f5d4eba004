use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use runtime::Problem;
use serde::Serialize;
use store::{Authors, Influencer, Interval, Summary, Timeline, TooManyBuckets, TopItem, TopList};
use utoipa::{IntoParams, ToSchema};

use crate::App;
use crate::params::{Params, choice};

const DEFAULT_SIZE: usize = 10;

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
#[expect(dead_code, reason = "it only describes the parameter")]
struct Size {
    /// How many to list. The default is 10
    #[param(minimum = 1, maximum = 1000)]
    size: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct Items<T> {
    items: Vec<T>,
}

/// Totals
#[utoipa::path(
    get, path = "/api/v1/stats/summary", tag = "statistics", params(Params),
    responses((status = 200, description = "Totals of the matching tweets", body = Summary), (status = "default", response = Problem)),
)]
pub async fn summary(State(app): State<App>, params: Params) -> Result<Json<Summary>, Problem> {
    let filters = params.filters()?;
    Ok(Json(app.read(move |store| store.summary(&filters.query)).await?))
}

/// Totals over time
///
/// The buckets follow the clock of `tz`. They span `from` to `to`, or else the matching tweets, and include empty ones.
#[utoipa::path(
    get, path = "/api/v1/stats/timeline", tag = "statistics",
    params(Params, ("interval" = Option<String>, Query, description = "Such as 1m, 30m, 1h, 1d, 1w or 1M. The default is chosen to fit")),
    responses((status = 200, description = "The buckets, oldest first", body = Timeline), (status = "default", response = Problem)),
)]
pub async fn timeline(State(app): State<App>, mut params: Params) -> Result<Json<Timeline>, Problem> {
    let (interval, filters) = (params.take("interval", str::parse::<Interval>)?, params.filters()?);
    let timeline = app.read(move |store| store.timeline(&filters, interval)).await;
    timeline
        .map(Json)
        .map_err(|error| if error.is::<TooManyBuckets>() { Problem::bad_request(error) } else { error.into() })
}

/// The commonest terms, hashtags, entities, mentions, authors or languages
#[utoipa::path(
    get, path = "/api/v1/stats/top/{list}", tag = "statistics", params(("list" = TopList, Path), Params, Size),
    responses((status = 200, description = "Exact counts, highest first", body = Items<TopItem>), (status = "default", response = Problem)),
)]
pub async fn top(
    State(app): State<App>,
    list: Result<Path<String>, PathRejection>,
    mut params: Params,
) -> Result<Json<Items<TopItem>>, Problem> {
    let list = choice(list.as_deref().map_or("", String::as_str))
        .map_err(|reason| Problem::new(StatusCode::NOT_FOUND, reason))?;
    let (size, filters) = (params.size(DEFAULT_SIZE)?, params.filters()?);
    Ok(Json(Items { items: app.read(move |store| store.top(&filters.query, list, size)).await? }))
}

/// The most reposted authors
#[utoipa::path(
    get, path = "/api/v1/stats/influencers", tag = "statistics", params(Params, Size),
    responses((status = 200, description = "Most reposted first", body = Items<Influencer>), (status = "default", response = Problem)),
)]
pub async fn influencers(State(app): State<App>, mut params: Params) -> Result<Json<Items<Influencer>>, Problem> {
    let (size, filters) = (params.size(DEFAULT_SIZE)?, params.filters()?);
    Ok(Json(Items { items: app.read(move |store| store.influencers(&filters.query, size)).await? }))
}

/// The authors of the matching tweets
#[utoipa::path(
    get, path = "/api/v1/authors", tag = "statistics", params(Params, Size),
    responses((status = 200, description = "Each author once, most followed first", body = Authors), (status = "default", response = Problem)),
)]
pub async fn authors(State(app): State<App>, mut params: Params) -> Result<Json<Authors>, Problem> {
    let (size, filters) = (params.size(DEFAULT_SIZE)?, params.filters()?);
    Ok(Json(app.read(move |store| store.authors(&filters.query, size)).await?))
}

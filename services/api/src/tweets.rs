use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use runtime::Problem;
use serde::Serialize;
use shared_model::{Tweet, words};
use store::{Cursor, Page, Sort};
use utoipa::ToSchema;

use crate::App;
use crate::params::{Params, choice};

/// Search
#[utoipa::path(
    get, path = "/api/v1/tweets", tag = "tweets",
    params(
        Params,
        ("size" = Option<u32>, Query, minimum = 1, maximum = 1000, description = "Tweets on a page. The default is 50"),
        ("cursor" = Option<String>, Query, description = "The `next_cursor` of the page before"),
        ("sort" = Option<Sort>, Query, description = "The default is newest first"),
    ),
    responses((status = 200, description = "A page", body = Page), (status = "default", response = Problem)),
)]
pub async fn search(State(app): State<App>, mut params: Params) -> Result<Json<Page>, Problem> {
    let (size, cursor) = (params.size(50)?, params.take("cursor", str::parse::<Cursor>)?);
    let (sort, filters) = (params.take("sort", choice::<Sort>)?.unwrap_or_default(), params.filters()?);
    Ok(Json(app.read(move |store| store.search(&filters.query, sort, cursor, size)).await?))
}

#[derive(Serialize, ToSchema)]
pub struct TweetWithTokens {
    #[serde(flatten)]
    tweet: Tweet,
    tokens: Vec<Token>,
}

#[derive(Serialize, ToSchema)]
struct Token {
    text: String,
    /// In code points of the tweet's text.
    start: u32,
    end: u32,
    /// `person`, `organization` or `location`, or `O` outside every entity.
    tag: &'static str,
}

/// One tweet, with each of its words tagged
#[utoipa::path(
    get, path = "/api/v1/tweets/{id}", tag = "tweets", params(("id" = String, Path)),
    responses((status = 200, description = "The tweet", body = TweetWithTokens), (status = "default", response = Problem)),
)]
pub async fn one(
    State(app): State<App>,
    id: Result<Path<String>, PathRejection>,
    params: Params,
) -> Result<Json<TweetWithTokens>, Problem> {
    params.none()?;
    let missing = || Problem::new(StatusCode::NOT_FOUND, "there is no tweet with this id");
    let Path(id) = id.ok().filter(|id| shared_model::is_valid_id(id)).ok_or_else(missing)?;
    let tweet = app.read(move |store| store.get(&id)).await?.ok_or_else(missing)?;
    Ok(Json(TweetWithTokens { tokens: tokens(&tweet), tweet }))
}

fn tokens(tweet: &Tweet) -> Vec<Token> {
    let mut entities = tweet.entities.iter().flatten().peekable();
    let (mut counted_bytes, mut end) = (0, 0);
    let token = |span: std::ops::Range<usize>| {
        let start = end + tweet.text[counted_bytes..span.start].chars().count() as u32;
        counted_bytes = span.end;
        let text = &tweet.text[span];
        end = start + text.chars().count() as u32;
        while entities.next_if(|entity| entity.end <= start).is_some() {}
        let tag = entities.peek().filter(|entity| entity.start < end).map_or("O", |entity| entity.kind.name());
        Token { text: text.into(), start, end, tag }
    };
    words::spans(&tweet.text).map(token).collect()
}

use std::io::{self, Write};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use runtime::Problem;
use store::Sort;
use tables::{Export, Format};
use tokio::sync::{Semaphore, mpsc};

use crate::App;
use crate::params::{Params, choice};

const MAX_EXPORTS: usize = 8;
/// A client that takes nothing for this long loses its place.
const PATIENCE: Duration = Duration::from_secs(300);

/// Download every matching tweet
///
/// The reply is streamed and has no row limit. If the index fails midway, the connection is cut, so a part never looks whole.
#[utoipa::path(
    get, path = "/api/v1/export", tag = "tweets",
    params(
        Params,
        ("format" = Option<String>, Query, pattern = "^(csv|xlsx|jsonl|parquet)$", description = "csv (the default), xlsx, jsonl or parquet"),
        ("columns" = Option<String>, Query, description = "Such as id,created_at,text,sentiment. The default is all"),
        ("sort" = Option<Sort>, Query, description = "The default is newest first"),
    ),
    responses(
        (status = 200, description = "The file", content(
            ("text/csv"), ("application/x-ndjson"), ("application/vnd.apache.parquet"),
            ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        )),
        (status = "default", response = Problem),
    ),
)]
pub async fn export(State(app): State<App>, mut params: Params) -> Result<Response, Problem> {
    static PLACES: Semaphore = Semaphore::const_new(MAX_EXPORTS);
    let format = params.take("format", choice)?.unwrap_or(Format::Csv);
    let export = params.take("columns", |names| Export::of(format).with_columns(names))?.unwrap_or(Export::of(format));
    let (sort, filters) = (params.take("sort", choice::<Sort>)?.unwrap_or_default(), params.filters()?);
    let place = PLACES.try_acquire().map_err(|_| {
        Problem::new(StatusCode::TOO_MANY_REQUESTS, format!("over the limit of {MAX_EXPORTS} exports at once"))
    })?;

    // Reading the first page before the reply begins lets an outage have its proper status.
    let mut pages = app.store.scan(filters.query, sort);
    let (first, pages) = app.read(|_| Ok((pages.next().transpose()?, pages))).await?;
    let (sender, mut chunks) = mpsc::channel(16);
    tokio::task::spawn_blocking(move || {
        let _held_until_done = place;
        if let Err(error) = export.write(first.map(Ok).into_iter().chain(pages), Chunks(sender.clone())) {
            tracing::warn!("an export ended early: {error:#}");
            let _ = sender.blocking_send(Err(io::Error::other("the export failed")));
        }
    });
    let disposition = format!("attachment; filename=\"tweets.{}\"", format.extension());
    let headers = [(header::CONTENT_TYPE, format.media_type().into()), (header::CONTENT_DISPOSITION, disposition)];
    Ok((headers, Body::from_stream(futures::stream::poll_fn(move |context| chunks.poll_recv(context)))).into_response())
}

struct Chunks(mpsc::Sender<io::Result<Bytes>>);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = runtime::block_on(self.0.send_timeout(Ok(Bytes::copy_from_slice(bytes)), PATIENCE));
        sent.map(|()| bytes.len()).map_err(|_| io::Error::other("the client went away"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

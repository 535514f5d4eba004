//! `POST /api/v1/ingest`.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::post;
use axum::{Json, Router};
use indicatif::ProgressBar;
use runtime::{Problem, metrics};
use serde::Serialize;
use tokio::sync::Semaphore;
use utoipa::{OpenApi, ToSchema};

use crate::files::{FileOptions, Halted, Origin, Reader};
use crate::filter::Filter;
use crate::intake::{Counts, Tally};
use crate::outlet::Outlet;

const MAX_BODY_BYTES: usize = 32 << 20;
/// A body can be compressed, so its size alone does not bound the work.
const MAX_RECORDS: usize = 500_000;
const BATCH: usize = 2000;
const MAX_ERRORS_SHOWN: usize = 100;
/// Bodies are held in memory, so only so many bytes of them are taken in at once.
static BODY_BYTES: Semaphore = Semaphore::const_new(8 * MAX_BODY_BYTES);

#[derive(OpenApi)]
#[openapi(paths(ingest), components(responses(Problem)))]
pub struct PushApi;

struct Push {
    outlet: Outlet,
    options: FileOptions,
    filter: Filter,
}

#[derive(Serialize, ToSchema)]
struct Receipt {
    #[serde(flatten)]
    counts: Counts,
    /// Why records were rejected: the first hundred reasons.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    errors: Vec<LineError>,
}

#[derive(Serialize, ToSchema)]
struct LineError {
    line: u64,
    reason: String,
}

pub fn routes(outlet: Outlet, options: FileOptions, filter: Filter) -> Router {
    Router::new().route("/api/v1/ingest", post(ingest)).with_state(Arc::new(Push { outlet, options, filter }))
}

/// Add posts
///
/// Takes any JSON format that files can have: one post, an array, a page, or one on each line, up to 32 MiB.
/// It replies once the records are durable. After an error, send the body again; repeats do no harm.
#[utoipa::path(
    post, path = "/api/v1/ingest", tag = "write",
    request_body(content = Object, example = json!({"text": "The new library is wonderful", "author": "miraquill"})),
    responses((status = 200, description = "What became of each record", body = Receipt), (status = "default", response = Problem)),
)]
async fn ingest(
    State(push): State<Arc<Push>>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Receipt>, Problem> {
    if let Some((name, _)) = url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()).next() {
        return Err(Problem::bad_request(format!("{name}: unknown parameter")));
    }
    let too_large =
        || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is over the limit of 32 MiB; send it in parts");
    let declared = headers
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse().ok())
        .unwrap_or(MAX_BODY_BYTES);
    if declared > MAX_BODY_BYTES {
        return Err(too_large());
    }
    let room = BODY_BYTES.acquire_many(declared as u32).await;
    let body = axum::body::to_bytes(body, MAX_BODY_BYTES).await.map_err(|_| too_large())?;
    let receipt = runtime::blocking(move || push.take(&body)).await;
    drop(room);
    receipt.map(Json)
}

impl Push {
    fn take(&self, mut body: &[u8]) -> Result<Receipt, Problem> {
        let (mut tally, mut errors, mut batch) = (Tally::default(), Vec::new(), Vec::new());
        let (mut seen, mut halted_by) = (0, None);
        let sink = &mut |_: &str, line, item| {
            match tally.admit(item, &self.filter) {
                Ok(record) => batch.extend(record),
                Err(reason) => errors.extend((errors.len() < MAX_ERRORS_SHOWN).then_some(LineError { line, reason })),
            }
            seen += 1;
            if seen > MAX_RECORDS {
                halted_by = Some(Problem::new(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format!("the body is over the limit of {MAX_RECORDS} records"),
                ));
            } else if batch.len() == BATCH {
                halted_by = self.outlet.try_send(&std::mem::take(&mut batch)).err().map(Problem::from);
            }
            halted_by.as_ref().map_or(Ok(()), |_| Err(Halted))
        };
        let read = Reader { options: &self.options, progress: &ProgressBar::hidden(), sink }.stream(
            "the body",
            &mut body,
            Origin::Pushed,
            0,
        );
        read.map_err(|error| halted_by.unwrap_or_else(|| Problem::bad_request(format!("{error:#}"))))?;
        self.outlet.try_send(&batch)?;
        let counts = tally.finish();
        metrics::REJECTED.with_label_values(&["push"]).inc_by(counts.rejected);
        match errors.first() {
            Some(first) if counts.rejected == counts.read => {
                Err(Problem::bad_request(format!("line {}: {}", first.line, first.reason)))
            }
            _ => Ok(Receipt { counts, errors }),
        }
    }
}

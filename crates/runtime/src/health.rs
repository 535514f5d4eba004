//! `/healthz`, `/readyz` and `/metrics`.

use std::collections::BTreeSet;
use std::sync::Mutex;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;

use crate::{Problem, metrics};

static WAITING: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());

/// The process is ready while none of its parts has said otherwise.
pub fn set_ready(part: &'static str, is_ready: bool) {
    let mut waiting = WAITING.lock().expect("nothing panics under this lock");
    if is_ready {
        waiting.remove(part)
    } else {
        waiting.insert(part)
    };
}

pub(crate) fn routes() -> Router {
    let text = [(header::CONTENT_TYPE, "text/plain; version=0.0.4")];
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(async move || (text, metrics::render())))
}

async fn readiness() -> Result<&'static str, Problem> {
    match WAITING.lock().expect("nothing panics under this lock").first() {
        None => Ok("ok\n"),
        Some(part) => Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, format!("waiting: {part}"))),
    }
}

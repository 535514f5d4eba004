//! Stands between the collector and the real index, and misbehaves on demand.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::support::cluster::OPENSEARCH;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Pass,
    Refuse(u16),
    /// Some items of each bulk request get a 429 and are not applied.
    Busy,
    /// A bulk request is applied, and its reply is held back and then lost.
    Withhold(Duration),
    /// A bulk request over this many bytes gets a 413.
    Small(usize),
}

#[derive(Clone, Default)]
pub struct Proxy(Arc<Mutex<(Mode, Vec<String>)>>);

impl Proxy {
    pub fn serve(&self) -> String {
        crate::support::serve(
            axum::Router::new().fallback(forward).layer(DefaultBodyLimit::disable()).with_state(self.clone()),
        )
    }

    pub fn set(&self, mode: Mode) {
        self.0.lock().unwrap().0 = mode;
    }

    /// The ids that were applied in the busy mode, as often as they were.
    pub fn applied_while_busy(&self) -> Vec<String> {
        self.0.lock().unwrap().1.clone()
    }
}

async fn pass(method: Method, uri: &Uri, body: Bytes) -> Response {
    static CLIENT: std::sync::LazyLock<reqwest::Client> =
        std::sync::LazyLock::new(|| reqwest::Client::builder().tls_certs_only([]).build().unwrap());
    let sent = async {
        let reply = CLIENT
            .request(method, format!("{OPENSEARCH}{uri}"))
            .header("content-type", "application/json")
            .body(body)
            .send()
            .await?;
        reqwest::Result::Ok((reply.status(), reply.bytes().await?))
    };
    sent.await.map_or(StatusCode::BAD_GATEWAY.into_response(), IntoResponse::into_response)
}

async fn forward(State(proxy): State<Proxy>, method: Method, uri: Uri, body: Bytes) -> Response {
    let mode = proxy.0.lock().unwrap().0;
    match (mode, uri.path().ends_with("_bulk")) {
        (Mode::Refuse(status), _) => StatusCode::from_u16(status).unwrap().into_response(),
        (Mode::Small(limit), true) if body.len() > limit => StatusCode::PAYLOAD_TOO_LARGE.into_response(),
        (Mode::Withhold(delay), true) => {
            pass(method, &uri, body).await;
            tokio::time::sleep(delay).await;
            StatusCode::GATEWAY_TIMEOUT.into_response()
        }
        (Mode::Busy, true) => busy(&proxy, &uri, str::from_utf8(&body).unwrap()).await,
        _ => pass(method, &uri, body).await,
    }
}

async fn busy(proxy: &Proxy, uri: &Uri, body: &str) -> Response {
    let lines: Vec<_> = body.split_inclusive('\n').collect();
    let items: Vec<_> = lines.chunks(2).enumerate().map(|(place, item)| (place % 10 != 9, item)).collect();
    let taken: Vec<_> = items.iter().filter(|(is_taken, _)| *is_taken).map(|(_, item)| *item).collect();
    let reply = pass(Method::POST, uri, taken.concat().concat().into()).await;
    let Ok(reply) =
        serde_json::from_slice::<Value>(&axum::body::to_bytes(reply.into_body(), usize::MAX).await.unwrap())
    else {
        return StatusCode::BAD_GATEWAY.into_response();
    };
    let id =
        |item: &&[&str]| serde_json::from_str::<Value>(item[0]).unwrap()["index"]["_id"].as_str().unwrap().to_owned();
    proxy.0.lock().unwrap().1.extend(taken.iter().map(id));
    let mut outcomes = reply["items"].as_array().cloned().unwrap_or_default().into_iter();
    let rejected = json!({"index": {"status": 429, "error": {"type": "rejected_execution_exception"}}});
    let items: Vec<_> = items
        .iter()
        .filter_map(|(is_taken, _)| if *is_taken { outcomes.next() } else { Some(rejected.clone()) })
        .collect();
    axum::Json(json!({"items": items})).into_response()
}

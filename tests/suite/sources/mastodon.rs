use std::collections::HashMap;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::network::{self, Network};
use super::{Collector, survives_every_fault, wait_for_stream};
use crate::support::posts::time;
use crate::support::process::Desk;

fn stand_in(has_tls: bool) -> (Network, String) {
    let network = Network::default();
    let streaming = network::serve(
        Router::new().route("/api/v1/streaming/{feed}", get(stream)).with_state(network.clone()),
        has_tls,
    );
    network.state().settings = json!({"configuration": {"urls": {"streaming": streaming.replace("http", "ws")}}});
    let instance = get(async |State(network): State<Network>| Json(network.state().settings.clone()));
    let routes = Router::new().route("/api/v2/instance", instance).route("/api/v1/timelines/{*feed}", get(timeline));
    let server = network::serve(routes.with_state(network.clone()), has_tls);
    (network, format!("--mastodon {server}"))
}

async fn stream(State(network): State<Network>, uri: Uri, headers: HeaderMap) -> Response {
    if headers["authorization"] != "Bearer hunter2" {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let event = |message: Option<Value>| match message {
        Some(Value::String(id)) => format!("event: delete\ndata: {id}\n\n"),
        Some(status) => format!(
            ":thump\nevent: {}\ndata: {status}\n\n",
            if status["edited_at"].is_null() { "update" } else { "status.update" }
        ),
        None => "event: update\ndata: {\"id\": é\n\n".into(),
    };
    network
        .refuse(uri)
        .unwrap_or_else(|| ([("content-type", "text/event-stream")], network.live_body(":)\n", event)).into_response())
}

/// Pages of two, so that a gap takes several.
async fn timeline(State(network): State<Network>, Query(query): Query<HashMap<String, u64>>) -> Json<Vec<Value>> {
    let id = |status: &Value| status["id"].as_str().map(|id| id.parse::<u64>().unwrap());
    let mut statuses: Vec<_> =
        network.state().history.iter().filter(|status| id(status) > query.get("min_id").copied()).cloned().collect();
    if query.contains_key("min_id") {
        statuses.truncate(2);
    }
    Json(statuses.into_iter().rev().take(2).collect())
}

fn post(number: u64, text: &str) -> Value {
    json!({"id": (98 + number).to_string(), "uri": format!("https://other.example/{number}"), "created_at": time(number as i64), "visibility": "public",
        "content": format!("<p>{text}</p>"), "account": {"acct": "mira@other.example", "indexable": true}})
}

fn changed(mut status: Value, pointer: &str, value: Value) -> Value {
    *status.pointer_mut(pointer).unwrap() = value;
    status
}

#[test]
fn it_survives_every_fault() {
    let (network, options) = stand_in(false);
    survives_every_fault(&network, &format!("{options} --mastodon-token hunter2"), post);
}

#[test]
fn it_survives_every_fault_over_tls() {
    let (network, options) = stand_in(true);
    survives_every_fault(&network, &format!("{options} --mastodon-token hunter2"), post);
}

#[test]
fn it_follows_edits_deletions_and_the_wishes_of_accounts() {
    let ((network, options), desk) = (stand_in(false), Desk::new());
    let collector = Collector::start(&desk, &format!("{options} --mastodon-token hunter2 --track #tea"));
    wait_for_stream(&network);
    let mut edit = post(1, "#tea, edited");
    edit["edited_at"] = json!(time(50));
    let (unlisted, unsearchable) = (
        changed(post(3, "#tea"), "/visibility", "unlisted".into()),
        changed(post(4, "#tea"), "/account/indexable", false.into()),
    );
    let messages = [
        post(1, "#tea"),
        post(2, "#tea, deleted"),
        unlisted,
        unsearchable,
        edit,
        "100".into(),
        "103".into(),
        post(5, "#tea, overtaken"),
        post(6, "last #tea"),
    ];
    messages.into_iter().for_each(|message| network.publish(message));
    collector.wait_for_texts(&["#tea, edited", "last #tea"]);
    assert_eq!(network.state().requests, ["/api/v1/streaming/hashtag?tag=tea"]);
}

#[test]
fn it_says_what_to_do_about_a_token_or_a_disabled_feed() {
    let (network, options) = stand_in(false);
    network.publish(post(1, "polled"));
    Collector::start(&Desk::new(), &format!("{options} --mastodon-token wrong"))
        .process
        .wait_for_log("scope read:statuses");
    let desk = Desk::new();
    let without_token = Collector::start(&desk, &options);
    without_token.wait_for_texts(&["polled"]);
    without_token.process.wait_for_log("TWEETPULSE_MASTODON_TOKEN");
    network.state().settings["configuration"]["timelines_access"] =
        json!({"live_feeds": {"local": "disabled", "remote": "disabled"}});
    Collector::start(&Desk::new(), &options).process.wait_for_log("public feed disabled; track hashtags");
}

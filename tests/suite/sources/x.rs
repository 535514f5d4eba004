use std::collections::HashMap;

use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::network::{self, Network};
use super::{Collector, survives_every_fault, wait_for_stream};
use crate::support::posts::id;
use crate::support::process::Desk;
use crate::support::wait_for;

fn stand_in(has_tls: bool) -> (Network, String) {
    let network = Network::default();
    network.state().settings = json!({"rules": [{"id": "1", "value": "theirs", "tag": "other"}, {"id": "2", "value": "stale", "tag": "tweetpulse"}]});
    let rules = get(async |State(network): State<Network>| {
        Json(json!({"data": network.state().settings["rules"], "meta": {}}))
    })
    .post(change_rules);
    let routes = Router::new()
        .route("/2/tweets/search/stream/rules", rules)
        .route("/2/tweets/search/stream", get(stream))
        .route("/2/tweets/search/recent", get(search));
    let address = network::serve(routes.with_state(network.clone()), has_tls);
    (network, format!("--x-url {address} --x-token hunter2"))
}

async fn change_rules(State(network): State<Network>, Json(change): Json<Value>) -> Json<Value> {
    let mut state = network.state();
    let rules = state.settings["rules"].as_array_mut().unwrap();
    rules.retain(|rule| !change["delete"]["ids"].as_array().is_some_and(|ids| ids.contains(&rule["id"])));
    rules.extend(
        change["add"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|rule| json!({"id": "3", "value": rule["value"], "tag": rule["tag"]})),
    );
    Json(json!({"meta": {"summary": {}}}))
}

async fn stream(State(network): State<Network>, uri: Uri) -> Response {
    let line = |post: Option<Value>| match post {
        Some(post) => format!(
            "\r\n{}\r\n",
            json!({"data": post, "matching_rules": [{"id": if post["text"] == "theirs" { "1" } else { "3" }}]})
        ),
        None => "{\"data\": é\r\n".into(),
    };
    network.refuse(uri).unwrap_or_else(|| network.live_body("\r\n", line).into_response())
}

/// Pages of two, newest first.
async fn search(State(network): State<Network>, uri: Uri, Query(query): Query<HashMap<String, String>>) -> Response {
    if let Some(refusal) = network.refuse(uri) {
        return refusal;
    }
    let bound = |name| query.get(name).map(|id| id.parse::<u64>().unwrap());
    let state = network.state();
    if bound("since_id").is_some() && state.settings["ids_are_too_old"] == true {
        return (StatusCode::BAD_REQUEST, "'since_id' must be a tweet id created after").into_response();
    }
    let number = |post: &Value| post["id"].as_str().unwrap().parse::<u64>().ok();
    let is_wanted =
        |post: &&Value| number(post) > bound("since_id") && number(post) < bound("next_token").or(Some(u64::MAX));
    let posts: Vec<_> = state.history.iter().rev().filter(is_wanted).collect();
    let mut page = json!({"meta": {"result_count": posts.len().min(2)}});
    if let Some(newest) = posts.first() {
        (page["data"], page["meta"]["newest_id"]) = (json!(posts[..posts.len().min(2)]), newest["id"].clone());
        page["meta"]["next_token"] = posts.get(2).map_or(Value::Null, |_| posts[1]["id"].clone());
    }
    Json(page).into_response()
}

fn post(number: u64, text: &str) -> Value {
    json!({"id": id(60 * number), "text": text, "lang": "en", "edit_history_post_ids": [id(60 * number)]})
}

#[test]
fn the_stream_survives_every_fault() {
    let (network, options) = stand_in(false);
    survives_every_fault(&network, &format!("{options} --x-stream"), post);
}

#[test]
fn the_stream_survives_every_fault_over_tls() {
    let (network, options) = stand_in(true);
    survives_every_fault(&network, &format!("{options} --x-stream"), post);
}

#[test]
fn the_stream_touches_only_our_rules_and_stops_at_the_budget() {
    let ((network, options), desk) = (stand_in(false), Desk::new());
    let options = format!("{options} --x-stream --track tea --lang en --x-daily-budget 3");
    let collector = Collector::start(&desk, &options);
    wait_for_stream(&network);
    let rules = json!([{"id": "1", "value": "theirs", "tag": "other"}, {"id": "3", "value": "tea lang:en", "tag": "tweetpulse"}]);
    assert_eq!(network.state().settings["rules"], rules);
    let edit = json!({"id": id(600), "text": "edited", "edit_history_tweet_ids": [id(60), id(600)]});
    [post(1, "tea"), post(2, "theirs"), edit].into_iter().for_each(|post| network.publish(post));
    collector.process.wait_for_log("--x-daily-budget");
    collector.wait_for_texts(&["edited"]);

    drop(collector);
    Collector::start(&desk, &options).process.wait_for_log("budget of 3 posts is spent");
    assert_eq!(network.state().requests.len(), 1);
}

#[test]
fn search_pages_to_the_end_and_pays_for_nothing_twice() {
    let ((network, options), desk) = (stand_in(false), Desk::new());
    let once = format!("tweetpulse run {options} --x-search from:mira --once");
    let stored = || desk.run("tweetpulse export --format jsonl").ok().lines().len();
    (1..=5).for_each(|number| network.publish(post(number, "searched")));
    desk.run(&format!("{once} --x-daily-budget 2")).failed_with("budget");
    assert_eq!(stored(), 2);
    network.state().refusal = Some(429);
    desk.run(&once).ok();
    assert_eq!((stored(), network.state().requests.len()), (5, 4));

    network.publish(post(6, "later"));
    desk.run(&once).ok();
    assert!(stored() == 6 && network.state().requests[4].contains(&format!("since_id={}", id(300))));
    network.state().settings["ids_are_too_old"] = true.into();
    network.publish(post(7, "after a quiet week"));
    let polling = Collector::start(&desk, &format!("{options} --x-search from:mira --every 1s"));
    wait_for(Some(7), || polling.client.total());
    network.publish(post(8, "on schedule"));
    wait_for(Some(8), || polling.client.total());
}

#[test]
fn a_refusal_says_what_to_do() {
    let (network, options) = stand_in(false);
    for (status, advice) in [(401, "TWEETPULSE_X_TOKEN"), (402, "out of credit")] {
        network.state().refusal = Some(status);
        Desk::new().run(&format!("tweetpulse run {options} --x-search tea --once")).failed_with(advice);
    }
}

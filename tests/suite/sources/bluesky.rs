use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use axum::serve::Listener as _;
use axum::{Json, Router};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::Request;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use super::network::{self, Connection, Listener, Network, split_inside_a_character};
use super::{Collector, survives_every_fault, wait_for_stream};
use crate::support::TOKIO;
use crate::support::posts::time;
use crate::support::process::Desk;

fn stand_in(has_tls: bool) -> (Network, String) {
    let network = Network::default();
    let (mut listener, jetstream) = Listener::bind("ws", has_tls);
    let served = network.clone();
    TOKIO.spawn(async move {
        loop {
            tokio::spawn(subscribe(served.clone(), listener.accept().await.0));
        }
    });
    let profiles = network::serve(
        Router::new()
            .route("/xrpc/app.bsky.actor.getProfiles", axum::routing::get(profiles))
            .with_state(network.clone()),
        has_tls,
    );
    (network, format!("--bluesky --bluesky-url {jetstream} --bluesky-api-url {profiles}"))
}

async fn subscribe(network: Network, connection: Box<dyn Connection>) -> anyhow::Result<()> {
    let mut cursor: Option<u64> = None;
    let judge = |request: &Request, response| {
        cursor = request.uri().query().unwrap().split_once("cursor=").map(|(_, cursor)| cursor.parse().unwrap());
        network.refuse(request.uri()).map_or(Ok(response), |refusal| Err(refusal.map(|_| None)))
    };
    let (mut socket, incoming) = tokio_tungstenite::accept_hdr_async(connection, judge).await?.split();
    let start = network
        .state()
        .history
        .iter()
        .take_while(|event| cursor.is_none() || event["time_us"].as_u64() < cursor)
        .count();
    let mut events = std::pin::pin!(network.follow(start).take_until(incoming.into_future()));
    while let Some(event) = events.next().await {
        let [first, second] = split_inside_a_character(event?.map_or("{\"did\": é".into(), |event| event.to_string()));
        socket.send(Message::Frame(Frame::message(first, OpCode::Data(Data::Text), false))).await?;
        socket.send(Message::Frame(Frame::message(second, OpCode::Data(Data::Continue), true))).await?;
    }
    Ok(())
}

async fn profiles(State(network): State<Network>, Query(actors): Query<Vec<(String, String)>>) -> Response {
    assert!(actors.len() <= 25);
    let profile = |(_, did): &(String, String)| {
        let labels = Vec::from_iter(did.ends_with("shy").then(|| json!({"val": "!no-unauthenticated"})));
        json!({"did": did, "handle": format!("{}.example", &did[8..]), "followersCount": 12, "labels": labels})
    };
    network
        .refuse("profiles")
        .unwrap_or_else(|| Json(json!({"profiles": actors.iter().map(profile).collect::<Vec<_>>()})).into_response())
}

fn commit(second: u64, name: &str, operation: &str, key: u64, text: &str) -> Value {
    let record =
        json!({"text": text, "createdAt": time(key as i64), "langs": [if text.contains("thé") { "fr" } else { "en" }]});
    let commit = json!({"operation": operation, "collection": "app.bsky.feed.post", "rkey": format!("k{key}"), "record": record});
    json!({"did": format!("did:plc:{name}"), "time_us": time(second as i64).millis() * 1000, "kind": "commit", "commit": commit})
}

fn post(number: u64, text: &str) -> Value {
    commit(number, "mira", "create", number, text)
}

#[test]
fn it_survives_every_fault() {
    let (network, options) = stand_in(false);
    survives_every_fault(&network, &options, post);
}

#[test]
fn it_survives_every_fault_over_tls() {
    let (network, options) = stand_in(true);
    survives_every_fault(&network, &options, post);
}

#[test]
fn it_follows_edits_deletions_and_the_wishes_of_accounts() {
    let ((network, options), desk) = (stand_in(false), Desk::new());
    let options = format!("{options} --track tea --lang en");
    let collector = Collector::start(&desk, &options);
    wait_for_stream(&network);
    network.state().refusal = Some(429);
    let early = [post(1, "tea, to be edited"), post(2, "tea, to be deleted"), post(3, "coffee"), post(4, "tea, thé")];
    let others = [
        commit(5, "shy", "create", 5, "tea in private"),
        commit(6, "tom", "create", 6, "tea by tom"),
        commit(7, "mira", "delete", 20, ""),
    ];
    early.into_iter().chain(others).for_each(|event| network.publish(event));
    collector.wait_for_texts(&["tea, to be edited", "tea, to be deleted", "tea by tom"]);
    assert_eq!(
        collector.client.tweets()[0]["author"],
        json!({"id": "did:plc:mira", "handle": "mira.example", "followers": 12})
    );
    assert_eq!(collector.client.metric("records_out_total{stage=\"tweets-ingest\"}"), 3.0);

    drop(collector);
    let ended = json!({"did": "did:plc:tom", "time_us": time(103).millis() * 1000, "kind": "account", "account": {"active": false, "status": "deleted"}});
    let late = [
        commit(100, "mira", "update", 1, "now about coffee"),
        commit(101, "mira", "delete", 2, ""),
        commit(102, "mira", "create", 20, "tea, overtaken"),
        ended,
    ];
    network.state().history = late.into_iter().chain([post(104, "last tea")]).collect();
    let collector = Collector::start(&desk, &options);
    collector.wait_for_texts(&["now about coffee", "last tea"]);
    assert_eq!(collector.client.metric("source_gaps_total"), 1.0);
}

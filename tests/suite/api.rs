//! The HTTP interface. The store's contract checks the figures themselves.

use serde_json::json;
use shared_model::{Record, Tweet};

use crate::support::posts::{self, deletion, id, lines, tweet};
use crate::support::process::Desk;
use crate::support::wait_for;

#[test]
fn pushed_posts_can_be_searched_paged_and_counted() {
    let desk = Desk::new();
    let server = desk.start("tweetpulse run");
    let client = server.ready();
    let receipt = client.push(crate::commands::capture() + "{oops\n").json();
    assert_eq!([&receipt["stored"], &receipt["rejected"], &receipt["errors"][0]["line"]], [5, 1, 9]);
    wait_for(Some(4), || client.total());

    let first = client.api("/tweets?size=3");
    let second = client.api(&format!("/tweets?size=3&cursor={}", first["next_cursor"].as_str().unwrap()));
    assert_eq!(
        [&first["tweets"][0]["id"], &second["tweets"][0]["id"], &second["next_cursor"]],
        [&json!(id(5)), &json!(id(1)), &json!(null)]
    );
    for (filter, total) in [
        ("sentiment=unscored", 1),
        ("lang=ja", 1),
        ("q=%23tea+OR+TRAIN", 2),
        ("from=2026-03-28T00:00:02Z&to=2026-03-28T00:00:05Z", 2),
        ("entity=manchester", 1),
    ] {
        assert_eq!(client.api(&format!("/stats/summary?{filter}"))["total"], total, "{filter}");
    }
    assert_eq!(
        client.api(&format!("/tweets/{}", id(1)))["tokens"][7],
        json!({"text": "Manchester", "start": 36, "end": 46, "tag": "location"})
    );
    assert_eq!(
        client.api("/authors?min_followers=12"),
        json!({"total": 1, "items": [{"handle": "miraquill", "followers": 12, "following": 3, "tweets": 4}]})
    );
    assert_eq!(
        client.api("/stats/influencers?kind=repost"),
        json!({"items": [{"handle": "tomfell", "reposts": 5, "tweets": 1}]})
    );
    assert_eq!(
        client.api("/stats/timeline?interval=1d&tz=America/New_York")["buckets"][0]["start"],
        "2026-03-27T04:00:00Z"
    );
    assert_eq!(client.api("/stats/top/langs")["items"][0]["count"], 3);
    wait_for(json!({"tweets-processor": 0, "tweets-collector": 0}), || client.api("/status")["lag"].clone());
    assert_eq!(client.metric("records_out_total{stage=\"tweets-collector\"}"), 7.0);
    assert!(
        client.get("/docs/").text().contains("swagger")
            && client.get("/openapi.json").json()["paths"]["/api/v1/ingest"].is_object()
    );
}

#[test]
fn a_mistake_gets_a_problem_that_names_it() {
    let desk = Desk::new();
    let server = desk.start("tweetpulse run");
    let client = server.ready();
    for (path, status, named) in [
        ("/tweets?colour=red", 400, "colour"),
        ("/tweets?size=0", 400, "size"),
        ("/tweets?cursor=x", 400, "cursor"),
        ("/tweets?q=tea+(milk", 400, "position 5"),
        ("/stats/summary?size=3", 400, "size"),
        ("/stats/timeline?interval=1m&from=2020-01-01&to=2021-01-01", 400, "5000 buckets"),
        ("/export?columns=id,nope", 400, "nope"),
        ("/live", 400, "WebSocket"),
        ("/stats/top/colours", 404, "hashtags"),
        ("/tweets/%ff", 404, "no tweet"),
        ("/nothing", 404, "no such path"),
    ] {
        let reply = client.get(&format!("/api/v1{path}"));
        assert_eq!(
            (reply.status, reply.headers["content-type"].to_str().unwrap()),
            (status, "application/problem+json"),
            "{path}"
        );
        assert!(reply.json()["detail"].as_str().unwrap().contains(named), "{}", reply.text());
    }
    assert_eq!(client.push("just words").status, 400);
}

#[test]
fn the_live_feed_is_filtered_and_shows_no_deleted_tweet_again() {
    let desk = Desk::new();
    let server = desk.start("tweetpulse run");
    let client = server.ready();
    let mut socket = client.live("?q=tea").unwrap();
    client.push(lines([Record::Tweet(tweet(1, "coffee")), Record::Tweet(tweet(2, "Tea!")), deletion(2)]));
    let (first, second) = (socket.record(), socket.record());
    assert_eq!([&first["type"], &first["text"], &second["type"], &second["id"]], ["tweet", "Tea!", "delete", &id(2)]);
    wait_for(Some(1), || client.total());
    client.push(lines([tweet(2, "Tea!"), tweet(3, "more tea")].map(Record::Tweet)));
    assert_eq!(socket.record()["id"], id(3));
}

#[test]
fn a_client_that_stops_reading_delays_nobody_and_is_told_of_its_gap() {
    const SENT: u64 = 90_000;
    let desk = Desk::new();
    let server = desk.start("tweetpulse run");
    let client = server.ready();
    let (mut slow, mut quick) = (client.live("").unwrap(), client.live("").unwrap());
    for start in (0..SENT).step_by(10_000) {
        let long_id = |number| Record::deletion(format!("{number:0190}"), posts::time(0));
        assert_eq!(client.push(lines((start..start + 10_000).map(long_id))).status, 200);
        (0..10_000).for_each(|_| assert_eq!(quick.record()["type"], "delete"));
    }
    let (mut received, mut missed) = (0, 0);
    while received + missed < SENT {
        slow.record()["missed"].as_u64().map_or_else(|| received += 1, |count| missed += count);
    }
    assert!(missed > 0 && received + missed == SENT);
}

#[test]
fn exports_hold_no_formula_and_import_again_unchanged() {
    let texts = [
        "=1+1",
        "@mira hello",
        "'=kept",
        "a;=b",
        "-",
        "NA",
        " \"quoted\", &amp; é😀\r\nnext\n",
        "RT @tom: cut…",
        "_x000D_",
        "007",
        "",
    ];
    let desk = Desk::new();
    let tweets = (0..)
        .zip(texts)
        .map(|(number, text)| Record::Tweet(Tweet { id: format!("{}", 20 + number), ..tweet(number, text) }));
    desk.pipe("tweetpulse import", lines(tweets)).ok();
    let server = desk.start("tweetpulse run");
    let client = server.ready();
    assert!(
        client
            .get("/api/v1/export?columns=text,id&sort=oldest")
            .text()
            .starts_with("text,id\n\"'=1+1\",20\n\"'@mira hello\",21\n")
    );
    let essence = |tweets: Vec<serde_json::Value>| {
        tweets
            .iter()
            .map(|t| ["id", "text", "created_at", "kind", "sentiment"].map(|key| t[key].clone()))
            .collect::<Vec<_>>()
    };
    for format in ["csv", "xlsx", "jsonl", "parquet"] {
        desk.write("download", client.get(&format!("/api/v1/export?format={format}&sort=oldest")).body);
        desk.run(&format!("tweetpulse export --sort oldest --output written.{format}")).ok();
        for file in ["download".into(), format!("written.{format}")] {
            assert_eq!(
                essence(desk.run(&format!("tweetpulse analyze {file}")).ok().lines()),
                essence(client.tweets()),
                "{format}"
            );
        }
    }
}

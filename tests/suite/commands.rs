//! `tweetpulse` on one machine.

use bus::{Bus, Message, Sqlite, Topic};
use serde_json::{Value, json};
use shared_model::Record;

use crate::support::posts::{self, id, v1};
use crate::support::process::{Desk, Process};
use crate::support::wait_for;

/// Five posts, one of them twice, with a deletion, a notice and a repost.
pub fn capture() -> String {
    let (mut japanese, mut repost, mut long) = (
        v1(2, "今日はとても良い天気ですね"),
        v1(3, "RT @tomfell: A story that is cut…"),
        v1(100, "A story that is cut…"),
    );
    japanese["lang"] = "ja".into();
    long["extended_tweet"] = json!({"full_text": "A story that is cut no more &amp; ends well #Tea"});
    long["user"]["screen_name"] = "tomfell".into();
    repost["retweeted_status"] = long;
    let deletion = json!({"delete": {"status": {"id_str": id(4)}, "timestamp_ms": "1774656000000"}});
    let happy = v1(1, "I love the wonderful new library in Manchester");
    [
        &happy,
        &japanese,
        &repost,
        &deletion,
        &v1(4, "regretted"),
        &json!({"limit": {"track": 3}}),
        &happy,
        &v1(5, "I hate this awful, late train"),
    ]
    .map(|line| format!("{line}\n"))
    .concat()
}

#[test]
fn an_import_is_searchable_when_it_ends_and_changes_nothing_when_repeated() {
    let desk = Desk::new();
    desk.write("capture.json", capture());
    for _ in 0..2 {
        let counts = desk.run("tweetpulse import capture.json --json").ok().lines();
        assert_eq!(
            counts,
            [json!({"read": 8, "stored": 5, "repeated": 1, "deletions": 1, "skipped": 1, "rejected": 0})]
        );
        let mut server = desk.start("tweetpulse run");
        let client = server.ready();
        assert_eq!(client.api("/stats/summary")["total"], 4);
        let repost = client.api(&format!("/tweets/{}", id(3)));
        assert_eq!(
            (&repost["text"], &repost["hashtags"]),
            (&json!("A story that is cut no more & ends well #Tea"), &json!(["tea"]))
        );
        assert_eq!(
            (&repost["metrics"], &repost["referenced"]),
            (&json!({}), &json!({"id": id(100), "author_handle": "tomfell", "reposts": 5}))
        );
        let japanese = client.api(&format!("/tweets/{}", id(2)));
        assert!(japanese["lang"] == "ja" && japanese.get("sentiment").is_none() && japanese.get("entities").is_none());
        assert!(server.terminate());
    }
}

#[test]
fn analyze_keeps_the_order_and_the_repeats_and_stores_nothing() {
    let desk = Desk::new();
    let records = desk.pipe("tweetpulse analyze", capture()).ok().lines();
    assert_eq!(
        records.iter().map(|record| record["id"].as_str().unwrap()).collect::<Vec<_>>(),
        [1, 2, 3, 4, 1, 5].map(id)
    );
    assert_eq!([&records[0]["sentiment"]["label"], &records[5]["sentiment"]["label"]], ["positive", "negative"]);
    assert_eq!(records[0]["entities"], json!([{"text": "Manchester", "type": "location", "start": 36, "end": 46}]));
    assert_eq!(records[0]["terms"], json!(["love", "wonderful", "new", "library", "manchester"]));
    assert!(!desk.path("tweetpulse-data").exists());

    let langs = |line| {
        desk.pipe(line, "{\"text\":\"xq\"}\n{\"text\":\"\",\"lang\":\"fr\"}")
            .ok()
            .lines()
            .iter()
            .map(|record| record["lang"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [langs("tweetpulse analyze"), langs("tweetpulse analyze --assume-lang en")],
        [[Value::Null, "fr".into()], ["en".into(), "fr".into()]]
    );
}

#[test]
fn a_bad_record_is_named_and_costs_only_itself() {
    let desk = Desk::new();
    desk.write("posts.jsonl", format!("{}\n\n{{\"text\": \"cut\n{}\n", v1(1, "one"), v1(2, "two")));
    let outcome = desk
        .run("tweetpulse import posts.jsonl missing.csv --json")
        .failed_with("posts.jsonl:3: not valid JSON")
        .failed_with("missing.csv: No such file");
    assert_eq!(
        outcome.lines(),
        [json!({"read": 4, "stored": 2, "repeated": 0, "deletions": 0, "skipped": 0, "rejected": 2})]
    );
    assert_eq!(desk.run("tweetpulse export --format jsonl").ok().lines().len(), 2);
}

#[test]
fn an_import_works_beside_the_owner_and_takes_over_if_it_dies() {
    let desk = Desk::new();
    let owner = desk.start("tweetpulse run");
    let client = owner.ready();
    let mut socket = client.live("").unwrap();
    desk.pipe("tweetpulse import", posts::numbered(0..10)).ok();
    assert_eq!((client.total(), &socket.record()["id"]), (Some(10), &json!(id(0))));
    desk.pipe("tweetpulse import --lake elsewhere", "").failed_with("another --lake");

    owner.signal("STOP");
    desk.write("more.jsonl", posts::numbered(10..20));
    let importer = Process::spawn(&mut desk.command("tweetpulse import more.jsonl"));
    let topics = Sqlite::open(&desk.path("tweetpulse-data/topics.db")).unwrap();
    // The owner may have been stopped while it held the topics' lock, and then nothing can be appended.
    std::thread::sleep(std::time::Duration::from_secs(1));
    drop(owner);
    importer.wait_for_log("10 stored");
    assert_eq!(topics.size(Topic::Ingest).unwrap(), 0);
    assert_eq!(desk.run("tweetpulse export --format jsonl").ok().lines().len(), 20);
}

#[test]
fn dead_letters_keep_their_bytes_and_can_be_sent_again() {
    let desk = Desk::new();
    let server = desk.start("tweetpulse run");
    let client = server.ready();
    let topics = Sqlite::open(&desk.path("tweetpulse-data/topics.db")).unwrap();
    let bad = Message { key: b"7".into(), payload: b"{\"schema\":9,\"type\":\"tweet\"}".into() };
    topics.publish(Topic::Ingest, &[bad, Message::from(&Record::Tweet(posts::tweet(1, "fine")))]).unwrap();
    wait_for(Some(1), || client.total());
    assert_eq!(client.api("/status")["dead_letters"], 1);

    let letter = desk.run("tweetpulse dead-letters list").ok().lines().remove(0);
    assert_eq!([&letter["topic"], &letter["payload"]], ["tweets-ingest", "{\"schema\":9,\"type\":\"tweet\"}"]);
    assert!(letter["reason"].as_str().unwrap().contains("schema 9"));
    assert_eq!(desk.run("tweetpulse dead-letters retry").ok().stdout, "1 dead letters sent again\n");
    wait_for(vec![json!(3)], || {
        desk.run("tweetpulse dead-letters list").lines().iter().map(|letter| letter["offset"].clone()).collect()
    });
}

#[test]
fn the_demo_says_that_it_is_made_up_and_leaves_nothing_behind() {
    let desk = Desk::new();
    desk.write("tmp/.keep", "");
    let mut demo = Process::spawn(desk.command("tweetpulse demo --listen 127.0.0.1:0").env("TMPDIR", desk.path("tmp")));
    let client = demo.ready();
    assert!(client.live("").unwrap().record()["id"].as_str().unwrap().starts_with("demo:"));
    wait_for(true, || {
        client.api("/stats/summary")["sentiment"].as_object().unwrap().values().all(|count| count.as_u64() > Some(20))
    });
    assert!(demo.log().contains("made up") && demo.terminate());
    assert_eq!((desk.path("tmp").read_dir().unwrap().count(), desk.path("").read_dir().unwrap().count()), (1, 1));
}

#[test]
fn a_folder_from_a_newer_release_is_refused() {
    let desk = Desk::new();
    desk.write("tweetpulse-data/settings.json", r#"{"format": 2, "models": [null, null]}"#);
    desk.run("tweetpulse import").failed_with("newer release");
}

#[test]
fn the_report_has_one_days_figures_and_charts() {
    use calamine::Reader;
    let desk = Desk::new();
    desk.pipe("tweetpulse import", capture() + &v1(90_000, "the next day").to_string()).ok();
    assert_eq!(desk.run("tweetpulse report --day 2026-03-28").ok().stdout, "./report-2026-03-28.xlsx\n");
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(desk.path("report-2026-03-28.xlsx")).unwrap();
    assert_eq!(workbook.worksheet_range("Summary").unwrap()[(1, 1)], 4.0);
    assert_eq!(workbook.worksheet_range("Timeline").unwrap().height(), 25);
    assert_eq!(workbook.worksheet_range("Hashtags").unwrap()[(1, 0)], "tea");
    let zip = zip::ZipArchive::new(std::fs::File::open(desk.path("report-2026-03-28.xlsx")).unwrap()).unwrap();
    assert!(zip.index_for_name("xl/charts/chart3.xml").is_some());
}

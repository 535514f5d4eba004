//! Each JSON format, each wrapping, and the limits.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::posts::{id, v1};
use crate::support::process::Desk;

pub fn read(options: &str, content: impl AsRef<[u8]>) -> Vec<Value> {
    Desk::new().pipe(&format!("tweetpulse analyze {options}"), content).ok().lines()
}

/// Checks the fields that `expected` has, at any depth.
#[track_caller]
pub fn assert_has(found: &Value, expected: Value) {
    match expected {
        Value::Object(fields) if !fields.is_empty() => {
            fields.into_iter().for_each(|(key, value)| assert_has(&found[key], value))
        }
        expected => assert_eq!(*found, expected),
    }
}

pub fn texts(records: &[Value]) -> Vec<&str> {
    records.iter().map(|record| record["text"].as_str().unwrap()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(members: &[(&str, String)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn every_wrapping_of_the_same_posts_gives_the_same_records() {
    let (one, two) = (v1(1, "café [one]"), v1(2, "two \"}\" 😀"));
    let (lines, array) = (format!("{one}\n{two}\n"), json!([one, two]));
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(lines.as_bytes()).unwrap();
    let wrappings: [Vec<u8>; 12] = [
        format!("\u{feff}\r\n{one}\r\n\r\n{two}").into(),
        format!("{one},\r{two}").into(),
        format!("{one}{two}").into(),
        format!("{one:#}\n{two:#}").into(),
        format!("{array}").into(),
        format!("{array:#}").into(),
        format!("{:#}", json!({"statuses": array, "search_metadata": {}})).into(),
        format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [gzip(format!("{one}\n").as_bytes()), gzip(format!("{two}\n").as_bytes())].concat(),
        bzip2.finish().unwrap(),
        zstd::encode_all(lines.as_bytes(), 1).unwrap(),
        zip(&[("a/posts.data", lines.clone()), ("README.md", "Notes".into()), ("__MACOSX/a", "junk".into())]),
    ];
    let expected = read("", &lines);
    assert_eq!(texts(&expected), ["café [one]", "two \"}\" 😀"]);
    for (number, wrapping) in wrappings.iter().enumerate() {
        assert_eq!(read("", wrapping), expected, "wrapping {number}");
    }
}

#[test]
fn v2_is_read_in_both_vocabularies() {
    let page = json!({
        "data": [
            {"id": id(2), "author_id": "1", "text": "RT @tom: cut…", "referenced_tweets": [{"type": "retweeted", "id": id(1)}]},
            {"id": id(9), "edit_history_tweet_ids": [id(3), id(9)], "text": "edited", "created_at": "2026-03-28T00:00:09.000Z", "geo": {"place_id": "p"}},
            {"id": id(4), "text": "RT @gone: only the start…", "referenced_tweets": [{"type": "retweeted", "id": "5"}], "public_metrics": {"retweet_count": 3}},
        ],
        "includes": {
            "users": [{"id": "2", "username": "tom"}, {"id": "1", "username": "mira", "public_metrics": {"followers_count": 7, "tweet_count": 8}}],
            "tweets": [{"id": id(1), "author_id": "2", "text": "cut…", "note_tweet": {"text": "whole &amp;lt; #Long"}, "public_metrics": {"retweet_count": 31}}],
            "places": [{"id": "p", "full_name": "Leeds", "country_code": "GB"}],
        },
        "errors": [{"title": "Not Found Error"}],
    })
    .to_string();
    let renamed = page
        .replace("retweet_count", "repost_count")
        .replace("tweet_", "post_")
        .replace("_tweet", "_post")
        .replace("\"tweets\"", "\"posts\"");
    let records = read("", &page);
    assert_eq!((records.len(), &records), (3, &read("", renamed)));
    let referenced = json!({"id": id(1), "author_handle": "tom", "reposts": 31});
    assert_has(
        &records[0],
        json!({"kind": "repost", "text": "whole &lt; #Long", "hashtags": ["long"], "referenced": referenced, "author": {"handle": "mira", "tweets": 8}}),
    );
    assert_has(
        &records[1],
        json!({"id": id(3), "created_at": "2026-03-28T00:00:03Z", "observed_at": "2026-03-28T00:00:09Z", "geo": {"country": "GB"}}),
    );
    assert_has(
        &records[2],
        json!({"text": "only the start…", "truncated": true, "metrics": {}, "referenced": {"id": "5", "author_handle": "gone", "reposts": 3}}),
    );
}

#[test]
fn json_made_by_hand_keeps_its_keys_and_never_takes_a_row_number_as_an_id() {
    let date = "2026-03-05 14:07";
    for written in [
        json!({"data": [{"id": "1", "text": "Tea", "date": date}]}),
        json!({"data": {"id": "1", "text": "Tea", "created_at": date}}),
        json!({"id": "1", "author_id": "7", "text": "Tea", "created_at": date}),
        json!({"id": 1, "content": "Tea", "date": date, "user": {"username": "mira"}}),
        json!({"id": 1, "text": "Tea", "date": date, "user": {"username": "mira"}}),
        json!({"id": 1, "body": "Tea", "date": date, "action": "keep"}),
    ] {
        let records = read("", written.to_string());
        assert_has(&records[0], json!({"text": "Tea", "created_at": "2026-03-05T14:07:00Z", "platform": null}));
        assert!(records[0]["id"].as_str().unwrap().starts_with("hash:"), "{written}");
    }
    let liked = json!({"data": [{"id": id(1), "text": "Tea", "likes": 3}]});
    assert_has(&read("", liked.to_string())[0], json!({"id": id(1), "metrics": {"likes": 3}}));
    let early = json!({"data": {"id": "21", "text": "Tea", "edit_history_tweet_ids": ["21"]}});
    assert_has(&read("", early.to_string())[0], json!({"id": "21", "platform": "x"}));
}

#[test]
fn a_count_may_have_a_point() {
    let post = json!({"id_str": id(1), "text": "Tea", "favorite_count": 3.0, "retweet_count": 0.5});
    assert_eq!(read("", post.to_string())[0]["metrics"], json!({"likes": 3}));
}

#[test]
fn a_named_key_must_be_in_some_record() {
    let lines = "{\"text\":\"a\"}\n{\"text\":\"b\",\"when\":\"2026-03-05\"}\n";
    assert_has(&read("--column created_at=when", lines)[1], json!({"created_at": "2026-03-05T00:00:00Z"}));
    Desk::new().pipe("tweetpulse analyze --column created_at=wen", lines).failed_with("no record has the key \"wen\"");
}

#[test]
fn each_line_is_recognised_by_itself() {
    let web_user = json!({"rest_id": "7", "core": {"screen_name": "webby"}, "relationship_counts": {"followers": 9}});
    let web = json!({"rest_id": id(2), "core": {"user_results": {"result": web_user}}, "legacy": {"id_str": id(2), "full_text": "cut"},
        "note_tweet": {"note_tweet_results": {"result": {"text": "from the web"}}}});
    let record = json!({"text": "Café #brunch", "createdAt": "0000-01-01T00:00:00Z", "langs": ["pt-BR"], "reply": {"parent": {"uri": "at://did:plc:b/app.bsky.feed.post/p"}}});
    let toot = json!({"uri": "https://social.example/1", "created_at": "2026-03-28T00:00:00Z", "visibility": "public", "spoiler_text": "Food", "quote": {"state": "pending"},
        "account": {"acct": "ana", "url": "https://social.example/@ana"},
        "content": "<p class=\"quote-inline\">RE: <a href=\"x\">x</a></p><p>Tea &amp; <a class=\"mention hashtag\">#<span>Baking</span></a><br>two</p><p>end</p>"});
    let lines = [
        json!({"_type": "snscrape.modules.twitter.Tweet", "id": id(1).parse::<u64>().unwrap(), "date": "2026-03-28T00:00:01+00:00", "content": "scraped", "lang": "in", "user": {"username": "sn"}}),
        json!({"source_platform": "twitter.com", "timestamp_collected": 1_774_656_050_000_u64, "id": 1, "data": {"tweet": web}}),
        json!({"did": "did:plc:a", "time_us": 1_774_656_003_000_000_u64, "kind": "commit", "commit": {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k", "record": record}}),
        json!({"did": "did:plc:a", "time_us": 1, "kind": "commit", "commit": {"operation": "create", "collection": "app.bsky.feed.repost", "rkey": "r", "record": {}}}),
        json!({"post": {"uri": "at://did:plc:a/app.bsky.feed.post/v", "record": {"text": "viewed"}, "author": {"handle": "a.example"}, "likeCount": 4}}),
        toot.clone(),
        json!({"uri": "u", "content": "secret", "visibility": "direct", "account": {"acct": "ana"}}),
        json!({"id": 1, "Body": "flat", "user": {"screen_name": "@flo", "followers_count": "1.2K"}, "timestamp": 1_774_656_000}),
    ];
    let records = read("", lines.map(|line| format!("{line}\n")).concat() + r#"{"text": "half \ud83d of \\ud83d"}"#);
    let expected = [
        json!({"id": id(1), "text": "scraped", "lang": "id", "author": {"handle": "sn"}}),
        json!({"id": id(2), "text": "from the web", "observed_at": "2026-03-28T00:00:50Z", "author": {"handle": "webby", "followers": 9}}),
        json!({"id": "bsky:did:plc:a:k", "kind": "reply", "created_at": "2026-03-28T00:00:03Z", "lang": "pt", "hashtags": ["brunch"], "referenced": {"id": "bsky:did:plc:b:p"}}),
        json!({"platform": "bluesky", "metrics": {"likes": 4}, "author": {"handle": "a.example"}}),
        json!({"platform": "mastodon", "text": "Food\n\nTea & #Baking\ntwo\n\nend", "hashtags": ["baking"], "author": {"handle": "ana@social.example"}}),
        json!({"text": "flat", "platform": null, "created_at": "2026-03-28T00:00:00Z", "author": {"handle": "flo", "followers": 1200}}),
        json!({"text": "half \u{fffd} of \\ud83d", "created_at": null, "author": null}),
    ];
    assert_eq!(records.len(), expected.len());
    records.iter().zip(expected).for_each(|(record, expected)| assert_has(record, expected));
}

#[test]
fn an_archive_gives_every_part_whole_and_never_its_messages() {
    let post = |number, text: &str| json!({"tweet": {"id_str": id(number), "full_text": text, "created_at": "Sat Mar 28 00:00:00 +0000 2026", "favorite_count": "3"}});
    let note = |text: &str| json!({"noteTweet": {"noteTweetId": "1", "createdAt": "2026-03-28T00:00:00.000Z", "core": {"text": text}}});
    let script = |name: &str, list: Value| format!("window.YTD.{name}.part0 = {list:#}");
    let members = [
        (
            "me/data/tweets.js",
            script(
                "tweets",
                json!([post(1, "@tom The second long post is… https://t.co/a"), post(2, "RT @tom: lost for good…")]),
            ),
        ),
        ("me/data/tweets-part1.js", script("tweets", json!([post(3, "The first &amp; long post is… https://t.co/b")]))),
        (
            "me/data/note-tweet.js",
            script(
                "note_tweet",
                json!([note("The first & long post is whole"), note("The second long post is whole #too")]),
            ),
        ),
        (
            "me/data/account.js",
            script(
                "account",
                json!([{"account": {"accountId": "44", "username": "mira", "email": "mira@example.org"}}]),
            ),
        ),
        ("me/data/direct-messages.js", script("direct_messages", json!([{"text": "private"}]))),
        ("me/data/deleted-tweets.js", script("deleted_tweets", json!([post(4, "deleted")]))),
    ];
    let desk = Desk::new();
    members.iter().for_each(|(name, content)| _ = desk.write(name, content));
    let records = read("", zip(&members));
    assert_eq!(records, desk.run("tweetpulse analyze .").ok().lines());
    assert_eq!(
        texts(&records),
        ["The first & long post is whole", "@tom The second long post is whole #too", "lost for good…"]
    );
    assert_has(
        &records[1],
        json!({"author": {"id": "44", "handle": "mira"}, "hashtags": ["too"], "metrics": {"likes": 3}}),
    );
    assert_has(&records[2], json!({"kind": "repost", "truncated": true}));
    assert_eq!(desk.run("tweetpulse analyze me/data/tweets.js").ok().lines(), records[1..]);
    assert!(desk.run("tweetpulse analyze me/data/direct-messages.js").failed_with("only the posts").stdout.is_empty());
}

#[test]
fn plain_lines_are_posts_and_track_filters_them() {
    let text = "[LIVE] tea, then trains\r\n\r\n\"Quoted\" &amp; as typed\ntext\n{no json}";
    assert_eq!(texts(&read("", text)), ["[LIVE] tea, then trains", "\"Quoted\" &amp; as typed", "text", "{no json}"]);
    assert_eq!(read("", "Great phone\nYou can call, text, or write\nBattery died\nRed, green, blue\nFine").len(), 5);
    assert_eq!(texts(&read("--track TEA,json", text)), ["[LIVE] tea, then trains", "{no json}"]);
}

#[test]
fn what_is_past_a_limit_is_refused_and_its_neighbours_are_kept() {
    let around = |bad: String| format!("{}\n{bad}\n{}\n", v1(1, "one"), v1(2, "two"));
    let huge = json!({"text": "a".repeat(17 << 20)}).to_string();
    for (content, reason) in [
        (around(huge.clone()).into_bytes(), ":2: the record is over the limit of 16 MiB"),
        (
            gzip(format!("[{},\n{huge},{}]", v1(1, "one"), v1(2, "two")).as_bytes()),
            ":2: the record is over the limit of 16 MiB",
        ),
        (around(format!("{{\"a\":{}}}", "[".repeat(100_000))).into(), "128 levels"),
        (around(format!("{{\"a\":[{}0]}}", "0,".repeat(2_000_001))).into(), "2000000 values"),
        (format!("[{},{}{},{}]", v1(1, "one"), "[".repeat(200), "]".repeat(200), v1(2, "two")).into(), "128 levels"),
        (format!("text,b\none,1\n{}\ntwo,2", ",".repeat(20_000)).into(), "16384 cells"),
        (around(json!({"text": "a".repeat(100_001)}).to_string()).into(), "100000 bytes"),
        (format!("[{},{}", v1(1, "one"), v1(2, "two")).into(), "ends before"),
    ] {
        assert_eq!(texts(&Desk::new().pipe("tweetpulse analyze", content).failed_with(reason).lines()), ["one", "two"]);
    }
}

#[test]
fn a_packed_file_that_is_cut_short_gives_what_it_has() {
    let packed = gzip(&(0..50).flat_map(|number| format!("{}\n", v1(number, "post")).into_bytes()).collect::<Vec<_>>());
    let outcome = Desk::new().pipe("tweetpulse analyze", &packed[..packed.len() - 30]).failed_with("standard input");
    assert!((40..50).contains(&outcome.lines().len()));
}

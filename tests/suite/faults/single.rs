//! Faults whose handling shows in more than the final count.

use std::collections::BTreeSet;

use bus::{Group, Topic};
use reqwest::Method;
use shared_model::{Record, Tweet};

use super::ledger::{Ledger, Verdict};
use super::proxy::{Mode, Proxy};
use crate::support::cluster::{Cluster, KAFKA, OPENSEARCH};
use crate::support::posts::{self, id, lines, tweet};
use crate::support::process::Desk;
use crate::support::wait_for;

fn send(desk: &Desk, lines: Vec<u8>) {
    desk.pipe(&format!("tweets-ingest --kafka {KAFKA} -"), lines).ok();
}

fn export(desk: &Desk) -> String {
    desk.run(&format!("tweetpulse export --format jsonl --elasticsearch {OPENSEARCH}")).ok().stdout
}

#[test]
#[ignore = "needs `tests/cluster start`"]
fn sigkill_in_the_middle_of_a_batch_leaves_every_tweet_stored_once() {
    let (cluster, desk, mut ledger) = (Cluster::empty(), Desk::new(), Ledger::default());
    send(&desk, ledger.next_lines(20_000, &mut fastrand::Rng::with_seed(1)));
    let mut survivors = Vec::new();
    for (group, line) in [
        (Group::Processor, format!("tweets-processor --kafka {KAFKA}")),
        (Group::Collector, format!("tweets-collector --kafka {KAFKA} --elasticsearch {OPENSEARCH}")),
    ] {
        let victim = desk.start(&line);
        let metrics = victim.client();
        wait_for(true, || metrics.metric("records_in_total") > 0.0);
        drop(victim);
        assert!(cluster.lag(group) > Some(0), "the kill came too late to prove anything");
        survivors.push(desk.start(&line));
        wait_for(Some(0), || cluster.lag(group));
    }
    cluster.settle();
    assert_eq!(ledger.judge_lines(&export(&desk)), Verdict::default());
}

#[test]
#[ignore = "needs `tests/cluster start`"]
fn sigterm_and_rebalances_replay_nothing() {
    let (cluster, desk) = (Cluster::empty(), Desk::new());
    send(&desk, posts::numbered(0..30_000));
    let start = || desk.start(&format!("tweets-processor --kafka {KAFKA} --threads 1"));
    let mut running = start();
    for _ in 0..3 {
        let metrics = running.client();
        wait_for(true, || metrics.metric("records_in_total") > 0.0 || cluster.lag(Group::Processor) == Some(0));
        let next = start();
        next.wait_for_log("assigned");
        assert!(std::mem::replace(&mut running, next).terminate());
    }
    wait_for(Some(0), || cluster.lag(Group::Processor));
    assert_eq!(cluster.bus.size(Topic::Processed).unwrap(), 30_000);
}

#[test]
#[ignore = "needs `tests/cluster start`"]
fn only_a_records_own_fault_dead_letters_it() {
    let (cluster, desk, proxy) = (Cluster::empty(), Desk::new(), Proxy::default());
    let _processor = desk.start(&format!("tweets-processor --kafka {KAFKA}"));
    let collector = desk.start(&format!("tweets-collector --kafka {KAFKA} --elasticsearch {}", proxy.serve()));
    let health = collector.ready();
    // An operator's own mapping, under which the real server refuses a tweet whose entity starts past 127.
    let narrow = r#"{"properties": {"entities": {"properties": {"start": {"type": "byte"}}}}}"#;
    assert_eq!(cluster.index.send(Method::PUT, "/tweets_processed/_mapping", narrow).unwrap().status, 200);

    proxy.set(Mode::Refuse(401));
    send(&desk, posts::numbered(0..200));
    send(&desk, lines([Record::Tweet(tweet(200, &format!("{} I flew from London to New York", "so ".repeat(45))))]));
    wait_for((503, Some(201)), || (health.get("/readyz").status, cluster.lag(Group::Collector)));
    assert_eq!(cluster.bus.size(Topic::DeadLetter).unwrap(), 0);
    proxy.set(Mode::Busy);
    cluster.settle();
    let applied = proxy.applied_while_busy();
    assert_eq!(
        (applied.len(), applied.iter().collect::<BTreeSet<_>>().len()),
        (201, 201),
        "only the 429s are sent again"
    );

    proxy.set(Mode::Small(5000));
    send(
        &desk,
        [
            posts::numbered(201..300),
            lines([Record::Tweet(Tweet { lang: Some("fr".into()), ..tweet(300, &"long ".repeat(2000)) })]),
        ]
        .concat(),
    );
    cluster.settle();
    let letters = desk.run(&format!("tweetpulse dead-letters list --kafka {KAFKA}")).ok().lines();
    assert_eq!(letters.iter().map(|letter| &letter["key"]).collect::<Vec<_>>(), [&id(200), &id(300)]);
    assert_eq!(export(&desk).lines().count(), 299);

    proxy.set(Mode::Pass);
    cluster.index.send(Method::DELETE, "/tweets_processed_v1", "").unwrap();
    desk.run(&format!("tweetpulse dead-letters retry --kafka {KAFKA}")).ok();
    cluster.settle();
    assert_eq!((export(&desk).lines().count(), cluster.bus.size(Topic::DeadLetter).unwrap()), (2, 0));
}

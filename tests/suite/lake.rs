//! The lake through the command line. `tests/python/test_lake.py` checks the SQL.

use shared_model::{Record, Tweet};

use crate::support::cluster::new_s3_lake;
use crate::support::posts::{self, deletion, lines, repost, time, tweet};
use crate::support::process::{Desk, Process};

const EVERYTHING: &str = "tweetpulse export --format jsonl";

fn history() -> [Vec<u8>; 2] {
    let regretted = tweet(1000, "regretted words");
    let edit = Tweet { observed_at: time(9000), ..tweet(1002, "the edit") };
    let first = [repost(1001, &regretted), regretted, tweet(1002, "superseded words"), tweet(4_000_000, "in May")];
    [
        lines(posts::varied(200).into_iter().chain(first).map(Record::Tweet)),
        lines([deletion(1000), Record::Tweet(edit)]),
    ]
}

fn rebuilds_before_and_after_compaction(desk: &Desk, lake: &str) {
    let [early, late] = history();
    desk.pipe("tweetpulse import", early).ok();
    desk.pipe("tweetpulse import", lines([deletion(77)])).ok();
    desk.pipe(&format!("tweetpulse import --lake {lake}"), "").ok();
    desk.pipe("tweetpulse import", late).ok();
    let expected = desk.run(EVERYTHING).ok().lines();
    assert_eq!(expected.len(), 201);

    for (folder, compacted) in [("before", "3 removed"), ("after", "0 files became 0")] {
        desk.run(&format!("tweetpulse import {lake} --data-dir {folder}")).ok();
        desk.pipe(
            &format!("tweetpulse import --data-dir {folder}"),
            lines([tweet(1000, "back?"), tweet(77, "back?")].map(Record::Tweet)),
        )
        .ok();
        assert_eq!(desk.run(&format!("{EVERYTHING} --data-dir {folder}")).ok().lines(), expected);
        assert!(desk.run("tweetpulse lake compact").ok().stdout.contains(compacted));
    }
}

#[test]
fn in_a_folder() {
    let desk = Desk::new();
    rebuilds_before_and_after_compaction(&desk, "lake");
    let files = walkdir::WalkDir::new(desk.path("lake"))
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|end| end == "parquet"));
    let mut folders = Vec::new();
    for file in files {
        folders.push(file.path().parent().unwrap().strip_prefix(desk.path("lake")).unwrap().display().to_string());
        let visit = |record: Record| {
            assert!(record.tweet().is_none_or(|tweet| !tweet.text.ends_with("words")), "{record:?}");
            Ok(())
        };
        tables::read_parquet(std::fs::File::open(file.path()).unwrap(), visit).unwrap();
    }
    assert_eq!(folders, ["deletions", "tweets/month=2026-03", "tweets/month=2026-05"]);

    desk.pipe("tweetpulse import --lake none", "{\"text\": \"undated\"}").ok();
    desk.run("tweetpulse lake compact").failed_with("--lake");
    desk.pipe("tweetpulse import --lake lake", "").ok();
    desk.run("tweetpulse lake compact").ok();
    assert!(desk.path("lake/tweets/month=unknown").exists());
}

#[test]
#[ignore = "needs `tests/cluster start`"]
fn on_s3() {
    let _no_other_test_stops_the_server = crate::support::cluster::Cluster::empty();
    rebuilds_before_and_after_compaction(&Desk::new(), &new_s3_lake());
}

#[test]
fn one_compaction_runs_at_a_time_and_a_killed_one_loses_nothing() {
    let desk = Desk::new();
    desk.pipe("tweetpulse import --lake lake", posts::numbered(0..50)).ok();
    desk.write("lake/compaction.lease", "0");
    let waiting = Process::spawn(&mut desk.command("tweetpulse lake compact"));
    let mut beats = 1..;
    crate::support::wait_for(true, || {
        desk.write("lake/compaction.lease", beats.next().unwrap().to_string());
        waiting.log().contains("another compaction is running")
    });

    // What a kill leaves: a silent lease, half a file, and rows in both their old and their new place.
    let incoming = walkdir::WalkDir::new(desk.path("lake/incoming"))
        .into_iter()
        .flatten()
        .find(|entry| entry.file_type().is_file())
        .unwrap();
    desk.write("lake/tweets/month=2026-03/copy.parquet", std::fs::read(incoming.path()).unwrap())
        .write("lake/incoming/half.parquet#1", "PAR1");
    desk.run("tweetpulse lake compact").ok();
    assert_eq!(desk.run("tweetpulse analyze lake").ok().lines().len(), 50);
    assert!(!desk.path("lake/incoming/half.parquet#1").exists());
}

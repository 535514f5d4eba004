//! The faults that apply on one machine.

use std::io::Write;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use bus::{Batch, Batching, Bus, Group, Message, Sqlite, Topic};
use serde_json::json;
use shared_model::Record;

use super::ledger::{Ledger, Verdict};
use crate::support::client::Client;
use crate::support::process::{Desk, Process, binary};
use crate::support::{PATIENCE, wait_for, wait_longer_for};

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    Terminate,
    /// A second process shares the folder, and is the only one left when the first is killed.
    Takeover,
}

fn settled(client: &Client) -> String {
    let is_idle = |status: serde_json::Value| {
        status["lag"].as_object().is_some_and(|lag| lag.values().all(|records| *records == 0))
    };
    wait_longer_for(10 * PATIENCE, true, || is_idle(client.get("/api/v1/status").json()));
    assert_eq!(client.api("/status")["dead_letters"], json!(0));
    client.get("/api/v1/export?format=jsonl&columns=id,text").text()
}

#[test]
fn nothing_is_lost_stored_twice_or_brought_back() {
    let desk = Desk::new();
    let start = || desk.start("tweetpulse run --lake lake --lake-roll 1s");
    let mut server = Some(start());
    let ingest = Mutex::new(server.as_ref().unwrap().ready());
    let faults = [Fault::Kill, Fault::Kill, Fault::Kill, Fault::Terminate, Fault::Takeover];
    let ledger = super::storm(&ingest, &faults, |fault, _| {
        let heir = matches!(fault, Fault::Takeover).then(start).inspect(|heir| drop(heir.ready()));
        let mut old = server.take().unwrap();
        assert!(!matches!(fault, Fault::Terminate) || old.terminate());
        drop(old);
        *ingest.lock().unwrap() = server.insert(heir.unwrap_or_else(start)).ready();
    });
    assert_eq!(ledger.judge_lines(&settled(&ingest.lock().unwrap())), Verdict::default());
    assert_eq!(ledger.judge_lines(&desk.run("tweetpulse analyze lake").ok().stdout), Verdict::default());
}

#[test]
fn the_checker_turns_red_if_a_consumer_commits_before_its_work() {
    let (desk, mut ledger) = (Desk::new(), Ledger::default());
    desk.run("tweetpulse import").ok();
    let topics = Sqlite::open(&desk.path("tweetpulse-data/topics.db")).unwrap();
    let lines = ledger.next_lines(500, &mut fastrand::Rng::with_seed(1));
    let messages: Vec<_> = lines
        .split_inclusive(|&byte| byte == b'\n')
        .map(|line| Message::from(&Record::decode(line).unwrap()))
        .collect();
    topics.publish(Topic::Ingest, &messages).unwrap();

    let (mut careless, mut batch) = (topics.subscribe(Group::Processor).unwrap(), Batch::new(Batching::eager(100)));
    careless.poll(&mut batch, Duration::ZERO).unwrap();
    careless.commit(&batch).unwrap();
    drop(careless);

    let server = desk.start("tweetpulse run");
    assert!(ledger.judge_lines(&settled(&server.ready())).lost > 50);
}

#[test]
#[ignore = "needs Linux, and `unshare` to mount a small disk"]
fn a_full_disk_is_waited_out() {
    let (desk, mut ledger, mut rng) = (Desk::new(), Ledger::default(), fastrand::Rng::with_seed(1));
    desk.write("disk/.keep", "");
    let script = r#"mount -t tmpfs -o size=48m none "$0" && exec "$1" run --listen 127.0.0.1:0 --data-dir "$0/data" --lake "$0/lake" --lake-roll 1s"#;
    let mut command = Command::new("unshare");
    let mut server = Process::spawn(
        command
            .args(["--map-root-user", "--mount", "sh", "-c", script])
            .arg(desk.path("disk"))
            .arg(binary("tweetpulse")),
    );
    let ingest = Mutex::new(server.ready());
    let ballast = format!("/proc/{}/root{}", server.id(), desk.path("disk/ballast").display());
    for _ in 0..3 {
        super::push_until_accepted(&ingest, &ledger.next_lines(2000, &mut rng));
        let complaints = server.log().matches("holding records").count();
        let mut file = std::fs::File::create(&ballast).unwrap();
        let lines = ledger.next_lines(500, &mut rng);
        wait_for(true, || {
            while file.write_all(&[0; 4096]).is_ok() {}
            ingest.lock().unwrap().push(lines.clone()).status == 503
                && server.log().matches("holding records").count() > complaints
        });
        file.set_len(0).unwrap();
        super::push_until_accepted(&ingest, &lines);
    }
    assert_eq!(ledger.judge_lines(&settled(&ingest.lock().unwrap())), Verdict::default());
    assert!(server.terminate());
}

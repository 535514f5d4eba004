//! Every fault in turn, on the four services and the lake collector.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use bus::{Group, Message, Topic};
use reqwest::Method;

use super::ledger::Verdict;
use super::proxy::{Mode, Proxy};
use crate::support::client::Client;
use crate::support::cluster::{self, Cluster, KAFKA, OPENSEARCH};
use crate::support::process::{Desk, Process};
use crate::support::{PATIENCE, wait_longer_for};

const INGEST: usize = 0;
const API: usize = 1;
const COLLECTOR: usize = 2;
const LAKE: usize = 3;
const PROCESSOR: usize = 4;
/// The collector is given a poll interval that the slow faults outlast.
const POLL_INTERVAL: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill(usize),
    Terminate(usize),
    /// SIGSTOP for longer than its session, so that it wakes with a batch from partitions that it has lost.
    Freeze(usize),
    Index(Mode),
    WriteBlock,
    Restart(&'static str),
    Poison,
    /// Up to twelve processors join, and leave by SIGTERM and SIGKILL.
    Crowd,
    KilledCompaction,
}

const FAULTS: [Fault; 21] = [
    Fault::Kill(INGEST),
    Fault::Kill(API),
    Fault::Kill(COLLECTOR),
    Fault::Kill(LAKE),
    Fault::Kill(PROCESSOR),
    Fault::Terminate(COLLECTOR),
    Fault::Terminate(PROCESSOR),
    Fault::Freeze(COLLECTOR),
    Fault::Freeze(PROCESSOR),
    Fault::Index(Mode::Busy),
    Fault::Index(Mode::Refuse(401)),
    Fault::Index(Mode::Refuse(503)),
    Fault::Index(Mode::Withhold(Duration::from_secs(10))),
    Fault::Index(Mode::Small(20_000)),
    Fault::WriteBlock,
    Fault::Restart("kafka"),
    Fault::Restart("opensearch"),
    Fault::Restart("s3"),
    Fault::Poison,
    Fault::Crowd,
    Fault::KilledCompaction,
];

struct Stage {
    services: Vec<Process>,
    lines: Vec<String>,
    desk: Desk,
    proxy: Proxy,
    lake: String,
    poisoned: BTreeSet<String>,
    cluster: Cluster,
}

impl Stage {
    fn start() -> Self {
        let (cluster, desk, proxy, lake) = (Cluster::empty(), Desk::new(), Proxy::default(), cluster::new_s3_lake());
        let processor = format!("tweets-processor --kafka {KAFKA} --threads 1 --kafka-config message.timeout.ms=3000");
        let lines = vec![
            format!("tweets-ingest --kafka {KAFKA}"),
            format!("tweets-api --kafka {KAFKA} --elasticsearch {OPENSEARCH}"),
            format!(
                "tweets-collector --kafka {KAFKA} --elasticsearch {} --kafka-config max.poll.interval.ms={}",
                proxy.serve(),
                POLL_INTERVAL.as_millis()
            ),
            format!("tweets-collector --kafka {KAFKA} --sink lake --lake {lake} --lake-roll 2s"),
            processor.clone(),
            processor,
        ];
        let services: Vec<_> = lines.iter().map(|line| desk.start(line)).collect();
        services.iter().for_each(|service| drop(service.ready()));
        Self { services, lines, desk, proxy, lake, poisoned: BTreeSet::new(), cluster }
    }

    fn inject(&mut self, fault: Fault, rng: &mut fastrand::Rng, ingest: &Mutex<Client>) {
        let pause = |seconds| std::thread::sleep(Duration::from_secs(seconds));
        match fault {
            Fault::Kill(service) | Fault::Terminate(service) => {
                assert!(self.services[service].is_running());
                assert!(matches!(fault, Fault::Kill(_)) || self.services[service].terminate());
                self.services[service] = self.desk.start(&self.lines[service]);
                self.services[service].ready();
                *ingest.lock().unwrap() = self.services[INGEST].client();
            }
            Fault::Freeze(service) => {
                self.services[service].signal("STOP");
                std::thread::sleep(POLL_INTERVAL + Duration::from_secs(2));
                self.services[service].signal("CONT");
            }
            Fault::Index(mode) => {
                self.proxy.set(mode);
                pause(if matches!(mode, Mode::Refuse(503) | Mode::Withhold(_)) {
                    POLL_INTERVAL.as_secs() + 2
                } else {
                    3
                });
                self.proxy.set(Mode::Pass);
            }
            Fault::WriteBlock => {
                let block = |is_on| {
                    self.cluster
                        .index
                        .send(
                            Method::PUT,
                            "/tweets_processed/_settings",
                            format!(r#"{{"index.blocks.write": {is_on}}}"#),
                        )
                        .unwrap()
                        .status
                };
                assert_eq!(block(true), 200);
                pause(3);
                assert_eq!(block(false), 200);
            }
            Fault::Restart(server) => {
                cluster::script(&format!("stop {server}"));
                pause(4);
                cluster::script(&format!("resume {server}"));
            }
            Fault::Poison => {
                for (topic, payload) in
                    [(Topic::Ingest, &b"{\"schema\":1"[..]), (Topic::Ingest, b""), (Topic::Processed, b"\xff\xfe")]
                {
                    let key = format!("poison-{}", self.poisoned.len());
                    let message = [Message { key: key.clone().into(), payload: payload.into() }];
                    crate::support::wait_for(true, || self.cluster.bus.publish(topic, &message).is_ok());
                    self.poisoned.insert(key);
                }
            }
            Fault::Crowd => {
                let mut crowd: Vec<_> = (0..10).map(|_| self.desk.start(&self.lines[PROCESSOR])).collect();
                crowd.iter().for_each(|processor| processor.wait_for_log("assigned"));
                while let Some(mut processor) = crowd.pop() {
                    assert!(rng.bool() || processor.terminate());
                }
            }
            Fault::KilledCompaction => {
                let _killed_on_drop =
                    Process::spawn(&mut self.desk.command(&format!("tweetpulse lake compact --lake {}", self.lake)));
                std::thread::sleep(Duration::from_millis(rng.u64(100..3000)));
            }
        }
    }

    /// The lake's own reading of its files, which a rebuild would store.
    fn lake_lines(&self) -> String {
        self.desk.run(&format!("tweetpulse analyze {}", self.lake)).ok().stdout
    }
}

#[test]
#[ignore = "needs `tests/cluster start`"]
fn nothing_is_lost_stored_twice_or_brought_back() {
    let mut stage = Stage::start();
    let ingest = Mutex::new(stage.services[INGEST].client());
    let ledger = super::storm(&ingest, &FAULTS, |fault, rng| stage.inject(fault, rng, &ingest));
    for group in Group::ALL {
        wait_longer_for(10 * PATIENCE, Some(0), || stage.cluster.lag(group));
    }
    stage.cluster.settle();
    assert!(stage.services.iter_mut().all(Process::is_running), "a service needed a restart");

    let stored = stage.services[API].ready().get("/api/v1/export?format=jsonl&columns=id,text").text();
    let in_index = ledger.judge_lines(&stored);
    let in_lake = ledger.judge_lines(&stage.lake_lines());
    stage.desk.run(&format!("tweetpulse lake compact --lake {}", stage.lake)).ok();
    let compacted = ledger.judge_lines(&stage.lake_lines());
    println!(
        "{} tweets sent and {} stored. Index: {in_index:?}. Lake: {in_lake:?}",
        ledger.sent(),
        stored.lines().count()
    );
    assert_eq!([in_index, in_lake, compacted], [(); 3].map(|()| Verdict::default()));
    let letters = stage.desk.run(&format!("tweetpulse dead-letters list --kafka {KAFKA}")).ok().lines();
    assert_eq!(
        letters.iter().map(|letter| letter["key"].as_str().unwrap().to_owned()).collect::<BTreeSet<_>>(),
        stage.poisoned
    );
}

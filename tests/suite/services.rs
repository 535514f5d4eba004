//! The four binaries on the real servers.

use std::collections::BTreeSet;

use crate::support::cluster::{self, Cluster, KAFKA, OPENSEARCH, PASSWORD};
use crate::support::posts;
use crate::support::process::Desk;

#[test]
#[ignore = "needs `tests/cluster start`"]
fn the_four_services_give_the_answers_of_the_one_process() {
    let (cluster, desk) = (Cluster::empty(), Desk::new());
    desk.write("capture.json", crate::commands::capture())
        .write("varied.json", posts::lines(posts::varied(300).into_iter().map(shared_model::Record::Tweet)));
    let both = format!("--kafka {KAFKA} --elasticsearch {OPENSEARCH}");
    let processor = format!("tweets-processor --kafka {KAFKA}");
    let mut services = [
        format!("tweets-api {both}"),
        format!("tweets-api {both}"),
        format!("tweets-collector {both}"),
        processor.clone(),
        processor,
    ]
    .map(|line| desk.start(&line));
    let replicas = [services[0].ready(), services[1].ready()];
    let sockets = replicas.each_ref().map(|replica| replica.live("").unwrap());

    let counts = desk.run(&format!("tweets-ingest --kafka {KAFKA} --json capture.json varied.json")).ok().lines();
    assert_eq!(counts, desk.run("tweetpulse import --json capture.json varied.json").ok().lines());
    for mut socket in sockets {
        let mut unseen: BTreeSet<_> = (0..300).map(posts::id).collect();
        while !unseen.is_empty() {
            unseen.remove(socket.record()["id"].as_str().unwrap());
        }
    }
    cluster.settle();
    let one_process = desk.start("tweetpulse run");
    let embedded = one_process.ready();
    let tops =
        ["terms", "hashtags", "entities", "mentions", "authors", "langs"].map(|list| format!("/stats/top/{list}"));
    for path in ["/tweets?size=1000", "/stats/summary", "/stats/timeline", "/stats/influencers", "/authors"]
        .into_iter()
        .chain(tops.iter().map(String::as_str))
    {
        assert_eq!(replicas[0].api(path), embedded.api(path), "{path}");
    }
    assert_eq!(replicas[1].api("/status")["lag"], embedded.api("/status")["lag"]);
    assert!(services.iter_mut().all(|service| service.ready().get("/healthz").status == 200 && service.terminate()));
}

#[test]
#[ignore = "needs `tests/cluster start elasticsearch`"]
fn a_wrong_password_or_authority_is_waited_out_and_named() {
    let (_cluster, desk) = (Cluster::empty(), Desk::new());
    let secure = "tweets-collector --kafka 127.0.0.1:9092 --elasticsearch https://127.0.0.1:9201 --elasticsearch-user tweetpulse";
    let trusting = format!("{secure} --elasticsearch-ca {}", cluster::authority());
    desk.start(&format!("{secure} --elasticsearch-password {PASSWORD}")).wait_for_log("certificate");
    desk.start(&format!("{trusting} --elasticsearch-password wrong")).wait_for_log("check its user");
    let mut collector = desk.start(&format!("{trusting} --elasticsearch-password {PASSWORD}"));
    collector.ready();
    assert!(collector.terminate() && !collector.log().contains(PASSWORD));
}

#[test]
#[cfg(feature = "kafka-tls")]
#[ignore = "needs `tests/cluster start`"]
fn kafka_is_reached_with_sasl_over_tls() {
    let (cluster, desk) = (Cluster::empty(), Desk::new());
    let settings = format!(
        "security.protocol=SASL_SSL\nssl.ca.location={}\nsasl.mechanism=PLAIN\nsasl.username=tweetpulse\nsasl.password=",
        cluster::authority()
    );
    desk.write("right", format!("{settings}{PASSWORD}")).write("wrong", format!("{settings}hunter2"));
    let refused = desk.start("tweets-processor --kafka 127.0.0.1:9094 --kafka-config file:wrong");
    refused.wait_for_log("uthentication");
    assert!(!refused.log().contains("hunter2"));
    desk.pipe("tweets-ingest --kafka 127.0.0.1:9094 --kafka-config file:right -", posts::numbered(0..5)).ok();
    let _processor = desk.start("tweets-processor --kafka 127.0.0.1:9094 --kafka-config file:right");
    crate::support::wait_for(Some(5), || cluster.lag(bus::Group::Collector));
}

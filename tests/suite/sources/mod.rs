//! The live sources, against local stand-ins for the networks.

mod bluesky;
mod mastodon;
mod network;
mod x;

use serde_json::Value;

use crate::support::client::Client;
use crate::support::process::{Desk, Process};
use crate::support::wait_for;
use network::{Fault, Network, TLS};

/// `tweetpulse run` with a source that points at a stand-in.
struct Collector {
    process: Process,
    client: Client,
}

impl Collector {
    fn start(desk: &Desk, options: &str) -> Self {
        desk.write("authority.pem", &TLS.0);
        let process = Process::spawn(
            desk.command(&format!("tweetpulse run --listen 127.0.0.1:0 {options}"))
                .env("SSL_CERT_FILE", desk.path("authority.pem")),
        );
        Self { client: process.ready(), process }
    }

    #[track_caller]
    fn wait_for_texts(&self, expected: &[impl AsRef<str>]) {
        let expected: Vec<Value> = expected.iter().map(|text| text.as_ref().into()).collect();
        wait_for(expected, || self.client.tweets().iter().map(|tweet| tweet["text"].clone()).collect());
    }
}

fn wait_for_stream(network: &Network) {
    wait_for(true, || network.state().open_streams > 0);
}

/// After each fault a post is published, which the stream that suffered the fault does not carry.
fn survives_every_fault(network: &Network, options: &str, post: fn(u64, &str) -> Value) {
    let (desk, options) = (Desk::new(), format!("{options} --track tea --stall-timeout 3s"));
    let mut texts = Vec::new();
    let mut publish = || {
        texts.push(format!("tea 😀 {}", texts.len()));
        network.publish(post(texts.len() as u64, texts.last().unwrap()));
        texts.clone()
    };
    let collector = Collector::start(&desk, &options);
    wait_for_stream(network);
    collector.wait_for_texts(&publish());
    for (fault, refusal, logged) in [
        (Fault::Malformed, None, "malformed"),
        (Fault::Cut, None, "trying again"),
        (Fault::Stall, None, ""),
        (Fault::Cut, Some(429), ""),
    ] {
        wait_for_stream(network);
        {
            let mut state = network.state();
            (state.fault, state.refusal) = (Some(fault), refusal);
        }
        collector.wait_for_texts(&publish());
        collector.process.wait_for_log(logged);
        wait_for((None, None), || {
            let state = network.state();
            (state.fault, state.refusal)
        });
    }
    assert!(
        collector.client.metric("source_last_post_timestamp_seconds") > 0.0
            && !collector.process.log().contains("hunter2")
    );
    publish();
    drop(collector);
    let all = publish();
    Collector::start(&desk, &options).wait_for_texts(&all);
}

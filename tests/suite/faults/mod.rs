//! The promise: after any fault, every accepted record is stored once, deleted on request, or dead-lettered.
//!
//! `FAULT_TWEETS`, `FAULT_COUNT` and `FAULT_SEED` turn the short form into a long one.

mod cluster_storm;
mod embedded;
mod ledger;
mod proxy;
mod single;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::Method;

use crate::support::client::Client;
use ledger::Ledger;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Sends a batch until it is accepted, as a careful client would. `ingest` is where that service listens now.
fn push_until_accepted(ingest: &Mutex<Client>, lines: &[u8]) {
    let accepted = || {
        let client = ingest.lock().unwrap().clone();
        client.send(Method::POST, "/api/v1/ingest", lines).is_some_and(|reply| reply.status == 200)
    };
    crate::support::wait_longer_for(3 * crate::support::PATIENCE, true, accepted);
}

/// Injects each fault while its share of the tweets is being sent.
fn storm<F: std::fmt::Debug + Copy>(
    ingest: &Mutex<Client>,
    kinds: &[F],
    mut inject: impl FnMut(F, &mut fastrand::Rng),
) -> Ledger {
    let (seed, count) = (setting("FAULT_SEED", 1), setting("FAULT_COUNT", kinds.len() as u64));
    let share = setting("FAULT_TWEETS", 500 * count).div_ceil(count);
    let (mut rng, mut sender_rng, mut ledger) =
        (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(seed), Ledger::default());
    let mut deck = Vec::new();
    for round in 1..=count {
        if deck.is_empty() {
            deck = kinds.to_vec();
            rng.shuffle(&mut deck);
        }
        let (fault, is_over) = (deck.pop().unwrap(), AtomicBool::new(false));
        println!("fault {round} of {count}, after {} tweets: {fault:?}", ledger.sent());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for _ in 0..20 {
                    push_until_accepted(ingest, &ledger.next_lines(share.div_ceil(20), &mut sender_rng));
                    std::thread::sleep(Duration::from_millis(if is_over.load(Ordering::Relaxed) { 0 } else { 150 }));
                }
            });
            std::thread::sleep(Duration::from_millis(rng.u64(200..800)));
            inject(fault, &mut rng);
            is_over.store(true, Ordering::Relaxed);
        });
    }
    ledger
}

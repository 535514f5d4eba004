//! Sends uniquely numbered records, and checks what became of each.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use shared_model::{Record, Tweet};

use crate::support::posts::{self, deletion, id, time, tweet};

#[derive(Default)]
pub struct Ledger {
    sent: u64,
    /// The latest text of each tweet that should be stored.
    living: BTreeMap<u64, String>,
    deleted: BTreeSet<u64>,
    /// Each repost's original.
    reposts: BTreeMap<u64, u64>,
    edits: i64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    pub lost: usize,
    pub stored_twice: usize,
    pub outdated: usize,
    /// Deleted, or never sent.
    pub came_back: usize,
}

impl Ledger {
    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// New tweets, among edits, deletions, reposts and replays of old copies. The caller must get them accepted.
    pub fn next_lines(&mut self, count: u64, rng: &mut fastrand::Rng) -> Vec<u8> {
        let first_copy = |number| tweet(number, &format!("Post {number} as first written"));
        let mut records = Vec::new();
        for number in self.sent..self.sent + count {
            // Reposts have odd numbers and originals even ones, so that no repost has reposts.
            let earlier = 2 * rng.u64(..=number / 2);
            let mut new = first_copy(number);
            if number % 2 == 1 && rng.u8(..10) == 0 {
                new = posts::repost(number, &first_copy(earlier));
                self.reposts.insert(number, earlier);
            }
            self.living.insert(number, new.text.clone());
            records.push(Record::Tweet(new));
            records.extend(match rng.u8(..50) {
                0 => {
                    // Half of these name a tweet that is yet to come.
                    let target = earlier + 2 * rng.u64(..2) * (number / 2 - earlier / 2 + 20);
                    self.deleted.insert(target);
                    Some(deletion(target))
                }
                1 | 2 => {
                    self.edits += 1;
                    let edit = Tweet {
                        observed_at: time(5_000_000 + self.edits),
                        ..tweet(earlier, &format!("Post {earlier}, edit {}", self.edits))
                    };
                    self.living.insert(earlier, edit.text.clone());
                    Some(Record::Tweet(edit))
                }
                3 => Some(Record::Tweet(first_copy(earlier))),
                _ => None,
            });
        }
        self.sent += count;
        posts::lines(records)
    }

    /// Takes the stored tweets as lines of JSON.
    pub fn judge_lines(&self, stored: &str) -> Verdict {
        let is_deleted = |number: &u64| {
            self.deleted.contains(number)
                || self.reposts.get(number).is_some_and(|original| self.deleted.contains(original))
        };
        let mut expected: BTreeMap<_, _> = self
            .living
            .iter()
            .filter(|(number, _)| !is_deleted(number))
            .map(|(&number, text)| (id(number), text))
            .collect();
        let (mut verdict, mut seen) = (Verdict::default(), BTreeSet::new());
        for tweet in stored.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let id = tweet["id"].as_str().unwrap().to_owned();
            match expected.remove(&id) {
                Some(latest) => verdict.outdated += usize::from(tweet["text"] != *latest),
                None if seen.contains(&id) => verdict.stored_twice += 1,
                None => verdict.came_back += 1,
            }
            seen.insert(id);
        }
        Verdict { lost: expected.len(), ..verdict }
    }
}

//! Bulk writes. The reply is 200 even when items fail, so each item is judged by its own status.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use elasticsearch::http::Method;
use runtime::{Backoff, Stop};
use serde::Deserialize;

use super::ALIAS;
use super::client::Client;
use crate::Refusal;

/// After this many tries the consumer holds the whole batch, and goes back to polling its topic.
const TRIES: usize = 6;

pub struct Item {
    pub index: usize,
    pub lines: Vec<u8>,
}

#[derive(Debug, PartialEq)]
enum Fate {
    Stored,
    TryAgain,
    /// The record's own fault.
    Refused,
    /// A fault of the set-up, such as a write block or a missing right.
    Held,
}

#[derive(Deserialize)]
struct Outcome {
    status: u16,
    #[serde(default)]
    error: Cause,
}

#[derive(Default, Deserialize)]
struct Cause {
    #[serde(rename = "type")]
    kind: String,
    reason: Option<String>,
}

impl Outcome {
    fn fate(&self) -> Fate {
        let kind = self.error.kind.as_str();
        match self.status {
            // A conflict means that a higher version is there.
            200 | 201 | 409 => Fate::Stored,
            429 | 500.. => Fate::TryAgain,
            // The server also uses this type when the index is full or the alias has no index to write to.
            400 if kind == "illegal_argument_exception" && self.blames_the_index() => Fate::Held,
            400 if kind.contains("parsing") || kind.contains("mapping") || kind == "illegal_argument_exception" => {
                Fate::Refused
            }
            _ => Fate::Held,
        }
    }

    fn blames_the_index(&self) -> bool {
        let reason = self.error.reason.as_deref().unwrap_or_default();
        ["write index", "pipeline with id", "number of documents", "Limit of total fields"]
            .iter()
            .any(|sign| reason.contains(sign))
    }

    fn describe(&self) -> String {
        format!(
            "the index answered {} {}: {}",
            self.status,
            self.error.kind,
            self.error.reason.as_deref().unwrap_or_default()
        )
    }
}

pub async fn write(client: &Client, items: &[Item], stop: &Stop) -> Result<Vec<Refusal>> {
    #[derive(Deserialize)]
    struct Outcomes {
        items: Vec<Action>,
    }
    #[derive(Deserialize)]
    struct Action {
        index: Outcome,
    }

    let mut refusals = Vec::new();
    let mut backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(2));
    let mut requests: Vec<(Vec<&Item>, usize)> = vec![(items.iter().collect(), 1)];
    while let Some((mut items, tries)) = requests.pop() {
        let body = items.iter().map(|item| item.lines.as_slice()).collect::<Vec<_>>().concat();
        // Without `require_alias`, writing after the index was deleted would create one with guessed mappings.
        let query = [("require_alias", "true"), ("filter_path", "items.*.status,items.*.error,error")];
        let reply = client.send(Method::Post, &format!("/{ALIAS}/_bulk"), &query, Some(body)).await?;
        if reply.status == 413 {
            match items[..] {
                [item] => refusals
                    .push(Refusal { index: item.index, reason: "the index refuses a request this large".into() }),
                _ => requests.extend([(items.split_off(items.len() / 2), tries), (items, tries)]),
            }
            continue;
        }
        let outcomes = reply.parse::<Outcomes>()?.items;
        ensure!(outcomes.len() == items.len(), "the index answered for {} of {} records", outcomes.len(), items.len());
        let mut again = Vec::new();
        for (item, Action { index: outcome }) in items.into_iter().zip(outcomes) {
            match outcome.fate() {
                Fate::Stored => {}
                Fate::Refused => refusals.push(Refusal { index: item.index, reason: outcome.describe() }),
                Fate::TryAgain if tries < TRIES && !stop.is_set() => again.push(item),
                Fate::TryAgain | Fate::Held => bail!(outcome.describe()),
            }
        }
        if !again.is_empty() {
            tokio::time::sleep(backoff.next_delay()).await;
            requests.push((again, tries + 1));
        }
    }
    Ok(refusals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_records_own_fault_refuses_it() {
        for (status, kind, reason, fate) in [
            (201, "", "", Fate::Stored),
            (409, "version_conflict_engine_exception", "", Fate::Stored),
            (429, "cluster_block_exception", "disk usage exceeded", Fate::TryAgain),
            (503, "unavailable_shards_exception", "", Fate::TryAgain),
            (403, "cluster_block_exception", "index write (api)", Fate::Held),
            (404, "index_not_found_exception", "", Fate::Held),
            (400, "index_closed_exception", "", Fate::Held),
            (400, "illegal_argument_exception", "no write index is defined for alias", Fate::Held),
            (400, "illegal_argument_exception", "immense term", Fate::Refused),
            (400, "document_parsing_exception", "", Fate::Refused),
        ] {
            let error = Cause { kind: kind.into(), reason: Some(reason.into()) };
            assert_eq!(Outcome { status, error }.fate(), fate, "{status} {kind}");
        }
    }
}

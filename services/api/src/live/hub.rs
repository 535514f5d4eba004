//! Reads `processed-tweets` from its end, once, for all the live clients of this process.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::extract::ws::Utf8Bytes;
use bus::{Batch, Batching, Bus, Topic};
use query::{Candidate, Query};
use runtime::Stop;
use shared_model::Record;
use store::Store;
use tokio::sync::broadcast::{self, error::RecvError, error::TryRecvError};

/// How far a client may fall behind before it misses records.
const BACKLOG: usize = 32_768;
const FRAMES_PER_WRITE: usize = 256;
/// The feed does not wait longer than this for the index, and then leaves it alone for a while.
const INDEX_PATIENCE: Duration = Duration::from_millis(250);
const INDEX_REST: Duration = Duration::from_secs(5);

struct Frame {
    json: Utf8Bytes,
    /// Absent for a deletion or a gap, which every client gets.
    tweet: Option<Candidate>,
}

fn gap(missed: u64) -> Utf8Bytes {
    format!(r#"{{"type":"gap","missed":{missed}}}"#).into()
}

#[derive(Clone)]
pub struct Hub(broadcast::Sender<Arc<Frame>>);

impl Hub {
    pub fn start(bus: Arc<dyn Bus>, store: Store, stop: &Stop) -> Result<Self> {
        let hub = Self(broadcast::Sender::new(BACKLOG));
        let mut tail = stop.retry("the topics", || bus.tail(Topic::Processed))?;
        let (this, stopped) = (hub.clone(), stop.clone());
        let _runs_until_the_stop = stop.spawn("live", move || {
            let mut ask_index_from = Instant::now();
            while !stopped.is_set() {
                let mut batch = Batch::new(Batching::eager(1000));
                let polled = tail.poll(&mut batch, Duration::from_millis(100));
                this.send(batch, &store, &mut ask_index_from);
                if let Err(error) = polled {
                    tracing::warn!("the live feed was interrupted: {error:#}");
                    stopped.sleep(Duration::from_secs(1));
                    tail = stopped.retry("the topics", || bus.tail(Topic::Processed))?;
                    let _ = this.0.send(Arc::new(Frame { json: r#"{"type":"gap"}"#.into(), tweet: None }));
                }
            }
            Ok(())
        });
        Ok(hub)
    }

    fn send(&self, batch: Batch, store: &Store, ask_index_from: &mut Instant) {
        if self.0.receiver_count() == 0 {
            return;
        }
        // The collector reports what is not a record.
        let decoded = batch
            .deliveries
            .into_iter()
            .filter_map(|delivery| Some((delivery.record().ok()?, delivery.message.payload.try_into().ok()?)));
        let records: Vec<(Record, Utf8Bytes)> = decoded.collect();
        let names = |record: &Record| {
            record
                .tweet()
                .into_iter()
                .flat_map(|tweet| [Some(&*tweet.id), tweet.repost_of()])
                .flatten()
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let deleted =
            deleted_among(store, records.iter().flat_map(|(record, _)| names(record)).collect(), ask_index_from);
        let living = records
            .into_iter()
            .filter(|(record, _)| deleted.is_empty() || !names(record).iter().any(|id| deleted.contains(id)));
        let frames = living.map(|(record, json)| match record {
            Record::Tweet(tweet) => Frame { json, tweet: Some(Candidate::new(tweet)) },
            Record::Delete(_) => Frame { json, tweet: None },
        });
        for frame in (batch.lost > 0).then(|| Frame { json: gap(batch.lost), tweet: None }).into_iter().chain(frames) {
            let _no_client_is_left = self.0.send(Arc::new(frame));
        }
    }

    pub fn listen(&self, query: Query) -> Listener {
        Listener { frames: self.0.subscribe(), query }
    }
}

/// A replay can carry a tweet that was deleted long ago, and only the index knows.
fn deleted_among(store: &Store, ids: Vec<String>, ask_from: &mut Instant) -> HashSet<String> {
    if ids.is_empty() || Instant::now() < *ask_from {
        return HashSet::new();
    }
    let store = store.clone();
    let asking = runtime::blocking(move || {
        store.deleted_among(ids.iter().map(String::as_str)).map(|ids| ids.into_iter().map(String::from).collect())
    });
    runtime::block_on(tokio::time::timeout(INDEX_PATIENCE, asking)).ok().and_then(Result::ok).unwrap_or_else(|| {
        *ask_from = Instant::now() + INDEX_REST;
        HashSet::new()
    })
}

/// One client's place in the feed.
pub struct Listener {
    frames: broadcast::Receiver<Arc<Frame>>,
    query: Query,
}

impl Listener {
    /// Waits for a record, and gives those that are waiting and match. It is safe to cancel.
    pub async fn next(&mut self) -> Vec<Utf8Bytes> {
        let mut received = match self.frames.recv().await {
            Ok(frame) => Ok(frame),
            Err(RecvError::Lagged(missed)) => Err(TryRecvError::Lagged(missed)),
            Err(RecvError::Closed) => std::future::pending().await,
        };
        let mut frames = Vec::new();
        for taken in 1.. {
            match received {
                Ok(frame) => frames.extend(
                    frame.tweet.as_ref().is_none_or(|tweet| self.query.matches(tweet)).then(|| frame.json.clone()),
                ),
                Err(TryRecvError::Lagged(missed)) => frames.push(gap(missed)),
                Err(_) => break,
            }
            received = if taken < FRAMES_PER_WRITE { self.frames.try_recv() } else { break };
        }
        frames
    }
}

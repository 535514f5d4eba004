//! Reads files beside whoever takes their records, and accounts for every one.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use runtime::Stop;
use serde::Serialize;
use shared_model::Record;

use crate::files::{self, FileOptions, Halted, Reader};
use crate::filter::Filter;
use crate::item::Item;

const QUEUED_RECORDS: usize = 4000;
const BATCH_TEXT_BYTES: usize = 4 << 20;
/// Bounds the queue's memory when posts are long.
const QUEUED_TEXT_BYTES: usize = 32 << 20;

/// `read` is the sum of the other five.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Counts {
    pub read: u64,
    /// Distinct tweets.
    pub stored: u64,
    /// Further copies. They are sent on, as they may be edits.
    pub repeated: u64,
    pub deletions: u64,
    /// Notices, and posts that the filters left out.
    pub skipped: u64,
    pub rejected: u64,
}

impl Counts {
    /// Prints the counts, and fails if any record was rejected.
    pub fn report(&self, as_json: bool) -> Result<()> {
        let Self { read, stored, repeated, deletions, skipped, rejected } = self;
        match as_json {
            true => println!("{}", serde_json::to_string(self)?),
            false => println!(
                "{read} read: {stored} stored, {repeated} repeated, {deletions} deletions, {skipped} skipped, {rejected} rejected"
            ),
        }
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.rejected == 0, "{} rejected, for the reasons above; all other records were kept", self.rejected);
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    counts: Counts,
    /// Eight bytes for each tweet, in many small lists so that growing never needs twice the memory.
    id_hashes: Vec<Vec<u64>>,
    hasher: RandomState,
}

impl Tally {
    const LISTS: usize = 256;

    /// Counts an item, and gives its record if it goes on or the reason if it was rejected.
    pub fn admit(&mut self, item: Item, filter: &Filter) -> Result<Option<Record>, String> {
        self.counts.read += 1;
        match item {
            Item::Record(Record::Tweet(tweet)) => {
                if let (tweet, true) = filter.judge(tweet) {
                    let hash = self.hasher.hash_one(&tweet.id);
                    self.id_hashes.resize_with(Self::LISTS, Vec::new);
                    self.id_hashes[hash as usize % Self::LISTS].push(hash);
                    return Ok(Some(Record::Tweet(tweet)));
                }
            }
            Item::Record(deletion) => {
                self.counts.deletions += 1;
                return Ok(Some(deletion));
            }
            Item::Rejected(reason) => {
                self.counts.rejected += 1;
                return Err(reason);
            }
            Item::Skipped => {}
        }
        self.counts.skipped += 1;
        Ok(None)
    }

    pub fn finish(mut self) -> Counts {
        for mut hashes in self.id_hashes {
            let copies = hashes.len();
            hashes.sort_unstable();
            hashes.dedup();
            self.counts.stored += hashes.len() as u64;
            self.counts.repeated += (copies - hashes.len()) as u64;
        }
        self.counts
    }
}

pub struct Intake {
    pub paths: Vec<PathBuf>,
    pub options: FileOptions,
    pub filter: Filter,
    /// It shows only on a terminal.
    pub shows_progress: bool,
}

impl Intake {
    /// Gives `take` the records in order, a batch at a time. Each rejection is reported on standard error.
    pub fn run(self, stop: &Stop, mut take: impl FnMut(Vec<Record>) -> Result<()>) -> Result<Counts> {
        let progress = self.progress_bar();
        let queued_bytes = Arc::new(AtomicUsize::new(0));
        let (sender, receiver) = mpsc::sync_channel(QUEUED_RECORDS);
        let (bar, queued) = (progress.clone(), queued_bytes.clone());
        let text_bytes = |record: &Record| record.tweet().map_or(0, |tweet| tweet.text.len());
        let reading = stop.child();
        let halted = reading.clone();
        let reader = reading.spawn("reader", move || {
            let mut tally = Tally::default();
            let sink = &mut |name: &str, line: u64, item| match tally.admit(item, &self.filter) {
                Ok(Some(record)) => {
                    queued.fetch_add(text_bytes(&record), SeqCst);
                    while queued.load(SeqCst) > QUEUED_TEXT_BYTES && !halted.is_set() {
                        halted.sleep(Duration::from_millis(5));
                    }
                    sender.send(record).map_err(|_| Halted)
                }
                Ok(None) => Ok(()),
                Err(reason) => {
                    let place = if line == 0 { name.into() } else { format!("{name}:{line}") };
                    bar.suspend(|| tracing::warn!("{place}: {reason}"));
                    Ok(())
                }
            };
            let mut reader = Reader { options: &self.options, progress: &bar, sink };
            self.paths.iter().try_for_each(|path| reader.read(path)).map_err(anyhow::Error::msg)?;
            Ok(tally.finish())
        });

        let mut taken = 0;
        loop {
            // The reader may be blocked on a pipe, so it is not waited for.
            ensure!(!stop.is_set(), "stopped after {taken} records");
            let first = match receiver.recv_timeout(Duration::from_millis(100)) {
                Ok(record) => record,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            let (mut bytes, mut batch) = (text_bytes(&first), vec![first]);
            while batch.len() < QUEUED_RECORDS
                && bytes < BATCH_TEXT_BYTES
                && let Ok(record) = receiver.try_recv()
            {
                bytes += text_bytes(&record);
                batch.push(record);
            }
            queued_bytes.fetch_sub(bytes, SeqCst);
            taken += batch.len();
            progress.set_message(format!("{taken} records"));
            take(batch).inspect_err(|_| reading.set())?;
        }
        reader.join()
    }

    fn progress_bar(&self) -> ProgressBar {
        let bytes = files::size_of(&self.paths);
        let template = if bytes > 0 { "{wide_bar} {percent}%, {msg}, {eta} left" } else { "{spinner} {msg}" };
        let bar = if self.shows_progress { ProgressBar::new(bytes) } else { ProgressBar::hidden() };
        bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear)
    }
}

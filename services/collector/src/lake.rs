use std::time::Duration;

use anyhow::Result;
use bus::{Batching, Bus, Consumer, Group};
use query::Query;
use runtime::Stop;
use shared_model::{Record, Time};
use store::{Sort, Store};
use tables::lake::{Lake, NewFile};

/// One batch becomes one file.
const FILE_RECORDS: usize = 100_000;
const FILE_INPUT_BYTES: usize = 64 << 20;
/// Decoded records take several times the room of their bytes, so only this many exist at once.
const DECODED_AT_ONCE: usize = 2000;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Lake")]
pub struct LakeOptions {
    /// Where the Parquet files go: a folder, or s3://bucket/prefix with the usual AWS_ variables
    #[arg(long, env = "TWEETPULSE_LAKE", value_name = "URL")]
    pub lake: Option<String>,
    /// The longest that a record waits for its file to fill
    #[arg(long, env = "TWEETPULSE_LAKE_ROLL", value_name = "TIME", default_value = "60s", value_parser = runtime::duration)]
    pub lake_roll: Duration,
}

pub struct LakeSink<'a> {
    pub lake: &'a Lake,
    /// What a new lake starts from. The topic no longer has all that the index has.
    pub index: Option<&'a Store>,
    pub roll: Duration,
}

impl LakeSink<'_> {
    /// Blocks until the stop is set.
    pub fn run(&self, bus: &dyn Bus, stop: &Stop, is_awaited: &dyn Fn() -> bool) -> Result<()> {
        stop.retry("the lake", || if self.lake.is_stamped()? { Ok(()) } else { self.seed() })?;
        let batching = Batching { records: FILE_RECORDS, bytes: FILE_INPUT_BYTES, linger: self.roll };
        Consumer { bus, group: Group::Lake, batching, stop, is_awaited }.run(|batch| {
            let (mut file, mut rejections) = (NewFile::new()?, Vec::new());
            for (number, deliveries) in batch.chunks(DECODED_AT_ONCE).enumerate() {
                file.append(&crate::decode(Group::Lake, deliveries, number * DECODED_AT_ONCE, &mut rejections).0)?;
            }
            self.lake.add(file)?;
            Ok(rejections)
        })
    }

    /// Copies the index into the lake, and only then stamps the lake as begun. Doing it twice does no harm.
    pub fn seed(&self) -> Result<()> {
        if let Some(index) = self.index {
            let (mut file, mut pending) = (NewFile::new()?, Vec::new());
            let mut add = |record| -> Result<()> {
                pending.push(record);
                if pending.len() == DECODED_AT_ONCE {
                    file.append(&std::mem::take(&mut pending))?;
                }
                if file.rows() >= FILE_RECORDS {
                    self.lake.add(std::mem::replace(&mut file, NewFile::new()?))?;
                }
                Ok(())
            };
            index.refresh()?;
            index.each_deleted(|id| add(Record::deletion(id, Time::now())))?;
            index
                .scan(Query::ALL, Sort::Oldest)
                .try_for_each(|page| page?.into_iter().map(Record::Tweet).try_for_each(&mut add))?;
            file.append(&pending)?;
            self.lake.add(file)?;
        }
        self.lake.stamp()
    }
}

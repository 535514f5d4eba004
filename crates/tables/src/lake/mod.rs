//! The lake: Parquet files in a folder or on S3.
//!
//! ```text
//! tweetpulse-lake.json          the format's version
//! incoming/date=2027-01-02/     tweets and deletions as they arrived
//! tweets/month=2027-01/         after compaction, one row for each tweet
//! deletions/                    tombstones, for good
//! ```
//!
//! The latest version of a tweet is the same whichever of these files its copies lie in. So a file may be rewritten
//! at any time, as long as the new one is there before the old one goes. Every call blocks.

mod compact;
mod history;
mod lease;
mod survey;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use runtime::{Permanent, block_on};
use serde_json::{Value, json};
use shared_model::Record;

use crate::parquet_file::Writer;
pub use compact::Compaction;

const FORMAT: u32 = 1;
const STAMP: &str = "tweetpulse-lake.json";
const INCOMING: &str = "incoming";
const TWEETS: &str = "tweets";
const DELETIONS: &str = "deletions";

#[derive(Clone)]
pub struct Lake {
    objects: Arc<dyn ObjectStore>,
    folder: Option<PathBuf>,
    address: String,
}

/// Rows on their way into one file.
pub struct NewFile(Writer<Vec<u8>>);

impl NewFile {
    pub fn new() -> Result<Self> {
        Writer::new(Vec::new()).map(Self)
    }

    pub fn append(&mut self, records: &[Record]) -> Result<()> {
        self.0.append(records)
    }

    pub fn rows(&self) -> usize {
        self.0.rows()
    }
}

impl Lake {
    /// Takes a folder, which is created, or `s3://bucket/prefix` with the usual `AWS_` variables.
    pub fn at(address: &str) -> Result<Self> {
        if let Some(rest) = address.strip_prefix("s3://") {
            let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
            ensure!(!bucket.contains('@'), "--lake: give S3's keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
            // Callers try again for ever, and must get back to their topic in between.
            let retry =
                RetryConfig { max_retries: 2, retry_timeout: Duration::from_secs(20), ..RetryConfig::default() };
            let mut s3 = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
            if s3.get_config_value(&AmazonS3ConfigKey::Endpoint).is_some_and(|endpoint| endpoint.starts_with("http://"))
            {
                s3 = s3.with_allow_http(true);
            }
            let objects = Arc::new(PrefixStore::new(s3.build()?, prefix));
            return Ok(Self { objects, folder: None, address: address.trim_end_matches('/').into() });
        }
        let folder = local_folder(address).context("--lake: give a folder or s3://bucket/prefix")?;
        std::fs::create_dir_all(&folder).with_context(|| format!("--lake: cannot create {address}"))?;
        let folder = folder.canonicalize()?;
        let objects = object_store::local::LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true);
        Ok(Self { objects: Arc::new(objects), address: folder.display().to_string(), folder: Some(folder) })
    }

    /// A lake that is already there.
    pub fn existing(address: &str) -> Result<Self> {
        let lake = Self::is_at(address).then(|| Self::at(address)).transpose()?;
        match lake {
            Some(lake) if lake.is_stamped()? => Ok(lake),
            _ => bail!("there is no lake at {address}"),
        }
    }

    /// Whether the address names a lake rather than a file of posts.
    pub fn is_at(address: &str) -> bool {
        address.starts_with("s3://") || local_folder(address).is_some_and(|folder| folder.join(STAMP).is_file())
    }

    /// It means the same from any working folder.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// False for a new lake, and an error for one from a newer release.
    pub fn is_stamped(&self) -> Result<bool> {
        let Some(stamp) = self.read(&STAMP.into())? else { return Ok(false) };
        let format = &serde_json::from_slice::<Value>(&stamp).unwrap_or_default()["format"];
        ensure!(*format == FORMAT, Permanent(format!("the lake has format {format}; this release reads {FORMAT}")));
        Ok(true)
    }

    pub fn stamp(&self) -> Result<()> {
        block_on(self.objects.put(&STAMP.into(), json!({"format": FORMAT}).to_string().into()))?;
        Ok(())
    }

    /// Returns once the file is durable. A reader sees all of it or none.
    pub fn add(&self, file: NewFile) -> Result<()> {
        if file.rows() == 0 {
            return Ok(());
        }
        self.put(&format!("{INCOMING}/date={}", jiff::Timestamp::now().strftime("%F")), file)
    }

    fn put(&self, folder: &str, file: NewFile) -> Result<()> {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3f");
        let path = Path::from(format!("{folder}/{time}-{:016x}.parquet", fastrand::u64(..)));
        block_on(self.objects.put(&path, file.0.finish()?.into())).context("cannot write to the lake")?;
        Ok(())
    }

    fn read(&self, path: &Path) -> Result<Option<bytes::Bytes>> {
        match block_on(async { self.objects.get(path).await?.bytes().await }) {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            found => Ok(Some(found.context("cannot read the lake")?)),
        }
    }
}

fn local_folder(address: &str) -> Option<PathBuf> {
    if address.contains("://") {
        url::Url::parse(address).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
    } else {
        Some(address.into())
    }
}

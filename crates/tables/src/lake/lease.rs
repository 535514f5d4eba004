//! Lets one compaction run at a time. S3 has no lock that ends with its holder, so the holder keeps rewriting a file.

use std::time::Duration;

use anyhow::{Result, ensure};
use object_store::path::Path;
use object_store::{ObjectStoreExt, PutMode};
use runtime::block_on;

use super::Lake;

const FILE: &str = "compaction.lease";
const BEAT: Duration = Duration::from_secs(1);
/// A lease that has not changed for this long belongs to a process that died.
const SILENCE: Duration = Duration::from_secs(6);

pub struct Lease {
    lake: Lake,
    stop: runtime::Stop,
    beating: Option<tokio::task::JoinHandle<()>>,
}

impl Lease {
    pub fn take(lake: &Lake) -> Result<Self> {
        let path = Path::from(FILE);
        let beat = || fastrand::u64(..).to_string().into();
        while let Err(error) = block_on(lake.objects.put_opts(&path, beat(), PutMode::Create.into())) {
            ensure!(matches!(error, object_store::Error::AlreadyExists { .. }), error);
            let before = lake.read(&path)?;
            std::thread::sleep(SILENCE);
            if let Some(after) = lake.read(&path)? {
                ensure!(Some(after) == before, "another compaction is running");
                block_on(lake.objects.delete(&path))?;
            }
        }
        let stop = runtime::Stop::default();
        let (objects, released) = (lake.objects.clone(), stop.clone());
        let beating = tokio::spawn(async move {
            while released.or(tokio::time::sleep(BEAT)).await.is_some() {
                if let Err(error) = objects.put(&path, beat()).await {
                    tracing::warn!("cannot renew the compaction lease: {error}");
                }
            }
        });
        Ok(Self { lake: lake.clone(), stop, beating: Some(beating) })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.stop.set();
        self.beating.take().map(block_on);
        // If this fails, the lease falls silent and the next compaction takes it.
        let _ = block_on(self.lake.objects.delete(&FILE.into()));
    }
}

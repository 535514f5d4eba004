//! The data folder, and how the processes that share it get along.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bus::Sqlite;
use serde::{Deserialize, Serialize};
use store::Store;

const FORMAT: u32 = 1;
const SETTINGS: &str = "settings.json";

/// How the last owner ran the consumers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    format: u32,
    /// It is kept up until the user names another, or `none`.
    pub lake: Option<String>,
    /// The host of the index, if that is not in this folder.
    pub index_server: Option<String>,
    pub models: [Option<String>; 2],
}

#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn create(path: &Path) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        // Other users of the machine have no business with what was collected.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(path)
            .with_context(|| format!("cannot create {}; choose another folder with --data-dir", path.display()))?;
        Ok(Self(path.into()))
    }

    /// For commands that would find nothing in a new folder.
    pub fn existing(path: &Path) -> Result<Self> {
        ensure!(
            path.join("topics.db").is_file(),
            "nothing is stored in {}; import some posts, or name another folder with --data-dir",
            path.display()
        );
        Ok(Self(path.into()))
    }

    pub fn topics(&self) -> Result<Sqlite> {
        // Two processes may start on a new folder at once.
        let alone = self.lock_file("create.lock")?;
        alone.lock()?;
        Sqlite::open(&self.0.join("topics.db"))
    }

    pub fn index(&self) -> Result<Store> {
        Store::embedded(&self.0.join("index"))
    }

    pub fn settings(&self) -> Result<Settings> {
        let path = self.0.join(SETTINGS);
        if !path.exists() {
            return Ok(Settings::default());
        }
        let settings: Settings =
            serde_json::from_slice(&fs::read(&path)?).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            settings.format <= FORMAT,
            "{} has format {}, from a newer release; this one reads {FORMAT}",
            self.0.display(),
            settings.format
        );
        Ok(settings)
    }

    pub fn save(&self, settings: Settings) -> Result<()> {
        let settings = Settings { format: FORMAT, ..settings };
        if self.settings()? == settings {
            return Ok(());
        }
        crate::output::write_file(&self.0.join(SETTINGS), |file| Ok(serde_json::to_writer_pretty(file, &settings)?))
    }

    /// The owner runs the consumers. The system ends its ownership when the file is closed or the process dies.
    pub fn try_to_own(&self) -> Result<Option<File>> {
        let file = self.lock_file("owner.lock")?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// While the file is open, the owner's sinks do not wait for their batches to fill.
    pub fn await_sinks(&self) -> Result<File> {
        let file = self.lock_file("awaited.lock")?;
        file.lock_shared()?;
        Ok(file)
    }

    pub fn are_sinks_awaited(&self) -> bool {
        self.lock_file("awaited.lock").is_ok_and(|file| file.try_lock().is_err())
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        File::create(self.0.join(name)).with_context(|| format!("cannot write in {}", self.0.display()))
    }
}

//! Moves rows to their homes, and removes those that no longer count.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use arrow_array::BooleanArray;
use object_store::ObjectStoreExt;
use object_store::path::Path;
use runtime::block_on;

use super::lease::Lease;
use super::survey::{Home, Surveyed};
use super::{DELETIONS, INCOMING, Lake, NewFile, TWEETS};

/// Files under this size are merged with their small neighbours.
const SMALL_BYTES: u64 = 16 << 20;
const MEMORY_BYTES: usize = 128 << 20;

#[derive(Debug, Default, PartialEq, serde::Serialize)]
pub struct Compaction {
    pub files_read: usize,
    pub files_written: usize,
    pub rows_kept: usize,
    pub rows_removed: usize,
}

impl Lake {
    /// Safe to kill, and safe beside a collector. It fails if another compaction is running.
    pub fn compact(&self) -> Result<Compaction> {
        let _lease = Lease::take(self)?;
        self.remove_unfinished_files()?;
        let mut done = Compaction::default();
        let (mut open, mut emptied) = (HashMap::new(), Vec::new());
        for source in needing_work(self.survey(self.files()?)?) {
            self.copy_rows(&source, &mut open)?;
            done.files_read += 1;
            done.rows_kept += source.homes.iter().flatten().count();
            done.rows_removed += source.homes.iter().filter(|home| home.is_none()).count();
            emptied.push(source.file.location);
            if open.values().map(|file| file.0.memory()).sum::<usize>() > MEMORY_BYTES {
                done.files_written += self.replace(&mut emptied, &mut open)?;
            }
        }
        done.files_written += self.replace(&mut emptied, &mut open)?;
        Ok(done)
    }

    fn copy_rows(&self, source: &Surveyed, open: &mut HashMap<Home, NewFile>) -> Result<()> {
        let mut rest = source.homes.as_slice();
        self.each_batch(&source.file, None, |batch| {
            let homes;
            (homes, rest) = rest.split_at(batch.num_rows());
            for &home in homes.iter().flatten().collect::<HashSet<_>>() {
                let belongs = BooleanArray::from_iter(homes.iter().map(|&other| other == Some(home)));
                let file = match open.entry(home) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(NewFile::new()?),
                };
                file.0.append_rows(&arrow_select::filter::filter_record_batch(&batch, &belongs)?)?;
            }
            Ok(())
        })
    }

    /// The new files are durable before any old one goes.
    fn replace(&self, old: &mut Vec<Path>, new: &mut HashMap<Home, NewFile>) -> Result<usize> {
        let written = new.len();
        new.drain().try_for_each(|(home, file)| self.put(&home.folder(), file))?;
        old.drain(..).try_for_each(|path| block_on(self.objects.delete(&path)))?;
        Ok(written)
    }

    /// A writer that was killed leaves `NAME.parquet#1` in a folder, and a deleted tweet's text may be in it.
    /// A living writer whose file we take fails, and writes it again.
    fn remove_unfinished_files(&self) -> Result<()> {
        let folders = self.folder.iter().flat_map(|root| [INCOMING, TWEETS, DELETIONS].map(|name| root.join(name)));
        for entry in folders.flat_map(walkdir::WalkDir::new).flatten() {
            if entry.file_name().to_string_lossy().contains(".parquet#") {
                match std::fs::remove_file(entry.path()) {
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                    removed => removed?,
                }
            }
        }
        Ok(())
    }
}

fn needing_work(mut files: Vec<Surveyed>) -> Vec<Surveyed> {
    let folder = |source: &Surveyed| source.file.location.as_ref().rsplit_once('/').unwrap_or_default().0.to_owned();
    let mut small_files: HashMap<String, usize> = HashMap::new();
    for source in files.iter().filter(|source| source.file.size < SMALL_BYTES) {
        *small_files.entry(folder(source)).or_default() += 1;
    }
    files.retain(|source| {
        let has_small_neighbours = source.file.size < SMALL_BYTES && small_files[&folder(source)] > 1;
        folder(source).starts_with(INCOMING) || source.homes.contains(&None) || has_small_neighbours
    });
    files
}

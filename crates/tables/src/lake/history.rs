//! Reads the lake back, to send it through the pipeline again.

use std::collections::HashSet;

use anyhow::Result;
use object_store::path::Path;
use shared_model::Record;

use super::survey::{Home, Surveyed};
use super::{INCOMING, Lake};
use crate::parquet_file::json_lines;

impl Lake {
    /// Visits each deletion, then the latest copy of each tweet that is not deleted.
    pub fn each_record(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let mut visited = HashSet::new();
        loop {
            let files = self.files()?;
            let listed: HashSet<Path> = files.iter().map(|file| file.location.clone()).collect();
            let outcome = self.survey(files).and_then(|surveyed| {
                [true, false].into_iter().try_for_each(|deletions| {
                    self.visit_rows(&surveyed, deletions, |record| {
                        match visited.insert((Box::<str>::from(record.id()), deletions)) {
                            true => visit(record),
                            false => Ok(()),
                        }
                    })
                })
            });
            // A compaction may have moved rows from under us, even while we listed the files. Then we look again.
            let now: HashSet<Path> = self.files()?.into_iter().map(|file| file.location).collect();
            if now.is_superset(&listed) && now.difference(&listed).all(|new| new.as_ref().starts_with(INCOMING)) {
                return outcome;
            }
        }
    }

    fn visit_rows(
        &self,
        surveyed: &[Surveyed],
        deletions: bool,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let is_wanted = |home: &Option<Home>| home.is_some_and(|home| (home == Home::Deletions) == deletions);
        for Surveyed { file, homes } in surveyed.iter().filter(|source| source.homes.iter().any(is_wanted)) {
            let mut homes = homes.iter();
            self.each_batch(file, None, |batch| {
                let lines = json_lines(&batch)?;
                let mut wanted = lines.lines().zip(&mut homes).filter(|(_, home)| is_wanted(home));
                wanted.try_for_each(|(line, _)| visit(Record::decode(line.as_bytes())?))
            })?;
        }
        Ok(())
    }
}

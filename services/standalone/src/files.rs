//! `import` and `analyze`.

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};
use nlp::Analyzer;
use rayon::prelude::*;
use runtime::Stop;
use shared_model::Record;
use tweets_ingest::{Filter, Intake, Urgency};

use crate::cli::{ImportOptions, Input, StorageOptions};
use crate::output::Stdout;
use crate::pipeline::Pipeline;

fn intake(input: &Input, shows_progress: bool) -> Result<Intake> {
    ensure!(!input.files.is_empty() || !std::io::stdin().is_terminal(), "name the files to read, or pipe posts in");
    let paths = if input.files.is_empty() { vec!["-".into()] } else { input.files.clone() };
    Ok(Intake { paths, options: input.file_options.clone(), filter: Filter::new(&input.filter)?, shows_progress })
}

pub fn import(options: &ImportOptions, storage: &StorageOptions, stop: &Stop) -> Result<()> {
    let (intake, model) = (intake(&options.input, true)?, &options.input.model);
    let pipeline = Pipeline::start(storage, model, &options.lake, stop)?;
    let counts = intake.run(stop, |mut records| {
        // The processor may be another process's, which has not been given this option.
        for record in &mut records {
            if let (Record::Tweet(tweet), Some(lang)) = (record, &model.assume_lang) {
                tweet.lang.get_or_insert_with(|| lang.clone());
            }
        }
        pipeline.outlet.send(&records, Urgency::Archive)
    });
    let counts = counts.and_then(|counts| pipeline.drain().map(|()| counts));
    pipeline.finish(counts)?.report(options.json)
}

pub fn analyze(input: &Input, stop: &Stop) -> Result<()> {
    let intake = intake(input, !std::io::stdout().is_terminal())?;
    let analyzer = Analyzer::new(&input.model)?;
    let mut failures = 0;
    let mut counts = intake.run(stop, |records| {
        let mut records: Vec<_> = records.into_iter().filter(|record| record.tweet().is_some()).map(Ok).collect();
        tweets_processor::analyze(&mut records, &analyzer);
        for reason in records.iter().filter_map(|record| record.as_ref().err()) {
            tracing::warn!("a post is left out: {reason}");
            failures += 1;
        }
        let lines =
            analyzer.on_threads(|| records.into_par_iter().chunks(128).map(json_lines).collect::<Result<Vec<_>>>())?;
        Ok(Stdout.write_all(&lines.concat())?)
    })?;
    counts.rejected += failures;
    counts.check()
}

fn json_lines(records: Vec<Result<Record, String>>) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for tweet in records.iter().flatten().filter_map(Record::tweet) {
        serde_json::to_writer(&mut lines, tweet)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

//! The commands that work on what is stored: `export`, `report`, `dead-letters` and `lake`.

use std::io::{IsTerminal, Write};
use std::sync::Arc;

use anyhow::{Context, Error, Result, ensure};
use bus::{Bus, Kafka, dead_letters};
use clap::ValueEnum;
use indicatif::ProgressBar;
use query::Filters;
use runtime::Stop;
use store::Store;
use tables::lake::Lake;
use tables::{Export, Format};

use crate::cli::{DeadLetters, ExportOptions, ReportOptions, StorageOptions};
use crate::folder::Folder;
use crate::output::{Stdout, write_file};

fn index(storage: &StorageOptions, stop: &Stop) -> Result<Store> {
    if storage.elastic.elasticsearch.is_some() {
        Store::elastic(&storage.elastic, stop)
    } else {
        Folder::existing(&storage.data_dir)?.index()
    }
}

pub fn export(options: &ExportOptions, storage: &StorageOptions, stop: &Stop) -> Result<()> {
    let path = options.output.as_ref().filter(|path| path.as_os_str() != "-");
    let by_extension = path.and_then(|path| Format::from_str(path.extension()?.to_str()?, true).ok());
    ensure!(
        options.format.zip(by_extension).is_none_or(|(asked, named)| asked == named),
        "--format and the extension of --output disagree"
    );
    let format = options.format.or(by_extension).unwrap_or(Format::Csv);
    let export = options.columns.iter().try_fold(Export::of(format), |export, names| export.with_columns(names));
    let export = export.map_err(Error::msg).context("--columns")?;
    let filters = Filters::parse(&options.filters.0).map_err(Error::msg)?;
    let shows_on_screen = path.is_none() && std::io::stdout().is_terminal();
    ensure!(!shows_on_screen || matches!(format, Format::Csv | Format::Jsonl), "name the file with --output");

    let progress = if shows_on_screen { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    let mut count = 0;
    let pages = index(storage, stop)?.scan(filters.query, options.sort).map(|page| {
        ensure!(!stop.is_set(), "stopped");
        count += page.as_ref().map_or(0, Vec::len);
        progress.set_message(format!("{count} tweets"));
        page
    });
    let Some(path) = path else { return export.write(pages, Stdout) };
    write_file(path, |file| export.write(pages, file))?;
    progress.finish_and_clear();
    eprintln!("{count} tweets written to {}", path.display());
    Ok(())
}

pub fn report(options: &ReportOptions, storage: &StorageOptions, stop: &Stop) -> Result<()> {
    let (day, workbook) = tweets_api::report::daily(&index(storage, stop)?, options.day, &options.filters.0)?;
    let path = if options.output.is_dir() {
        options.output.join(format!("report-{day}.xlsx"))
    } else {
        options.output.clone()
    };
    write_file(&path, |file| Ok(file.write_all(&workbook)?))?;
    println!("{}", path.display());
    Ok(())
}

pub fn dead_letters(command: &DeadLetters, storage: &StorageOptions, stop: &Stop) -> Result<()> {
    let bus: Arc<dyn Bus> = match storage.kafka.kafka {
        Some(_) => Kafka::connect(&storage.kafka, stop)?,
        None => Arc::new(Folder::existing(&storage.data_dir)?.topics()?),
    };
    match command {
        DeadLetters::List => dead_letters::list(bus.as_ref(), |letter| {
            let mut shown = serde_json::to_value(&letter)?;
            shown["payload"] = String::from_utf8_lossy(&letter.payload()?).into();
            Ok(writeln!(Stdout, "{shown}")?)
        }),
        DeadLetters::Retry => Ok(writeln!(Stdout, "{} dead letters sent again", dead_letters::retry(bus.as_ref())?)?),
    }
}

pub fn compact(address: Option<&String>, storage: &StorageOptions) -> Result<()> {
    let remembered = || Folder::existing(&storage.data_dir).ok()?.settings().ok()?.lake;
    let done =
        Lake::existing(&address.cloned().or_else(remembered).context("name the lake with --lake")?)?.compact()?;
    println!(
        "{} files became {}: {} rows kept, {} removed",
        done.files_read, done.files_written, done.rows_kept, done.rows_removed
    );
    Ok(())
}

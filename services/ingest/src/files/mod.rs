//! Files of posts, recognised by their content.

mod archive;
mod delimited;
mod json;
pub mod lines;
mod options;
mod text;
mod workbook;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use tables::lake::Lake;

use crate::item::Item;
use archive::Bundle;
pub use options::FileOptions;

/// The most that one record may take: a line, a row, or an element of an array.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
pub const TOO_LARGE: &str = "the record is over the limit of 16 MiB";
const NOT_UTF8: &str = "the text is not UTF-8; give the file's encoding, such as --encoding windows-1252";
/// As in Excel.
const MAX_COLUMNS: usize = 16_384;
const MAX_WRAPPINGS: usize = 4;
const MAX_SPOOLED_BYTES: u64 = 4 << 30;
const BUFFER_BYTES: usize = 1 << 17;

/// Whoever takes the items wants no more.
#[derive(Debug)]
pub struct Halted;

/// In a folder or a zip file, such a file is passed over.
#[derive(Debug)]
pub struct NotPosts(&'static str);

impl std::fmt::Display for Halted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("stopped")
    }
}

impl std::fmt::Display for NotPosts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

/// Takes each item with its file's name and its line, or 0 for a fault of the whole file.
pub type Sink<'a> = dyn FnMut(&str, u64, Item) -> Result<(), Halted> + 'a;

/// Where the items of one file go.
pub struct Out<'a, 'b> {
    pub name: &'a str,
    sink: &'a mut Sink<'b>,
}

impl Out<'_, '_> {
    pub fn item(&mut self, line: u64, item: Item) -> Result<()> {
        (self.sink)(self.name, line, item).map_err(anyhow::Error::msg)
    }
}

/// How a file came to be read.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Named,
    /// Among the files of a folder or a zip.
    Found,
    /// The body of a request, which must be JSON.
    Pushed,
}

pub struct Reader<'a, 'b> {
    pub options: &'a FileOptions,
    /// Counts the bytes of the files as they lie on disk.
    pub progress: &'a ProgressBar,
    pub sink: &'a mut Sink<'b>,
}

impl Reader<'_, '_> {
    /// Reads a file, a folder, a lake, or standard input for `-`. A fault in it becomes a rejected item.
    pub fn read(&mut self, path: &Path) -> Result<(), Halted> {
        let name = path.display().to_string();
        if name == "-" {
            return self.reporting("standard input", Origin::Named, |this, name| {
                this.stream(name, &mut io::stdin(), Origin::Named, 0)
            });
        }
        self.reporting(&name, Origin::Named, |this, name| {
            if Lake::is_at(name) {
                let mut out = Out { name, sink: this.sink };
                Lake::existing(name)?.each_record(|record| out.item(0, Item::Record(record)))
            } else if path.is_dir() {
                this.folder(path)
            } else {
                this.file(name, path, Origin::Named)
            }
        })
    }

    fn reporting(
        &mut self,
        name: &str,
        origin: Origin,
        read: impl FnOnce(&mut Self, &str) -> Result<()>,
    ) -> Result<(), Halted> {
        match read(self, name) {
            Ok(()) => {}
            Err(error) if error.is::<Halted>() => return Err(Halted),
            Err(error) if error.is::<NotPosts>() && origin == Origin::Found => {
                tracing::info!("{name}: passed over: {error}")
            }
            Err(error) => (self.sink)(name, 0, Item::rejected(format!("{error:#}")))?,
        }
        Ok(())
    }

    fn folder(&mut self, folder: &Path) -> Result<()> {
        if let Some(mut archive) = Bundle::folder(folder) {
            return archive.read(self.options, &mut Out { name: &folder.display().to_string(), sink: self.sink });
        }
        let mut paths = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        for path in paths.iter().filter(|path| !is_hidden(&path.file_name().unwrap_or_default().to_string_lossy())) {
            let read = |this: &mut Self, name: &str| match path.is_dir() {
                // A link to a folder could lead in a circle.
                true if path.is_symlink() => bail!(NotPosts("it is a link to a folder")),
                true => this.folder(path),
                false => this.file(name, path, Origin::Found),
            };
            self.reporting(&path.display().to_string(), Origin::Found, read).map_err(anyhow::Error::msg)?;
        }
        Ok(())
    }

    fn file(&mut self, name: &str, path: &Path, origin: Origin) -> Result<()> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, self.progress.wrap_read(File::open(path)?));
        if let Some(mut archive) = Bundle::part_of_folder(path) {
            archive.read(self.options, &mut Out { name, sink: self.sink })
        } else if path.is_file() && file.fill_buf()?.starts_with(b"PK\x03\x04") {
            self.zip(name, File::open(path)?, 0)
        } else {
            self.stream(name, &mut file, origin, 0)
        }
    }

    /// Unpacks what is packed, and reads what is inside.
    pub fn stream(&mut self, name: &str, input: &mut dyn Read, origin: Origin, wrappings: usize) -> Result<()> {
        ensure!(wrappings <= MAX_WRAPPINGS, "it is packed more than {MAX_WRAPPINGS} times over");
        let mut magic = Vec::new();
        input.take(4).read_to_end(&mut magic)?;
        let mut input = BufReader::with_capacity(BUFFER_BYTES, Cursor::new(magic.clone()).chain(input));
        let mut unpacked: Box<dyn Read> = match magic[..] {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            [b'B', b'Z', b'h', b'1'..=b'9'] => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50, 0x2a, 0x4d, 0x18] => Box::new(zstd::Decoder::with_buffer(input)?),
            [b'P', b'K', 3, 4] if origin != Origin::Pushed => return self.zip(name, spooled(&mut input)?, wrappings),
            [b'P', b'A', b'R', b'1'] => {
                let mut out = Out { name, sink: self.sink };
                ensure!(origin != Origin::Pushed, NotPosts("the body must be JSON"));
                return tables::read_parquet(spooled(&mut input)?, |record| out.item(0, Item::Record(record)));
            }
            [0xd0, 0xcf, 0x11, 0xe0] => {
                bail!("this is an old Excel file, or one with a password; save it as XLSX or CSV")
            }
            _ => return text::read(input, origin, self.options, &mut Out { name, sink: self.sink }),
        };
        self.stream(name, &mut unpacked, origin, wrappings + 1)
    }

    fn zip(&mut self, name: &str, file: File, wrappings: usize) -> Result<()> {
        let zip = zip::ZipArchive::new(file).context("the zip file is damaged or cut short")?;
        if zip.index_for_name("xl/workbook.xml").is_some() {
            return workbook::read(zip, self.options, &mut Out { name, sink: self.sink });
        }
        let mut zip = match Bundle::zip(zip) {
            Ok(mut archive) => return archive.read(self.options, &mut Out { name, sink: self.sink }),
            Err(other) => other,
        };
        ensure!(
            zip.index_for_name("[Content_Types].xml").or(zip.index_for_name("mimetype")).is_none(),
            NotPosts("this kind of document is not read; save it as XLSX or CSV")
        );
        for index in 0..zip.len() {
            let mut member = zip.by_index(index)?;
            let inner = member.name()?.into_owned();
            if member.is_file() && !inner.split('/').any(is_hidden) {
                let read = |this: &mut Self, name: &str| this.stream(name, &mut member, Origin::Found, wrappings + 1);
                self.reporting(&format!("{name}/{inner}"), Origin::Found, read).map_err(anyhow::Error::msg)?;
            }
        }
        Ok(())
    }
}

/// Also what macOS adds to a zip, and what Excel leaves beside an open workbook.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX"
}

/// Zip and Parquet are read from their end, so a stream of one goes to a temporary file first.
fn spooled(input: &mut dyn Read) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    let bytes = io::copy(&mut input.take(MAX_SPOOLED_BYTES), &mut file)?;
    ensure!(
        bytes < MAX_SPOOLED_BYTES,
        "it is over the limit of 4 GiB for a pipe or a packed file; give it as a plain file"
    );
    file.rewind()?;
    Ok(file)
}

/// The bytes on disk that reading these paths will go through.
pub fn size_of(paths: &[impl AsRef<Path>]) -> u64 {
    let entries = paths.iter().flat_map(walkdir::WalkDir::new).flatten();
    entries.filter_map(|entry| entry.metadata().ok()).filter(|file| file.is_file()).map(|file| file.len()).sum()
}

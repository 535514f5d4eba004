//! Tells JSON, tables and plain lines apart by how they begin.

use std::io::{BufRead, BufReader, Cursor, Read};

use anyhow::{Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use shared_model::Tweet;

use super::{BUFFER_BYTES, FileOptions, NotPosts, Origin, Out, delimited, json, lines};
use crate::item::Item;
use crate::table::NO_HEADER;

const HEAD_BYTES: usize = 1 << 17;

/// The input as UTF-8, without a byte-order mark. Bad bytes pass through, to be reported with their line.
pub fn decoded<'a>(input: impl Read + 'a, options: &FileOptions) -> impl BufRead + 'a {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(options.encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    BufReader::with_capacity(BUFFER_BYTES, decoder.build(input))
}

pub fn read(input: impl Read, origin: Origin, options: &FileOptions, out: &mut Out) -> Result<()> {
    let mut input = decoded(input, options);
    let mut head = Vec::new();
    // A pipe may give one line of JSON and then nothing for a long time.
    while head.len() < HEAD_BYTES && !json::has_whole_line(&head) {
        match input.fill_buf() {
            Ok([]) => break,
            Ok(more) => head.extend_from_slice(more),
            // The reader that comes next meets this fault again, after it has taken what came before it.
            Err(_) if !head.is_empty() => break,
            Err(error) => return Err(error.into()),
        }
        let taken = input.fill_buf()?.len();
        input.consume(taken);
    }
    let start = String::from_utf8_lossy(&head).into_owned();
    let mut input = Cursor::new(head).chain(input);
    if start.trim().is_empty() && start.len() < HEAD_BYTES {
        return Ok(());
    }
    if let Some(framing) = json::Framing::of(&start) {
        return json::read(&mut input, framing, options, out);
    }
    ensure!(
        origin != Origin::Pushed,
        NotPosts("the body must be JSON: one post, an array, a page, or one on each line")
    );
    ensure!(
        !start.starts_with("window."),
        NotPosts("of an X archive only the posts are read; give the archive's zip or folder")
    );
    let is_binary =
        start.bytes().take(512).filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count() > 8
            || start.starts_with("%PDF");
    ensure!(!is_binary, NotPosts("this is not a format that we read; if it is UTF-16 text, give --encoding utf-16le"));
    let is_page = ["<!doctype", "<html", "<?xml", "<svg"]
        .iter()
        .any(|tag| start.trim_start().get(..tag.len()).is_some_and(|head| head.eq_ignore_ascii_case(tag)));
    ensure!(!is_page, NotPosts("this is a web page or XML, which we do not read"));

    let name = out.name.to_lowercase();
    let file_name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    match delimited::Table::find(&start, &options.column) {
        Some(table) => table.read(input, options, out),
        None if file_name.contains(".csv") || file_name.contains(".tsv") || delimited::looks_tabular(&start) => {
            bail!(NO_HEADER)
        }
        None if file_name.contains(".json") || file_name.contains(".ndjson") => {
            json::read(&mut input, json::Framing::Lines, options, out)
        }
        None if origin == Origin::Found
            && (!file_name.contains(".txt") || file_name.starts_with("readme") || file_name.starts_with("licen")) =>
        {
            bail!(NotPosts("it is plain text, but not named as a .txt file of posts"))
        }
        None => lines::each(&mut input, |line, text| out.item(line, text.map_or_else(Item::rejected, plain_post))),
    }
}

fn plain_post(text: &str) -> Item {
    Item::tweet(Tweet { text: text.into(), ..Tweet::default() }, None)
}

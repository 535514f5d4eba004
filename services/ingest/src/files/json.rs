//! Finds the records in JSON text, a record at a time, so that a bad one costs only itself and a large array streams.

use std::io::BufRead;

use anyhow::Result;

use super::lines::{self, Pending};
use super::{FileOptions, Out};
use crate::item::Item;
use crate::platforms::{self, Found, json};
use crate::table::Rows;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    Lines,
    /// Arrays and pretty-printed objects, also after an X archive's `window.YTD… =`.
    Brackets,
}

fn is_whole(line: &str) -> bool {
    line.starts_with('{') && line[1..].trim_start().starts_with('"') && line.trim_end().ends_with('}')
}

pub fn has_whole_line(head: &[u8]) -> bool {
    memchr::memchr(b'\n', head).is_some_and(|end| is_whole(&String::from_utf8_lossy(&head[..end])))
}

impl Framing {
    pub fn of(start: &str) -> Option<Self> {
        let text = start.trim_start();
        let opens = |bracket, next: &[char]| {
            text.strip_prefix(bracket).is_some_and(|rest: &str| rest.trim_start().starts_with(next))
        };
        if opens('[', &['{', '"', ']', '['])
            || text.starts_with("window.YTD.tweet.part")
            || text.starts_with("window.YTD.tweets.part")
        {
            return Some(Self::Brackets);
        }
        // A capture may begin with a cut line or a line of its tool's own.
        let mut first_lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(4);
        let opens_object = opens('{', &['"', '}', '\'']);
        match first_lines.next() {
            Some(first) if is_whole(first) => Some(Self::Lines),
            Some(first) if !first.trim_end().ends_with(['[', '{']) && first_lines.any(is_whole) => Some(Self::Lines),
            Some(first) if opens_object && first.len() == text.len() => Some(Self::Lines),
            _ => opens_object.then_some(Self::Brackets),
        }
    }
}

pub fn read(input: &mut dyn BufRead, framing: Framing, options: &FileOptions, out: &mut Out) -> Result<()> {
    let mut rows = Rows::new(options);
    let visit = |line, text: Result<&str, &'static str>| {
        let mut passed = Ok(());
        // People who take the brackets off an array leave the commas.
        let parsed = text.map_err(String::from).and_then(|text| {
            json::parse(text.trim_end().trim_end_matches(','), |value| {
                platforms::read(value, &mut |found| match found {
                    _ if passed.is_err() => {}
                    Found::Item(item) => passed = out.item(line, item),
                    Found::Flat(record) => passed = rows.push_flat(line, record, out),
                });
            })
        });
        parsed.map_or_else(|reason| out.item(line, Item::Rejected(reason)), |()| passed)
    };
    match framing {
        Framing::Lines => lines::each(input, visit)?,
        Framing::Brackets => each_element(input, visit)?,
    }
    rows.finish()
}

/// Visits each object at the top and each element of an array at the top, with the line on which it begins.
pub fn each_element(
    input: &mut dyn BufRead,
    mut visit: impl FnMut(u64, Result<&str, &'static str>) -> Result<()>,
) -> Result<()> {
    if input.fill_buf()?.starts_with(b"w") {
        input.skip_until(b'=')?;
    }
    let mut scanner = Scanner::default();
    let (mut pending, mut first_line) = (Pending::default(), 1);
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            let is_cut_between_elements = scanner.is_between() && scanner.in_array;
            pending.finish(|text| visit(first_line, text))?;
            return if is_cut_between_elements {
                visit(scanner.line_ends + 1, Err("the file ends before its array does"))
            } else {
                Ok(())
            };
        }
        let mut at = 0;
        while at < chunk.len() {
            if scanner.is_between() {
                first_line = scanner.line_ends + 1;
                if !scanner.begins(chunk[at]) {
                    at += 1;
                    continue;
                }
            }
            let taken = scanner.take(&chunk[at..]);
            pending.extend(&chunk[at..at + taken]);
            at += taken;
            if scanner.is_between() {
                pending.finish(|text| visit(first_line, text))?;
            }
        }
        input.consume(at);
    }
}

/// Knows only strings and brackets. The parser judges the rest.
#[derive(Default)]
struct Scanner {
    in_array: bool,
    is_inside: bool,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    line_ends: u64,
}

impl Scanner {
    fn is_between(&self) -> bool {
        !self.is_inside
    }

    /// Whether an element begins with this byte. If not, the byte has been dealt with.
    fn begins(&mut self, byte: u8) -> bool {
        match byte {
            // An array inside an array is an element, so that the parser bounds its depth.
            b'[' if !self.in_array => self.in_array = true,
            b']' => self.in_array = false,
            b'\n' => self.line_ends += 1,
            b' ' | b'\t' | b'\r' | b',' | b';' => {}
            _ => self.is_inside = true,
        }
        self.is_inside
    }

    /// How many of the bytes belong to the element.
    fn take(&mut self, bytes: &[u8]) -> usize {
        let mut at = 0;
        while at < bytes.len() {
            if self.in_string && !std::mem::take(&mut self.is_escaped) {
                let Some(plain) = memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]) else { break };
                at += plain;
                self.is_escaped = bytes[at] == b'\\';
                // A line break cannot be in a string, so a stray quote spoils no more than its line.
                self.in_string = self.is_escaped;
                self.line_ends += u64::from(bytes[at] == b'\n');
                self.is_inside = self.in_string || self.depth > 0;
            } else if !self.in_string {
                match bytes[at] {
                    b',' | b']' | b'\n' if self.depth == 0 => {
                        self.is_inside = false;
                        return at;
                    }
                    b'"' => self.in_string = true,
                    b'{' | b'[' => self.depth += 1,
                    b'}' | b']' => {
                        self.depth = self.depth.saturating_sub(1);
                        self.is_inside = self.depth > 0;
                    }
                    b'\n' => self.line_ends += 1,
                    _ => {}
                }
            }
            at += 1;
            if !self.is_inside {
                return at;
            }
        }
        bytes.len()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_array_gives_its_elements_wherever_the_chunks_end(texts in prop::collection::vec(r#"["\\\[\]{},\né]{0,6}"#, 0..5), chunk in 1..9_usize, pretty: bool) {
            let elements: Vec<Value> = texts.iter().flat_map(|text| [json!({"text": text, "list": [{}, 1]}), json!(text), json!(7)]).collect();
            let text = if pretty { serde_json::to_string_pretty(&elements) } else { serde_json::to_string(&elements) }.unwrap();
            let mut found: Vec<Value> = Vec::new();
            let mut input = std::io::BufReader::with_capacity(chunk, text.as_bytes());
            each_element(&mut input, |_, element| {
                found.push(serde_json::from_str(element.unwrap())?);
                Ok(())
            }).unwrap();
            prop_assert_eq!(found, elements);
        }
    }
}

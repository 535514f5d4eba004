//! Lines of bounded length.

use std::io::BufRead;

use anyhow::Result;

use super::{MAX_RECORD_BYTES, NOT_UTF8, TOO_LARGE};

/// The bytes of one record. Past the limit it keeps nothing, so an endless line costs no memory.
#[derive(Default)]
pub struct Pending {
    bytes: Vec<u8>,
    is_too_large: bool,
}

impl Pending {
    pub fn extend(&mut self, more: &[u8]) {
        self.is_too_large |= self.bytes.len() + more.len() > MAX_RECORD_BYTES;
        if !self.is_too_large {
            self.bytes.extend_from_slice(more);
        }
    }

    /// Gives the record to `visit` unless it is blank, and begins the next.
    pub fn finish(&mut self, visit: impl FnOnce(Result<&str, &'static str>) -> Result<()>) -> Result<()> {
        // Files that were joined end to end have a byte-order mark at each joint.
        let text = str::from_utf8(&self.bytes).map(|text| text.trim_start_matches('\u{feff}')).map_err(|_| NOT_UTF8);
        let visited = match if self.is_too_large { Err(TOO_LARGE) } else { text } {
            Ok(text) if text.trim_start().is_empty() => Ok(()),
            record => visit(record),
        };
        self.bytes.clear();
        self.is_too_large = false;
        visited
    }
}

/// Cuts chunks into lines, wherever the chunks were split. A line ends in LF, CRLF or a bare CR.
#[derive(Default)]
pub struct Lines {
    pending: Pending,
    finished: u64,
    after_return: bool,
}

impl Lines {
    /// Visits each line that the chunk completes, with its number.
    pub fn feed(
        &mut self,
        chunk: &[u8],
        mut visit: impl FnMut(u64, Result<&str, &'static str>) -> Result<()>,
    ) -> Result<()> {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', chunk) {
            if !(self.after_return && start == end && chunk[end] == b'\n') {
                self.finished += 1;
                self.pending.extend(&chunk[start..end]);
                self.pending.finish(|line| visit(self.finished, line))?;
            }
            (start, self.after_return) = (end + 1, chunk[end] == b'\r');
        }
        self.after_return &= start == chunk.len();
        self.pending.extend(&chunk[start..]);
        Ok(())
    }
}

/// Visits each line that is not blank, or the reason why it cannot be read.
pub fn each(
    input: &mut dyn BufRead,
    mut visit: impl FnMut(u64, Result<&str, &'static str>) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::default();
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            return lines.feed(b"\r", visit);
        }
        lines.feed(chunk, &mut visit)?;
        let taken = chunk.len();
        input.consume(taken);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn lines_are_the_same_wherever_the_chunks_end(text in "[aé😀\r\n]{0,30}", chunk in 1..8_usize) {
            let mut found = Vec::new();
            let mut input = std::io::BufReader::with_capacity(chunk, text.as_bytes());
            each(&mut input, |line, text| {
                found.push((line, text.unwrap().to_owned()));
                Ok(())
            }).unwrap();
            let plain = text.replace("\r\n", "\n").replace('\r', "\n");
            let expected: Vec<_> = (1..).zip(plain.lines().map(String::from)).filter(|(_, line)| !line.is_empty()).collect();
            prop_assert_eq!(found, expected);
        }
    }
}

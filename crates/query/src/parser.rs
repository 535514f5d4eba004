//! Query text to a tree. NOT binds tightest, then AND (or a space), then OR.

use std::fmt;

use jiff::tz::TimeZone;
use shared_model::words;

use crate::{Query, filters};

const MAX_CHARS: usize = 8192;
/// Elasticsearch refuses queries that nest much deeper than this makes them.
const MAX_DEPTH: usize = 8;
pub(crate) const MAX_TERMS: usize = 500;
const QUOTES: [char; 3] = ['"', '“', '”'];

#[derive(Debug, PartialEq)]
pub struct Malformed {
    /// Counts characters from 1.
    pub position: usize,
    pub reason: String,
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at position {}", self.reason, self.position)
    }
}

impl std::error::Error for Malformed {}

pub fn parse(text: &str, zone: &TimeZone) -> Result<Query, Malformed> {
    Parser { text, at: 0, zone, comma_is_or: false }.whole()
}

/// The same language, in which a comma also means OR.
pub fn parse_track(text: &str) -> Result<Query, Malformed> {
    Parser { text, at: 0, zone: &TimeZone::UTC, comma_is_or: true }.whole()
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    zone: &'a TimeZone,
    comma_is_or: bool,
}

impl<'a> Parser<'a> {
    fn whole(mut self) -> Result<Query, Malformed> {
        if let Some((at, _)) = self.text.char_indices().nth(MAX_CHARS) {
            return Err(self.fault(at, format!("the query goes over the limit of {MAX_CHARS} characters")));
        }
        let query = self.any(0)?;
        if !self.rest().is_empty() {
            return Err(self.fault(self.at, "a bracket closes that was not opened"));
        }
        if query.size() > MAX_TERMS {
            return Err(self.fault(self.at, format!("the query is over the limit of {MAX_TERMS} terms")));
        }
        Ok(query)
    }

    fn any(&mut self, depth: usize) -> Result<Query, Malformed> {
        let mut parts = vec![self.all(depth)?];
        loop {
            let after_comma = self.comma_is_or && self.take_sign(',');
            if (after_comma && self.rest().is_empty()) || !(after_comma || self.take_operator("OR")) {
                return Ok(if parts.len() == 1 { parts.remove(0) } else { Query::Or(parts) });
            }
            parts.push(self.all(depth)?);
        }
    }

    fn all(&mut self, depth: usize) -> Result<Query, Malformed> {
        let mut parts = Vec::new();
        let start = self.at;
        loop {
            parts.extend(self.signed(depth)?);
            if !self.take_operator("AND") && self.ends_group() {
                return match parts.len() {
                    0 => Err(self.fault(start, "there is no word to search for")),
                    1 => Ok(parts.remove(0)),
                    _ => Ok(Query::And(parts)),
                };
            }
        }
    }

    /// `None` for mere punctuation, as in `fish & chips`.
    fn signed(&mut self, depth: usize) -> Result<Option<Query>, Malformed> {
        let mut is_negated = false;
        while self.take_operator("NOT")
            || (!matches!(self.next_word(), "-" if !self.opens_after_minus()) && self.take_sign('-'))
        {
            is_negated = !is_negated;
        }
        let query = self.single(depth)?;
        Ok(if is_negated { query.map(Query::negated) } else { query })
    }

    fn opens_after_minus(&self) -> bool {
        self.text[self.at + 1..].starts_with(|c| c == '(' || QUOTES.contains(&c))
    }

    fn single(&mut self, depth: usize) -> Result<Option<Query>, Malformed> {
        if self.ends_group() || self.next_word() == "AND" {
            return Err(self.fault(self.at, "a word is missing"));
        }
        let start = self.at;
        if self.take_sign('(') {
            if depth == MAX_DEPTH {
                return Err(self.fault(start, format!("brackets go over the limit of {MAX_DEPTH} deep")));
            }
            let inner = self.any(depth + 1)?;
            return if self.take_sign(')') {
                Ok(Some(inner))
            } else {
                Err(self.fault(start, "a bracket is not closed"))
            };
        }
        if let Some(phrase) = self.take_quoted()? {
            return Ok(phrase_of(phrase));
        }
        let word = self.next_word();
        self.at += word.len();
        if word.starts_with(char::is_alphanumeric) && word.ends_with('*') {
            return Err(self.fault(self.at - 1, "there are no wildcards (join the forms with OR)"));
        }
        let is_name =
            |name: &str| name.len() > 1 && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
        let (name, value) = match (word.strip_prefix('#'), word.strip_prefix('@'), word.split_once(':')) {
            (Some(tag), ..) => ("hashtag", tag.trim_end_matches(['.', '!', '?'])),
            (_, Some(handle), _) => ("mention", handle.trim_end_matches(['.', '!', '?', ':'])),
            (.., Some((name, value))) if is_name(name) && !value.starts_with("//") => (name, value),
            _ => return Ok(phrase_of(word)),
        };
        let value = if value.is_empty() && self.text[self.at..].starts_with(QUOTES) {
            self.take_quoted()?.unwrap_or("")
        } else {
            value
        };
        match filters::condition(&name.to_lowercase(), value, self.zone) {
            Some(condition) => condition.map(Some).map_err(|reason| self.fault(start, format!("{name}: {reason}"))),
            None if value.is_empty() => Ok(phrase_of(word)),
            None => {
                Err(self.fault(start, format!("there is no field {name:?} (put it in quotes to search for the words)")))
            }
        }
    }

    fn rest(&mut self) -> &'a str {
        self.at = self.text.len() - self.text[self.at..].trim_start().len();
        &self.text[self.at..]
    }

    fn next_word(&mut self) -> &'a str {
        let rest = self.rest();
        let ends = |c: char| {
            c.is_whitespace() || c == '(' || c == ')' || QUOTES.contains(&c) || (self.comma_is_or && c == ',')
        };
        &rest[..rest.find(ends).unwrap_or(rest.len())]
    }

    fn ends_group(&mut self) -> bool {
        let rest = self.rest();
        rest.is_empty()
            || rest.starts_with(')')
            || (self.comma_is_or && rest.starts_with(','))
            || self.next_word() == "OR"
    }

    fn take_sign(&mut self, sign: char) -> bool {
        let is_next = self.rest().starts_with(sign);
        self.at += usize::from(is_next);
        is_next
    }

    fn take_operator(&mut self, operator: &str) -> bool {
        let is_next = self.next_word() == operator;
        self.at += if is_next { operator.len() } else { 0 };
        is_next
    }

    fn take_quoted(&mut self) -> Result<Option<&'a str>, Malformed> {
        let Some(inside) = self.rest().strip_prefix(QUOTES) else { return Ok(None) };
        let (quoted, after) = inside.split_once(QUOTES).ok_or_else(|| self.fault(self.at, "a quote is not closed"))?;
        self.at = self.text.len() - after.len();
        Ok(Some(quoted))
    }

    fn fault(&self, at: usize, reason: impl Into<String>) -> Malformed {
        Malformed { position: self.text[..at].chars().count() + 1, reason: reason.into() }
    }
}

fn phrase_of(text: &str) -> Option<Query> {
    Some(words::joined(text)).filter(|words| !words.is_empty()).map(Query::Words)
}

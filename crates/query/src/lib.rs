//! The query tree, its parser and its in-memory matcher. Both indexes, the live feed and `--track` evaluate this tree.

mod fields;
mod filters;
mod parser;
mod when;

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use shared_model::{Tweet, words};

pub use fields::{Keyword, Number, key};
pub use filters::{FILTERS, Filters};
pub use parser::{Malformed, parse, parse_track};
pub use when::time_zone;

#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// With no parts, it matches every tweet.
    And(Vec<Query>),
    /// With no parts, it matches none.
    Or(Vec<Query>),
    Not(Box<Query>),
    /// Folded words that follow one another in the text, with one space between them.
    Words(String),
    /// The field has one of these values, in the form that [`Keyword::values`] gives.
    AnyOf(Keyword, Vec<String>),
    Range(Number, RangeInclusive<i64>),
}

impl Query {
    pub const ALL: Self = Self::And(Vec::new());

    pub fn and(self, other: Self) -> Self {
        match self {
            Self::And(parts) if parts.is_empty() => other,
            this => Self::And(vec![this, other]),
        }
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// How many words and conditions it has.
    fn size(&self) -> usize {
        match self {
            Self::And(parts) | Self::Or(parts) => parts.iter().map(Self::size).sum(),
            Self::Not(part) => part.size(),
            Self::Words(phrase) => phrase.split(' ').count(),
            Self::AnyOf(..) | Self::Range(..) => 1,
        }
    }

    /// Whether any of its words and conditions passes the test.
    pub fn has_part(&self, test: &impl Fn(&Self) -> bool) -> bool {
        match self {
            Self::And(parts) | Self::Or(parts) => parts.iter().any(|part| part.has_part(test)),
            Self::Not(part) => part.has_part(test),
            leaf => test(leaf),
        }
    }

    pub fn matches(&self, candidate: &Candidate) -> bool {
        match self {
            Self::And(parts) => parts.iter().all(|part| part.matches(candidate)),
            Self::Or(parts) => parts.iter().any(|part| part.matches(candidate)),
            Self::Not(part) => !part.matches(candidate),
            Self::Words(phrase) => candidate.has_phrase(phrase),
            Self::AnyOf(field, wanted) => {
                field.values(&candidate.tweet).iter().any(|value| wanted.iter().any(|w| w == value))
            }
            Self::Range(field, range) => field.value(&candidate.tweet).is_some_and(|value| range.contains(&value)),
        }
    }
}

/// A tweet whose text is split at most once, however many queries ask about it.
pub struct Candidate {
    pub tweet: Tweet,
    words: OnceLock<String>,
}

impl Candidate {
    pub fn new(tweet: Tweet) -> Self {
        Self { tweet, words: OnceLock::new() }
    }

    fn has_phrase(&self, phrase: &str) -> bool {
        let words = self.words.get_or_init(|| format!(" {} ", words::joined(&self.tweet.text)));
        words.contains(&format!(" {phrase} "))
    }
}

//! The records on the topics, and the one rule for splitting text into words. No I/O.

mod language;
pub mod markup;
mod record;
mod time;
mod tweet;
pub mod words;

pub use language::language;
pub use record::{Deletion, MAX_TEXT_BYTES, Record, is_valid_id};
pub use time::Time;
pub use tweet::{Author, Entity, EntityType, Geo, Kind, Label, Metrics, Referenced, Sentiment, Tweet};

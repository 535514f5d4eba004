use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::{Time, Tweet};

/// Room for X's longest posts: 25,000 characters of four bytes.
pub const MAX_TEXT_BYTES: usize = 100_000;
const MAX_ID_BYTES: usize = 200;
const MAX_NAME_BYTES: usize = 4096;
const MAX_LIST_BYTES: usize = 100_000;
/// The indexes add counts up as doubles, which are exact below this.
const MAX_COUNT: u64 = 1 << 53;

/// One message on a topic.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[expect(clippy::large_enum_variant, reason = "most records are tweets, so boxing them would only add work")]
pub enum Record {
    Tweet(Tweet),
    Delete(Deletion),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deletion {
    pub id: String,
    pub observed_at: Time,
}

impl Record {
    /// The version of the record format, on the topics and in the lake.
    pub const SCHEMA: u32 = 1;
    /// A deletion outranks every copy of its tweet.
    pub const DELETED: u64 = 1 << 52;

    pub fn deletion(id: impl Into<String>, observed_at: Time) -> Self {
        Self::Delete(Deletion { id: id.into(), observed_at })
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Tweet(tweet) => &tweet.id,
            Self::Delete(deletion) => &deletion.id,
        }
    }

    pub fn version(&self) -> u64 {
        self.tweet().map_or(Self::DELETED, Tweet::version)
    }

    pub fn tweet(&self) -> Option<&Tweet> {
        match self {
            Self::Tweet(tweet) => Some(tweet),
            Self::Delete(_) => None,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        #[derive(Serialize)]
        struct Stamped<'a> {
            schema: u32,
            #[serde(flatten)]
            record: &'a Record,
        }
        let mut bytes = Vec::with_capacity(1024);
        serde_json::to_writer(&mut bytes, &Stamped { schema: Self::SCHEMA, record: self })
            .expect("a record is plain data");
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stamp {
            schema: u32,
            #[serde(rename = "type")]
            kind: String,
        }
        // Two passes are quicker than serde's tagged enums, which copy every field first.
        let text = str::from_utf8(bytes).context("the record is not UTF-8")?;
        let stamp: Stamp = serde_json::from_str(text).context("not a record")?;
        let (found, known) = (stamp.schema, Self::SCHEMA);
        ensure!(found == known, "the record has schema {found}, and this release reads {known}");
        let record = match stamp.kind.as_str() {
            "tweet" => Self::Tweet(serde_json::from_str(text).context("not a tweet")?),
            "delete" => Self::Delete(serde_json::from_str(text).context("not a deletion")?),
            other => bail!("unknown record type {other:?}"),
        };
        record.check()?;
        Ok(record)
    }

    /// Refuses what a topic, an index or the lake could not hold.
    pub fn check(&self) -> Result<()> {
        ensure!(is_valid_id(self.id()), "the id must be 1 to {MAX_ID_BYTES} letters, digits or signs from `:._-`");
        let Self::Tweet(tweet) = self else { return Ok(()) };
        ensure!(tweet.text.len() <= MAX_TEXT_BYTES, "the text is over the limit of {MAX_TEXT_BYTES} bytes");
        for time in [tweet.created_at, Some(tweet.observed_at)].into_iter().flatten() {
            ensure!((0..=Time::LAST_MILLIS).contains(&time.millis()), "the time {time} is outside 1970 to 9000");
        }
        for list in [&tweet.hashtags, &tweet.mentions, &tweet.urls, &tweet.terms] {
            let bytes: usize = list.iter().map(|item| item.len() + 1).sum();
            ensure!(bytes <= MAX_LIST_BYTES, "a list of hashtags, mentions or links is over {MAX_LIST_BYTES} bytes");
        }

        let mut names = vec![&tweet.platform, &tweet.url, &tweet.lang, &tweet.model];
        let metrics = &tweet.metrics;
        let mut counts = vec![metrics.likes, metrics.reposts, metrics.replies, metrics.quotes];
        if let Some(author) = &tweet.author {
            names.extend([&author.id, &author.handle, &author.name]);
            counts.extend([author.followers, author.following, author.tweets]);
        }
        if let Some(referenced) = &tweet.referenced {
            names.extend([&referenced.id, &referenced.author_handle]);
            counts.push(referenced.reposts);
        }
        if let Some(geo) = &tweet.geo {
            names.extend([&geo.place, &geo.country]);
        }
        let entities = tweet.entities.iter().flatten().map(|entity| &entity.text);
        let listed = tweet.hashtags.iter().chain(&tweet.mentions).chain(&tweet.terms).chain(entities);
        let mut names = names.into_iter().flatten().chain(listed);
        ensure!(names.all(|name| name.len() <= MAX_NAME_BYTES), "a name is over the limit of {MAX_NAME_BYTES} bytes");
        ensure!(counts.into_iter().flatten().all(|count| count < MAX_COUNT), "a count is over {MAX_COUNT}");
        Ok(())
    }
}

pub fn is_valid_id(id: &str) -> bool {
    id.len() <= MAX_ID_BYTES
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":._-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tweet(millis: i64, truncated: bool) -> Record {
        let observed_at = Time::from_millis(millis).unwrap();
        Record::Tweet(Tweet { id: "7".into(), text: "tea".into(), observed_at, truncated, ..Tweet::default() })
    }

    #[test]
    fn the_wire_form_is_stamped_and_leaves_out_the_unknown() {
        let wire = r#"{"schema":1,"type":"tweet","id":"7","kind":"original","observed_at":"1970-01-01T00:00:01.250Z","text":"tea","metrics":{},"hashtags":[],"mentions":[],"urls":[],"terms":[]}"#;
        assert_eq!(String::from_utf8(tweet(1250, false).encode()).unwrap(), wire);
        assert_eq!(Record::decode(wire.as_bytes()).unwrap(), tweet(1250, false));

        let wire = br#"{"schema":1,"type":"delete","id":"7","observed_at":"1970-01-01T00:00:00Z"}"#;
        assert_eq!(Record::deletion("7", Time::default()).encode(), wire);
    }

    #[test]
    fn whole_text_then_time_then_deletion_decide_the_version() {
        let rising = [tweet(1, true), tweet(4e12 as i64, true), tweet(1, false), tweet(4e12 as i64, false)];
        assert!(rising.is_sorted_by(|a, b| a.version() < b.version()));
        assert!(rising[3].version() < Record::deletion("7", Time::default()).version());
    }

    #[test]
    fn what_cannot_be_stored_is_refused_with_a_reason() {
        for (wire, reason) in [
            (&br#"{"schema":2,"type":"tweet"}"#[..], "schema 2"),
            (br#"{"schema":1,"type":"like"}"#, "unknown record type"),
            (br#"{"schema":1,"type":"delete","id":"a/b","observed_at":"2020-01-01T00:00:00Z"}"#, "the id"),
            (b"\xff", "UTF-8"),
            (b"", "not a record"),
        ] {
            assert!(Record::decode(wire).unwrap_err().to_string().contains(reason), "{reason}");
        }
    }
}

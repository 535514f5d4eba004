use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Time;

/// A short post from any platform. What is unknown is absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Tweet {
    /// Safe in a URL path. An X id is its digits; the others carry a prefix.
    pub id: String,
    /// `x`, `bluesky` or `mastodon`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    #[serde(default)]
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
    /// When this copy was captured or edited. It decides which of two copies is kept.
    pub observed_at: Time,
    /// As declared, else as detected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lang: Option<String>,
    /// Plain and unescaped. A repost carries the text of its original.
    pub text: String,
    /// The source cut the text short.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<Author>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub referenced: Option<Referenced>,
    #[serde(default)]
    pub metrics: Metrics,
    /// In lower case, without `#`.
    #[serde(default)]
    pub hashtags: Vec<String>,
    /// In lower case, without `@`.
    #[serde(default)]
    pub mentions: Vec<String>,
    /// Expanded where the source gives that.
    #[serde(default)]
    pub urls: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub geo: Option<Geo>,
    /// Absent for a language that the model does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sentiment: Option<Sentiment>,
    /// Absent for a language that the model does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entities: Option<Vec<Entity>>,
    /// The distinct words of the text, without stop words, links and handles.
    #[serde(default)]
    pub terms: Vec<String>,
    /// The model that gave `sentiment` and `entities`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Tweet {
    /// Orders the copies of one tweet: whole text beats cut text, then the later capture wins.
    /// A copy replaces one of the same version, so that a new analysis lands.
    pub fn version(&self) -> u64 {
        const WHOLE_TEXT: u64 = 1 << 50;
        self.observed_at.millis().max(0) as u64 + if self.truncated { 0 } else { WHOLE_TEXT }
    }

    /// The id of the tweet whose text this one repeats.
    pub fn repost_of(&self) -> Option<&str> {
        self.referenced.as_ref().filter(|_| self.kind == Kind::Repost)?.id.as_deref()
    }

    pub fn handle(&self) -> Option<&str> {
        self.author.as_ref()?.handle.as_deref()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Original,
    Reply,
    Quote,
    Repost,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Original, Self::Reply, Self::Quote, Self::Repost];

    pub fn name(self) -> &'static str {
        match self {
            Self::Original => "original",
            Self::Reply => "reply",
            Self::Quote => "quote",
            Self::Repost => "repost",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Author {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub followers: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub following: Option<u64>,
    /// How many posts the account has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tweets: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
}

/// The tweet that was reposted, quoted or answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Referenced {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author_handle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reposts: Option<u64>,
}

/// Counts of this tweet itself, not of one that it reposts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Metrics {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reposts: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replies: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quotes: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Geo {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lat: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lon: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub country: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sentiment {
    pub label: Label,
    /// P(positive) − P(negative).
    pub score: f64,
    /// The probability that the label is right.
    pub confidence: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    Negative,
    Neutral,
    Positive,
}

impl Label {
    pub const ALL: [Self; 3] = [Self::Negative, Self::Neutral, Self::Positive];

    pub fn name(self) -> &'static str {
        match self {
            Self::Negative => "negative",
            Self::Neutral => "neutral",
            Self::Positive => "positive",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Entity {
    pub text: String,
    #[serde(rename = "type")]
    pub kind: EntityType,
    /// In code points of the tweet's text.
    pub start: u32,
    /// Exclusive.
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum EntityType {
    Person,
    Organization,
    Location,
}

impl EntityType {
    pub const ALL: [Self; 3] = [Self::Person, Self::Organization, Self::Location];

    pub fn name(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Organization => "organization",
            Self::Location => "location",
        }
    }
}

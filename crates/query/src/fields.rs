//! What a query can ask about a tweet. The matcher and both indexes take their values from here.

use std::borrow::Cow;

use shared_model::words::fold;
use shared_model::{Kind, Tweet};

/// Keys longer than this are cut, since the indexes limit a key's size.
const MAX_KEY_CHARS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Id,
    Platform,
    Kind,
    Lang,
    Sentiment,
    Country,
    /// Folded, for matching. The fields without `Key` are as written, for showing.
    AuthorKey,
    HashtagKey,
    EntityKey,
    Author,
    Hashtag,
    Entity,
    Mention,
    Term,
    RepostOf,
    /// The handle and id of the tweet whose reposts this one counts, with a space between them.
    Original,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    CreatedAt,
    /// `created_at`, or else `observed_at`.
    SortTime,
    /// Orders tweets that are otherwise level.
    Tiebreak,
    Followers,
    Following,
    Likes,
    Reposts,
    /// How often the [`Keyword::Original`] had been reposted.
    OriginalReposts,
}

impl Keyword {
    pub const ALL: [Self; 16] = [
        Self::Id,
        Self::Platform,
        Self::Kind,
        Self::Lang,
        Self::Sentiment,
        Self::Country,
        Self::AuthorKey,
        Self::HashtagKey,
        Self::EntityKey,
        Self::Author,
        Self::Hashtag,
        Self::Entity,
        Self::Mention,
        Self::Term,
        Self::RepostOf,
        Self::Original,
    ];

    pub fn values(self, tweet: &Tweet) -> Vec<Cow<'_, str>> {
        fn plain<'a>(values: impl IntoIterator<Item = &'a str>) -> Vec<Cow<'a, str>> {
            values.into_iter().map(Cow::Borrowed).collect()
        }
        let keys = |field: Self| field.values(tweet).iter().map(|value| Cow::Owned(key(value))).collect();
        let mut values = match self {
            Self::Id => plain([tweet.id.as_str()]),
            Self::Platform => plain(tweet.platform.as_deref()),
            Self::Kind => plain([tweet.kind.name()]),
            Self::Lang => plain(tweet.lang.as_deref()),
            Self::Sentiment => plain(tweet.sentiment.map(|sentiment| sentiment.label.name())),
            Self::Country => plain(tweet.geo.as_ref().and_then(|geo| geo.country.as_deref())),
            Self::AuthorKey => keys(Self::Author),
            Self::HashtagKey => keys(Self::Hashtag),
            Self::EntityKey => keys(Self::Entity),
            Self::Author => plain(tweet.handle()),
            Self::Hashtag => plain(tweet.hashtags.iter().map(String::as_str)),
            Self::Entity => plain(tweet.entities.iter().flatten().map(|entity| entity.text.as_str())),
            Self::Mention => plain(tweet.mentions.iter().map(String::as_str)),
            Self::Term => plain(tweet.terms.iter().map(String::as_str)),
            Self::RepostOf => plain(tweet.repost_of()),
            Self::Original => {
                original(tweet).map(|(handle, id, _)| format!("{handle} {id}").into()).into_iter().collect()
            }
        };
        values.sort_unstable();
        values.dedup();
        values
    }
}

impl Number {
    pub const ALL: [Self; 8] = [
        Self::CreatedAt,
        Self::SortTime,
        Self::Tiebreak,
        Self::Followers,
        Self::Following,
        Self::Likes,
        Self::Reposts,
        Self::OriginalReposts,
    ];

    /// Never negative. Times are in milliseconds.
    pub fn value(self, tweet: &Tweet) -> Option<i64> {
        let count = match self {
            Self::CreatedAt => return tweet.created_at.map(|time| time.millis()),
            Self::SortTime => return Some(tweet.created_at.unwrap_or(tweet.observed_at).millis()),
            Self::Tiebreak => return Some(tiebreak(&tweet.id)),
            Self::Followers => tweet.author.as_ref()?.followers,
            Self::Following => tweet.author.as_ref()?.following,
            Self::Likes => tweet.metrics.likes,
            Self::Reposts => tweet.metrics.reposts,
            Self::OriginalReposts => original(tweet).map(|(.., reposts)| reposts),
        };
        count.map(|count| count as i64)
    }
}

/// The form in which authors, hashtags and entities are matched.
pub fn key(value: &str) -> String {
    fold(value).chars().take(MAX_KEY_CHARS).collect()
}

/// A repost tells how often its original was reposted, and any other tweet tells that of itself.
fn original(tweet: &Tweet) -> Option<(&str, &str, u64)> {
    if tweet.kind == Kind::Repost {
        let original = tweet.referenced.as_ref()?;
        Some((original.author_handle.as_deref()?, original.id.as_deref()?, original.reposts?))
    } else {
        Some((tweet.handle()?, &tweet.id, tweet.metrics.reposts.filter(|&reposts| reposts > 0)?))
    }
}

/// An X id rises with time. Any other id gives its FNV-1a hash, which is stored and so must never change.
fn tiebreak(id: &str) -> i64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    id.parse().unwrap_or_else(|_| (id.bytes().fold(0xcbf2_9ce4_8422_2325, step) >> 1) as i64)
}

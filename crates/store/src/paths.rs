//! Where each field lies in an index. Those under `keys.` are derived; the others are the record's own.

use query::{Keyword, Number};

pub const WORDS: &str = "keys.words";
pub const STORED_AT: &str = "keys.stored_at";
pub const DELETED: &str = "deleted";

pub fn keyword(field: Keyword) -> &'static str {
    match field {
        Keyword::Id => "id",
        Keyword::Platform => "platform",
        Keyword::Kind => "kind",
        Keyword::Lang => "lang",
        Keyword::Sentiment => "sentiment.label",
        Keyword::Country => "geo.country",
        Keyword::AuthorKey => "keys.author",
        Keyword::HashtagKey => "keys.hashtags",
        Keyword::EntityKey => "keys.entities",
        Keyword::Author => "author.handle",
        Keyword::Hashtag => "hashtags",
        Keyword::Entity => "entities.text",
        Keyword::Mention => "mentions",
        Keyword::Term => "terms",
        Keyword::RepostOf => "keys.repost_of",
        Keyword::Original => "keys.original",
    }
}

pub fn number(field: Number) -> &'static str {
    match field {
        Number::CreatedAt => "keys.created_at",
        Number::SortTime => "keys.sort_time",
        Number::Tiebreak => "keys.tiebreak",
        Number::Followers => "author.followers",
        Number::Following => "author.following",
        Number::Likes => "metrics.likes",
        Number::Reposts => "metrics.reposts",
        Number::OriginalReposts => "keys.original_reposts",
    }
}

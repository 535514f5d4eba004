//! Named filters. They are the API's parameters, the options of `export`, and the `field:value` parts of a query.

use jiff::tz::TimeZone;
use shared_model::{Kind, Label, language};

use crate::{Keyword, Number, Query, key, parser, when};

const MAX_VALUES: usize = 200;

/// The name of each filter that every read takes, and what it does.
pub const FILTERS: [(&str, &str); 13] = [
    ("q", r#"Words, "phrases", AND, OR, NOT or -, brackets, #tag, @mention and field:value"#),
    ("from", "Created at or after this time: 2027-01-02, 2027-01-02T10:00:00Z or now-15m"),
    ("to", "Created before this time"),
    ("tz", "The time zone of dates and of timeline buckets, such as Europe/Paris. The default is UTC"),
    ("sentiment", "negative, neutral, positive or unscored. A comma means OR, here and below"),
    ("lang", "A language code, such as en"),
    ("platform", "x, bluesky or mastodon"),
    ("kind", "original, reply, quote or repost"),
    ("author", "A handle"),
    ("hashtag", "A hashtag"),
    ("entity", "A person, organization or location, as the model found it"),
    ("min_followers", "The author has at least this many followers"),
    ("min_following", "The author follows at least this many accounts"),
];

/// What a reader asked for.
#[derive(Clone, Debug)]
pub struct Filters {
    pub query: Query,
    pub zone: TimeZone,
    /// In milliseconds. The query has them too; a timeline spans them.
    pub from: Option<i64>,
    pub to: Option<i64>,
}

impl Filters {
    /// Every pair must hold. An empty value, as a form sends it, filters nothing. The error names the filter.
    pub fn parse(pairs: &[(String, String)]) -> Result<Self, String> {
        let mut filters = Self { query: Query::ALL, zone: TimeZone::UTC, from: None, to: None };
        let mut parts = Vec::new();
        let (zones, others): (Vec<_>, Vec<_>) = pairs.iter().partition(|(name, _)| name == "tz");
        for (name, value) in zones.into_iter().chain(others) {
            if FILTERS.iter().all(|(known, _)| known != name) {
                return Err(format!("{name}: unknown parameter"));
            }
            if !value.trim().is_empty() {
                parts.extend(filters.read(name, value).map_err(|reason| format!("{name}: {reason}"))?);
            }
        }
        if parts.iter().map(Query::size).sum::<usize>() > parser::MAX_TERMS {
            return Err(format!("the filters are over the limit of {} terms", parser::MAX_TERMS));
        }
        if filters.from.zip(filters.to).is_some_and(|(from, to)| from > to) {
            return Err("from: it is later than `to`".into());
        }
        filters.query = if parts.len() == 1 { parts.remove(0) } else { Query::And(parts) };
        Ok(filters)
    }

    fn read(&mut self, name: &str, value: &str) -> Result<Option<Query>, String> {
        let query = match name {
            "tz" => {
                self.zone = when::time_zone(value)?;
                return Ok(None);
            }
            "q" => parser::parse(value, &self.zone).map_err(|malformed| malformed.to_string())?,
            "from" => Query::Range(Number::CreatedAt, *self.from.insert(when::instant(value, &self.zone)?)..=i64::MAX),
            "to" => Query::Range(Number::CreatedAt, 0..=*self.to.insert(when::instant(value, &self.zone)?) - 1),
            _ => condition(name, value, &self.zone).unwrap_or_else(|| Err("unknown parameter".into()))?,
        };
        Ok(Some(query))
    }
}

/// The query for `name:value`, or `None` if no field has that name.
pub(crate) fn condition(name: &str, value: &str, zone: &TimeZone) -> Option<Result<Query, String>> {
    let values: Vec<&str> = value.split(',').map(str::trim).filter(|value| !value.is_empty()).collect();
    let any_of = |field, tidy: fn(&str) -> String| match values.len() {
        0 => Err("it needs a value".into()),
        1..=MAX_VALUES => Ok(Query::AnyOf(field, values.iter().map(|value| tidy(value)).collect())),
        _ => Err(format!("it is over the limit of {MAX_VALUES} values")),
    };
    let one_of = |field, names: &[&str]| match values.iter().find(|value| !names.contains(&&*value.to_lowercase())) {
        Some(value) => Err(format!("{value:?} is not one of {}", names.join(", "))),
        None => any_of(field, str::to_lowercase),
    };
    let at_least = |field| match value.trim().parse() {
        Ok(least @ 0..) => Ok(Query::Range(field, least..=i64::MAX)),
        _ => Err(format!("{value:?} is not a whole number from 0 up")),
    };
    Some(match name {
        "sentiment" => one_of(Keyword::Sentiment, &["negative", "neutral", "positive", "unscored"]).map(|labelled| {
            let scored = Query::AnyOf(Keyword::Sentiment, Label::ALL.map(|label| label.name().into()).into());
            let wants_unscored = values.iter().any(|value| value.eq_ignore_ascii_case("unscored"));
            if wants_unscored { Query::Or(vec![labelled, scored.negated()]) } else { labelled }
        }),
        "kind" | "is" => one_of(Keyword::Kind, &Kind::ALL.map(Kind::name)),
        "platform" => one_of(Keyword::Platform, &["x", "bluesky", "mastodon"]),
        "lang" => match values.iter().find(|code| language(code).is_none()) {
            Some(code) => Err(format!("{code:?} is not a language code such as en")),
            None => any_of(Keyword::Lang, |code| language(code).unwrap_or_default()),
        },
        "country" => any_of(Keyword::Country, str::to_uppercase),
        "id" => any_of(Keyword::Id, str::to_owned),
        "author" | "from" => any_of(Keyword::AuthorKey, |handle| key(handle.trim_start_matches('@'))),
        "mention" => any_of(Keyword::Mention, |handle| handle.trim_start_matches('@').to_lowercase()),
        "hashtag" => any_of(Keyword::HashtagKey, |tag| key(tag.trim_start_matches('#'))),
        // A name can hold a comma, so the whole value is tried too.
        "entity" if values.len() > 1 => any_of(Keyword::EntityKey, key)
            .map(|each| Query::Or(vec![each, Query::AnyOf(Keyword::EntityKey, vec![key(value)])])),
        "entity" => any_of(Keyword::EntityKey, key),
        "min_followers" => at_least(Number::Followers),
        "min_following" => at_least(Number::Following),
        "min_likes" => at_least(Number::Likes),
        "min_reposts" => at_least(Number::Reposts),
        "since" => when::instant(value, zone).map(|since| Query::Range(Number::CreatedAt, since..=i64::MAX)),
        "until" => when::instant(value, zone).map(|until| Query::Range(Number::CreatedAt, 0..=until - 1)),
        _ => return None,
    })
}

//! The columns of a flat export.

use std::borrow::Cow;

use shared_model::{Time, Tweet};

#[derive(Debug, serde::Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Text(Cow<'a, str>),
    Count(u64),
    Decimal(f64),
    Time(Time),
    Flag(bool),
}

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub name: &'static str,
    pub read: fn(&Tweet) -> Option<Cell<'_>>,
}

const fn column(name: &'static str, read: fn(&Tweet) -> Option<Cell<'_>>) -> Column {
    Column { name, read }
}

fn text(value: &str) -> Option<Cell<'_>> {
    Some(Cell::Text(value.into()))
}

fn list(items: &[impl std::borrow::Borrow<str>], separator: &str) -> Option<Cell<'static>> {
    (!items.is_empty()).then(|| Cell::Text(items.join(separator).into()))
}

pub const ALL: [Column; 36] = [
    column("id", |t| text(&t.id)),
    column("created_at", |t| t.created_at.map(Cell::Time)),
    column("author_handle", |t| text(t.handle()?)),
    column("text", |t| text(&t.text)),
    column("sentiment", |t| text(t.sentiment?.label.name())),
    column("sentiment_score", |t| Some(Cell::Decimal(t.sentiment?.score))),
    column("sentiment_confidence", |t| Some(Cell::Decimal(t.sentiment?.confidence))),
    column("entities", |t| list(&t.entities.as_ref()?.iter().map(|entity| &*entity.text).collect::<Vec<_>>(), "; ")),
    column("hashtags", |t| list(&t.hashtags, " ")),
    column("mentions", |t| list(&t.mentions, " ")),
    column("likes", |t| t.metrics.likes.map(Cell::Count)),
    column("reposts", |t| t.metrics.reposts.map(Cell::Count)),
    column("replies", |t| t.metrics.replies.map(Cell::Count)),
    column("quotes", |t| t.metrics.quotes.map(Cell::Count)),
    column("lang", |t| text(t.lang.as_ref()?)),
    column("platform", |t| text(t.platform.as_ref()?)),
    column("kind", |t| text(t.kind.name())),
    column("url", |t| text(t.url.as_ref()?)),
    column("urls", |t| list(&t.urls, " ")),
    column("author_id", |t| text(t.author.as_ref()?.id.as_ref()?)),
    column("author_name", |t| text(t.author.as_ref()?.name.as_ref()?)),
    column("author_followers", |t| t.author.as_ref()?.followers.map(Cell::Count)),
    column("author_following", |t| t.author.as_ref()?.following.map(Cell::Count)),
    column("author_tweets", |t| t.author.as_ref()?.tweets.map(Cell::Count)),
    column("author_verified", |t| t.author.as_ref()?.verified.map(Cell::Flag)),
    column("referenced_id", |t| text(t.referenced.as_ref()?.id.as_ref()?)),
    column("referenced_author_handle", |t| text(t.referenced.as_ref()?.author_handle.as_ref()?)),
    column("referenced_reposts", |t| t.referenced.as_ref()?.reposts.map(Cell::Count)),
    column("lat", |t| t.geo.as_ref()?.lat.map(Cell::Decimal)),
    column("lon", |t| t.geo.as_ref()?.lon.map(Cell::Decimal)),
    column("place", |t| text(t.geo.as_ref()?.place.as_ref()?)),
    column("country", |t| text(t.geo.as_ref()?.country.as_ref()?)),
    column("terms", |t| list(&t.terms, " ")),
    column("truncated", |t| Some(Cell::Flag(t.truncated))),
    column("observed_at", |t| Some(Cell::Time(t.observed_at))),
    column("model", |t| text(t.model.as_ref()?)),
];

/// The columns with these comma-separated names, in that order.
pub fn named(names: &str) -> Result<Vec<Column>, String> {
    let mut chosen: Vec<Column> = Vec::new();
    for name in names.split(',').map(str::trim) {
        let unknown = || format!("{name:?} is not one of {}", ALL.map(|column| column.name).join(", "));
        let column = ALL.into_iter().find(|column| column.name == name).ok_or_else(unknown)?;
        if chosen.iter().all(|earlier| earlier.name != name) {
            chosen.push(column);
        }
    }
    Ok(chosen)
}

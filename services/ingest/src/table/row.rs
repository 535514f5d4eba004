//! One row as a tweet.

use jiff::tz::TimeZone;
use shared_model::{Author, Kind, Metrics, Referenced, Time, Tweet};

use super::dates::{self, Day, DayOrder, Written, Zone};
use super::layout::Layout;
use super::names::Meaning::{self, *};
use super::values::{self, Id as Found};
use crate::item::{Item, time_in_x_id};
use crate::platforms::x;

const HOUR_MILLIS: i64 = 3_600_000;

/// How far east of UTC a clock can be: the half hours, and Nepal, Eucla and the Chatham Islands in winter and summer.
fn zone_minutes() -> impl Iterator<Item = i64> {
    (-900..=900).step_by(30).chain([345, 525, 765, 825])
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub layout: &'a Layout,
    pub cells: &'a [&'a str],
}

/// What a row tells of its time and its id, which is all that a file needs to settle its order of day and month.
pub struct Clues {
    written: Option<Written>,
    id: Option<Found>,
    id_time: Option<Time>,
    pub has_damaged_id: bool,
}

impl Clues {
    pub fn needs_day_order(&self) -> bool {
        self.written.is_some_and(|written| written.date(None).is_none())
    }

    pub fn day_order(&self) -> Option<DayOrder> {
        let written = self.written?;
        let Day::Numeric { day_first, month_first } = written.day else { return None };
        let fits = |date: Option<_>| {
            let time = date.and_then(|date| written.instant(date, &TimeZone::UTC));
            time.is_some_and(|time| {
                day_first.xor(month_first).is_some()
                    || self.id_time.is_some_and(|id| (id.millis() - time.millis()).abs() < 48 * HOUR_MILLIS)
            })
        };
        match (fits(day_first), fits(month_first)) {
            (true, false) => Some(DayOrder::DayFirst),
            (false, true) => Some(DayOrder::MonthFirst),
            _ => None,
        }
    }

    fn created_at(&self, order: Option<DayOrder>, zone: Option<&TimeZone>) -> Result<Option<Time>, &'static str> {
        let Some(written) = self.written else { return Ok(None) };
        let date = written.date(order).ok_or("has its day and month the other way round from the rest of the file")?;
        // An id holds the true time, which shows what zone a bare time was written in.
        if let (false, Some(id), Some(as_utc)) =
            (matches!(written.zone, Zone::Fixed(_)), self.id_time, written.instant(date, &TimeZone::UTC))
        {
            let ahead = id.millis() - as_utc.millis();
            // The written time may lack its seconds.
            let is_a_zone_apart = zone_minutes().any(|east| (-2000..62_000).contains(&(ahead + east * 60_000)));
            if is_a_zone_apart || (written.clock.is_none() && (-14 * HOUR_MILLIS..36 * HOUR_MILLIS).contains(&ahead)) {
                return Ok(Time::from_millis(id.millis() / 1000 * 1000));
            }
        }
        if written.zone == Zone::Unknown && zone.is_none() {
            return Err("names a time zone that is unknown or could be several; give it with --timezone");
        }
        Ok(written.instant(date, zone.unwrap_or(&TimeZone::UTC)))
    }
}

impl<'a> Row<'a> {
    fn all(self, meaning: Meaning) -> impl Iterator<Item = &'a str> {
        self.layout.columns(meaning).iter().filter_map(move |&column| values::filled(self.cells.get(column)?))
    }

    pub fn cell(self, meaning: Meaning) -> Option<&'a str> {
        self.all(meaning).next()
    }

    fn string(self, meaning: Meaning) -> Option<String> {
        self.cell(meaning).map(String::from)
    }

    fn count(self, meaning: Meaning) -> Option<u64> {
        self.all(meaning).find_map(values::count)
    }

    fn handle(self, meaning: Meaning) -> Option<String> {
        // pandas writes a whole user object into one cell.
        self.all(meaning).find(|cell| !cell.starts_with(['{', '['])).map(|handle| handle.trim_start_matches('@').into())
    }

    fn is_flagged(self, meaning: Meaning) -> bool {
        self.cell(meaning).and_then(values::flag) == Some(true)
    }

    fn list(self, meaning: Meaning) -> Vec<String> {
        self.cell(meaning).map(values::list).unwrap_or_default()
    }

    pub fn clues(self) -> Clues {
        let first_version = self.list(EditHistory).into_iter().next().and_then(|id| Found::parse(&id));
        let own = self
            .cell(Id)
            .filter(|id| self.layout.is_ours && id.bytes().all(|byte| byte.is_ascii_digit()))
            .map(|id| Found::Sure(id.into()));
        let mut ids: Vec<_> = first_version
            .into_iter()
            .chain(own)
            .chain(self.all(Id).chain(self.all(Url)).filter_map(Found::parse))
            .collect();
        let sure = ids.iter().position(|id| matches!(id, Found::Sure(_)));
        let has_damaged_id = sure.is_none() && ids.contains(&Found::Damaged);
        let id = (!ids.is_empty()).then(|| ids.swap_remove(sure.unwrap_or(0)));
        let id_time = if let Some(Found::Sure(id)) = &id { time_in_x_id(id) } else { None };
        let in_utc = |written| Written { zone: Zone::Fixed(jiff::tz::Offset::UTC), ..written };
        // A workbook cannot hold a zone, and ours are in UTC.
        let written = self.written().map(|written| {
            if self.layout.is_ours && written.zone == Zone::Unstated { in_utc(written) } else { written }
        });
        Clues { written, id, id_time, has_damaged_id }
    }

    /// The date, the time of day and the zone may each have a column.
    fn written(self) -> Option<Written> {
        let (cell, written) = self.all(CreatedAt).find_map(|cell| Some((cell, dates::parse(cell)?)))?;
        let clock = self.cell(TimeOfDay).filter(|_| written.clock.is_none());
        let zone = self.cell(Meaning::Zone).filter(|_| written.zone == Zone::Unstated);
        if clock.is_none() && zone.is_none() {
            return Some(written);
        }
        let joined =
            |zone: Option<&str>| dates::parse(&[cell, clock.unwrap_or_default(), zone.unwrap_or_default()].join(" "));
        joined(zone).or_else(|| joined(None)).or(Some(written))
    }

    /// The first text column that is not a row number.
    fn text(self) -> Option<&'a str> {
        let cells = || self.layout.columns(Text).iter().filter_map(|&column| self.cells.get(column).copied());
        cells().find(|cell| !cell.trim().bytes().all(|byte| byte.is_ascii_digit())).or_else(|| cells().next())
    }

    pub fn into_item(self, clues: Clues, order: Option<DayOrder>, zone: Option<&TimeZone>) -> Item {
        let has_id = matches!(clues.id, Some(Found::Sure(_)));
        let text = match self.text() {
            None if has_id => return Item::rejected("the row ends before its text"),
            // A post may be empty, but a row with no text, id or date is a total or a note.
            Some(text) if has_id || self.layout.is_flat || clues.written.is_some() || !text.trim().is_empty() => text,
            _ => return Item::Skipped,
        };
        let date = self.cell(CreatedAt).unwrap_or_default();
        let created_at = match clues.created_at(order, zone) {
            Ok(None) if !date.is_empty() && clues.id_time.is_none() && clues.written.is_none() => {
                Err("cannot be read; write it as 2021-03-25 14:07:09")
            }
            other => other,
        };
        let created_at = match created_at {
            Ok(created_at) => created_at,
            Err(fault) => return Item::rejected(format!("the date \"{date:.60}\" {fault}")),
        };
        let mut tweet = Tweet {
            id: clues.id.and_then(|id| id.confirmed(created_at)).unwrap_or_default(),
            created_at,
            lang: self.list(Lang).into_iter().next(),
            author: Some(self.author()),
            metrics: Metrics {
                likes: self.count(Likes),
                reposts: self.count(Reposts),
                replies: self.count(Replies),
                quotes: self.count(Quotes),
            },
            hashtags: self.list(Hashtags),
            mentions: self.list(Mentions),
            urls: self.list(Urls),
            geo: Some(self.geo()),
            ..Tweet::default()
        };
        self.take_reference(&mut tweet, text);
        self.take_platform(&mut tweet);
        self.take_text(&mut tweet, text);
        if tweet.kind == Kind::Repost && tweet.text.is_empty() {
            return Item::Skipped;
        }
        Item::tweet(tweet, self.cell(ObservedAt).and_then(dates::exact))
    }

    fn author(self) -> Author {
        Author {
            id: self.cell(AuthorId).and_then(|cell| match Found::parse(cell) {
                Some(Found::Sure(id) | Found::Early(id)) => Some(id),
                Some(Found::Damaged) => None,
                None => Some(cell.into()),
            }),
            handle: self
                .handle(Meaning::Author)
                .or_else(|| self.all(Url).find_map(x::handle_in_link).map(String::from)),
            name: self.string(AuthorName),
            followers: self.count(Followers),
            following: self.count(Following),
            tweets: self.count(AuthorTweets),
            verified: self.cell(Verified).and_then(values::flag),
        }
    }

    fn geo(self) -> shared_model::Geo {
        let pair = |meaning| {
            <[String; 2]>::try_from(self.list(meaning)).ok().map(|pair| pair.map(|number| values::decimal(&number)))
        };
        let apart = [Lat, Lon].map(|meaning| self.cell(meaning).and_then(values::decimal));
        let [lat, lon] = pair(LatLon).or(pair(LonLat).map(|[lon, lat]| [lat, lon])).unwrap_or(apart);
        x::located(
            lat,
            lon,
            self.string(Place).filter(|place| !place.starts_with('{')),
            self.string(Country).filter(|code| code.len() == 2),
        )
    }

    fn take_reference(self, tweet: &mut Tweet, text: &str) {
        let id = |meaning| match Found::parse(self.cell(meaning)?)? {
            Found::Sure(id) | Found::Early(id) => Some(id),
            Found::Damaged => None,
        };
        let is_named = |meaning| self.cell(meaning).and_then(Found::parse).is_some();
        let stated = self.cell(Meaning::Kind).map(str::to_lowercase);
        let looks_reposted = !self.layout.is_ours && x::reposted_handle(text).is_some();
        let (kind, of, author) = match stated.as_deref() {
            Some("repost" | "retweet") => (Kind::Repost, RepostOf, RepostedAuthor),
            _ if is_named(RepostOf) || looks_reposted || self.is_flagged(IsRepost) => {
                (Kind::Repost, RepostOf, RepostedAuthor)
            }
            _ if is_named(QuoteOf) || self.is_flagged(IsQuote) || stated.as_deref() == Some("quote") => {
                (Kind::Quote, QuoteOf, QuotedAuthor)
            }
            _ if is_named(ReplyTo)
                || self.is_flagged(IsReply)
                || self.cell(AnsweredAuthor).is_some()
                || stated.as_deref() == Some("reply") =>
            {
                (Kind::Reply, ReplyTo, AnsweredAuthor)
            }
            _ => return,
        };
        let author_handle = self.handle(author).or(self.handle(ReferencedAuthor));
        (tweet.kind, tweet.referenced) = (
            kind,
            Some(Referenced { id: id(of).or(id(ReferencedId)), author_handle, reposts: self.count(ReferencedReposts) }),
        );
        if kind == Kind::Repost {
            x::mark_repost(tweet, x::reposted_handle(text).map(String::from));
        }
    }

    fn take_platform(self, tweet: &mut Tweet) {
        if tweet.id.starts_with(|c: char| c.is_ascii_digit()) {
            return x::stamp(tweet);
        }
        tweet.url = self.all(Url).find(|url| url.starts_with("http")).map(String::from);
        let platform = match self.cell(Platform).map(str::to_lowercase).as_deref() {
            Some("x" | "twitter") => Some("x"),
            Some("mastodon") => Some("mastodon"),
            stated => (stated == Some("bluesky") || tweet.id.starts_with("bsky:")).then_some("bluesky"),
        };
        tweet.platform = platform.map(String::from);
    }

    fn take_text(self, tweet: &mut Tweet, text: &str) {
        let text = self.cell(RepostedText).filter(|_| tweet.kind == Kind::Repost).unwrap_or(text);
        tweet.text = match self.layout.has_json_text.then(|| serde_json::from_str(text).ok()).flatten() {
            Some(decoded) => decoded,
            None if self.layout.has_spelled_breaks => text.replace("\\n", "\n").replace("\\r", "\r"),
            None => text.into(),
        };
        if !self.layout.is_ours {
            // Saving on Windows changes the line ends inside cells too.
            tweet.text = tweet.text.replace("\r\n", "\n");
            if tweet.platform.as_deref().is_none_or(|platform| platform == "x") {
                tweet.text = x::unescape(std::mem::take(&mut tweet.text));
            }
        }
        let looks_cut = || x::ends_in_cut(text) || (x::reposted_handle(text).is_some() && x::is_cut_repost(text));
        tweet.truncated =
            self.cell(Truncated).and_then(values::flag).filter(|_| self.layout.is_ours).unwrap_or_else(looks_cut);
    }
}

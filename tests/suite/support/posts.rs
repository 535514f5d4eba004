//! Made-up posts.

use serde_json::{Value, json};
use shared_model::{
    Author, Entity, EntityType, Kind, Label, Metrics, Record, Referenced, Sentiment, Time, Tweet, markup,
};

/// 2026-03-28T00:00:00Z, the day before Europe's clocks go forward.
pub const START_MILLIS: i64 = 1_774_656_000_000;
pub const WORDS: [&str; 12] =
    ["tea", "Tea", "café", "cafe", "train", "late", "東京", "😀", "#NHS", "#Été", "#ete", "@mira"];

pub fn time(seconds: i64) -> Time {
    Time::from_millis(START_MILLIS + 1000 * seconds).unwrap()
}

/// An X id from `number` seconds after the start.
pub fn id(number: u64) -> String {
    (((START_MILLIS as u64 + 1000 * number - 1_288_834_974_657) << 22) + 1).to_string()
}

pub fn tweet(number: u64, text: &str) -> Tweet {
    let at = time(number as i64);
    Tweet {
        id: id(number),
        created_at: Some(at),
        observed_at: at,
        lang: Some("en".into()),
        text: text.into(),
        ..Tweet::default()
    }
}

pub fn repost(number: u64, original: &Tweet) -> Tweet {
    let referenced = Referenced { id: Some(original.id.clone()), ..Referenced::default() };
    Tweet { kind: Kind::Repost, referenced: Some(referenced), ..tweet(number, &original.text) }
}

pub fn deletion(number: u64) -> Record {
    Record::deletion(id(number), time(0))
}

pub fn lines(records: impl IntoIterator<Item = Record>) -> Vec<u8> {
    records.into_iter().flat_map(|record| [record.encode(), b"\n".into()]).flatten().collect()
}

pub fn numbered(numbers: std::ops::Range<u64>) -> Vec<u8> {
    lines(numbers.map(|number| Record::Tweet(tweet(number, &format!("Post number {number} is fine")))))
}

/// A post as X's v1.1 API gives it.
pub fn v1(number: u64, text: &str) -> Value {
    let created_at = time(number as i64).timestamp().strftime("%a %b %d %H:%M:%S +0000 %Y").to_string();
    let user = json!({"id_str": "44", "screen_name": "miraquill", "name": "Mira Quill", "followers_count": 12, "friends_count": 3});
    json!({"id_str": id(number), "created_at": created_at, "text": text, "lang": "en", "user": user, "retweet_count": 5, "favorite_count": 2})
}

/// Analysed tweets over three days, with every optional field both there and missing.
pub fn varied(count: u64) -> Vec<Tweet> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut one = |number| {
        let text: Vec<_> = (0..rng.usize(..6)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect();
        let mut tweet = tweet(number, &text.join([" ", ", "][rng.usize(..2)]));
        markup::complete(&mut tweet);
        let mut sometimes = |limit: u64| Some(rng.u64(..limit)).filter(|_| rng.u8(..5) > 0);
        tweet.created_at = sometimes(3 * 24 * 6).map(|slot| time(600 * slot as i64));
        tweet.metrics = Metrics { likes: sometimes(9), reposts: sometimes(4), ..Metrics::default() };
        tweet.author = sometimes(30).map(|n| Author {
            handle: Some(format!("User{n}")),
            followers: sometimes(1000),
            following: sometimes(9),
            ..Author::default()
        });
        tweet.sentiment =
            sometimes(3).map(|n| Sentiment { label: Label::ALL[n as usize], score: 0.5, confidence: 0.5 });
        let name = sometimes(4).map(|n| ["Leeds", "Leeds", "LEEDS", "São Paulo"][n as usize]);
        tweet.entities =
            name.map(|name| vec![Entity { text: name.into(), kind: EntityType::Location, start: 0, end: 1 }; 2]);
        tweet.lang = sometimes(2).map(|n| ["en", "fr"][n as usize].into());
        tweet.terms = sometimes(5).map(|n| format!("term{n}")).into_iter().collect();
        if number % 3 == 0 {
            let original = number % 20;
            (tweet.kind, tweet.metrics) = (Kind::Repost, Metrics::default());
            tweet.referenced = Some(Referenced {
                id: Some(format!("{original}")),
                author_handle: Some(format!("Star{}", original % 7)),
                reposts: sometimes(500),
            });
        }
        tweet
    };
    (0..count).map(&mut one).collect()
}

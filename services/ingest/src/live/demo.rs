//! Made-up posts about a made-up week: a day and a half of them at once, then more as time passes.

use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use serde::Deserialize;
use shared_model::{Author, Kind, Metrics, Record, Referenced, Time, Tweet};

use crate::item::Item;
use crate::outlet::{Outlet, Urgency};

pub(crate) const ID_PREFIX: &str = "demo:";
const HISTORY_MINUTES: i64 = 36 * 60;
const AUTHORS: usize = 400;

#[derive(Deserialize)]
struct Script {
    slots: std::collections::HashMap<String, Vec<String>>,
    stories: Vec<Story>,
    /// By language.
    foreign: Vec<(String, String)>,
}

/// A subject that people talk of all the time, and much more around its peak.
#[derive(Deserialize)]
struct Story {
    peak_hours_ago: f64,
    lines: Vec<String>,
}

struct Crowd {
    script: Script,
    rng: Rng,
    started: Time,
    recent: Vec<Tweet>,
}

/// Blocks until the stop is set.
pub fn run(outlet: &Outlet) -> Result<()> {
    let started = Time::now();
    let mut crowd = Crowd {
        script: serde_json::from_str(include_str!("demo.json"))?,
        rng: Rng::new(),
        started,
        recent: Vec::new(),
    };
    let mut history = Vec::new();
    for minutes_ago in (1..=HISTORY_MINUTES).rev() {
        let minute = started.millis() - minutes_ago * 60_000;
        let count = crowd.interest(minute).iter().sum::<f64>() * crowd.rng.f64();
        history.extend((0..count.round() as i64).filter_map(|place| crowd.post(minute + place * 1000)));
    }
    outlet.send(&history, Urgency::Live)?;
    while !outlet.stop.is_set() {
        outlet.send(&Vec::from_iter(crowd.post(Time::now().millis())), Urgency::Live)?;
        outlet.stop.sleep(Duration::from_millis(crowd.rng.u64(200..1600)));
    }
    Ok(())
}

impl Crowd {
    /// How much each story is talked of at that time.
    fn interest(&self, millis: i64) -> Vec<f64> {
        let hours_ago = (self.started.millis() - millis) as f64 / 3_600_000.0;
        let of = |story: &Story| match story.peak_hours_ago - hours_ago {
            early @ ..0.0 => 0.5 + 9.0 * (2.0 * early).exp(),
            late => 0.5 + 9.0 * (-late / 2.5).exp(),
        };
        self.script.stories.iter().map(of).collect()
    }

    fn post(&mut self, millis: i64) -> Option<Record> {
        let author = self.author();
        let reach = (author.followers? as f64).sqrt() * self.rng.f64().powi(3);
        let mut tweet = Tweet {
            id: format!("{ID_PREFIX}{millis}-{}", self.rng.u16(..)),
            created_at: Time::from_millis(millis),
            metrics: Metrics {
                likes: Some((3.0 * reach) as u64),
                reposts: Some((reach / 2.0) as u64),
                ..Metrics::default()
            },
            author: Some(author),
            ..Tweet::default()
        };
        match self.rng.choice(&self.recent).filter(|_| self.rng.u8(..100) < 15) {
            Some(original) => {
                let (id, author_handle) = (Some(original.id.clone()), original.handle().map(String::from));
                tweet.referenced =
                    Some(Referenced { id, author_handle, reposts: original.metrics.reposts.map(|count| count + 1) });
                (tweet.kind, tweet.text, tweet.lang) = (Kind::Repost, original.text.clone(), original.lang.clone());
            }
            None => {
                (tweet.lang, tweet.text) = self.text(millis).map(|(lang, text)| (Some(lang), text))?;
                self.recent.insert(0, tweet.clone());
                self.recent.truncate(30);
            }
        }
        if let Item::Record(record) = Item::tweet(tweet, None) { Some(record) } else { None }
    }

    fn text(&mut self, millis: i64) -> Option<(String, String)> {
        let interest = self.interest(millis);
        let mut pick = self.rng.f64() * interest.iter().sum::<f64>();
        let story = interest.iter().position(|share| {
            pick -= share;
            pick <= 0.0
        })?;
        let (lang, line) = match self.rng.u8(..100) {
            ..4 => self.rng.choice(&self.script.foreign)?.clone(),
            _ => ("en".into(), self.rng.choice(&self.script.stories[story].lines)?.clone()),
        };
        // Every second part of a line names a slot.
        let parts = line.split(['{', '}']).enumerate().map(|(place, part)| match place % 2 {
            0 => Some(part),
            _ => self.rng.choice(&self.script.slots[part]).map(String::as_str),
        });
        Some((lang, parts.collect::<Option<String>>()?.trim().into()))
    }

    fn author(&mut self) -> Author {
        let number = (AUTHORS as f64 * self.rng.f64().powi(2)) as usize;
        let mut own = Rng::with_seed(number as u64);
        let mut slot = |name: &str| own.choice(&self.script.slots[name]).cloned().unwrap_or_default();
        let (first, last) = (slot("first"), slot("last"));
        Author {
            handle: Some(format!("demo_{first}_{last}").to_lowercase()),
            name: Some(format!("{first} {last}")),
            followers: Some(20 + 90_000 / (number as u64 + 3) + own.u64(..300)),
            following: Some(own.u64(30..1500)),
            ..Author::default()
        }
    }
}

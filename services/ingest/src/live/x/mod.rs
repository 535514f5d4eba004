//! X's API v2: what its stream and its search share.

mod rules;
mod search;
mod stream;

use std::time::Duration;

use anyhow::{Result, anyhow};
use reqwest::{Method, RequestBuilder};
use runtime::Secret;
use shared_model::{Record, Time};
use tokio::sync::Mutex;
use url::Url;

use super::feed::{Feed, Setback};
use super::http::{self, Reply};
use super::ledger::Event;
use super::options::{FieldNames, SourceOptions};
use crate::platforms::json::Json;
use crate::platforms::x_v2;
pub use search::poll;
pub use stream::stream;

const SPENT: &str = "x spent";
const DAY_MILLIS: i64 = 86_400_000;

pub struct Api {
    address: Url,
    token: Secret,
    client: reqwest::Client,
    field_names: Option<FieldNames>,
    daily_budget: u64,
    /// Held while the amount spent is read and written.
    spending: Mutex<()>,
}

/// The posts of one page or stream line.
#[derive(Default)]
struct Posts {
    events: Vec<Event>,
    /// Those in `includes` too, as X may bill them.
    billed: u64,
}

impl Api {
    pub fn new(options: &SourceOptions, token: &Secret) -> Result<Self> {
        let (address, client) = (options.x_url.clone(), http::client(options.stall_timeout)?);
        let (field_names, daily_budget) = (options.x_field_names, options.x_daily_budget);
        Ok(Self { address, token: token.clone(), client, field_names, daily_budget, spending: Mutex::new(()) })
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        Ok(self.client.request(method, self.address.join(path)?).bearer_auth(self.token.reveal()))
    }

    fn fields(&self, usual: FieldNames) -> [(&'static str, &'static str); 4] {
        let [post, expansions] = match self.field_names.unwrap_or(usual) {
            FieldNames::Tweet => [
                ("tweet.fields", "created_at,author_id,lang,entities,public_metrics,referenced_tweets,note_tweet,geo"),
                ("expansions", "author_id,referenced_tweets.id,referenced_tweets.id.author_id,geo.place_id"),
            ],
            FieldNames::Post => [
                ("post.fields", "created_at,lang,entities,public_metrics,note_post,geo"),
                ("expansions", "author_id,referenced_posts,geo.place_id"),
            ],
        };
        [
            post,
            expansions,
            ("user.fields", "name,username,verified,public_metrics"),
            ("place.fields", "full_name,country_code"),
        ]
    }

    /// Adds to what today has cost, and gives what is left. It fails when nothing is.
    async fn spend(&self, feed: &Feed, posts: u64) -> Result<u64, Setback> {
        let _alone = self.spending.lock().await;
        let now = Time::now().millis();
        let today = format!("{} ", now / DAY_MILLIS);
        let spent =
            feed.note(SPENT).await?.and_then(|note| note.strip_prefix(&today)?.parse().ok()).unwrap_or(0) + posts;
        if posts > 0 {
            feed.save_note(SPENT, format!("{today}{spent}")).await?;
        }
        let advice = format!(
            "today's budget of {} posts is spent, so X is not read until midnight UTC; raise it with --x-daily-budget",
            self.daily_budget
        );
        let wait = Some(Duration::from_millis((DAY_MILLIS - now % DAY_MILLIS) as u64));
        self.daily_budget
            .checked_sub(spent)
            .filter(|&left| left > 0)
            .ok_or(Setback { wait, ..Setback::refused(advice) })
    }
}

impl Posts {
    /// X has matched these already, by the rule or the query.
    fn add(&mut self, reply: Json, is_ours: bool, feed: &Feed) {
        let data = reply.at("data");
        self.billed += (data.items().count()
            + usize::from(data.has("id"))
            + reply.first(&["includes.tweets", "includes.posts"]).items().count()) as u64;
        for item in x_v2::reply(reply).filter(|_| is_ours) {
            if let Some(Record::Tweet(tweet)) = feed.record(item) {
                self.events.push(Event::Post { is_wanted: feed.filter.wants_lang(&tweet), tweet, alias: None });
            }
        }
    }
}

/// What to do about a reply that is not a success. `failures` counts those in a row before it.
fn setback(reply: &Reply, failures: u32) -> Setback {
    let doubling = |first: u64, most: u64| Duration::from_secs((first << failures.min(10)).min(most));
    let said = reply.describe();
    match reply.status {
        401 => Setback::refused(
            "X refused the token; make a new bearer token in its developer console, and set TWEETPULSE_X_TOKEN",
        ),
        402 => Setback::refused("the X account is out of credit; buy more in its developer console"),
        403 => Setback::refused(format!(
            "X does not let this app use this endpoint; check its project and plan in the developer console ({said})"
        )),
        429 if reply.body.contains("usage-capped") => Setback::refused(
            "X's monthly cap is reached, which is not a rate limit; wait for the next month, or raise the cap",
        ),
        429 if reply.body.contains("TooManyConnections") => Setback::after(
            doubling(60, 960),
            "X allows one stream for each app, and another is open; stop whatever else uses this token",
        ),
        429 => Setback::after(reply.asked_wait().unwrap_or(doubling(60, 960)), "X limits our rate"),
        400 => Setback::refused(format!(
            "X refused the request; check the query, or try the other --x-field-names ({said})"
        )),
        500.. => Setback::after(doubling(5, 320), format!("X answered {said}")),
        _ => anyhow!("X answered {said}").into(),
    }
}

/// X's rule for a connection that fails: 250 ms more each time, up to 16 s.
fn network_wait(failures: u32) -> Duration {
    (Duration::from_millis(250) * failures).min(Duration::from_secs(16))
}

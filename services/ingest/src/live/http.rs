//! Requests to the networks.

use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::header::HeaderMap;
use reqwest::{Client, Response};
use shared_model::Time;

use crate::files::{MAX_RECORD_BYTES, TOO_LARGE};
use crate::platforms::json::{self, Json};

/// A wrong clock or header must not silence a source for long.
const LONGEST_WAIT: Duration = Duration::from_secs(16 * 60);

/// `stall` is the longest silence, not the longest request, so it suits streams too.
pub fn client(stall: Duration) -> Result<Client> {
    let builder = Client::builder().user_agent(concat!("tweetpulse/", env!("CARGO_PKG_VERSION")));
    // A redirect could take a token to another host.
    Ok(builder.redirect(reqwest::redirect::Policy::none()).connect_timeout(stall).read_timeout(stall).build()?)
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    pub async fn of(mut response: Response) -> Result<Self> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            ensure!(body.len() + chunk.len() <= MAX_RECORD_BYTES, TOO_LARGE);
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Self { status, headers, body: String::from_utf8_lossy(&body).into_owned() })
    }

    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn json<T>(&self, read: impl FnOnce(Json) -> T) -> Result<T> {
        let (mut read, mut result) = (Some(read), None);
        json::parse(&self.body, |value| result = result.take().or_else(|| Some(read.take()?(value))))
            .map_err(anyhow::Error::msg)?;
        result.ok_or_else(|| anyhow::anyhow!("the reply is empty"))
    }

    pub fn describe(&self) -> String {
        format!("HTTP {}: {:.300}", self.status, self.body.trim())
    }

    /// How long the server asks us to wait, in any of the three networks' ways.
    pub fn asked_wait(&self) -> Option<Duration> {
        asked_wait(|name| self.headers.get(name)?.to_str().ok())
    }
}

pub fn asked_wait<'a>(header: impl Fn(&str) -> Option<&'a str>) -> Option<Duration> {
    let until = |name| {
        let reset = header(name)?;
        let millis = reset
            .parse::<i64>()
            .map(|seconds| seconds.saturating_mul(1000))
            .or(reset.parse::<Time>().map(Time::millis))
            .ok()?;
        Some(Duration::from_millis(millis.saturating_sub(Time::now().millis()).max(0) as u64 + 1000))
    };
    let after = header("retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
    let wait =
        after.or_else(|| ["x-rate-limit-reset", "x-ratelimit-reset", "ratelimit-reset"].into_iter().find_map(until));
    wait.map(|wait| wait.clamp(Duration::from_secs(1), LONGEST_WAIT))
}

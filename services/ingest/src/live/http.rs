//! Requests to the networks.

use std::time::Duration;

use anyhow::{Result, ensure};
use axum::body::Bytes;
use futures::Stream;
use reqwest::header::HeaderMap;
use reqwest::{Client, Response};
use shared_model::Time;

use crate::files::{MAX_RECORD_BYTES, TOO_LARGE};
use crate::platforms::json::{self, Json};

/// A wrong clock or header must not silence a source for long.
const LONGEST_WAIT: Duration = Duration::from_secs(16 * 60);
pub const CHUNKS_AHEAD: usize = 128;

/// `stall` is the longest silence, not the longest request, so it suits streams too.
pub fn client(stall: Duration) -> Result<Client> {
    let builder = Client::builder().user_agent(concat!("tweetpulse/", env!("CARGO_PKG_VERSION")));
    // A redirect could take a token to another host.
    Ok(builder.redirect(reqwest::redirect::Policy::none()).connect_timeout(stall).read_timeout(stall).build()?)
}

/// Reads a stream while its caller is busy. The client alone hands over one chunk at a time, and servers send a chunk
/// for each post, so each post would wait for a write of its own.
pub fn read_ahead(mut response: Response) -> impl Stream<Item = reqwest::Result<Bytes>> {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(CHUNKS_AHEAD);
    tokio::spawn(async move {
        let reading = async {
            while let Some(chunk) = response.chunk().await.transpose() {
                let is_last = chunk.is_err();
                if sender.send(chunk).await.is_err() || is_last {
                    break;
                }
            }
        };
        // The connection must close as soon as its caller has gone: X allows only one.
        tokio::select! { () = reading => {}, () = sender.closed() => {} }
    });
    futures::stream::poll_fn(move |context| receiver.poll_recv(context))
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

#[cfg(test)]
mod tests {
    use futures::StreamExt;

    use super::*;

    #[tokio::test]
    async fn a_stream_is_read_while_its_caller_is_busy_and_closed_when_it_has_gone() {
        let (server, mut sent) = tokio::sync::mpsc::channel::<std::io::Result<&str>>(1);
        let body = reqwest::Body::wrap_stream(futures::stream::poll_fn(move |context| sent.poll_recv(context)));
        let mut arrivals = read_ahead(axum::http::Response::new(body).into()).ready_chunks(CHUNKS_AHEAD);
        let checks = async {
            for post in ["one", "two", "three"] {
                server.send(Ok(post)).await.unwrap();
            }
            drop(server.reserve().await);
            let together: Vec<_> = arrivals.next().await.unwrap().into_iter().flatten().collect();
            assert_eq!(together, ["one", "two", "three"]);
            drop(arrivals);
            server.closed().await;
        };
        tokio::time::timeout(Duration::from_secs(30), checks).await.unwrap();
    }
}

//! Part of `bench/run.py`. Python cannot read a thousand sockets fast enough.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use futures::StreamExt;
use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

const REQUESTS_PER_SECOND: u32 = 100;
const MARK: &str = "\"id\":\"hash:";

#[derive(Parser)]
struct Options {
    api: String,
    ingest: String,
    /// One post on each line
    texts: PathBuf,
    #[arg(long)]
    sockets: usize,
    #[arg(long)]
    rate: u32,
    #[arg(long)]
    seconds: u32,
    /// Delays are reported for each stretch of this many seconds
    #[arg(long)]
    window: u32,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    runtime::install_tls();
    let options = Options::parse();
    let texts = std::fs::read_to_string(&options.texts)?;
    let (requests, per_request) = (options.seconds * REQUESTS_PER_SECOND, options.rate / REQUESTS_PER_SECOND);
    let mut sockets = Vec::new();
    for _ in 0..options.sockets {
        let (address, config) = (
            format!("{}/api/v1/live", options.api.replace("http", "ws")),
            WebSocketConfig::default().read_buffer_size(8192),
        );
        sockets.push(tokio_tungstenite::connect_async_with_config(address, Some(config), true).await?.0);
    }

    // Delays count from when a request was due, so a server that holds up the sender cannot hide that.
    let start = Instant::now() + Duration::from_millis(200);
    let due = move |request: u32| start + Duration::from_secs(1) * request / REQUESTS_PER_SECOND;
    let listen = move |mut socket: tokio_tungstenite::WebSocketStream<_>| async move {
        let mut delays = Vec::new();
        while delays.len() < (requests * per_request) as usize {
            let Ok(Some(Ok(frame))) = timeout(Duration::from_secs(10), socket.next()).await else { break };
            let request =
                frame.to_text().ok().and_then(|text| text.split_once(MARK)?.1.split_once('-')?.0.parse().ok());
            delays.extend(request.map(|request| (request, due(request).elapsed().as_secs_f32() * 1000.0)));
        }
        delays
    };
    let listeners: Vec<_> = sockets.into_iter().map(|socket| tokio::spawn(listen(socket))).collect();

    let (client, mut texts) = (reqwest::Client::new(), texts.lines().cycle());
    let mut sending = futures::stream::iter(0..requests)
        .then(async |request| {
            sleep_until(due(request)).await;
            request
        })
        .map(|request| {
            let post = |place| json!({"id": format!("hash:{request}-{place}"), "text": texts.next(), "lang": "en"});
            client
                .post(format!("{}/api/v1/ingest", options.ingest))
                .json(&(0..per_request).map(post).collect::<Vec<_>>())
                .send()
        })
        .buffer_unordered(64)
        .boxed_local();
    while let Some(reply) = sending.next().await {
        reply?.error_for_status().context("a push was refused")?;
    }

    let arrivals = futures::future::try_join_all(listeners).await?.concat();
    let requests_per_window = options.window * REQUESTS_PER_SECOND;
    for first in (0..requests).step_by(requests_per_window as usize) {
        let window = first..requests.min(first + requests_per_window);
        let mut delays: Vec<_> =
            arrivals.iter().filter(|(request, _)| window.contains(request)).map(|&(_, delay)| delay).collect();
        delays.sort_by(f32::total_cmp);
        let missing = options.sockets * window.len() * per_request as usize - delays.len();
        let (p50, p99) = (delays.get(delays.len() / 2), delays.get(delays.len() * 99 / 100));
        println!(
            "{}",
            json!({"from_second": first / REQUESTS_PER_SECOND, "p50_ms": p50, "p99_ms": p99, "missing": missing})
        );
    }
    Ok(())
}

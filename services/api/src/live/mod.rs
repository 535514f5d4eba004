//! The live feed, as plain JSON or as STOMP.

mod hub;
mod stomp;

use std::time::Duration;

use anyhow::Result;
use axum::Extension;
use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::http::StatusCode;
use axum::response::Response;
use futures::SinkExt;
use runtime::access::OwesToken;
use runtime::{Problem, Stop, metrics};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until, timeout};

use crate::App;
use crate::params::Params;
pub use hub::Hub;
use hub::Listener;
use stomp::Session;

const MAX_CLIENTS: usize = 10_000;
const MAX_MESSAGE_BYTES: usize = 16 << 10;
const PING_EVERY: Duration = Duration::from_secs(30);
const TIME_TO_CONNECT: Duration = Duration::from_secs(10);
/// A client that takes nothing for this long is dropped.
const PATIENCE: Duration = Duration::from_secs(300);

/// The live feed, over a WebSocket
///
/// Each text frame is one record whose `type` is `tweet`, `delete` or `gap`. A `gap` tells a client that fell behind how
/// many records it `missed`. With the subprotocol `v12.stomp`, subscribe to `/topic/processed-tweets`.
#[utoipa::path(
    get, path = "/api/v1/live", tag = "tweets", params(Params),
    responses((status = 101, description = "The socket is open"), (status = "default", response = Problem)),
)]
pub async fn live(
    State(app): State<App>,
    owes: Option<Extension<OwesToken>>,
    params: Params,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Problem> {
    static PLACES: Semaphore = Semaphore::const_new(MAX_CLIENTS);
    let query = params.filters()?.query;
    let upgrade = upgrade.map_err(|_| Problem::bad_request("this path is a WebSocket"))?.protocols(["v12.stomp"]);
    let session = match (upgrade.selected_protocol(), owes) {
        (Some(_), owes) => Some(Session::new(owes.map(|Extension(owes)| owes))),
        (None, Some(_)) => {
            return Err(Problem::new(StatusCode::UNAUTHORIZED, "send the token, or use the subprotocol v12.stomp"));
        }
        (None, None) => None,
    };
    let place = PLACES.try_acquire().map_err(|_| {
        Problem::new(StatusCode::TOO_MANY_REQUESTS, format!("over the limit of {MAX_CLIENTS} live clients"))
    })?;
    // Listening before the handshake ends means that the client misses nothing after it.
    let listener = app.hub.listen(query);
    let upgrade = upgrade
        .read_buffer_size(1024)
        .write_buffer_size(32 << 10)
        .max_message_size(MAX_MESSAGE_BYTES)
        .max_frame_size(MAX_MESSAGE_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        let clients = metrics::LIVE_CLIENTS.with_label_values(metrics::NO_LABELS);
        clients.inc();
        let _the_client_went_away = serve(socket, listener, session, app.stop).await;
        clients.dec();
        drop(place);
    }))
}

async fn serve(mut socket: WebSocket, mut listener: Listener, mut session: Option<Session>, stop: Stop) -> Result<()> {
    let stopped = stop.wait();
    let beat = sleep_until(Instant::now() + if session.is_some() { TIME_TO_CONNECT } else { PING_EVERY });
    tokio::pin!(stopped, beat);
    let period = |session: &Session| session.beat.unwrap_or(PING_EVERY);
    let code = loop {
        let outgoing: Vec<Message> = tokio::select! {
            frames = listener.next() => match &mut session {
                Some(session) => frames.iter().flat_map(|json| session.messages(json)).map(Message::text).collect(),
                None => frames.into_iter().map(Message::Text).collect(),
            },
            received = socket.recv() => match (received.transpose()?, &mut session) {
                (None, _) => return Ok(()),
                (Some(message @ (Message::Text(_) | Message::Binary(_))), Some(session)) => {
                    let replies = session.receive(message.to_text()?);
                    let next_beat = beat.deadline().min(Instant::now() + period(session));
                    beat.as_mut().reset(next_beat);
                    replies.into_iter().map(Message::text).collect()
                }
                _ => continue,
            },
            () = &mut beat => {
                beat.as_mut().reset(Instant::now() + session.as_ref().map_or(PING_EVERY, period));
                match &session {
                    Some(session) if !session.is_connected => break close_code::POLICY,
                    // A ping does not count as one of STOMP's beats.
                    Some(session) if session.beat.is_some() => vec![Message::text("\n")],
                    _ => vec![Message::Ping(Default::default())],
                }
            },
            () = &mut stopped => break close_code::AWAY,
        };
        if !outgoing.is_empty() {
            timeout(PATIENCE, socket.send_all(&mut futures::stream::iter(outgoing.into_iter().map(Ok)))).await??;
        }
        if session.as_ref().is_some_and(|session| session.is_over) {
            break close_code::NORMAL;
        }
    };
    Ok(timeout(TIME_TO_CONNECT, socket.send(Message::Close(Some(CloseFrame { code, reason: "".into() })))).await??)
}

//! What the stand-ins for the three networks share: a history of messages, faults on demand, and TLS.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::support::TOKIO;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Cut,
    Stall,
    Malformed,
}

#[derive(Default)]
pub struct State {
    pub history: Vec<Value>,
    pub fault: Option<Fault>,
    /// The status with which the next request is refused.
    pub refusal: Option<u16>,
    pub open_streams: usize,
    /// The stand-in's own: X's rules, or Mastodon's settings.
    pub settings: Value,
    pub requests: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Network(Arc<Mutex<State>>);

struct Open(Network);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.state().open_streams -= 1;
    }
}

impl Network {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn publish(&self, message: Value) {
        self.state().history.push(message);
    }

    /// Notes a request, and refuses it if one is to be refused.
    pub fn refuse(&self, request: impl ToString) -> Option<Response> {
        let mut state = self.state();
        state.requests.push(request.to_string());
        let now = jiff::Timestamp::now();
        let resets = [("x-rate-limit-reset", now.as_second().to_string()), ("x-ratelimit-reset", now.to_string())];
        Some((StatusCode::from_u16(state.refusal.take()?).unwrap(), resets, "{}").into_response())
    }

    /// The history from `next` on, as it grows. `None` stands for a malformed message, and an error for a cut.
    pub fn follow(&self, next: usize) -> impl Stream<Item = std::io::Result<Option<Value>>> + use<> {
        self.state().open_streams += 1;
        futures::stream::unfold((Open(self.clone()), next), async |(open, next)| {
            loop {
                let (fault, message) = {
                    let mut state = open.0.state();
                    (state.fault.take(), state.history.get(next).cloned())
                };
                match (fault, message) {
                    (Some(Fault::Cut), _) => return Some((Err(std::io::Error::other("cut")), (open, next))),
                    (Some(Fault::Malformed), _) => return Some((Ok(None), (open, next))),
                    (Some(Fault::Stall), _) => {
                        drop(open);
                        return std::future::pending().await;
                    }
                    (None, Some(message)) => return Some((Ok(Some(message)), (open, next + 1))),
                    (None, None) => tokio::time::sleep(Duration::from_millis(10)).await,
                }
            }
        })
    }

    /// An endless body of what is published from now on. Each message comes in two chunks, split inside a character.
    pub fn live_body(&self, opening: &'static str, write: fn(Option<Value>) -> String) -> Body {
        let now = self.state().history.len();
        let chunks = self.follow(now).flat_map(move |message| {
            futures::stream::iter(match message {
                Ok(message) => split_inside_a_character(write(message)).map(Ok).into(),
                Err(error) => vec![Err(error)],
            })
        });
        let apart = chunks.then(async |chunk| {
            tokio::time::sleep(Duration::from_millis(2)).await;
            chunk
        });
        Body::from_stream(futures::stream::iter([Ok(Bytes::from(opening))]).chain(apart))
    }
}

pub fn split_inside_a_character(text: String) -> [Bytes; 2] {
    let cut = text.bytes().position(|byte| !byte.is_ascii()).unwrap_or(0) + 1;
    let bytes = Bytes::from(text);
    [bytes.slice(..cut), bytes.slice(cut..)]
}

/// A made-up authority's certificate, and what a server needs to show one that it signed.
pub static TLS: LazyLock<(String, TlsAcceptor)> = LazyLock::new(|| {
    LazyLock::force(&TOKIO);
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap().clone();
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into().unwrap());
    (authority.pem(), Arc::new(config.unwrap()).into())
});

pub trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

pub struct Listener {
    tcp: TcpListener,
    has_tls: bool,
}

impl Listener {
    /// Gives its address too, under `scheme` or the secure form of it.
    pub fn bind(scheme: &str, has_tls: bool) -> (Self, String) {
        let tcp = TOKIO.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = format!("{scheme}{}://{}", if has_tls { "s" } else { "" }, tcp.local_addr().unwrap());
        (Self { tcp, has_tls }, address)
    }
}

impl axum::serve::Listener for Listener {
    type Io = Box<dyn Connection>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, address) = self.tcp.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            if !self.has_tls {
                return (Box::new(stream), address);
            }
            if let Ok(stream) = TLS.1.accept(stream).await {
                return (Box::new(stream), address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}

pub fn serve(routes: axum::Router, has_tls: bool) -> String {
    let (listener, address) = Listener::bind("http", has_tls);
    TOKIO.spawn(async { axum::serve(listener, routes).await });
    address
}

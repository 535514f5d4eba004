//! HTTP and WebSocket, as a user's program would use them.

use std::net::TcpStream;

use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::stream::MaybeTlsStream;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::{PATIENCE, TOKIO};

#[derive(Clone)]
pub struct Client {
    pub address: String,
    headers: HeaderMap,
    http: reqwest::Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

impl Client {
    pub fn new(address: &str) -> Self {
        let _inside = TOKIO.enter();
        let http = reqwest::Client::builder().timeout(10 * PATIENCE).tls_certs_only([]).build().unwrap();
        Self { address: address.replace("0.0.0.0", "127.0.0.1"), headers: HeaderMap::new(), http }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    pub fn send(&self, method: Method, path: &str, body: impl Into<Vec<u8>>) -> Option<Reply> {
        let request = self.http.request(method, format!("{}{path}", self.address)).headers(self.headers.clone());
        TOKIO.block_on(async {
            let response = request.header("content-type", "application/json").body(body.into()).send().await.ok()?;
            Some(Reply {
                status: response.status().as_u16(),
                headers: response.headers().clone(),
                body: response.bytes().await.ok()?.into(),
            })
        })
    }

    pub fn try_get(&self, path: &str) -> Option<Reply> {
        self.send(Method::GET, path, "")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.try_get(path).expect("the server answers")
    }

    /// A path under `/api/v1`.
    #[track_caller]
    pub fn api(&self, path: &str) -> Value {
        let reply = self.get(&format!("/api/v1{path}"));
        assert_eq!(reply.status, 200, "{path}: {}", reply.text());
        reply.json()
    }

    pub fn total(&self) -> Option<u64> {
        self.try_get("/api/v1/tweets?size=1")?.json()["total"].as_u64()
    }

    /// Every stored tweet, oldest first.
    #[track_caller]
    pub fn tweets(&self) -> Vec<Value> {
        self.get("/api/v1/export?format=jsonl&sort=oldest")
            .text()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn push(&self, body: impl Into<Vec<u8>>) -> Reply {
        self.send(Method::POST, "/api/v1/ingest", body).expect("the server answers")
    }

    /// The sum of the metric's series whose lines hold `name`.
    pub fn metric(&self, name: &str) -> f64 {
        let text = self.get("/metrics").text();
        text.lines()
            .filter(|line| !line.starts_with('#') && line.contains(name))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    }

    /// The error is the status with which the handshake was refused.
    pub fn live(&self, query: &str) -> Result<Socket, u16> {
        let mut request =
            format!("{}/api/v1/live{query}", self.address.replace("http", "ws")).into_client_request().unwrap();
        request.headers_mut().extend(self.headers.clone());
        match tungstenite::connect(request) {
            Ok((socket, _)) => {
                let MaybeTlsStream::Plain(stream) = socket.get_ref() else { unreachable!() };
                stream.set_read_timeout(Some(PATIENCE)).unwrap();
                Ok(Socket(socket))
            }
            Err(tungstenite::Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }
}

pub struct Socket(WebSocket<MaybeTlsStream<TcpStream>>);

impl Socket {
    pub fn send(&mut self, text: &str) {
        self.0.send(Message::text(text)).unwrap();
    }

    #[track_caller]
    pub fn text(&mut self) -> String {
        loop {
            if let Message::Text(text) = self.0.read().unwrap() {
                return text.to_string();
            }
        }
    }

    #[track_caller]
    pub fn record(&mut self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }
}

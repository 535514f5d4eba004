//! Carries eventsource-client over our own HTTP client, which has the stall time-out and follows no redirect.

use futures::StreamExt;
use launchdarkly_sdk_transport::{ByteStream, HttpTransport, Request, Response, ResponseFuture, TransportError};

use crate::files::{MAX_RECORD_BYTES, TOO_LARGE};
use crate::live::http::read_ahead;

#[derive(Clone)]
pub struct Transport(pub reqwest::Client);

impl HttpTransport for Transport {
    fn request(&self, request: Request<Option<axum::body::Bytes>>) -> ResponseFuture {
        let sending = tokio::spawn(self.0.get(request.uri().to_string()).headers(request.headers().clone()).send());
        Box::pin(async move {
            let received = sending.await.map_err(TransportError::new)?.map_err(TransportError::new)?;
            let (status, headers) = (received.status(), received.headers().clone());
            // The parser would keep an endless line for ever.
            let mut line_bytes = 0;
            let body = read_ahead(received).map(move |chunk| {
                let chunk = chunk.map_err(|error| {
                    TransportError::new(std::io::Error::other(format!("{:#}", anyhow::Error::from(error))))
                })?;
                line_bytes = if chunk.contains(&b'\n') { 0 } else { line_bytes + chunk.len() };
                if line_bytes > MAX_RECORD_BYTES {
                    Err(TransportError::new(std::io::Error::other(TOO_LARGE)))
                } else {
                    Ok(chunk)
                }
            });
            let mut response = Response::new(Box::pin(body) as ByteStream);
            (*response.status_mut(), *response.headers_mut()) = (status, headers);
            Ok(response)
        })
    }
}

//! Who may read and write over HTTP.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header, uri::Authority};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use subtle::ConstantTimeEq;

use crate::{Problem, Secret};

/// The one path whose clients may give the token after the handshake, as STOMP clients in a browser must.
pub const LIVE_PATH: &str = "/api/v1/live";

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Access")]
pub struct AccessOptions {
    /// The token that clients must send, or file:PATH. Prefer the variable or a file, since arguments show in `ps`
    #[arg(long, env = "TWEETPULSE_TOKEN", hide_env_values = true)]
    token: Option<Secret>,
    /// Let anyone who reaches the address read. Writing still needs the token
    #[arg(long, env = "TWEETPULSE_PUBLIC_READ", value_parser = crate::switch())]
    public_read: bool,
    /// Other sites whose pages may call the API, such as https://app.example.org
    #[arg(long, env = "TWEETPULSE_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<String>,
    /// Answer only to these host names, beside localhost and IP addresses
    #[arg(long, env = "TWEETPULSE_ALLOW_HOST", value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
}

/// On a live request that came without the token. The client must present it before it is sent anything.
#[derive(Clone)]
pub struct OwesToken(Arc<Policy>);

impl OwesToken {
    pub fn is_paid_by(&self, presented: &str) -> bool {
        self.0.is_token(presented.strip_prefix("Bearer ").unwrap_or(presented))
    }
}

pub(crate) struct Policy {
    options: AccessOptions,
    is_loopback: bool,
}

impl Policy {
    pub(crate) fn new(options: AccessOptions, address: SocketAddr) -> Result<Self> {
        let is_loopback = address.ip().is_loopback();
        ensure!(
            is_loopback || options.token.is_some() || options.public_read,
            "other machines can reach {address}: set --token, or --public-read to let anyone read"
        );
        Ok(Self { options, is_loopback })
    }

    fn is_token(&self, presented: &str) -> bool {
        self.options.token.as_ref().is_some_and(|token| token.reveal().as_bytes().ct_eq(presented.as_bytes()).into())
    }

    /// Browsers get the token from their password prompt, under any user name.
    fn has_token(&self, headers: &HeaderMap) -> bool {
        match text(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => self.is_token(token),
            Some((scheme, pair)) if scheme.eq_ignore_ascii_case("basic") => {
                let pair = BASE64_STANDARD.decode(pair).unwrap_or_default();
                String::from_utf8_lossy(&pair).split_once(':').is_some_and(|(_, token)| self.is_token(token))
            }
            _ => false,
        }
    }

    fn needs_token(&self, is_write: bool) -> bool {
        let has_one = self.options.token.is_some();
        if is_write { has_one || !self.is_loopback } else { has_one && !self.options.public_read }
    }

    /// Another site can point its own name at 127.0.0.1, and its pages then count as ours to the browser.
    fn allows_host(&self, host: &str) -> bool {
        let relies_on_loopback = self.is_loopback && self.options.token.is_none() && !self.options.public_read;
        if !relies_on_loopback && self.options.allow_host.is_empty() {
            return true;
        }
        host.parse::<Authority>().is_ok_and(|authority| {
            let name = authority.host();
            name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || name.eq_ignore_ascii_case("localhost")
                || self.options.allow_host.iter().any(|allowed| allowed.eq_ignore_ascii_case(name))
        })
    }

    fn lists_origin(&self, origin: &str) -> bool {
        self.options.allow_origin.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
    }
}

pub(crate) async fn guard(State(policy): State<Arc<Policy>>, mut request: Request, next: Next) -> Response {
    let headers = request.headers();
    let host = text(headers, header::HOST).unwrap_or("localhost");
    if !policy.allows_host(host) {
        return forbidden(format!("the host name {host:?} is not ours; add it with --allow-host"));
    }
    let origin = headers.get(header::ORIGIN).map(|origin| origin.to_str().unwrap_or("null"));
    let other_site = origin.filter(|origin| origin.split_once("://").is_none_or(|(_, site)| site != host));
    if let Some(origin) = other_site.filter(|origin| !policy.lists_origin(origin)) {
        return forbidden(format!("pages from {origin:?} may not call this server; add it with --allow-origin"));
    }
    let allowed_origin = other_site.and_then(|_| headers.get(header::ORIGIN).cloned());

    let is_write = !request.method().is_safe();
    let lacks_token = policy.needs_token(is_write) && !policy.has_token(headers);
    let may_pay_later = request.uri().path() == LIVE_PATH
        && text(headers, header::SEC_WEBSOCKET_PROTOCOL).is_some_and(|protocols| protocols.contains("stomp"));
    let mut response = if allowed_origin.is_some() && request.method() == Method::OPTIONS {
        [(header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type")].into_response()
    } else if lacks_token && !may_pay_later {
        unauthorized(&policy)
    } else {
        if lacks_token {
            request.extensions_mut().insert(OwesToken(policy));
        }
        next.run(request).await
    };
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if let Some(origin) = allowed_origin {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        response.headers_mut().append(header::VARY, HeaderValue::from_static("origin"));
    }
    response
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn forbidden(detail: String) -> Response {
    Problem::new(StatusCode::FORBIDDEN, detail).into_response()
}

fn unauthorized(policy: &Policy) -> Response {
    if policy.options.token.is_none() {
        return forbidden("writing from another machine needs a token; start the server with --token".into());
    }
    let challenge =
        [(header::WWW_AUTHENTICATE, r#"Basic realm="Tweetpulse: the password is the token", charset="UTF-8""#)];
    (challenge, Problem::new(StatusCode::UNAUTHORIZED, "send the token as `Authorization: Bearer TOKEN`"))
        .into_response()
}

//! The connection to Elasticsearch or OpenSearch.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use elasticsearch::auth::Credentials;
use elasticsearch::cert::{Certificate, CertificateValidation};
use elasticsearch::http::headers::HeaderMap;
use elasticsearch::http::transport::{SingleNodeConnectionPool, Transport, TransportBuilder};
use elasticsearch::http::{Method, Url};
use runtime::Secret;
use serde::de::DeserializeOwned;
use serde_json::Value;

const TIMEOUT: Duration = Duration::from_secs(45);

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Elasticsearch or OpenSearch")]
pub struct ElasticOptions {
    /// The server's address, such as http://127.0.0.1:9200
    #[arg(long, env = "TWEETPULSE_ELASTICSEARCH", value_name = "URL", hide_env_values = true, global = true)]
    pub elasticsearch: Option<Secret>,
    /// The user to sign in as
    #[arg(long, env = "TWEETPULSE_ELASTICSEARCH_USER", value_name = "NAME", global = true)]
    pub elasticsearch_user: Option<String>,
    /// That user's password, or file:PATH
    #[arg(
        long,
        env = "TWEETPULSE_ELASTICSEARCH_PASSWORD",
        value_name = "PASSWORD",
        hide_env_values = true,
        global = true
    )]
    pub elasticsearch_password: Option<Secret>,
    /// An encoded API key, or file:PATH
    #[arg(long, env = "TWEETPULSE_ELASTICSEARCH_API_KEY", value_name = "KEY", hide_env_values = true, global = true)]
    pub elasticsearch_api_key: Option<Secret>,
    /// The PEM certificate of a private authority
    #[arg(long, env = "TWEETPULSE_ELASTICSEARCH_CA", value_name = "FILE", global = true)]
    pub elasticsearch_ca: Option<PathBuf>,
}

impl ElasticOptions {
    fn url(&self) -> Result<Option<Url>> {
        let parse =
            |address: &Secret| Url::parse(address.reveal()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        self.elasticsearch
            .as_ref()
            .map(|address| parse(address).context("--elasticsearch: give an address such as http://127.0.0.1:9200"))
            .transpose()
    }

    /// The server's address, without any password that is in it.
    pub fn host(&self) -> Result<Option<String>> {
        Ok(self.url()?.map(|url| url.origin().ascii_serialization()))
    }
}

pub struct Client(Transport);

pub struct Reply {
    pub status: u16,
    pub body: String,
}

impl Client {
    pub fn new(options: &ElasticOptions) -> Result<Self> {
        let mut url =
            options.url()?.context("give the index's address with --elasticsearch or TWEETPULSE_ELASTICSEARCH")?;
        // Errors quote the address, so a password must not stay in it.
        let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let in_address = url.password().map(|password| Credentials::Basic(decoded(url.username()), decoded(password)));
        let _ = url.set_username("").and(url.set_password(None));

        let credentials =
            match (&options.elasticsearch_api_key, &options.elasticsearch_user, &options.elasticsearch_password) {
                (Some(key), ..) => Some(Credentials::EncodedApiKey(key.reveal().into())),
                (None, Some(user), Some(password)) => Some(Credentials::Basic(user.clone(), password.reveal().into())),
                (None, None, None) => in_address,
                _ => bail!("--elasticsearch-user and --elasticsearch-password go together"),
            };
        let mut builder = TransportBuilder::new(SingleNodeConnectionPool::new(url)).timeout(TIMEOUT);
        if let Some(credentials) = credentials {
            builder = builder.auth(credentials);
        }
        if let Some(path) = &options.elasticsearch_ca {
            let pem =
                std::fs::read(path).with_context(|| format!("--elasticsearch-ca: cannot read {}", path.display()))?;
            builder = builder.cert_validation(CertificateValidation::Full(Certificate::from_pem(&pem)?));
        }
        Ok(Self(builder.build()?))
    }

    pub async fn send(
        &self,
        method: Method,
        path: &str,
        query: &[(&str, &str)],
        body: Option<Vec<u8>>,
    ) -> Result<Reply> {
        let response = self.0.send(method, path, HeaderMap::new(), Some(&query), body, None).await?;
        Ok(Reply { status: response.status_code().as_u16(), body: response.text().await? })
    }

    pub async fn post(&self, path: &str, query: &[(&str, &str)], body: &Value) -> Result<Reply> {
        self.send(Method::Post, path, query, Some(serde_json::to_vec(body)?)).await
    }
}

impl Reply {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let hint = if matches!(self.status, 401 | 403) { " (check its user, password or API key)" } else { "" };
        ensure!(self.status < 300, "the index answered {}{hint}: {:.400}", self.status, self.body);
        serde_json::from_str(&self.body).context("the index gave a reply that we cannot read")
    }
}

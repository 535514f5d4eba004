//! Fetching a model's files into the cache that Hugging Face's own clients use.
//!
//! The downloader of `hf-hub` is not used: it needs headers that mirrors leave out of partial replies.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hf_hub::Cache;
use reqwest::{Client, Response, StatusCode};
use serde::Deserialize;

/// A mirror may say nothing until it has the whole file itself.
const STALL: Duration = Duration::from_secs(300);

pub fn cached(model: &str, name: &str) -> Option<PathBuf> {
    Cache::from_env().model(model.into()).get(name)
}

/// Gives nothing if the model has no such file.
pub async fn fetch(model: &str, name: &str) -> Result<Option<PathBuf>> {
    let cache = Cache::from_env().model(model.into());
    // All files come from the commit that the configuration, which is fetched first, came from.
    let pinned = cached(model, "config.json").and_then(|path| Some(path.parent()?.file_name()?.to_str()?.to_owned()));
    let commit = match pinned {
        Some(commit) => commit,
        None => latest_commit(model).await?,
    };
    let reply = get(&format!("{model}/resolve/{commit}/{name}")).await?;
    if reply.status() == StatusCode::NOT_FOUND {
        return Ok(None);
    }
    let mut reply = reply.error_for_status()?;
    tracing::info!("fetching {name} of {model}");
    let path = cache.pointer_path(&commit).join(name);
    let folder = path.parent().context("the cache has no folder")?;
    std::fs::create_dir_all(folder)?;
    // Made this way it has the usual rights, so that another user can share the cache.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    while let Some(bytes) = reply.chunk().await? {
        file.write_all(&bytes)?;
    }
    file.as_file().sync_all()?;
    file.persist(&path)?;
    cache.create_ref(&commit)?;
    Ok(Some(path))
}

async fn latest_commit(model: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Revision {
        sha: String,
    }
    let reply = get(&format!("api/models/{model}/revision/main")).await?;
    ensure!(
        !matches!(reply.status().as_u16(), 401 | 403 | 404),
        "it is neither a folder nor a model that the hub shows us; a private one needs HF_TOKEN"
    );
    let Revision { sha } = reply.error_for_status()?.json().await?;
    // It becomes a folder's name.
    ensure!(!sha.is_empty() && sha.bytes().all(|byte| byte.is_ascii_hexdigit()), "the hub named no commit");
    Ok(sha)
}

async fn get(path: &str) -> Result<Response> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let client = Client::builder().connect_timeout(Duration::from_secs(20)).read_timeout(STALL).build()?;
    let mut request = client.get(format!("{}/{path}", hub.trim_end_matches('/')));
    if let Some(token) = std::env::var("HF_TOKEN").ok().or_else(|| Cache::from_env().token()) {
        request = request.bearer_auth(token);
    }
    Ok(request.send().await?)
}

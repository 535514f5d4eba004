//! Text in, analysis out: language, terms, sentiment and entities. It holds the built-in model, and knows nothing of topics.

mod builtin;
mod entities;
mod language;
mod model;
mod named;
mod onnx;
mod terms;

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use lru::LruCache;
use rayon::prelude::*;
use shared_model::{Tweet, markup};

use model::{Model, Reading};
pub use named::Engine;

/// Reposts come in bursts, so a short memory finds most of them.
const CACHED_TEXTS: NonZero<usize> = NonZero::new(20_000).unwrap();
const MAX_CACHED_BYTES: usize = 1024;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Analysis")]
pub struct ModelOptions {
    /// Threads for the model [default: the cores that this process may use]
    #[arg(long, env = "TWEETPULSE_THREADS", value_name = "N")]
    pub threads: Option<NonZero<u8>>,
    /// The language of posts that declare none, in place of detection
    #[arg(long, env = "TWEETPULSE_ASSUME_LANG", value_name = "CODE", value_parser = language_code)]
    pub assume_lang: Option<String>,
    /// Another sentiment model: a Hugging Face name or a folder
    #[arg(long, env = "TWEETPULSE_SENTIMENT_MODEL", value_name = "MODEL")]
    pub sentiment_model: Option<String>,
    /// Another entity model: a Hugging Face name or a folder
    #[arg(long, env = "TWEETPULSE_ENTITY_MODEL", value_name = "MODEL")]
    pub entity_model: Option<String>,
    /// The languages that those models know, or `all`. The built-in model knows English
    #[arg(long, env = "TWEETPULSE_MODEL_LANGS", value_name = "CODES", value_delimiter = ',', default_value = "en")]
    pub model_langs: Vec<String>,
    /// What runs those models
    #[arg(long, env = "TWEETPULSE_ENGINE", value_enum, default_value_t)]
    pub engine: Engine,
}

fn language_code(given: &str) -> Result<String, &'static str> {
    shared_model::language(given).ok_or("give a code such as en")
}

impl Default for ModelOptions {
    fn default() -> Self {
        let (model_langs, engine) = (vec!["en".into()], Engine::default());
        Self { threads: None, assume_lang: None, sentiment_model: None, entity_model: None, model_langs, engine }
    }
}

/// A tweet on which the model failed. The others in its batch are not affected.
#[derive(Debug)]
pub struct Failure {
    pub index: usize,
    pub reason: String,
}

pub struct Analyzer {
    pool: Arc<rten::ThreadPool>,
    vocabulary: Arc<builtin::Vocabulary>,
    assume_lang: Option<String>,
    /// One that does both jobs, or one for sentiment and then one for entities.
    stages: Vec<Stage>,
}

struct Stage {
    model: Model,
    langs: Vec<String>,
    cache: Mutex<LruCache<Box<str>, Reading>>,
}

impl Analyzer {
    /// Loading a model by its Hugging Face name needs a Tokio runtime.
    pub fn new(options: &ModelOptions) -> Result<Self> {
        // This respects a container's CPU limit.
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let pool = Arc::new(rten::ThreadPool::with_num_threads(options.threads.map_or(cores, |n| n.get().into())));
        let vocabulary = Arc::new(builtin::Vocabulary::load()?);
        let named_langs: Vec<_> = options.model_langs.iter().map(|lang| lang.trim().to_lowercase()).collect();
        let stage = |name: &Option<String>, job| -> Result<Stage> {
            let (model, langs) = match name {
                Some(name) => (named::load(name, job, options.engine, &pool)?, named_langs.clone()),
                None => (builtin::load(job, &vocabulary, &pool)?, vec!["en".into()]),
            };
            Ok(Stage { model, langs, cache: Mutex::new(LruCache::new(CACHED_TEXTS)) })
        };
        let stages = match (&options.sentiment_model, &options.entity_model) {
            (None, None) => {
                anyhow::ensure!(named_langs == ["en"], "--model-langs needs --sentiment-model or --entity-model");
                vec![stage(&None, model::Job::Both)?]
            }
            (sentiment, entities) => {
                vec![stage(sentiment, model::Job::Sentiment)?, stage(entities, model::Job::Entities)?]
            }
        };
        Ok(Self { pool, vocabulary, assume_lang: options.assume_lang.clone(), stages })
    }

    /// Runs work on the model's threads, where rayon's parallel iterators share them.
    pub fn on_threads<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.run(work)
    }

    /// Replaces each tweet's analysis. The result for one never depends on the others.
    pub fn analyze(&self, tweets: &mut [&mut Tweet]) -> Vec<Failure> {
        self.on_threads(|| {
            tweets.par_iter_mut().for_each(|tweet| self.prepare(tweet));
            let mut failures: Vec<_> = self.stages.iter().flat_map(|stage| stage.apply(tweets)).collect();
            failures.sort_by_key(|failure| failure.index);
            failures.dedup_by_key(|failure| failure.index);
            failures
        })
    }

    fn prepare(&self, tweet: &mut Tweet) {
        markup::complete(tweet);
        let prose = markup::blank_out(&tweet.text, &[markup::Markup::Link, markup::Markup::Mention]);
        if tweet.lang.is_none() {
            tweet.lang =
                self.assume_lang.clone().or_else(|| language::detect(&prose, &self.vocabulary).map(String::from));
        }
        tweet.terms = terms::of(&prose);
        (tweet.sentiment, tweet.entities, tweet.model) = (None, None, None);
    }
}

impl Stage {
    fn knows(&self, tweet: &Tweet) -> bool {
        !tweet.text.trim().is_empty()
            && self.langs.iter().any(|lang| lang == "all" || Some(lang) == tweet.lang.as_ref())
    }

    fn apply(&self, tweets: &mut [&mut Tweet]) -> Vec<Failure> {
        let mut readings: Vec<(usize, Result<Reading, String>)> = Vec::new();
        let mut unread: HashMap<&str, Vec<usize>> = HashMap::new();
        let cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        for (index, tweet) in tweets.iter().enumerate().filter(|(_, tweet)| self.knows(tweet)) {
            match cache().get(tweet.text.as_str()) {
                Some(reading) => readings.push((index, Ok(reading.clone()))),
                None => unread.entry(&tweet.text).or_default().push(index),
            }
        }
        let (texts, places): (Vec<_>, Vec<_>) = unread.into_iter().unzip();
        for ((text, indexes), reading) in texts.iter().zip(places).zip(self.model.read(&texts)) {
            if let (Ok(reading), ..=MAX_CACHED_BYTES) = (&reading, text.len()) {
                cache().put((*text).into(), reading.clone());
            }
            readings.extend(indexes.into_iter().map(|index| (index, reading.clone())));
        }

        let mut failures = Vec::new();
        for (index, reading) in readings {
            let tweet = &mut *tweets[index];
            match reading {
                Ok(Reading { sentiment, entities }) => {
                    tweet.sentiment = sentiment.or(tweet.sentiment);
                    tweet.entities = entities.or(tweet.entities.take());
                    let name = &self.model.name;
                    tweet.model =
                        Some(tweet.model.as_ref().map_or_else(|| name.clone(), |first| format!("{first}+{name}")));
                }
                Err(reason) => failures.push(Failure { index, reason: format!("the model failed: {reason}") }),
            }
        }
        failures
    }
}

//! Takes tweets from `tweets-ingest`, adds their analysis, and puts them on `processed-tweets`.

use anyhow::Result;
use bus::{Batching, Bus, Consumer, Delivery, Group, Message, Rejection, Topic};
use nlp::Analyzer;
use rayon::prelude::*;
use runtime::{Stop, metrics};
use shared_model::Record;

/// Large enough that most posts find others of their length, and small enough to take a fraction of a second.
const BATCHING: Batching = Batching::eager(2000);

/// Blocks until the stop is set.
pub fn run(bus: &dyn Bus, analyzer: &Analyzer, stop: &Stop) -> Result<()> {
    Consumer { bus, group: Group::Processor, batching: BATCHING, stop, is_awaited: &|| false }.run(|batch| {
        let (messages, rejections) = analyzer.on_threads(|| process(batch, analyzer));
        bus.publish(Topic::Processed, &messages)?;
        Ok(rejections)
    })
}

fn process(batch: &[Delivery], analyzer: &Analyzer) -> (Vec<Message>, Vec<Rejection>) {
    let mut records: Vec<_> = batch.par_iter().map(Delivery::record).collect();
    analyze(&mut records, analyzer);
    let observed = records.iter().flatten().filter_map(|record| Some(record.tweet()?.observed_at.millis()));
    metrics::saw_tweets(Group::Processor.name(), observed);
    records.into_par_iter().enumerate().partition_map(|(index, record)| match record {
        Ok(record) => rayon::iter::Either::Left(Message::from(&record)),
        Err(reason) => rayon::iter::Either::Right(Rejection { index, reason }),
    })
}

/// Analyses the tweets among the records. One on which the model fails is replaced by the reason.
pub fn analyze(records: &mut [Result<Record, String>], analyzer: &Analyzer) {
    let tweets = records.iter_mut().enumerate().filter_map(|(index, record)| match record {
        Ok(Record::Tweet(tweet)) => Some((index, tweet)),
        _ => None,
    });
    let (indexes, mut tweets): (Vec<_>, Vec<_>) = tweets.unzip();
    for failure in analyzer.analyze(&mut tweets) {
        records[indexes[failure.index]] = Err(failure.reason);
    }
}

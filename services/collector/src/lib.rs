//! Writes the records on `processed-tweets` to the index, or to the lake.

pub mod index;
pub mod lake;

use bus::{Delivery, Group, Rejection};
use rayon::prelude::*;
use runtime::metrics;
use shared_model::Record;

/// The records of some deliveries, with the place of each in its batch. The others are added to `rejections`.
fn decode(
    group: Group,
    deliveries: &[Delivery],
    first_index: usize,
    rejections: &mut Vec<Rejection>,
) -> (Vec<Record>, Vec<usize>) {
    let outcomes: Vec<_> = deliveries.par_iter().map(Delivery::record).collect();
    let decoded = (first_index..).zip(outcomes).filter_map(|(index, outcome)| {
        outcome.map_err(|reason| rejections.push(Rejection { index, reason })).ok().zip(Some(index))
    });
    let (records, indexes): (Vec<_>, Vec<_>) = decoded.unzip();
    metrics::saw_tweets(group.name(), records.iter().filter_map(|record| Some(record.tweet()?.observed_at.millis())));
    (records, indexes)
}

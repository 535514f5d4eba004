//! Every Prometheus metric, in one vocabulary for all services.

use std::sync::LazyLock;

use prometheus::{
    GaugeVec, HistogramVec, IntCounterVec, IntGaugeVec, register_gauge_vec, register_histogram_vec,
    register_int_counter_vec, register_int_gauge_vec,
};

macro_rules! metric {
    ($item:ident: $kind:ty = $register:ident($name:literal, $labels:expr), $help:literal) => {
        #[doc = $help]
        pub static $item: LazyLock<$kind> =
            LazyLock::new(|| $register!(concat!("tweetpulse_", $name), $help, &$labels).expect("the name is unique"));
    };
}

metric!(RECORDS_IN: IntCounterVec = register_int_counter_vec("records_in_total", ["stage"]), "Records that a stage took in.");
metric!(RECORDS_OUT: IntCounterVec = register_int_counter_vec("records_out_total", ["stage"]), "Records that a stage passed on or stored.");
metric!(DEAD_LETTERED: IntCounterVec = register_int_counter_vec("records_dead_lettered_total", ["stage"]), "Records that a stage sent to the dead letters.");
metric!(LOST: IntCounterVec = register_int_counter_vec("records_lost_total", ["stage"]), "Records that Kafka expired before a stage read them.");
metric!(REJECTED: IntCounterVec = register_int_counter_vec("records_rejected_total", ["source"]), "Malformed records from a source.");
metric!(BATCH_SECONDS: HistogramVec = register_histogram_vec("batch_duration_seconds", ["stage"]), "Time spent on one batch.");
metric!(LAG: IntGaugeVec = register_int_gauge_vec("consumer_lag_records", ["group"]), "Records that a group has yet to commit.");
metric!(DEAD_LETTERS: IntGaugeVec = register_int_gauge_vec("dead_letters", [] as [&str; 0]), "Dead letters that wait for someone to act.");
metric!(NEWEST_TWEET: GaugeVec = register_gauge_vec("newest_tweet_timestamp_seconds", ["stage"]), "When the newest tweet through a stage was observed.");
metric!(SOURCE_LAST_POST: GaugeVec = register_gauge_vec("source_last_post_timestamp_seconds", ["source"]), "When a live source last gave a post.");
metric!(SOURCE_UP: IntGaugeVec = register_int_gauge_vec("source_up", ["source"]), "1 while a live source is being read.");
metric!(SOURCE_GAPS: IntCounterVec = register_int_counter_vec("source_gaps_total", ["source"]), "Stretches of a live source that could not be recovered.");
metric!(LIVE_CLIENTS: IntGaugeVec = register_int_gauge_vec("live_clients", [] as [&str; 0]), "Open live sockets.");

pub const NO_LABELS: &[&str] = &[];

/// Moves a stage's newest tweet forward, never back.
pub fn saw_tweets(stage: &str, observed_millis: impl Iterator<Item = i64>) {
    if let Some(newest) = observed_millis.max() {
        let gauge = NEWEST_TWEET.with_label_values(&[stage]);
        gauge.set(gauge.get().max(newest as f64 / 1000.0));
    }
}

pub(crate) fn render() -> String {
    prometheus::TextEncoder::new().encode_to_string(&prometheus::gather()).unwrap_or_default()
}

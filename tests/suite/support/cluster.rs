//! The real servers that `tests/cluster start` runs.

use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bus::{Bus, Group, Kafka, KafkaOptions, Topic};
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions};
use rdkafka::client::DefaultClientContext;
use reqwest::Method;
use runtime::Stop;
use store::ElasticOptions;

use super::client::Client;
use super::{TOKIO, wait_for};

pub const KAFKA: &str = "127.0.0.1:9092";
pub const OPENSEARCH: &str = "http://127.0.0.1:9200";
pub const PASSWORD: &str = "test-password";
pub const S3_VARIABLES: [(&str, &str); 3] = [
    ("AWS_ENDPOINT_URL", "http://127.0.0.1:8333"),
    ("AWS_ACCESS_KEY_ID", "tweetpulse"),
    ("AWS_SECRET_ACCESS_KEY", PASSWORD),
];

/// The topics and the index have fixed names, so one test at a time has the servers, emptied for it.
pub struct Cluster {
    pub bus: Arc<dyn Bus>,
    pub index: Client,
    _turn: MutexGuard<'static, ()>,
}

pub fn script(arguments: &str) -> String {
    let output =
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/cluster")).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

pub fn authority() -> String {
    format!("{}/tls/ca.pem", script("cache"))
}

pub fn opensearch() -> ElasticOptions {
    ElasticOptions { elasticsearch: OPENSEARCH.parse().ok(), ..ElasticOptions::default() }
}

/// Elastic's own server, over TLS with a password, and with its index deleted.
pub fn empty_elasticsearch() -> ElasticOptions {
    let user = format!("tweetpulse:{PASSWORD}");
    let deleting =
        ["-sS", "--cacert", &authority(), "-u", &user, "-XDELETE", "https://127.0.0.1:9201/tweets_processed_v1"];
    assert!(
        Command::new("curl").args(deleting).output().unwrap().status.success(),
        "run `tests/cluster start elasticsearch`"
    );
    ElasticOptions {
        elasticsearch: "https://127.0.0.1:9201".parse().ok(),
        elasticsearch_user: Some("tweetpulse".into()),
        elasticsearch_password: PASSWORD.parse().ok(),
        elasticsearch_ca: Some(authority().into()),
        elasticsearch_api_key: None,
    }
}

pub fn new_s3_lake() -> String {
    format!("s3://tweetpulse/lake-{}", fastrand::u64(..))
}

impl Cluster {
    pub fn empty() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let index = Client::new(OPENSEARCH);
        index.send(Method::DELETE, "/tweets_processed_v1", "").expect("run `tests/cluster start`");

        let admin: AdminClient<DefaultClientContext> =
            ClientConfig::new().set("bootstrap.servers", KAFKA).create().unwrap();
        let options = AdminOptions::new().operation_timeout(Some(Duration::from_secs(30)));
        TOKIO.block_on(admin.delete_topics(&Topic::ALL.map(Topic::name), &options)).unwrap();
        let topics = || {
            admin
                .inner()
                .fetch_metadata(None, Duration::from_secs(30))
                .unwrap()
                .topics()
                .iter()
                .filter(|topic| topic.name().contains("tweets"))
                .count()
        };
        wait_for(0, topics);
        // The members that an earlier test killed hold their groups until their sessions end.
        let groups = || TOKIO.block_on(admin.delete_groups(&Group::ALL.map(Group::name), &options)).unwrap();
        wait_for(false, || {
            groups().iter().any(|deleted| matches!(deleted, Err((_, rdkafka::types::RDKafkaErrorCode::NonEmptyGroup))))
        });

        let options = KafkaOptions { kafka: Some(KAFKA.into()), kafka_config: Vec::new(), kafka_retention_hours: 1 };
        Self { bus: Kafka::connect(&options, &Stop::default()).unwrap(), index, _turn: turn }
    }

    pub fn lag(&self, group: Group) -> Option<u64> {
        bus::lag(self.bus.as_ref(), group).ok().flatten()
    }

    /// Waits until all that is on the topics is searchable.
    #[track_caller]
    pub fn settle(&self) {
        wait_for(Some(0), || self.lag(Group::Processor));
        wait_for(Some(0), || self.lag(Group::Collector));
        self.index.send(Method::POST, "/tweets_processed/_refresh", "").unwrap();
    }
}

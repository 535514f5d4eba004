use anyhow::{Context, Result};
use rdkafka::ClientConfig;
use runtime::{Permanent, Secret};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Kafka")]
pub struct KafkaOptions {
    /// Kafka's bootstrap servers, such as 127.0.0.1:9092
    #[arg(long, env = "TWEETPULSE_KAFKA", value_name = "HOST:PORT", global = true)]
    pub kafka: Option<String>,
    /// librdkafka settings as KEY=VALUE, one to a line, or file:PATH. TLS and SASL are set here
    #[arg(long, env = "TWEETPULSE_KAFKA_CONFIG", value_name = "SETTINGS", hide_env_values = true, global = true)]
    pub kafka_config: Vec<Secret>,
    /// How long the topics that we create keep records
    #[arg(long, env = "TWEETPULSE_KAFKA_RETENTION_HOURS", value_name = "HOURS", default_value_t = 168, global = true)]
    pub kafka_retention_hours: u32,
}

/// The promise rests on these, so the user's settings cannot change them.
const FIXED: [&str; 5] =
    ["enable.auto.offset.store", "enable.auto.commit", "auto.offset.reset", "group.id", "enable.idempotence"];

impl KafkaOptions {
    /// The user's settings, over the given defaults.
    pub(super) fn client(&self, defaults: &[(&str, &str)]) -> Result<ClientConfig> {
        let missing = || Permanent("give Kafka's address with --kafka or TWEETPULSE_KAFKA".into());
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.kafka.as_deref().ok_or_else(missing)?);
        config.set("client.id", "tweetpulse").set("allow.auto.create.topics", "false");
        config.set("reconnect.backoff.max.ms", "2000").set("topic.metadata.refresh.interval.ms", "30000");
        for (key, value) in defaults {
            config.set(*key, *value);
        }
        let lines = self.kafka_config.iter().flat_map(|settings| settings.reveal().lines()).map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (key, value) =
                line.split_once('=').context(Permanent("--kafka-config: each line must be KEY=VALUE".into()))?;
            anyhow::ensure!(
                !FIXED.contains(&key.trim()),
                Permanent(format!("--kafka-config: {key} cannot be changed"))
            );
            config.set(key.trim(), value.trim());
        }
        Ok(config)
    }
}

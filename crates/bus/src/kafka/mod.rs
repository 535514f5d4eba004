//! Topics on Kafka.

mod options;
mod subscription;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures::executor::block_on;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::config::FromClientConfigAndContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{FutureProducer, FutureRecord, Producer};
use rdkafka::{ClientConfig, ClientContext, Offset, TopicPartitionList};
use runtime::{Permanent, Stop};

pub use options::KafkaOptions;
use subscription::{Events, Member};

use crate::{Batch, Batching, Bus, Delivery, Group, Message, Progress, Subscription, Topic};

const PARTITIONS: i32 = 12;
const TIMEOUT: Duration = Duration::from_secs(5);
const PRODUCER: &[(&str, &str)] = &[
    ("enable.idempotence", "true"),
    // As Java clients do, so that an outside producer sends a tweet's copies to the same partition.
    ("partitioner", "murmur2_random"),
    ("compression.type", "lz4"),
    // Each partition's share is a request of its own, so a shorter wait floods the broker with small ones.
    ("linger.ms", "10"),
    ("message.timeout.ms", "20000"),
    ("message.max.bytes", "4000000"),
    ("batch.size", "900000"),
    ("queue.buffering.max.messages", "0"),
];
const CONSUMER: &[(&str, &str)] = &[
    ("group.protocol", "classic"),
    ("partition.assignment.strategy", "cooperative-sticky"),
    ("session.timeout.ms", "8000"),
    ("heartbeat.interval.ms", "1000"),
    // Offsets are stored by us once the work is done; the client commits what is stored.
    ("enable.auto.offset.store", "false"),
    ("auto.commit.interval.ms", "500"),
    ("auto.offset.reset", "earliest"),
    ("queued.max.messages.kbytes", "16384"),
    ("fetch.max.bytes", "8000000"),
    ("max.partition.fetch.bytes", "262144"),
    ("fetch.queue.backoff.ms", "20"),
    ("fetch.wait.max.ms", "200"),
];

pub struct Kafka {
    options: KafkaOptions,
    producer: Mutex<FutureProducer<Events>>,
    /// For each group, a client that never joins it and only asks for its offsets.
    observers: Vec<BaseConsumer<Events>>,
}

impl Kafka {
    /// Waits for the brokers, and creates the topics that are missing.
    pub fn connect(options: &KafkaOptions, stop: &Stop) -> Result<Arc<Self>> {
        let observers = Group::ALL.map(|group| consumer(options, group.name())).into_iter().collect::<Result<_>>()?;
        let producer = Mutex::new(create(&options.client(PRODUCER)?, Events::default())?);
        let kafka = Self { options: options.clone(), producer, observers };
        stop.retry("Kafka", || kafka.create_topics())?;
        Ok(Arc::new(kafka))
    }

    fn observer(&self, group: Group) -> &BaseConsumer<Events> {
        let observer = &self.observers[group as usize];
        // Its errors queue up until they are polled.
        while observer.poll(Duration::ZERO).is_some() {}
        observer
    }

    fn admin(&self) -> Result<(AdminClient<Events>, AdminOptions)> {
        let options = AdminOptions::new().request_timeout(Some(2 * TIMEOUT)).operation_timeout(Some(TIMEOUT));
        Ok((create(&self.options.client(&[])?, Events::default())?, options))
    }

    fn create_topics(&self) -> Result<()> {
        let cluster = self.observer(Group::Processor).fetch_metadata(None, TIMEOUT)?;
        let copies = cluster.brokers().len().min(3) as i32;
        let retention = (u64::from(self.options.kafka_retention_hours) * 3_600_000).to_string();
        let is_missing = |topic: &Topic| cluster.topics().iter().all(|known| known.name() != topic.name());
        let missing: Vec<_> = (Topic::ALL.into_iter().filter(is_missing))
            .map(|topic| {
                // A dead letter is kept until someone acts, and is larger than the record in it.
                let (partitions, retention, bytes) = if topic == Topic::DeadLetter {
                    (1, "-1", "4000000")
                } else {
                    (PARTITIONS, &*retention, "2000000")
                };
                NewTopic::new(topic.name(), partitions, TopicReplication::Fixed(copies))
                    .set("retention.ms", retention)
                    .set("retention.bytes", "-1")
                    .set("max.message.bytes", bytes)
                    .set("min.insync.replicas", if copies == 3 { "2" } else { "1" })
            })
            .collect();
        if !missing.is_empty() {
            let (admin, options) = self.admin()?;
            for created in block_on(admin.create_topics(&missing, &options))? {
                if let Err((topic, code)) = created
                    && code != RDKafkaErrorCode::TopicAlreadyExists
                {
                    bail!("cannot create the topic {topic}: {code}");
                }
            }
        }
        // A new partition has no leader for a moment.
        (0..20).find_map(|_| self.are_topics_led().then_some(())).context("the topics have no leader yet")
    }

    fn are_topics_led(&self) -> bool {
        let are_led = Topic::ALL.into_iter().all(|topic| self.offsets(topic, Offset::End).is_ok());
        if !are_led {
            std::thread::sleep(Duration::from_millis(100));
        }
        are_led
    }

    /// Every partition of a topic, each set to `offset`.
    fn partitions(&self, topic: Topic, offset: Offset) -> Result<TopicPartitionList> {
        let metadata = self.observer(Group::Processor).fetch_metadata(Some(topic.name()), TIMEOUT)?;
        let count = metadata.topics().first().map_or(0, |topic| topic.partitions().len());
        anyhow::ensure!(count > 0, "the topic {} is missing", topic.name());
        let mut list = TopicPartitionList::new();
        list.add_partition_range(topic.name(), 0, count as i32 - 1);
        list.set_all_offsets(offset)?;
        Ok(list)
    }

    /// The offset at the beginning or the end of each partition.
    fn offsets(&self, topic: Topic, edge: Offset) -> Result<Vec<i64>> {
        let found = self.observer(Group::Processor).offsets_for_times(self.partitions(topic, edge)?, TIMEOUT)?;
        let offsets = found.elements().into_iter().map(|partition| match partition.offset() {
            Offset::Offset(offset) => Ok(offset),
            _ => Err(anyhow!("partition {} of {} has no leader", partition.partition(), topic.name())),
        });
        offsets.collect()
    }

    fn reader_at(&self, topic: Topic, offsets: &[i64]) -> Result<Member> {
        let mut list = TopicPartitionList::new();
        for (partition, &offset) in (0..).zip(offsets) {
            list.add_partition_offset(topic.name(), partition, Offset::Offset(offset))?;
        }
        // librdkafka wants a group's name even so. Nothing is ever committed under it.
        let reader = consumer(&self.options, "tweets-reader")?;
        reader.assign(&list)?;
        Ok(Member::reader(reader, topic, offsets))
    }
}

fn consumer(options: &KafkaOptions, group: &str) -> Result<BaseConsumer<Events>> {
    create(options.client(CONSUMER)?.set("group.id", group), Events::default())
}

fn create<C: ClientContext, T: FromClientConfigAndContext<C>>(config: &ClientConfig, context: C) -> Result<T> {
    config.create_with_context(context).map_err(|error| {
        let reason = match error {
            // The error's own text would show the value, which may be a password.
            KafkaError::ClientConfig(_, reason, key, value) => {
                format!("{key}: {}", reason.replace(&format!("\"{value}\""), "***"))
            }
            other => other.to_string(),
        };
        let hint = if reason.contains("SSL") { "; build with `--features kafka-tls` for TLS and SCRAM" } else { "" };
        Permanent(format!("--kafka-config: {reason}{hint}")).into()
    })
}

impl Bus for Kafka {
    fn publish(&self, topic: Topic, messages: &[Message]) -> Result<()> {
        let producer = {
            let mut producer = self.producer.lock().unwrap_or_else(PoisonError::into_inner);
            if producer.client().fatal_error().is_some() {
                *producer = create(&self.options.client(PRODUCER)?, Events::default())?;
            }
            producer.clone()
        };
        let records =
            messages.iter().map(|message| FutureRecord::to(topic.name()).key(&message.key).payload(&message.payload));
        let sent: Vec<_> = records.map(|record| producer.send_result(record).map_err(|(error, _)| error)).collect();
        // Waiting for all, even after a failure, keeps a retry from piling up behind this attempt.
        let outcomes: Vec<Result<()>> =
            sent.into_iter().map(|sending| Ok(block_on(sending?)?.map(drop).map_err(|(error, _)| error)?)).collect();
        outcomes.into_iter().collect::<Result<()>>().with_context(|| format!("cannot write to {}", topic.name()))
    }

    fn subscribe(&self, group: Group) -> Result<Box<dyn Subscription>> {
        self.create_topics()?;
        let member = consumer(&self.options, group.name())?;
        member.subscribe(&[group.topic().name()])?;
        Ok(Box::new(Member::of_group(member, group.topic())))
    }

    fn tail(&self, topic: Topic) -> Result<Box<dyn Subscription>> {
        Ok(Box::new(self.reader_at(topic, &self.offsets(topic, Offset::End)?)?))
    }

    fn progress(&self, group: Group) -> Result<Vec<Progress>> {
        let topic = group.topic();
        let commits = self.observer(group).committed_offsets(self.partitions(topic, Offset::Invalid)?, TIMEOUT)?;
        let commits: Vec<_> =
            commits.elements().iter().map(|partition| partition.offset().to_raw().unwrap_or(-1)).collect();
        if group == Group::Lake && commits.iter().all(|&offset| offset < 0) {
            let groups = self.observer(group).fetch_group_list(Some(group.name()), TIMEOUT)?;
            if groups.groups().iter().all(|group| group.members().is_empty()) {
                return Ok(Vec::new());
            }
        }
        let edges = self.offsets(topic, Offset::Beginning)?.into_iter().zip(self.offsets(topic, Offset::End)?);
        Ok(edges
            .zip(commits)
            .map(|((start, end), committed)| Progress { committed: committed.max(start), end })
            .collect())
    }

    fn size(&self, topic: Topic) -> Result<u64> {
        let sum = |edge| self.offsets(topic, edge).map(|offsets| offsets.iter().sum::<i64>());
        Ok((sum(Offset::End)? - sum(Offset::Beginning)?).max(0) as u64)
    }

    fn scan(&self, topic: Topic, visit: &mut dyn FnMut(&[Delivery]) -> Result<()>) -> Result<()> {
        let (mut next, ends) = (self.offsets(topic, Offset::Beginning)?, self.offsets(topic, Offset::End)?);
        let mut reader = self.reader_at(topic, &next)?;
        while next.iter().zip(&ends).any(|(next, end)| next < end) {
            let mut batch = Batch::new(Batching::eager(1000));
            reader.poll(&mut batch, 4 * TIMEOUT)?;
            anyhow::ensure!(!batch.deliveries.is_empty(), "Kafka stopped answering");
            batch.deliveries.iter().for_each(|delivery| next[delivery.partition as usize] = delivery.offset + 1);
            batch.deliveries.retain(|delivery| delivery.offset < ends[delivery.partition as usize]);
            visit(&batch.deliveries)?;
        }
        Ok(())
    }

    fn discard_through(&self, topic: Topic, last: &Delivery) -> Result<()> {
        let mut before = TopicPartitionList::new();
        before.add_partition_offset(topic.name(), last.partition, Offset::Offset(last.offset + 1))?;
        let (admin, options) = self.admin()?;
        Ok(block_on(admin.delete_records(&before, &options))?
            .elements()
            .iter()
            .try_for_each(|partition| partition.error())?)
    }
}

//! The processor and the collectors, in this process or in the one that owns the data folder.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use bus::{Bus, Group, Kafka, Sqlite};
use indicatif::ProgressBar;
use nlp::{Analyzer, ModelOptions};
use runtime::{Stop, Worker};
use store::Store;
use tables::lake::Lake;
use tweets_collector::lake::{LakeOptions, LakeSink};
use tweets_ingest::Outlet;

use crate::cli::StorageOptions;
use crate::folder::{Folder, Settings};

const TAKEOVER_CHECK: Duration = Duration::from_millis(200);

pub struct Pipeline {
    pub store: Store,
    pub outlet: Outlet,
    folder: Folder,
    has_lake: bool,
    /// It follows the process's stop, and a consumer that fails sets that one too.
    consumers_stop: Stop,
    consumers: Worker,
}

struct Consumers {
    bus: Arc<dyn Bus>,
    /// The same topics, if they are in the data folder.
    local_topics: Option<Sqlite>,
    store: Store,
    analyzer: Analyzer,
    lake: Option<Lake>,
    lake_roll: Duration,
    folder: Folder,
    settings: Settings,
}

impl Pipeline {
    pub fn start(storage: &StorageOptions, model: &ModelOptions, lake: &LakeOptions, stop: &Stop) -> Result<Self> {
        let consumers = Consumers::open(storage, model, lake, stop)?;
        let (store, folder, has_lake) = (consumers.store.clone(), consumers.folder.clone(), consumers.lake.is_some());
        let outlet = Outlet {
            bus: consumers.bus.clone(),
            watches_backlog: consumers.local_topics.is_some(),
            stop: stop.clone(),
        };
        let mut ownership = folder.try_to_own()?;
        // Kafka shares the work out among its consumers, so there every process runs its own.
        let must_own = outlet.watches_backlog;
        if !must_own {
            outlet.refuse_to_mix(false)?;
        }
        if ownership.is_some() || !must_own {
            consumers.take_charge(stop)?;
        } else {
            consumers.check_against_owner()?;
        }
        let consumers_stop = stop.child();
        let stopped = consumers_stop.clone();
        let consumers = stop.spawn("consumers", move || {
            while must_own && ownership.is_none() && !stopped.is_set() {
                stopped.sleep(TAKEOVER_CHECK);
                ownership = consumers.folder.try_to_own()?;
                ownership.iter().try_for_each(|_| consumers.take_charge(&stopped))?;
            }
            consumers.run(&stopped)
        });
        Ok(Self { store, outlet, folder, has_lake, consumers_stop, consumers })
    }

    /// Waits until all that has been sent so far is searchable, and in the lake if there is one.
    pub fn drain(&self) -> Result<()> {
        let (bus, stop, spinner) = (self.outlet.bus.as_ref(), &self.outlet.stop, ProgressBar::new_spinner());
        let wait = |group: Group| {
            bus::wait_until_caught_up(bus, group, stop, |left| {
                spinner.set_message(format!("{left} records left for {}", group.name()))
            })
        };
        wait(Group::Processor)?;
        let _awaited = self.folder.await_sinks()?;
        wait(Group::Collector)?;
        if self.has_lake {
            wait(Group::Lake)?;
        }
        spinner.finish_and_clear();
        self.store.refresh()
    }

    /// Lets the consumers finish their batches. If one of them failed, that explains more than `outcome` does.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<T> {
        self.consumers_stop.set();
        self.consumers.join().and(outcome)
    }
}

impl Consumers {
    fn open(storage: &StorageOptions, model: &ModelOptions, lake: &LakeOptions, stop: &Stop) -> Result<Self> {
        let (has_kafka, index_server) = (storage.kafka.kafka.is_some(), storage.elastic.host()?);
        // Our collector would take partitions from the others, and their records would end up only in this folder.
        ensure!(
            !has_kafka || index_server.is_some(),
            "--kafka needs --elasticsearch too, so that every consumer writes to the same index"
        );
        let analyzer = Analyzer::new(model)?;
        let folder = Folder::create(&storage.data_dir)?;
        let mut settings = folder.settings()?;
        let local_topics = (!has_kafka).then(|| folder.topics()).transpose()?;
        let bus: Arc<dyn Bus> = match &local_topics {
            Some(topics) => Arc::new(topics.clone()),
            None => Kafka::connect(&storage.kafka, stop)?,
        };
        let store = if index_server.is_some() { Store::elastic(&storage.elastic, stop)? } else { folder.index()? };
        let address = lake.lake.as_ref().or(settings.lake.as_ref()).filter(|&address| address != "none");
        let (lake, lake_roll) = (address.map(|address| Lake::at(address)).transpose()?, lake.lake_roll);
        settings.lake = lake.as_ref().map(|lake| lake.address().into());
        (settings.index_server, settings.models) =
            (index_server, [model.sentiment_model.clone(), model.entity_model.clone()]);
        Ok(Self { bus, local_topics, store, analyzer, lake, lake_roll, folder, settings })
    }

    /// The owner does the work, so what we were asked for must be what it does.
    fn check_against_owner(&self) -> Result<()> {
        let differs = |theirs: Settings| {
            let other_models = self.settings.models != [None, None] && self.settings.models != theirs.models;
            let faults = [
                (self.settings.lake != theirs.lake, "--lake"),
                (self.settings.index_server != theirs.index_server, "--elasticsearch"),
                (other_models, "model"),
            ];
            faults.into_iter().find_map(|(differs, option)| differs.then_some(option))
        };
        if differs(self.folder.settings()?).is_some() {
            // An owner that has only just started may not have saved its settings yet.
            std::thread::sleep(Duration::from_secs(1));
        }
        match differs(self.folder.settings()?) {
            Some(option) => anyhow::bail!(
                "another tweetpulse is running on this data folder with another {option}; stop it first, or give the same one"
            ),
            None => Ok(()),
        }
    }

    fn lake_sink(&self) -> Option<LakeSink<'_>> {
        self.lake.as_ref().map(|lake| LakeSink { lake, index: Some(&self.store), roll: self.lake_roll })
    }

    fn take_charge(&self, stop: &Stop) -> Result<()> {
        // The group comes before the copy, so that each record is either in the index by then or kept for the lake.
        if let Some(topics) = &self.local_topics {
            if self.lake.is_some() { topics.add_group(Group::Lake) } else { topics.remove_group(Group::Lake) }?;
        }
        if let Some(sink) =
            self.lake_sink().filter(|_| self.folder.settings().is_ok_and(|last| last.lake != self.settings.lake))
        {
            stop.retry("the lake", || sink.lake.is_stamped().and_then(|_| sink.seed()))?;
        }
        self.folder.save(self.settings.clone())
    }

    fn run(self, stop: &Stop) -> Result<()> {
        let this = Arc::new(self);
        let workers = Group::ALL.map(|group| {
            let (this, stopped) = (this.clone(), stop.clone());
            stop.spawn(group.name(), move || {
                let (bus, is_awaited) = (this.bus.as_ref(), || this.folder.are_sinks_awaited());
                match group {
                    Group::Processor => tweets_processor::run(bus, &this.analyzer, &stopped),
                    Group::Collector => tweets_collector::index::run(bus, &this.store, &stopped, &is_awaited),
                    Group::Lake => this.lake_sink().map_or(Ok(()), |sink| sink.run(bus, &stopped, &is_awaited)),
                }
            })
        });
        let outcome = Worker::join_all(workers);
        this.store.release();
        outcome
    }
}

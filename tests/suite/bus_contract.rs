//! What the services rely on, on SQLite and on Kafka alike.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::bail;
use bus::{
    Batch, Batching, Bus, Consumer, Delivery, Group, Message, Rejection, Sqlite, Subscription, Topic, dead_letters,
};
use runtime::Stop;

use crate::support::cluster::Cluster;
use crate::support::process::Desk;
use crate::support::wait_for;

fn messages(numbers: std::ops::Range<u8>) -> Vec<Message> {
    numbers.map(|number| Message { key: vec![b'a' + number % 5], payload: vec![number, 0xff] }).collect()
}

fn numbers(deliveries: &[Delivery]) -> BTreeSet<u8> {
    deliveries.iter().map(|delivery| delivery.message.payload[0]).collect()
}

fn read(subscription: &mut dyn Subscription, count: usize) -> Batch {
    let mut batch = Batch::new(Batching::eager(count));
    wait_for(count, || {
        subscription.poll(&mut batch, Duration::from_millis(100)).map(|()| batch.deliveries.len()).unwrap()
    });
    batch
}

fn only_what_is_committed_stays_done(bus: &dyn Bus) {
    bus.publish(Topic::Ingest, &messages(0..20)).unwrap();
    assert_eq!(bus::lag(bus, Group::Processor).unwrap(), Some(20));
    let mut first = bus.subscribe(Group::Processor).unwrap();
    let done = read(first.as_mut(), 8);
    first.commit(&done).unwrap();
    let failed = read(first.as_mut(), 12);
    first.rewind(&failed).unwrap();
    assert_eq!(numbers(&read(first.as_mut(), 12).deliveries), numbers(&failed.deliveries));
    drop(first);

    assert_eq!(bus::lag(bus, Group::Processor).unwrap(), Some(12));
    let mut second = bus.subscribe(Group::Processor).unwrap();
    let again = read(second.as_mut(), 12);
    assert_eq!(numbers(&again.deliveries), numbers(&failed.deliveries));
    let of_one_key = again.deliveries.iter().filter(|delivery| delivery.message.key == b"e");
    assert!(of_one_key.map(|delivery| delivery.message.payload[0]).is_sorted());
    second.commit(&again).unwrap();
}

fn every_tail_sees_all_that_comes_after_it(bus: &dyn Bus) {
    bus.publish(Topic::Processed, &messages(0..5)).unwrap();
    let tails = [(); 2].map(|()| bus.tail(Topic::Processed).unwrap());
    bus.publish(Topic::Processed, &messages(5..10)).unwrap();
    for mut tail in tails {
        assert_eq!(numbers(&read(tail.as_mut(), 5).deliveries), (5..10).collect());
    }
    assert_eq!(bus::lag(bus, Group::Lake).unwrap(), None);
}

fn an_outage_is_held_and_only_a_rejection_is_dead_lettered(bus: &dyn Bus) {
    let (stop, mut outages, mut seen) = (Stop::default(), 2, BTreeSet::new());
    let consumer =
        Consumer { bus, group: Group::Collector, batching: Batching::eager(4), stop: &stop, is_awaited: &|| false };
    let work = |batch: &[Delivery]| {
        if outages > 0 {
            outages -= 1;
            bail!("the sink is down");
        }
        seen.extend(numbers(batch));
        if seen.len() == 10 {
            stop.set();
        }
        let bad = batch.iter().position(|delivery| delivery.message.payload[0] == 7);
        Ok(Vec::from_iter(bad.map(|index| Rejection { index, reason: "unlucky".into() })))
    };
    consumer.run(work).unwrap();
    assert_eq!(bus::lag(bus, Group::Collector).unwrap(), Some(0));

    let mut letters = Vec::new();
    dead_letters::list(bus, |letter| {
        letter.payload().map(|payload| letters.push((letter.topic, letter.reason, payload)))
    })
    .unwrap();
    assert_eq!(letters, [("processed-tweets".into(), "unlucky".into(), vec![7, 0xff])]);
    assert_eq!(dead_letters::retry(bus).unwrap(), 1);
    assert_eq!((bus.size(Topic::DeadLetter).unwrap(), dead_letters::retry(bus).unwrap()), (0, 0));
    assert_eq!(read(bus.subscribe(Group::Collector).unwrap().as_mut(), 1).deliveries[0].message, messages(7..8)[0]);
}

fn records_that_expired_unread_are_reported(bus: &dyn Bus) {
    bus.publish(Topic::Ingest, &vec![messages(0..1).remove(0); 5]).unwrap();
    let mut last_to_expire = None;
    bus.scan(Topic::Ingest, &mut |batch| {
        let of_key = batch.iter().filter(|delivery| delivery.message.key == b"a").cloned();
        last_to_expire = of_key.chain(last_to_expire.take()).max_by_key(|delivery| delivery.offset);
        Ok(())
    })
    .unwrap();
    bus.discard_through(Topic::Ingest, &last_to_expire.unwrap()).unwrap();
    bus.publish(Topic::Ingest, &messages(10..11)).unwrap();
    let batch = read(bus.subscribe(Group::Processor).unwrap().as_mut(), 1);
    assert_eq!((batch.lost, numbers(&batch.deliveries)), (5, [10].into()));
}

fn contract(bus: &dyn Bus) {
    only_what_is_committed_stays_done(bus);
    every_tail_sees_all_that_comes_after_it(bus);
    an_outage_is_held_and_only_a_rejection_is_dead_lettered(bus);
    records_that_expired_unread_are_reported(bus);
}

#[test]
fn on_sqlite() {
    let desk = Desk::new();
    contract(&Sqlite::open(&desk.path("topics.db")).unwrap());
}

#[test]
#[ignore = "needs `tests/cluster start`"]
fn on_kafka() {
    contract(Cluster::empty().bus.as_ref());
}

#[test]
fn sqlite_trims_what_every_group_has_committed_and_never_reuses_an_offset() {
    let desk = Desk::new();
    let bus = Sqlite::open(&desk.path("topics.db")).unwrap();
    bus.add_group(Group::Lake).unwrap();
    bus.publish(Topic::Processed, &messages(0..3)).unwrap();
    for (group, left) in [(Group::Collector, 3), (Group::Lake, 0)] {
        let mut subscription = bus.subscribe(group).unwrap();
        let batch = read(subscription.as_mut(), 3);
        subscription.commit(&batch).unwrap();
        drop(subscription);
        assert_eq!(bus.size(Topic::Processed).unwrap(), left);
    }
    bus.publish(Topic::Processed, &messages(3..4)).unwrap();
    assert_eq!(read(bus.subscribe(Group::Lake).unwrap().as_mut(), 1).deliveries[0].offset, 4);
}

#[test]
fn what_overflowed_a_batch_does_not_linger_a_second_time() {
    let desk = Desk::new();
    let bus = Sqlite::open(&desk.path("topics.db")).unwrap();
    bus.publish(Topic::Processed, &messages(0..5)).unwrap();
    let (stop, linger, mut sizes) = (Stop::default(), Duration::from_millis(200), Vec::new());
    // A batch that lingers picks these up.
    let is_awaited = || bus.publish(Topic::Processed, &messages(5..6)).is_err();
    let batching = Batching { linger, ..Batching::eager(4) };
    let work = |batch: &[Delivery]| {
        sizes.push(batch.len());
        std::thread::sleep(linger);
        if sizes.len() == 2 {
            stop.set();
        }
        Ok(Vec::new())
    };
    Consumer { bus: &bus, group: Group::Collector, batching, stop: &stop, is_awaited: &is_awaited }.run(work).unwrap();
    assert_eq!(sizes, [4, 1]);
}

//! Both indexes must give the answers that we count here from the tweets themselves.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use clap::ValueEnum;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use query::{Candidate, Filters, Query};
use runtime::Stop;
use shared_model::{Author, Kind, Label, Record, Tweet};
use store::{SentimentCounts, Sort, Store, TopList, Totals};

use crate::support::TOKIO;
use crate::support::cluster::{self, Cluster};
use crate::support::posts::{self, deletion, id, repost, time, tweet};
use crate::support::process::Desk;

fn write(store: &Store, records: impl IntoIterator<Item = Record>) {
    assert_eq!(store.write(&Vec::from_iter(records)).unwrap(), []);
    store.refresh().unwrap();
}

fn filters(pairs: &[(&str, &str)]) -> Filters {
    Filters::parse(&pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect::<Vec<_>>()).unwrap()
}

fn ids(store: &Store, query: &Query) -> BTreeSet<String> {
    store.scan(query.clone(), Sort::Newest).flat_map(Result::unwrap).map(|tweet| tweet.id).collect()
}

fn versions(store: &Store) {
    let copy = |text: &str, seconds, truncated| {
        Record::Tweet(Tweet { observed_at: time(seconds), truncated, ..tweet(0, text) })
    };
    let cases = [
        (vec![copy("tea", 1, false), deletion(0)], None),
        (vec![deletion(0), copy("tea", 9, false)], None),
        (vec![copy("edited", 2, false), copy("old", 1, false)], Some("edited")),
        (vec![copy("old", 1, false), copy("edited", 2, false)], Some("edited")),
        (vec![copy("whole", 1, false), copy("cut", 2, true)], Some("whole")),
        (vec![copy("cut", 2, true), copy("whole", 1, false)], Some("whole")),
        (vec![copy("first", 1, false), copy("analysed again", 1, false)], Some("analysed again")),
    ];
    let mut numbers = 900_000..;
    for ((records, expected), batch_size) in cases.iter().flat_map(|case| [(case, 1), (case, 2)]) {
        let number = numbers.next().unwrap();
        let renamed = |record: &Record| {
            record.tweet().map_or(deletion(number), |copy| Record::Tweet(Tweet { id: id(number), ..copy.clone() }))
        };
        records.chunks(batch_size).for_each(|batch| write(store, batch.iter().map(renamed)));
        assert_eq!(store.get(&id(number)).unwrap().map(|tweet| tweet.text).as_deref(), *expected, "{records:?}");
        assert_eq!(store.summary(&Query::ALL).unwrap().totals.total, expected.iter().count() as u64);
        write(store, [deletion(number)]);
    }
    let mut tombstones = 0;
    store
        .each_deleted(|_| {
            tombstones += 1;
            Ok(())
        })
        .unwrap();
    assert_eq!(tombstones, 2 * cases.len());
}

fn a_deletion_takes_its_reposts(store: &Store) {
    let original = tweet(910_000, "regretted");
    let quote = Tweet { kind: Kind::Quote, ..repost(910_001, &original) };
    write(store, [repost(910_002, &original), quote].map(Record::Tweet));
    write(store, [Record::Tweet(repost(910_003, &original)), deletion(910_000)]);
    write(store, [repost(910_004, &original), original].map(Record::Tweet));
    assert_eq!(ids(store, &Query::ALL), [id(910_001)].into());
    write(store, [deletion(910_001)]);
}

fn paging_reaches_every_tweet_in_order(store: &Store, tweets: &[Tweet]) {
    for &sort in Sort::value_variants() {
        let mut expected = tweets.to_vec();
        expected.sort_by_key(|tweet| match sort {
            Sort::Newest | Sort::Oldest => {
                (Some(tweet.created_at.unwrap_or(tweet.observed_at).millis() as u64), tweet.id.clone())
            }
            Sort::Likes => (tweet.metrics.likes, tweet.id.clone()),
            Sort::Reposts => (tweet.metrics.reposts, tweet.id.clone()),
        });
        if sort != Sort::Oldest {
            expected.reverse();
        }
        let (mut found, mut cursor) = (Vec::new(), None);
        while found.is_empty() || cursor.is_some() {
            let page = store.search(&Query::ALL, sort, cursor, 37).unwrap();
            assert_eq!(page.total, tweets.len() as u64);
            found.extend(page.tweets);
            cursor = page.next_cursor.map(|cursor| cursor.parse().unwrap());
        }
        assert!(found == expected, "{sort:?}");
    }
}

fn totals(tweets: &[&Tweet]) -> Totals {
    let count =
        |label| tweets.iter().filter(|tweet| tweet.sentiment.map(|sentiment| sentiment.label) == label).count() as u64;
    let [negative, neutral, positive] = Label::ALL.map(|label| count(Some(label)));
    let mean = |counts: Vec<u64>| (!counts.is_empty()).then(|| counts.iter().sum::<u64>() as f64 / counts.len() as f64);
    Totals {
        total: tweets.len() as u64,
        sentiment: SentimentCounts { negative, neutral, positive, unscored: count(None) },
        avg_likes: mean(tweets.iter().filter_map(|tweet| tweet.metrics.likes).collect()),
        avg_reposts: mean(tweets.iter().filter_map(|tweet| tweet.metrics.reposts).collect()),
    }
}

fn grouped<'a>(tweets: &[&'a Tweet], keys: impl Fn(&Tweet) -> Vec<String>) -> BTreeMap<String, Vec<&'a Tweet>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &tweet in tweets {
        keys(tweet)
            .iter()
            .map(|key| query::key(key))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .for_each(|key| groups.entry(key).or_default().push(tweet));
    }
    groups
}

fn statistics(store: &Store, filters: &Filters, tweets: &[&Tweet]) {
    let summary = store.summary(&filters.query).unwrap();
    let times = || tweets.iter().filter_map(|tweet| tweet.created_at);
    assert_eq!((summary.totals, summary.first, summary.last), (totals(tweets), times().min(), times().max()));

    let timeline = store.timeline(filters, "6h".parse().ok()).unwrap();
    assert_eq!(timeline.undated as usize, tweets.len() - times().count());
    assert_eq!(timeline.buckets.iter().map(|bucket| bucket.totals.total as usize).sum::<usize>(), times().count());
    for bucket in timeline.buckets {
        assert_eq!(filters.zone.to_datetime(bucket.start.timestamp()).hour() % 6, 0);
        let inside = tweets
            .iter()
            .filter(|tweet| tweet.created_at.is_some_and(|time| (bucket.start..bucket.end).contains(&time)));
        assert_eq!(bucket.totals, totals(&inside.copied().collect::<Vec<_>>()));
    }

    for &list in TopList::value_variants() {
        let groups = grouped(tweets, |tweet| match list {
            TopList::Terms => tweet.terms.clone(),
            TopList::Hashtags => tweet.hashtags.clone(),
            TopList::Entities => tweet.entities.iter().flatten().map(|entity| entity.text.clone()).collect(),
            TopList::Mentions => tweet.mentions.clone(),
            TopList::Authors => Vec::from_iter(tweet.handle().map(String::from)),
            TopList::Langs => Vec::from_iter(tweet.lang.clone()),
        });
        let mut expected: Vec<_> = groups
            .into_iter()
            .map(|(key, group)| (Reverse(group.len() as u64), key, totals(&group).sentiment))
            .collect();
        expected.sort_by_key(|item| item.0);
        let found = store
            .top(&filters.query, list, 4)
            .unwrap()
            .into_iter()
            .map(|item| (Reverse(item.count), query::key(&item.key), item.sentiment));
        assert_eq!(found.collect::<Vec<_>>(), expected[..expected.len().min(4)], "{list:?}");
    }
}

fn rankings(store: &Store, filters: &Filters, tweets: &[&Tweet]) {
    let followers = |group: &[&Tweet]| group.iter().filter_map(|tweet| tweet.author.as_ref()?.followers).max();
    let by_author = grouped(tweets, |tweet| Vec::from_iter(tweet.handle().map(String::from)));
    let mut expected: Vec<_> = by_author
        .values()
        .map(|group| (Reverse(followers(group)), group[0].handle().unwrap(), group.len() as u64))
        .collect();
    expected.sort();
    let authors = store.authors(&filters.query, 100).unwrap();
    assert_eq!(authors.total as usize, expected.len());
    assert_eq!(
        authors.items.iter().map(|row| (Reverse(row.followers), &*row.handle, row.tweets)).collect::<Vec<_>>(),
        expected
    );

    let mut highest: BTreeMap<String, BTreeMap<String, u64>> = BTreeMap::new();
    for tweet in tweets {
        let (handle, id, reposts) = match &tweet.referenced {
            Some(original) => (original.author_handle.as_deref(), original.id.clone().unwrap(), original.reposts),
            None => (tweet.handle(), tweet.id.clone(), tweet.metrics.reposts.filter(|&count| count > 0)),
        };
        if let Some((handle, reposts)) = handle.zip(reposts) {
            let best = highest.entry(handle.into()).or_default().entry(id).or_default();
            *best = reposts.max(*best);
        }
    }
    let mut expected: Vec<_> = highest
        .into_iter()
        .map(|(handle, posts)| (Reverse(posts.values().sum::<u64>()), handle, posts.len() as u64))
        .collect();
    expected.sort();
    let found = store
        .influencers(&filters.query, 100)
        .unwrap()
        .into_iter()
        .map(|row| (Reverse(row.reposts), row.handle, row.tweets));
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

fn the_index_matches_what_the_live_filter_matches(store: &Store, tweets: &[Tweet]) {
    let candidates: Vec<_> = tweets.iter().cloned().map(Candidate::new).collect();
    let fields = [
        "\"tea cafe\"",
        "\"late 東\"",
        "lang:fr",
        "sentiment:unscored,neutral",
        "is:repost",
        "from:user3",
        "entity:\"sao paulo\"",
        "min_followers:500",
        "since:2026-03-29",
        "absent",
    ];
    let leaf = prop::sample::select([&posts::WORDS[..], &fields].concat()).prop_map(String::from);
    let text = leaf.prop_recursive(4, 12, 2, |inner| {
        prop_oneof![
            (inner.clone(), prop::sample::select(vec![" ", " OR ", " AND NOT "]), inner.clone())
                .prop_map(|(a, operator, b)| format!("({a}{operator}{b})")),
            inner.prop_map(|part| format!("-{part}")),
        ]
    });
    let mut runner = TestRunner::new(Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let checked = runner.run(&text, |text| {
        let query = filters(&[("q", &text)]).query;
        let matching =
            candidates.iter().filter(|candidate| query.matches(candidate)).map(|candidate| candidate.tweet.id.clone());
        prop_assert_eq!(ids(store, &query), matching.collect::<BTreeSet<_>>());
        Ok(())
    });
    checked.unwrap();
    let deepest = (0..8).fold("tea".to_owned(), |inner, _| format!("late OR train -({inner})"));
    assert!(!ids(store, &filters(&[("q", &deepest), ("lang", "en")]).query).is_empty());
}

/// More keys than one request takes, nearly all of them level, and the commonest spread thinly over the segments.
fn top_lists_are_exact_among_many_rare_keys(store: &Store) {
    let by = |number, handle: String| {
        Record::Tweet(Tweet {
            author: Some(Author { handle: Some(handle), ..Author::default() }),
            ..tweet(number, "crowd")
        })
    };
    for batch in 0..2 {
        let numbers = (0..2500).map(|place| 100_000 + 2 * place + batch);
        write(store, numbers.map(|number| by(number, format!("a{number}"))).chain([by(200_000 + batch, "zoe".into())]));
    }
    let top = store.top(&filters(&[("q", "crowd")]).query, TopList::Authors, 3).unwrap();
    assert_eq!(
        top.iter().map(|item| (&*item.key, item.count)).collect::<Vec<_>>(),
        [("zoe", 2), ("a100000", 1), ("a100001", 1)]
    );
}

fn contract(store: &Store) {
    statistics(store, &filters(&[]), &[]);
    versions(store);
    a_deletion_takes_its_reposts(store);
    let tweets = posts::varied(400);
    tweets.chunks(150).for_each(|batch| write(store, batch.iter().cloned().map(Record::Tweet)));
    paging_reaches_every_tweet_in_order(store, &tweets);
    for pairs in [
        &[][..],
        &[("tz", "Europe/Paris"), ("q", "tea OR #ete")],
        &[("from", "2026-03-29T05:00Z"), ("to", "2026-04-02"), ("min_followers", "300")],
    ] {
        let filters = filters(pairs);
        let matching: Vec<_> =
            tweets.iter().filter(|&tweet| filters.query.matches(&Candidate::new(tweet.clone()))).collect();
        assert!(matching.len() > 50);
        statistics(store, &filters, &matching);
        rankings(store, &filters, &matching);
    }
    assert_eq!(store.top(&Query::ALL, TopList::Entities, 1).unwrap()[0].key, "Leeds");
    the_index_matches_what_the_live_filter_matches(store, &tweets);
    top_lists_are_exact_among_many_rare_keys(store);
}

#[test]
fn on_tantivy() {
    let desk = Desk::new();
    contract(&Store::embedded(&desk.path("index")).unwrap());
}

#[test]
#[ignore = "needs `tests/cluster start`"]
fn on_opensearch() {
    let (_cluster, _inside) = (Cluster::empty(), TOKIO.enter());
    contract(&Store::elastic(&cluster::opensearch(), &Stop::default()).unwrap());
}

#[test]
#[ignore = "needs `tests/cluster start elasticsearch`"]
fn on_elasticsearch_over_tls_with_a_password() {
    let (_cluster, _inside) = (Cluster::empty(), TOKIO.enter());
    contract(&Store::elastic(&cluster::empty_elasticsearch(), &Stop::default()).unwrap());
}

use std::collections::BTreeMap;
use std::sync::LazyLock;

use nlp::{Analyzer, ModelOptions};
use shared_model::Tweet;

static ANALYZER: LazyLock<Analyzer> = LazyLock::new(|| Analyzer::new(&ModelOptions::default()).unwrap());

fn analysed_by(analyzer: &Analyzer, texts: &[&str]) -> Vec<Tweet> {
    let mut tweets: Vec<_> =
        texts.iter().map(|&text| Tweet { text: text.into(), lang: Some("en".into()), ..Tweet::default() }).collect();
    assert!(analyzer.analyze(&mut tweets.iter_mut().collect::<Vec<_>>()).is_empty());
    tweets
}

fn names(text: &str) -> Vec<String> {
    let entities = analysed_by(&ANALYZER, &[text]).remove(0).entities.unwrap();
    for entity in &entities {
        assert_eq!(text.chars().take(entity.end as usize).skip(entity.start as usize).collect::<String>(), entity.text);
    }
    entities.into_iter().map(|entity| entity.text).collect()
}

fn behaviours() -> Vec<Vec<&'static str>> {
    include_str!("behaviour.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split('\t').collect())
        .collect()
}

#[test]
fn it_reads_posts_as_people_do() {
    let mut groups: BTreeMap<_, (usize, Vec<_>)> = BTreeMap::new();
    for row in behaviours() {
        let (count, misses) = groups.entry(row[0]).or_default();
        *count += 1;
        misses
            .extend((analysed_by(&ANALYZER, &[row[2]])[0].sentiment.unwrap().label.name() != row[1]).then_some(row[2]));
    }
    println!("{groups:#?}");
    assert!(
        groups.len() == 5 && groups.values().all(|(count, misses)| 5 * misses.len() <= *count),
        "over a fifth of a group is wrong"
    );
}

#[test]
fn a_result_never_depends_on_its_batch() {
    let texts: Vec<_> = behaviours().iter().map(|row| row[2]).collect();
    let together = analysed_by(&Analyzer::new(&ModelOptions::default()).unwrap(), &texts);
    let one_thread = Analyzer::new(&ModelOptions { threads: "1".parse().ok(), ..ModelOptions::default() }).unwrap();
    for (text, tweet) in texts.iter().zip(together) {
        assert_eq!(analysed_by(&one_thread, &[text]), [tweet]);
    }
}

#[test]
fn entities_have_clean_edges_in_naturally_spaced_text() {
    assert_eq!(
        names("😀 Barack Obama's speech in Chicago, with @mira (https://example.org/London)"),
        ["Barack Obama", "Chicago"]
    );
    assert_eq!(names("Flying from #London to New York!"), ["London", "New York"]);
}

#[test]
fn a_long_post_is_read_to_its_end() {
    let text = format!("{}Then we flew to Chicago.", "We walked along the road for a while. ".repeat(300));
    assert_eq!(names(&text), ["Chicago"]);
    assert!(analysed_by(&ANALYZER, &[&"😍".repeat(2000)])[0].sentiment.is_some());
}

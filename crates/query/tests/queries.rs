use jiff::tz::TimeZone;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use query::{Candidate, Filters, Number, Query, parse, parse_track};
use shared_model::{Author, Entity, EntityType, Tweet, markup};

fn candidate() -> Candidate {
    let mut tweet = Tweet {
        text: "The Café in New York is open-air, says @Mira #Brunch 東京".into(),
        lang: Some("en".into()),
        created_at: "2027-01-02T10:00:00Z".parse().ok(),
        author: Some(Author { handle: Some("TomFell".into()), followers: Some(500), ..Author::default() }),
        entities: Some(vec![Entity { text: "New York".into(), kind: EntityType::Location, start: 12, end: 20 }]),
        ..Tweet::default()
    };
    markup::complete(&mut tweet);
    Candidate::new(tweet)
}

fn matches(text: &str) -> bool {
    parse(text, &TimeZone::UTC).unwrap().matches(&candidate())
}

#[test]
fn each_form_matches_what_it_says() {
    let matching = [
        "CAFE",
        "cafe york",
        "\"new york\"",
        "“new york”",
        "tea OR cafe",
        "cafe AND NOT tea",
        "-tea",
        "--cafe",
        "open-air",
        "#brünch",
        "brunch",
        "@MIRA",
        "from:tomfell",
        "entity:\"new york\"",
        "lang:fr,en",
        "min_followers:500",
        "東京",
        "sentiment:unscored",
        "tea coffee OR cafe",
        "(tea OR cafe) -(milk sugar)",
        "cafe & york",
        "cafe - york",
        "says:",
        "since:2027-01-02 until:2027-01-03",
        "-\"york new\"",
    ];
    let others = [
        "caf",
        "\"york new\"",
        "cafe tea",
        "-cafe",
        "#cafe",
        "@tomfell",
        "entity:york",
        "min_followers:501",
        "京東",
        "air-open",
        "tea (coffee OR cafe)",
        "min_following:0",
        "sentiment:neutral",
        "cafe or tea",
        "until:2027-01-02T10:00:00Z",
    ];
    assert_eq!(matching.into_iter().find(|text| !matches(text)), None);
    assert_eq!(others.into_iter().find(|text| matches(text)), None);
}

#[test]
fn a_malformed_query_says_where() {
    for (text, position, reason) in [
        ("café (tea", 6, "not closed"),
        ("tea)", 4, "not opened"),
        ("a \"b", 3, "quote"),
        ("tea OR", 7, "missing"),
        ("AND tea", 1, "missing"),
        ("tea NOT", 8, "missing"),
        ("()", 2, "missing"),
        ("tea colour:red", 5, "no field"),
        ("sentiment:angry", 1, "not one of"),
        ("?!", 1, "no word"),
        ("vaccin*", 7, "wildcards"),
        (&"(".repeat(5000), 9, "deep"),
        (&"a ".repeat(501), 1003, "500 terms"),
    ] {
        let fault = parse(text, &TimeZone::UTC).unwrap_err();
        assert!(fault.position == position && fault.reason.contains(reason), "{text}: {fault}");
    }
}

#[test]
fn in_track_a_comma_means_or() {
    assert_eq!(parse_track("covid, new york,#tea,"), parse("covid OR new york OR #tea", &TimeZone::UTC));
}

#[test]
fn filters_read_dates_in_the_callers_zone_and_name_their_faults() {
    let read =
        |pairs: &[(&str, &str)]| Filters::parse(&pairs.iter().map(|&(k, v)| (k.into(), v.into())).collect::<Vec<_>>());
    let paris = read(&[("from", "1970-01-02"), ("tz", "Europe/Paris"), ("q", "")]).unwrap();
    assert_eq!(paris.query, Query::Range(Number::CreatedAt, 23 * 3_600_000..=i64::MAX));
    assert_eq!(read(&[("to", "1970-01-01T02:00:00 01:00")]).unwrap().to, Some(3_600_000));
    let ago = jiff::Timestamp::now().as_millisecond() - read(&[("from", "now-15m")]).unwrap().from.unwrap();
    assert!((840_000..960_000).contains(&ago));
    for (name, value) in
        [("colour", "red"), ("from", "soon"), ("tz", "Mars/Base"), ("min_followers", "-1"), ("kind", "like")]
    {
        assert!(read(&[(name, value)]).unwrap_err().starts_with(name));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn any_text_parses_or_points_inside_itself(text in "(OR|AND|NOT|[ ()\"“#@:,é東-]|cafe|lang|now){0,12}") {
        for parsed in [parse(&text, &TimeZone::UTC), parse_track(&text)] {
            match parsed {
                Ok(query) => prop_assert_ne!(query.matches(&candidate()), query.negated().matches(&candidate())),
                Err(fault) => prop_assert!(fault.position <= text.chars().count() + 1),
            }
        }
    }
}

//! The words of a post that say what it is about.

use std::collections::HashSet;
use std::sync::LazyLock;

use shared_model::words;

const MAX_TERMS: usize = 1000;
const MAX_TERM_BYTES: usize = 64;

static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("stop_words.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
        .collect()
});

/// `prose` is the post without its links and handles. Hashtags have a list of their own.
pub fn of(prose: &str) -> Vec<String> {
    let is_worth_counting = |word: &str| {
        word.chars().nth(1).is_some() && word.contains(char::is_alphabetic) && !word.contains(words::is_unspaced)
    };
    let spans = words::spans(prose)
        .filter(|span| !prose[..span.start].ends_with(['#', '＃']) && is_worth_counting(&prose[span.clone()]));
    let mut terms = Vec::new();
    for term in spans.map(|span| words::fold(&prose[span])) {
        if term.len() <= MAX_TERM_BYTES && !STOP_WORDS.contains(term.as_str()) && !terms.contains(&term) {
            terms.push(term);
            if terms.len() == MAX_TERMS {
                break;
            }
        }
    }
    terms
}

//! How text becomes words, for search, the live filter and `terms`.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A longer word is cut to this many characters, in texts and in queries alike.
const MAX_WORD_CHARS: usize = 64;

/// The byte range of each word. A word is a run of letters, digits and underscores. An emoji is a word of its own,
/// and so is each character of a script that is written without spaces, so that a phrase finds any part of it.
pub fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = chars.find(|&(_, c)| joins(c) || stands_alone(c))?;
        let in_run = joins(first);
        while chars.next_if(|&(_, c)| (in_run && joins(c)) || is_mark(c)).is_some() {}
        Some(start..chars.peek().map_or(text.len(), |&(end, _)| end))
    })
}

/// The folded words of a text, with one space between them.
pub fn joined(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    for span in spans(text) {
        let before = joined.len();
        if before > 0 {
            joined.push(' ');
        }
        let start = joined.len();
        push_folded(&mut joined, &text[span]);
        if let Some((cut, _)) = joined[start..].char_indices().nth(MAX_WORD_CHARS) {
            joined.truncate(start + cut);
        }
        if joined.len() == start {
            joined.truncate(before);
        }
    }
    joined
}

/// Removes the differences that search ignores: case, accents, width and typographic style.
pub fn fold(text: &str) -> String {
    text.split_whitespace().fold(String::new(), |mut folded, word| {
        if !folded.is_empty() {
            folded.push(' ');
        }
        push_folded(&mut folded, word);
        folded
    })
}

fn push_folded(out: &mut String, word: &str) {
    if word.is_ascii() {
        let start = out.len();
        out.push_str(word);
        out[start..].make_ascii_lowercase();
        return;
    }
    // Only European accents go. In other scripts a mark makes another letter.
    let is_ignored = |c: char| c.is_whitespace() || matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}');
    let lower = word.nfkd().flat_map(char::to_lowercase).filter(|&c| !is_ignored(c));
    out.extend(lower.map(|c| if c == 'ς' { 'σ' } else { c }).nfc());
}

fn joins(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() || c == '_' } else { c.is_alphanumeric() && !stands_alone(c) }
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && is_combining_mark(c)
}

fn stands_alone(c: char) -> bool {
    let is_emoji = matches!(c, '\u{2600}'..='\u{27bf}' | '\u{2b50}' | '\u{1f300}'..='\u{1faff}');
    let is_skin_tone = matches!(c, '\u{1f3fb}'..='\u{1f3ff}');
    (is_emoji && !is_skin_tone) || (is_unspaced(c) && c.is_alphanumeric())
}

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn case_accents_and_style_are_ignored() {
        assert_eq!(
            joined("Café, CAFE\u{301} & 𝐜𝐚𝐟𝐞! #Tea_time Mira's ΟΔΟΣ οδός"),
            "cafe cafe cafe tea_time mira s οδοσ οδοσ"
        );
    }

    #[test]
    fn emoji_and_unspaced_scripts_split_by_character() {
        assert_eq!(joined("go👍🏽❤️ 東京ガスok हिन्दी"), "go 👍 ❤ 東 京 ガ ス ok हिन्दी");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_splitter_on_spaces_finds_the_same_words(text in "\\PC{0,200}") {
            let joined = joined(&text);
            prop_assert_eq!(joined.split_whitespace().collect::<Vec<_>>().join(" "), joined.clone());
            prop_assert!(joined.split(' ').all(|word| word.chars().count() <= MAX_WORD_CHARS));
        }
    }
}

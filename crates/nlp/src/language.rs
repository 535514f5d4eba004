//! Which language a post is in, when that is clear.

use shared_model::words;
use whatlang::Lang;

use crate::builtin::Vocabulary;

/// Enough to be sure, and a bound on the work.
const MAX_CHARS: usize = 600;
/// For each word length from 1, the log of the chance that a word in another language is spelled like a given English one.
const LOG_CHANCE_ELSEWHERE: [f32; 6] = [-4.5, -6.6, -9.0, -10.8, -12.2, -13.2];
/// The evidence of a word that English posts do not use.
const UNKNOWN_WORD: f32 = -3.0;

/// `prose` is the post without its links and handles.
pub fn detect(prose: &str, vocabulary: &Vocabulary) -> Option<&'static str> {
    let prose = prose.char_indices().nth(MAX_CHARS).map_or(prose, |(end, _)| &prose[..end]);
    // Letter statistics need a few sentences. For English, the model's word list decides on a few words, and faster.
    if english_evidence(prose, vocabulary) > 0.0 {
        return Some("en");
    }
    match whatlang::detect(prose).filter(whatlang::Info::is_reliable)?.lang() {
        Lang::Cmn => Some("zh"),
        Lang::Pes => Some("fa"),
        Lang::Nob => Some("no"),
        lang => isolang::Language::from_639_3(lang.code())?.to_639_1(),
    }
}

/// The log of how much likelier the words are in English than in another language.
fn english_evidence(prose: &str, vocabulary: &Vocabulary) -> f32 {
    let mut evidence = 0.0;
    for span in words::spans(prose) {
        let (before, word) = (&prose[..span.start], &prose[span]);
        if !word.chars().all(char::is_alphabetic) || word == "RT" {
            continue;
        }
        let of_word = match vocabulary.rank(word).filter(|_| word.is_ascii()) {
            // Zipf's law gives a word's frequency from its rank.
            Some(rank) => {
                (0.1 / (rank as f32 + 3.0)).ln() - LOG_CHANCE_ELSEWHERE[word.len().min(LOG_CHANCE_ELSEWHERE.len()) - 1]
            }
            None => UNKNOWN_WORD,
        };
        // Names and hashtags travel between languages.
        let is_name =
            word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase) && !before.trim().is_empty();
        evidence += of_word
            * if before.ends_with(['#', '$']) {
                0.2
            } else if is_name {
                0.4
            } else {
                1.0
            };
    }
    evidence
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_english_is_found_and_doubt_gives_no_language() {
        let vocabulary = Vocabulary::load().unwrap();
        for (text, lang) in [
            ("thanks!", Some("en")),
            ("Booster clinic in Leeds was brilliant #NHS", Some("en")),
            ("今日はとても良い天気ですね iPhone", Some("ja")),
            ("วันนี้อากาศดีมากเลย", Some("th")),
            ("Hoy hace muy buen tiempo y vamos a pasear por el parque con los niños después de comer", Some("es")),
            ("aku mau makan", None),
            ("😀 12", None),
        ] {
            assert_eq!(detect(text, &vocabulary), lang, "{text}");
        }
    }
}

//! Text to the built-in model's pieces, exactly as `training/words.py` and `training/vocabulary.py` do it.

use std::sync::Arc;

use anyhow::Result;
use regex::Regex;
use tokenizers::Model as _;
use tokenizers::models::wordpiece::WordPiece;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::{Cutter, Encoded, Piece, Word};

const UNKNOWN: i32 = 0;
pub const START: i32 = 1;
pub const END: i32 = 2;
const MAX_PART_CHARS: usize = 40;
const MAX_WORD_PIECES: usize = 8;
const CASES: i32 = 3;
const LINK_STARTS: [&str; 4] = ["http://", "https://", "www.", "pic.twitter.com/"];

/// The pieces, commonest in English posts first.
pub struct Vocabulary(WordPiece);

impl Vocabulary {
    pub fn load() -> Result<Self> {
        let pieces: tokenizers::models::bpe::Vocab =
            include_str!("../../model/vocabulary.txt").lines().map(String::from).zip(0..).collect();
        let built = WordPiece::builder().vocab(pieces).max_input_chars_per_word(MAX_PART_CHARS).build();
        built.map(Self).map_err(anyhow::Error::from_boxed)
    }

    /// A word's place among the words of English posts.
    pub fn rank(&self, word: &str) -> Option<u32> {
        self.0.token_to_id(&fold(word))
    }
}

pub struct PieceCutter {
    words: Regex,
    vocabulary: Arc<Vocabulary>,
}

impl PieceCutter {
    pub fn new(vocabulary: Arc<Vocabulary>) -> Result<Self> {
        Ok(Self { words: Regex::new(include_str!("../../model/words.regex"))?, vocabulary })
    }

    fn push_pieces(&self, word: &str, pieces: &mut Vec<Piece>) -> Result<()> {
        let first = pieces.len();
        for part in parts(word).take(MAX_WORD_PIECES) {
            for token in self.vocabulary.0.tokenize(&fold(part)).map_err(anyhow::Error::from_boxed)? {
                let shape = case_of(part) + if pieces.len() > first { CASES } else { 0 };
                pieces.push(Piece { id: token.id as i32, shape });
            }
        }
        pieces.truncate(first + MAX_WORD_PIECES);
        if pieces.len() == first {
            pieces.push(Piece { id: UNKNOWN, shape: 0 });
        }
        Ok(())
    }
}

impl Cutter for PieceCutter {
    fn cut(&self, text: &str) -> Result<Encoded> {
        let mut encoded = Encoded { pieces: Vec::with_capacity(48), words: Vec::with_capacity(48) };
        for found in self.words.find_iter(text) {
            let word = found.as_str();
            let is_link = LINK_STARTS
                .iter()
                .any(|start| word.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start)));
            if !is_link {
                encoded.words.push(Word { first_piece: encoded.pieces.len(), bytes: found.range() });
                self.push_pieces(
                    if word.len() > 1 && word.starts_with('@') { "@user" } else { word },
                    &mut encoded.pieces,
                )?;
            }
        }
        Ok(encoded)
    }
}

/// `NewYorkCity` has three parts, so that a hashtag reads like the words in it.
fn parts(word: &str) -> impl Iterator<Item = &str> {
    let mut recent = [' '; 2];
    let cuts = word.char_indices().enumerate().filter_map(move |(place, (at, c))| {
        let [second_last, last] = recent;
        recent = [last, c];
        (place >= 3 && c.is_uppercase() && last.is_lowercase() && !second_last.is_uppercase()).then_some(at)
    });
    let mut start = 0;
    cuts.chain([word.len()]).map(move |end| &word[std::mem::replace(&mut start, end)..end])
}

/// Lower case, no accents, and no letter more than three times in a row.
fn fold(part: &str) -> String {
    let mut folded = String::with_capacity(part.len());
    let mut push = |c: char| {
        if !folded.chars().rev().take(3).eq([c; 3]) {
            folded.push(c);
        }
    };
    if part.is_ascii() {
        part.chars().for_each(|c| push(c.to_ascii_lowercase()));
    } else {
        let letters = part.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase);
        letters.for_each(|c| push(if c == '’' { '\'' } else { c }));
    }
    folded
}

/// 0 for lower case, 1 for a capital first, 2 for all capitals.
fn case_of(part: &str) -> i32 {
    match part.starts_with(char::is_uppercase) {
        false => 0,
        true if part.chars().nth(1).is_some() && !part.contains(char::is_lowercase) => 2,
        true => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn serving_cuts_text_as_training_did() {
        #[derive(serde::Deserialize)]
        struct Sample {
            text: String,
            pieces: Vec<(i32, i32)>,
        }
        let cutter = PieceCutter::new(Arc::new(Vocabulary::load().unwrap())).unwrap();
        let samples: Vec<Sample> =
            include_str!("../../model/pieces.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(!samples.is_empty());
        for Sample { text, pieces } in samples {
            let cut: Vec<_> = cutter.cut(&text).unwrap().pieces.iter().map(|piece| (piece.id, piece.shape)).collect();
            assert_eq!(cut, pieces, "{text}");
        }
    }
}

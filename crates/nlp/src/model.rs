//! What every model shares, whichever engine runs it: windows, batches and labels.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use shared_model::{Entity, Label, Sentiment};

use crate::entities::{self, Tag};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    Sentiment,
    Entities,
    Both,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Piece {
    pub id: i32,
    /// Its letter case, and whether it continues a word. Only the built-in model reads this.
    pub shape: i32,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub first_piece: usize,
    pub bytes: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Encoded {
    pub pieces: Vec<Piece>,
    pub words: Vec<Word>,
}

pub trait Cutter: Send + Sync {
    fn cut(&self, text: &str) -> Result<Encoded>;
}

/// Logits, row after row. Each is empty unless the network has that head.
#[derive(Default)]
pub struct Logits {
    /// For each row, one for each label.
    pub sentiment: Vec<f32>,
    /// For each piece, one for each tag.
    pub tags: Vec<f32>,
}

/// An engine with a network loaded.
pub trait Network: Send + Sync {
    /// `pieces` holds `rows` rows of one length, so there is no padding for a result to depend on.
    fn run(&self, pieces: &[Piece], rows: usize) -> Result<Logits>;
}

pub struct Model {
    pub name: String,
    pub cutter: Box<dyn Cutter>,
    pub network: Box<dyn Network>,
    /// The ids that open and close each row.
    pub frame: [i32; 2],
    /// The most pieces in a row, without the frame.
    pub window: usize,
    pub batch_pieces: usize,
    /// What the network's outputs mean. Each is empty unless the model has that job.
    pub labels: Vec<Label>,
    pub tags: Vec<Tag>,
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub sentiment: Option<Sentiment>,
    pub entities: Option<Vec<Entity>>,
}

/// A stretch of one text that fits in a row.
struct Window<'a> {
    text: usize,
    start: usize,
    pieces: &'a [Piece],
}

struct Verdict {
    /// In the order of [`Label::ALL`].
    probabilities: [f64; 3],
    tags: Vec<Tag>,
}

impl Model {
    pub fn read(&self, texts: &[&str]) -> Vec<Result<Reading, String>> {
        let encoded: Vec<_> = texts.par_iter().map(|text| guarded(|| self.cutter.cut(text))).collect();
        let mut windows = Vec::new();
        for (text, encoded) in encoded.iter().enumerate() {
            let Ok(encoded) = encoded else { continue };
            let spans = window_spans(texts[text], encoded, self.window).into_iter();
            windows.extend(spans.map(|span| Window { text, start: span.start, pieces: &encoded.pieces[span] }));
        }
        windows.sort_by_key(|window| window.pieces.len());
        let batches: Vec<_> = (windows.chunk_by(|a, b| a.pieces.len() == b.pieces.len()))
            .flat_map(|alike| alike.chunks((self.batch_pieces / (alike[0].pieces.len() + 2)).max(1)))
            .collect();
        let verdicts: Vec<_> =
            batches.par_iter().with_max_len(1).flat_map_iter(|batch| self.judge_apart(batch)).collect();

        let mut by_text: Vec<Vec<_>> = texts.iter().map(|_| Vec::new()).collect();
        for (window, verdict) in windows.iter().zip(verdicts) {
            by_text[window.text].push((window, verdict));
        }
        (texts, &encoded, by_text)
            .into_par_iter()
            .map(|(text, encoded, parts)| self.combine(text, encoded.as_ref()?, parts))
            .collect()
    }

    /// If a batch fails, its rows are tried one by one, so that a bad text costs only itself.
    fn judge_apart(&self, batch: &[Window]) -> Vec<Result<Verdict, String>> {
        match guarded(|| self.judge(batch)) {
            Ok(verdicts) => verdicts.into_iter().map(Ok).collect(),
            Err(reason) if batch.len() == 1 => vec![Err(reason)],
            Err(_) => batch.chunks(1).flat_map(|one| self.judge_apart(one)).collect(),
        }
    }

    fn judge(&self, batch: &[Window]) -> Result<Vec<Verdict>> {
        let [open, close] = self.frame.map(|id| [Piece { id, shape: 0 }]);
        let pieces = batch.iter().flat_map(|window| [&open, window.pieces, &close]).collect::<Vec<_>>().concat();
        let logits = self.network.run(&pieces, batch.len())?;
        ensure!(
            logits.sentiment.iter().chain(&logits.tags).all(|logit| logit.is_finite()),
            "its output is not a number"
        );
        let (labels, tags, row) = (self.labels.len(), self.tags.len(), pieces.len() / batch.len());
        ensure!(
            labels == 0 || logits.sentiment.len() == batch.len() * labels,
            "it does not give one result for each text"
        );
        ensure!(
            tags == 0 || logits.tags.len() == pieces.len() * tags,
            "it does not give one result for each word piece"
        );

        let verdict = |index: usize| {
            let tag = |piece: usize| self.tags[highest(&logits.tags[(index * row + piece) * tags..][..tags])];
            let tags = if tags == 0 { Vec::new() } else { (1..row - 1).map(tag).collect() };
            Verdict { probabilities: self.probabilities(&logits.sentiment[index * labels..][..labels]), tags }
        };
        Ok((0..batch.len()).map(verdict).collect())
    }

    /// Several outputs can share a label, as four and five stars do.
    fn probabilities(&self, logits: &[f32]) -> [f64; 3] {
        let top = logits.iter().copied().fold(f32::MIN, f32::max);
        let mut weights = [0.0; 3];
        for (&label, logit) in self.labels.iter().zip(logits) {
            weights[label as usize] += f64::from(logit - top).exp();
        }
        weights.map(|weight| weight / weights.iter().sum::<f64>())
    }

    fn combine(
        &self,
        text: &str,
        encoded: &Encoded,
        mut parts: Vec<(&Window, Result<Verdict, String>)>,
    ) -> Result<Reading, String> {
        parts.sort_by_key(|(window, _)| window.start);
        let (mut weights, mut tags) = ([0.0; 3], Vec::with_capacity(encoded.pieces.len()));
        for (window, verdict) in parts {
            let verdict = verdict?;
            for (weight, probability) in weights.iter_mut().zip(verdict.probabilities) {
                *weight += probability * window.pieces.len().max(1) as f64;
            }
            tags.extend(verdict.tags);
        }
        let tagged = encoded.words.iter().map(|word| (word.bytes.clone(), tags[word.first_piece]));
        Ok(Reading {
            sentiment: (!self.labels.is_empty()).then(|| sentiment(weights)),
            entities: (!self.tags.is_empty()).then(|| entities::gather(text, tagged)),
        })
    }
}

fn sentiment(weights: [f64; 3]) -> Sentiment {
    // Adding zero turns a negative zero into a plain one.
    let share = |weight: f64| (1000.0 * weight / weights.iter().sum::<f64>()).round() / 1000.0 + 0.0;
    let best = highest(&weights);
    Sentiment { label: Label::ALL[best], score: share(weights[2] - weights[0]), confidence: share(weights[best]) }
}

fn highest<T: PartialOrd>(values: &[T]) -> usize {
    (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// Cuts a long text into even windows, where possible before a word in lower case, which is seldom inside a name.
fn window_spans(text: &str, encoded: &Encoded, window: usize) -> Vec<Range<usize>> {
    const LEEWAY: usize = 8;
    let (mut spans, mut start, total) = (Vec::new(), 0, encoded.pieces.len());
    while total - start > window {
        let even_end = start + (total - start).div_ceil((total - start).div_ceil(window));
        let before = &encoded.words[..encoded.words.partition_point(|word| word.first_piece <= even_end)];
        let mut near = before.iter().rev().take_while(|word| word.first_piece > start).take(LEEWAY);
        let end = near
            .find(|word| text[word.bytes.clone()].starts_with(char::is_lowercase))
            .map_or(even_end, |word| word.first_piece);
        spans.push(start..end);
        start = end;
    }
    spans.push(start..total);
    spans
}

fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("it panicked")))
        .map_err(|error| format!("{error:#}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One piece for each word: its length.
    struct Lengths;

    impl Cutter for Lengths {
        fn cut(&self, text: &str) -> Result<Encoded> {
            let spans = || shared_model::words::spans(text);
            let pieces = spans().map(|span| Piece { id: span.len() as i32, shape: 0 }).collect();
            Ok(Encoded {
                pieces,
                words: spans().enumerate().map(|(first_piece, bytes)| Word { first_piece, bytes }).collect(),
            })
        }
    }

    /// Likes words of four letters, and panics at words of five.
    struct Fussy;

    impl Network for Fussy {
        fn run(&self, pieces: &[Piece], rows: usize) -> Result<Logits> {
            assert!(pieces.iter().all(|piece| piece.id != 5));
            let liking = |row: &[Piece]| if row.iter().any(|piece| piece.id == 4) { [0.0, 20.0] } else { [20.0, 0.0] };
            Ok(Logits { sentiment: pieces.chunks(pieces.len() / rows).flat_map(liking).collect(), tags: Vec::new() })
        }
    }

    fn read(texts: &[&str]) -> Vec<Result<f64, String>> {
        let (cutter, network, labels) = (Box::new(Lengths), Box::new(Fussy), vec![Label::Negative, Label::Positive]);
        let model = Model {
            name: "fussy".into(),
            cutter,
            network,
            frame: [0, 0],
            window: 2,
            batch_pieces: 99,
            labels,
            tags: vec![],
        };
        model.read(texts).into_iter().map(|reading| Ok(reading?.sentiment.unwrap().score)).collect()
    }

    #[test]
    fn a_text_that_breaks_the_model_costs_only_itself() {
        assert_eq!(read(&["good", "crash", "bad"]), [Ok(1.0), Err("it panicked".into()), Ok(-1.0)]);
    }

    #[test]
    fn every_window_of_a_long_text_counts() {
        assert_eq!(read(&["a a a a a a a good"]), [Ok(-0.5)]);
    }
}

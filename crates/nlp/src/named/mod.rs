//! Models that the user names: a Hugging Face repository or a folder.

mod files;
mod hub;
mod labels;
#[cfg(feature = "rust-bert")]
mod torch;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use tokenizers::Tokenizer;

use crate::model::{Cutter, Encoded, Job, Model, Network, Piece, Word};
use crate::onnx::Onnx;
use files::Files;

const MAX_WINDOW: usize = 510;
const BATCH_PIECES: usize = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Engine {
    /// ONNX exports, on the CPU
    #[default]
    Onnx,
    /// BERT, DistilBERT and RoBERTa safetensors on libtorch, with a GPU if there is one. It needs the `rust-bert` feature
    RustBert,
}

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    id2label: BTreeMap<usize, String>,
    max_position_embeddings: Option<usize>,
}

pub fn load(name: &str, job: Job, engine: Engine, pool: &Arc<rten::ThreadPool>) -> Result<Model> {
    let loaded = || -> Result<Model> {
        let files = Files::open(name)?;
        let config: Config =
            serde_json::from_slice(&std::fs::read(files.first_of(&["config.json"])?)?).context("config.json")?;
        let names: Vec<_> = config.id2label.values().map(String::as_str).collect();
        let (labels, tags) = match job {
            Job::Sentiment => (labels::sentiment(&names)?, Vec::new()),
            _ => (Vec::new(), labels::entities(&names)?),
        };
        let tokenizer = files.tokenizer()?;
        let framed = tokenizer.encode("", true).map_err(anyhow::Error::from_boxed)?;
        let &[open, close] = framed.get_ids() else {
            bail!("its tokenizer does not open and close a text with one token each")
        };
        let model = Model {
            name: files.label(),
            network: network(&files, job, engine, pool)?,
            cutter: Box::new(tokenizer),
            frame: [open as i32, close as i32],
            // RoBERTa keeps two more positions for itself.
            window: config
                .max_position_embeddings
                .map_or(MAX_WINDOW, |positions| positions.saturating_sub(4).clamp(1, MAX_WINDOW)),
            batch_pieces: BATCH_PIECES,
            labels,
            tags,
        };
        // A model that fails on everything would send every tweet to the dead letters.
        pool.run(|| model.read(&["A first post."])).remove(0).map_err(anyhow::Error::msg)?;
        Ok(model)
    };
    loaded().with_context(|| format!("cannot use the model {name}"))
}

fn network(files: &Files, job: Job, engine: Engine, pool: &Arc<rten::ThreadPool>) -> Result<Box<dyn Network>> {
    match engine {
        Engine::Onnx => {
            let hint = "export it with `optimum-cli export onnx`, or use --engine rust-bert";
            let path = files.first_of(&["model.onnx", "onnx/model.onnx"]).context(hint)?;
            let outputs = if job == Job::Sentiment { [Some("logits"), None] } else { [None, Some("logits")] };
            Ok(Box::new(Onnx::new(Onnx::loader().load_file(path)?, outputs, pool)?))
        }
        #[cfg(feature = "rust-bert")]
        Engine::RustBert => torch::load(files, job, pool.run(rayon::current_num_threads)),
        #[cfg(not(feature = "rust-bert"))]
        Engine::RustBert => bail!("this build has no rust-bert engine; build with `--features rust-bert`"),
    }
}

impl Cutter for Tokenizer {
    fn cut(&self, text: &str) -> Result<Encoded> {
        let encoding = self.encode(text, false).map_err(anyhow::Error::from_boxed)?;
        let pieces = encoding.get_ids().iter().map(|&id| Piece { id: id as i32, shape: 0 }).collect();
        let (mut words, ids) = (Vec::<Word>::new(), encoding.get_word_ids());
        for (index, &(start, end)) in encoding.get_offsets().iter().enumerate() {
            let (start, end) = (text.floor_char_boundary(start), text.ceil_char_boundary(end));
            match words.last_mut() {
                Some(word) if ids[index] == ids[index - 1] => word.bytes.end = end.max(word.bytes.end),
                _ => words.push(Word { first_piece: index, bytes: start..end }),
            }
        }
        Ok(Encoded { pieces, words })
    }
}

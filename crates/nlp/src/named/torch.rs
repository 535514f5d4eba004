//! BERT, DistilBERT and RoBERTa safetensors, on libtorch through rust-bert.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use rust_bert::bert::{BertForSequenceClassification, BertForTokenClassification};
use rust_bert::distilbert::{DistilBertForTokenClassification, DistilBertModelClassifier};
use rust_bert::roberta::{RobertaForSequenceClassification, RobertaForTokenClassification};
use serde_json::{Value, from_value};
use tch::nn::VarStore;
use tch::{Device, Tensor};

use super::files::Files;
use crate::model::{Job, Logits, Network, Piece};

type Forward = Box<dyn Fn(Option<&Tensor>) -> Result<Tensor> + Send>;

struct Torch {
    /// Tensors cannot be shared between threads, so libtorch's own threads share out each batch instead.
    forward: Mutex<Forward>,
    device: Device,
    threads: i32,
    job: Job,
}

pub fn load(files: &Files, job: Job, threads: usize) -> Result<Box<dyn Network>> {
    let config: Value = serde_json::from_slice(&std::fs::read(files.first_of(&["config.json"])?)?)?;
    let weights = VarStore::new(Device::cuda_if_available());
    let root = weights.root();
    // The six models have no trait in common.
    macro_rules! forward {
        ($kind:ty, $ids:ident => $($call:tt)*) => {{
            let model = <$kind>::new(&root, &from_value(config.clone()).context("config.json")?)?;
            Box::new(move |$ids: Option<&Tensor>| Ok(model.$($call)*.logits))
        }};
    }
    let forward: Forward = match (config["model_type"].as_str().unwrap_or_default(), job) {
        ("bert", Job::Sentiment) => {
            forward!(BertForSequenceClassification, ids => forward_t(ids, None, None, None, None, false))
        }
        ("bert", _) => forward!(BertForTokenClassification, ids => forward_t(ids, None, None, None, None, false)),
        ("distilbert", Job::Sentiment) => {
            forward!(DistilBertModelClassifier, ids => forward_t(ids, None, None, false)?)
        }
        ("distilbert", _) => forward!(DistilBertForTokenClassification, ids => forward_t(ids, None, None, false)?),
        ("roberta" | "xlm-roberta", Job::Sentiment) => {
            forward!(RobertaForSequenceClassification, ids => forward_t(ids, None, None, None, None, false))
        }
        ("roberta" | "xlm-roberta", _) => {
            forward!(RobertaForTokenClassification, ids => forward_t(ids, None, None, None, None, false))
        }
        (other, _) => bail!("the rust-bert engine runs bert, distilbert and roberta, not {other:?}"),
    };
    fill(&weights, &files.first_of(&["model.safetensors"])?)?;
    Ok(Box::new(Torch { forward: Mutex::new(forward), device: weights.device(), threads: threads as i32, job }))
}

fn fill(weights: &VarStore, path: &Path) -> Result<()> {
    let mut missing = weights.variables();
    for (name, tensor) in Tensor::read_safetensors(path)? {
        // Early BERT checkpoints have TensorFlow's names for these.
        if let Some(mut weight) = missing.remove(&name.replace(".gamma", ".weight").replace(".beta", ".bias")) {
            tch::no_grad(|| weight.f_copy_(&tensor))?;
        }
    }
    missing.keys().next().map_or(Ok(()), |name| bail!("its weights lack {name}; is it a model for this job?"))
}

impl Network for Torch {
    fn run(&self, pieces: &[Piece], rows: usize) -> Result<Logits> {
        let ids: Vec<i64> = pieces.iter().map(|piece| piece.id.into()).collect();
        let ids = Tensor::from_slice(&ids).view([rows as i64, -1]).to(self.device);
        let forward = self.forward.lock().unwrap_or_else(PoisonError::into_inner);
        tch::set_num_threads(self.threads);
        let logits = Vec::<f32>::try_from(tch::no_grad(|| forward(Some(&ids)))?.to(Device::Cpu).flatten(0, -1))?;
        Ok(if self.job == Job::Sentiment {
            Logits { sentiment: logits, tags: Vec::new() }
        } else {
            Logits { sentiment: Vec::new(), tags: logits }
        })
    }
}

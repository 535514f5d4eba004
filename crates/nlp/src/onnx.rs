//! ONNX networks, on rten.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rten::{NodeId, RunOptions, ThreadPool};
use rten_tensor::{NdTensor, Tensor};

use crate::model::{Logits, Network, Piece};

type Feed = fn(&Piece) -> i32;

pub struct Onnx {
    model: rten::Model,
    pool: Arc<ThreadPool>,
    inputs: Vec<(NodeId, Feed)>,
    sentiment: Option<NodeId>,
    tags: Option<NodeId>,
}

impl Onnx {
    pub fn loader() -> rten::ModelOptions {
        let mut options = rten::ModelOptions::with_all_ops();
        options.prepack_weights(true);
        options
    }

    /// `outputs` names the network's sentiment and tag logits.
    pub fn new(model: rten::Model, outputs: [Option<&str>; 2], pool: &Arc<ThreadPool>) -> Result<Self> {
        let mut inputs = Vec::new();
        for &input in model.input_ids() {
            let feed: Feed = match model.node_info(input).and_then(|info| info.name()) {
                Some("input_ids") => |piece| piece.id,
                Some("shapes") => |piece| piece.shape,
                Some("attention_mask") => |_| 1,
                Some("token_type_ids") => |_| 0,
                other => bail!("it has the unknown input {:?}", other.unwrap_or_default()),
            };
            inputs.push((input, feed));
        }
        let find = |name: &str| model.find_node(name).with_context(|| format!("it has no output named {name:?}"));
        let [sentiment, tags] = outputs.map(|name| name.map(find).transpose());
        Ok(Self { inputs, sentiment: sentiment?, tags: tags?, model, pool: pool.clone() })
    }
}

impl Network for Onnx {
    fn run(&self, pieces: &[Piece], rows: usize) -> Result<Logits> {
        let tensor =
            |feed: Feed| NdTensor::from_data([rows, pieces.len() / rows], pieces.iter().map(feed).collect::<Vec<_>>());
        let inputs = self.inputs.iter().map(|&(input, feed)| (input, tensor(feed).into())).collect();
        let wanted: Vec<_> = self.sentiment.into_iter().chain(self.tags).collect();
        let options = RunOptions::default().with_thread_pool(Some(self.pool.clone()));
        let mut outputs = self.model.run(inputs, &wanted, Some(options))?.into_iter();
        let mut next = |head: Option<NodeId>| -> Result<Vec<f32>> {
            let output = head.and_then(|_| outputs.next()).map(Tensor::<f32>::try_from).transpose()?;
            Ok(output.map(Tensor::into_data).unwrap_or_default())
        };
        Ok(Logits { sentiment: next(self.sentiment)?, tags: next(self.tags)? })
    }
}

//! The model inside the binary. `training/` makes its files.

mod pieces;

use std::sync::Arc;

use anyhow::Result;
use shared_model::{EntityType, Label};

use crate::entities::Tag;
use crate::model::{Job, Model};
use crate::onnx::Onnx;
pub use pieces::Vocabulary;

const NAME: &str = "builtin-2";
const WEIGHTS: &[u8] = include_bytes!("../../model/model.onnx");
/// Nearly every training post is shorter than this, and the model reads best at the lengths that it knows.
const WINDOW: usize = 62;
/// A batch of this size stays in a core's own cache.
const BATCH_PIECES: usize = 512;

pub fn load(job: Job, vocabulary: &Arc<Vocabulary>, pool: &Arc<rten::ThreadPool>) -> Result<Model> {
    let (has_sentiment, has_tags) = (job != Job::Entities, job != Job::Sentiment);
    let outputs = [has_sentiment.then_some("sentiment"), has_tags.then_some("tags")];
    let tags = EntityType::ALL.into_iter().flat_map(|kind| [Tag::Begins(kind), Tag::Continues(kind)]);
    Ok(Model {
        name: NAME.into(),
        cutter: Box::new(pieces::PieceCutter::new(vocabulary.clone())?),
        network: Box::new(Onnx::new(Onnx::loader().load_static_slice(WEIGHTS)?, outputs, pool)?),
        frame: [pieces::START, pieces::END],
        window: WINDOW,
        batch_pieces: BATCH_PIECES,
        labels: Label::ALL.into_iter().filter(|_| has_sentiment).collect(),
        tags: [Tag::Outside].into_iter().chain(tags).filter(|_| has_tags).collect(),
    })
}

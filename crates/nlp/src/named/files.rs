//! Finding a model's files, in a folder or on the hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use tokenizers::Tokenizer;
use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::{bert::BertPreTokenizer, byte_level::ByteLevel};
use tokenizers::processors::{bert::BertProcessing, roberta::RobertaProcessing};

use super::hub;

pub enum Files {
    Folder(PathBuf),
    Hub(String),
}

impl Files {
    pub fn open(name: &str) -> Result<Self> {
        if Path::new(name).is_dir() {
            return Ok(Self::Folder(Path::new(name).canonicalize()?));
        }
        ensure!(!name.starts_with(['.', '/', '~']) && name.matches('/').count() <= 1, "there is no such folder");
        Ok(Self::Hub(name.into()))
    }

    /// The name that goes on records. A folder's whole path would tell readers about this machine.
    pub fn label(&self) -> String {
        match self {
            Self::Folder(folder) => folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            Self::Hub(name) => name.clone(),
        }
    }

    pub fn first_of(&self, names: &[&str]) -> Result<PathBuf> {
        let found = match self {
            Self::Folder(folder) => names.iter().map(|name| folder.join(name)).find(|path| path.is_file()),
            Self::Hub(model) => {
                let tokio = tokio::runtime::Handle::try_current()?;
                let cached = names.iter().filter_map(|name| hub::cached(model, name).map(Ok));
                let fetched = names.iter().filter_map(|name| {
                    tokio.block_on(hub::fetch(model, name)).with_context(|| format!("cannot fetch {name}")).transpose()
                });
                cached.chain(fetched).next().transpose()?
            }
        };
        found.with_context(|| format!("it has no {}", names.join(" or ")))
    }

    pub fn tokenizer(&self) -> Result<Tokenizer> {
        let path = self.first_of(&["tokenizer.json", "onnx/tokenizer.json", "vocab.txt", "vocab.json"])?;
        let built = match path.file_name().and_then(|name| name.to_str()) {
            Some("vocab.txt") => self.bert_tokenizer(&path),
            Some("vocab.json") => roberta_tokenizer(&path, &self.first_of(&["merges.txt"])?),
            _ => Tokenizer::from_file(path),
        };
        let mut tokenizer = built.map_err(|error| anyhow!("its tokenizer: {error}"))?;
        // Long texts are read in windows.
        tokenizer.with_padding(None).with_truncation(None).map_err(anyhow::Error::from_boxed)?;
        Ok(tokenizer)
    }

    /// Older repositories have only the word lists, from which transformers builds these two tokenizers.
    fn bert_tokenizer(&self, vocabulary: &Path) -> tokenizers::Result<Tokenizer> {
        let config: serde_json::Value =
            serde_json::from_slice(&std::fs::read(self.first_of(&["tokenizer_config.json"])?)?)?;
        let mut tokenizer = Tokenizer::new(WordPiece::from_file(&vocabulary.to_string_lossy()).build()?);
        let special =
            |token: &str| tokenizer.token_to_id(token).map(|id| (token.into(), id)).ok_or("a special token is missing");
        let frame = BertProcessing::new(special("[SEP]")?, special("[CLS]")?);
        tokenizer.with_normalizer(Some(BertNormalizer::new(true, true, None, config["do_lower_case"] != false)))?;
        tokenizer.with_pre_tokenizer(Some(BertPreTokenizer)).with_post_processor(Some(frame));
        Ok(tokenizer)
    }
}

fn roberta_tokenizer(vocabulary: &Path, merges: &Path) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer =
        Tokenizer::new(BPE::from_file(&vocabulary.to_string_lossy(), &merges.to_string_lossy()).build()?);
    let frame = RobertaProcessing::default().add_prefix_space(false);
    tokenizer.with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(false))).with_post_processor(Some(frame));
    Ok(tokenizer)
}

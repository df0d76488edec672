//! Each kind of model, opened on one thread's worth of ONNX Runtime.

use std::path::Path;

use fastembed::{
    InitOptionsUserDefined, Pooling, RerankInitOptionsUserDefined, TextEmbedding, TextRerank, TokenizerFiles,
    UserDefinedEmbeddingModel, UserDefinedRerankingModel,
};

use super::{Embedding, catalog::Files, runtime::Runtime};

const EMBEDDED_TOKENS: usize = 160;
const RERANKED_TOKENS: usize = 256;

pub trait Session: Sized + Send + 'static {
    /// `sibling` is a session of the same model, with which this one may share parts.
    fn open(runtime: &Runtime, files: &Files, sibling: Option<&Self>) -> Result<Self, String>;
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))
}

fn tokenizer_files(files: &Files) -> Result<TokenizerFiles, String> {
    let part = |name: &str| read(&files.folder.join(name));
    Ok(TokenizerFiles {
        tokenizer_file: part("tokenizer.json")?,
        config_file: part("config.json")?,
        special_tokens_map_file: part("special_tokens_map.json")?,
        tokenizer_config_file: part("tokenizer_config.json")?,
    })
}

pub struct Embedder(TextEmbedding);

impl Session for Embedder {
    fn open(runtime: &Runtime, files: &Files, _: Option<&Self>) -> Result<Self, String> {
        let declared = read(&files.folder.join(super::catalog::POOLING))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
        let pooling = if declared.is_some_and(|config| config["pooling_mode_cls_token"] == true) {
            Pooling::Cls
        } else {
            Pooling::Mean
        };
        let model =
            UserDefinedEmbeddingModel::new(read(&files.weights)?, tokenizer_files(files)?).with_pooling(pooling);
        let options = InitOptionsUserDefined::new()
            .with_environment(runtime.environment.clone())
            .with_intra_threads(1)
            .with_max_length(EMBEDDED_TOKENS);
        TextEmbedding::try_new_from_user_defined(model, options).map(Self).map_err(|error| error.to_string())
    }
}

impl Embedder {
    pub fn embed(&mut self, text: &str) -> Result<Embedding, String> {
        let mut vectors = self.0.embed([text], None).map_err(|error| error.to_string())?;
        vectors.pop().map(Embedding::from).ok_or_else(|| "it gave no vector".to_owned())
    }

    /// Whether the word is common enough to be one token.
    pub fn knows(&mut self, word: &str) -> Result<bool, String> {
        self.0.tokenizer.encode(word, false).map(|tokens| tokens.len() == 1).map_err(|error| error.to_string())
    }
}

pub struct Reranker(TextRerank);

impl Session for Reranker {
    fn open(runtime: &Runtime, files: &Files, _: Option<&Self>) -> Result<Self, String> {
        let model = UserDefinedRerankingModel::new(files.weights.clone(), tokenizer_files(files)?);
        let options = RerankInitOptionsUserDefined::new()
            .with_environment(runtime.environment.clone())
            .with_intra_threads(1)
            .with_max_length(RERANKED_TOKENS);
        TextRerank::try_new_from_user_defined(model, options).map(Self).map_err(|error| error.to_string())
    }
}

impl Reranker {
    pub fn score(&mut self, question: &str, text: &str) -> Result<f32, String> {
        let results = self.0.rerank(question, [text], false, None).map_err(|error| error.to_string())?;
        results.first().map(|result| result.score).ok_or_else(|| "it gave no score".to_owned())
    }
}

//! A model's card puts its scores on one scale, so that the fitted weights hold for any model.

use std::{io::ErrorKind, path::Path};

use serde::{Deserialize, Serialize};

use super::catalog::Role;

/// Beside a model's own files.
const FILE: &str = "ibid-card.json";

/// The model's mean score for passages on another subject than the question's, and for those that answer it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    unrelated: f32,
    answering: f32,
}

impl Card {
    /// A model that has no card in its folder is taken to score as the default one for its role does.
    pub(super) fn of(role: Role, folder: &Path) -> Result<Self, String> {
        let usual = match role {
            Role::Embedder => include_str!("cards/all-MiniLM-L6-v2.json"),
            Role::Multilingual => include_str!("cards/paraphrase-multilingual-MiniLM-L12-v2.json"),
            Role::Reranker => include_str!("cards/ms-marco-MiniLM-L6-v2.json"),
            // These give chances, which need no scale.
            Role::Reader | Role::Entailer | Role::SecondOpinion => return Ok(Self { unrelated: 0.0, answering: 1.0 }),
        };
        let path = folder.join(FILE);
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => usual.to_owned(),
            read => read.map_err(|error| format!("{}: {error}", path.display()))?,
        };
        let card = serde_json::from_str::<Self>(text.trim_start_matches('\u{feff}')).ok();
        card.filter(|card| card.unrelated < card.answering).ok_or_else(|| {
            format!("{} must be JSON with the number `unrelated` and a higher one, `answering`", path.display())
        })
    }

    /// About 0 for an unrelated text, and about 1 for an answer.
    pub fn scaled(self, score: f32) -> f32 {
        (score - self.unrelated) / (self.answering - self.unrelated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_beside_the_model_replaces_the_usual_one() {
        let folder = tempfile::tempdir().unwrap();
        let usual = Card::of(Role::Reranker, folder.path()).unwrap();
        assert_eq!((usual.scaled(usual.unrelated), usual.scaled(usual.answering)), (0.0, 1.0));
        std::fs::write(folder.path().join(FILE), r#"{"unrelated": 0.7, "answering": 0.9}"#).unwrap();
        assert!((Card::of(Role::Embedder, folder.path()).unwrap().scaled(0.8) - 0.5).abs() < 1e-5);
        std::fs::write(folder.path().join(FILE), r#"{"unrelated": 0.9, "answering": 0.9}"#).unwrap();
        assert!(Card::of(Role::Embedder, folder.path()).unwrap_err().contains(FILE));
    }
}

//! Why a request is not taken on.

use crate::{domain::Problem, models::ModelError, store::StoreError};

#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("{message}")]
    Invalid { code: &'static str, message: String },
    #[error("There is no such {0}. It may have been deleted, or have expired.")]
    NotFound(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{message}")]
    Limited { code: &'static str, message: String, wait: std::time::Duration },
    /// With what, as in "taking as many uploads".
    #[error("ibid is {0} as it can. Try again in a few seconds.")]
    Busy(&'static str),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Refused {
    pub fn invalid(code: &'static str, message: impl ToString) -> Self {
        Self::Invalid { code, message: message.to_string() }
    }

    pub fn problem(&self) -> Problem {
        let code = match self {
            Self::Invalid { code, .. } | Self::Limited { code, .. } => code,
            Self::Unauthenticated(_) => "unauthorized",
            Self::Store(StoreError::Null) => "invalid_request",
            Self::NotFound(_) => "not_found",
            Self::Forbidden(_) => "forbidden",
            Self::Busy(_) => "busy",
            Self::Model(_) => "models_not_ready",
            Self::Store(_) => "store_failed",
        };
        Problem::new(code, self)
    }
}

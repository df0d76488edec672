//! Single steps for programs and agents: checking a claim, and reading a page.

use std::sync::Arc;

use super::{Collections, Parts, Quotas, Refused};
use crate::{
    config::Settings,
    cpu,
    domain::{Document, User, links, privacy::Reach},
    pipeline::Pipeline,
    verify::{self, Check},
};

pub struct Tools {
    settings: Arc<Settings>,
    pipeline: Arc<Pipeline>,
    quotas: Arc<Quotas>,
    collections: Arc<Collections>,
}

impl Tools {
    pub(super) fn new(parts: &Parts, collections: &Arc<Collections>) -> Self {
        let Parts { settings, pipeline, quotas, .. } = parts.clone();
        Self { settings, pipeline, quotas, collections: collections.clone() }
    }

    pub async fn check(&self, user: &User, claim: &str, sources: Vec<String>) -> Result<Check, Refused> {
        let limit = self.settings.server.max_question_chars;
        if claim.trim().is_empty() || claim.chars().nth(limit).is_some() {
            let message = format!("The claim must have from 1 to {limit} characters. Send one sentence.");
            return Err(Refused::invalid("invalid_claim", message));
        }
        self.quotas.pace_small_job(user).await?;
        let _permit = self.quotas.small_job_permit()?;
        Ok(cpu::apart(verify::check(&self.pipeline.models, claim, sources)).await?)
    }

    /// For an agent: a web page, or one of the user's documents by the address that an answer gives it.
    pub async fn read(&self, user: &User, address: &str) -> Result<Arc<Document>, Refused> {
        self.quotas.pace_small_job(user).await?;
        let _permit = self.quotas.small_job_permit()?;
        let address = address.trim().split('#').next().unwrap_or_default();
        if let Some((collection, path)) = links::document_at(address) {
            let collection = &collection.to_owned().into();
            if self.collections.get(user, collection).await?.reach() < Reach::AnyModel {
                return Err(Refused::Forbidden(
                    "This project's files are barred from hosted models, and so from agents. Open the document in ibid.",
                ));
            }
            return self
                .collections
                .document(user, collection, &percent_encoding::percent_decode_str(path).decode_utf8_lossy())
                .await;
        }
        let url = address
            .parse()
            .map_err(|_| Refused::invalid("invalid_request", "Give an address that starts with https://."))?;
        let unreadable =
            |error| Refused::invalid("page_unreadable", format!("The page could not be read: {error}. Try another."));
        Ok(self.pipeline.library.read(&url).await.map_err(unreadable)?.document)
    }
}

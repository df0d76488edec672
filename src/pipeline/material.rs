//! Which links and attached files a message is about.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::{
    domain::{Kind, links},
    fitted::Intent,
    write::follow_up::Exchange,
};

const MOST_LINKS: usize = 10;

#[derive(Default)]
pub struct Material {
    pub links: Vec<Url>,
    /// Their addresses.
    pub files: Vec<String>,
}

impl Material {
    pub fn count(&self) -> usize {
        self.links.len() + self.files.len()
    }

    fn with(mut self, links: impl IntoIterator<Item = Url>, files: impl IntoIterator<Item = String>) -> Self {
        for link in links {
            self.links.extend(Some(link).filter(|link| !self.links.contains(link) && self.links.len() < MOST_LINKS));
        }
        for file in files {
            self.files.extend(Some(file).filter(|file| !self.files.contains(file)));
        }
        self
    }
}

/// The files that came with a message.
#[derive(Default)]
pub struct Uploaded {
    pub paths: Vec<String>,
    /// A message that is asked again brings those that no turn before it read.
    pub is_asked_again: bool,
}

impl Uploaded {
    pub(super) fn among(&self, attached: &[String], earlier: &[Exchange]) -> Vec<String> {
        let is_unread = |url: &String| earlier.iter().all(|exchange| !exchange.read.contains(url));
        let is_new = |url: &&String| self.paths.contains(&path_of(url)) || (self.is_asked_again && is_unread(url));
        attached.iter().filter(is_new).cloned().collect()
    }
}

pub struct AtHand<'a> {
    /// What came with the message.
    pub brought: Material,
    pub attached: Vec<String>,
    pub earlier: &'a [Exchange],
}

impl AtHand<'_> {
    pub fn has_earlier(&self) -> bool {
        !self.attached.is_empty() || self.last_read().count() > 0
    }

    /// What the turn that set the thread's subject was given.
    fn last_read(&self) -> Material {
        self.read_by(self.earlier.iter().rfind(|exchange| exchange.has_subject() && !exchange.leans))
    }

    fn read_by<'a>(&self, turns: impl IntoIterator<Item = &'a Exchange>) -> Material {
        let read = turns.into_iter().filter(|turn| turn.kind == Some(Kind::Document)).flat_map(|turn| &turn.read);
        let (files, others): (Vec<_>, Vec<_>) = read.cloned().partition(|url| self.attached.contains(url));
        Material::default().with(others.iter().filter_map(|url| url.parse().ok()), files)
    }

    /// What it brings or calls by name, and the thread's if that is too little for what it asks.
    pub fn meant_by(self, words: &str, intent: Intent) -> Material {
        let (last, all, words) = (self.last_read(), self.read_by(self.earlier), words.to_lowercase());
        let called = self.attached.iter().filter(|url| words.contains(&path_of(url).to_lowercase())).cloned();
        let given = self.brought.with([], called);
        match (intent, given.count()) {
            (Intent::Across, 0 | 1) => given.with(all.links, self.attached),
            (_, 0) if last.links.is_empty() => last.with([], self.attached),
            (_, 0) => last,
            _ => given,
        }
    }
}

fn path_of(url: &str) -> String {
    percent_decode_str(links::document_at(url).unwrap_or_default().1).decode_utf8_lossy().into_owned()
}

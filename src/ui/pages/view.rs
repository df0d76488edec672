//! What the parts of a thread's page know about it and about its reader.

use super::{Choices, Site};
use crate::domain::Collection;

#[derive(Clone)]
pub struct View {
    pub site: Site,
    /// The address of the thread, or of its share link.
    pub root: String,
    /// None for a reader who may change nothing.
    pub choices: Option<Choices>,
    /// The names of the attached files, and the address of their page.
    pub attached: Option<(String, String)>,
    pub project: Option<Collection>,
    pub shows_pictures: bool,
    /// Whether a long thread's early turns may be shown as their questions alone.
    pub may_fold: bool,
}

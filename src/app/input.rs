//! Checks what people send, and puts it in the one form in which it is used and stored.

use super::{App, Refused};
use crate::{
    config,
    domain::{Question, SavedSet, Scope, User},
    text,
};

const MAX_DOMAINS: usize = 300;
const MAX_LEFT_OUT: usize = 100;
const MAX_NAME_CHARS: usize = 200;
const MAX_INSTRUCTION_CHARS: usize = 2000;
const MAX_SAVED_SETS: usize = 100;

/// Without the invisible characters that come along when text is pasted.
fn typed(text: &str) -> String {
    let is_typed = |c: &char| (!c.is_control() || c.is_whitespace()) && !matches!(c, '\r' | '\u{feff}' | '\u{200b}');
    text.chars().filter(is_typed).collect::<String>().trim().to_owned()
}

/// A title, or the name of something saved.
pub(super) fn name(name: &str) -> Result<String, Refused> {
    let name = text::one_line(&typed(name));
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
        return Err(Refused::invalid("invalid_name", format!("Type a name of 1 to {MAX_NAME_CHARS} characters.")));
    }
    Ok(name)
}

fn scope(mut scope: Scope) -> Result<Scope, Refused> {
    let invalid = |message| Refused::invalid("invalid_domain", message);
    for domains in [&mut scope.include_domains, &mut scope.exclude_domains] {
        for typed in std::mem::take(domains) {
            let domain = config::domain(&typed)
                .map_err(|hint| invalid(format!("{:?} is not a domain: {hint}.", text::shortened(&typed, 80))))?;
            if !domains.contains(&domain) {
                domains.push(domain);
            }
            if domains.len() > MAX_DOMAINS {
                return Err(invalid(format!("A list of domains may have at most {MAX_DOMAINS}. Shorten it.")));
            }
        }
    }
    Ok(scope)
}

impl App {
    pub fn checked(&self, question: Question) -> Result<Question, Refused> {
        let limit = self.settings.server.max_question_chars;
        if question.text.chars().nth(limit).is_some() {
            let message = format!("The question is too long. Shorten it to {limit} characters.");
            return Err(Refused::invalid("question_too_long", message));
        }
        let text = typed(&question.text);
        if text.is_empty() {
            return Err(Refused::invalid("empty_question", "The question is empty. Type a question."));
        }
        let mut models = self.pipeline.model_names();
        models.push(Question::NO_MODEL.to_owned());
        if question.model.as_ref().is_some_and(|model| !models.contains(model)) {
            let message = format!("That model is not configured. Choose among {}.", models.join(", "));
            return Err(Refused::invalid("unknown_model", message));
        }
        if question.without.len() > MAX_LEFT_OUT {
            let message = format!("At most {MAX_LEFT_OUT} sources can be left out. Exclude their sites instead.");
            return Err(Refused::invalid("invalid_request", message));
        }
        Ok(Question { text, scope: scope(question.scope)?, ..question })
    }

    pub async fn saved_set(&self, user: &User, name: &str) -> Result<Scope, Refused> {
        let found = self.store.saved_sets(user).await?.into_iter().find(|set| set.name == name);
        let unknown = || Refused::invalid("unknown_set", "No set is saved under that name. Choose another, or none.");
        Ok(found.ok_or_else(unknown)?.scope)
    }

    /// Gives its name as it is stored.
    pub async fn save_set(&self, user: &User, set: SavedSet, may_replace: bool) -> Result<String, Refused> {
        let mut set = SavedSet { name: name(&set.name)?, scope: scope(set.scope)? };
        self.resolve_collections(user, &mut set.scope).await?;
        let saved = self.store.saved_sets(user).await?;
        if !may_replace && saved.iter().any(|other| other.name == set.name) {
            let message = "You have a set of that name. Save again to replace it, or choose another name.";
            return Err(Refused::invalid("name_taken", message));
        }
        if saved.iter().filter(|other| other.name != set.name).count() >= MAX_SAVED_SETS {
            let message = format!("At most {MAX_SAVED_SETS} sets can be saved. Delete one under Settings.");
            return Err(Refused::invalid("too_many_sets", message));
        }
        self.store.save_set(user, &set).await?;
        Ok(set.name)
    }

    pub async fn set_instructions(&self, user: &User, instructions: &str) -> Result<(), Refused> {
        let instructions = typed(instructions);
        if instructions.chars().count() > MAX_INSTRUCTION_CHARS {
            let message = format!("The instructions are too long. Shorten them to {MAX_INSTRUCTION_CHARS} characters.");
            return Err(Refused::invalid("instructions_too_long", message));
        }
        Ok(self.store.set_instructions(user, &instructions).await?)
    }
}

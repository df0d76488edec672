//! Checks what people send, and puts it in the one form in which it is used and stored.

use super::Refused;
use crate::{
    config,
    domain::{Question, Scope},
    text,
};

const MAX_DOMAINS: usize = 300;
pub(super) const MAX_LEFT_OUT: usize = 100;
const MAX_NAME_CHARS: usize = 200;

/// Without the invisible characters that come along when text is pasted.
pub(super) fn typed(text: &str) -> String {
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

pub(super) fn scope(mut scope: Scope) -> Result<Scope, Refused> {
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

/// `limit` is in characters, and `models` are those configured.
pub(super) fn question(question: Question, limit: usize, mut models: Vec<String>) -> Result<Question, Refused> {
    if question.text.chars().nth(limit).is_some() {
        let message = format!("The question is too long. Shorten it to {limit} characters.");
        return Err(Refused::invalid("question_too_long", message));
    }
    let text = typed(&question.text);
    if text.is_empty() {
        return Err(Refused::invalid("empty_question", "The question is empty. Type a question."));
    }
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

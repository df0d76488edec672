//! Checks what people send, and puts it in the one form in which it is used and stored.

use std::sync::LazyLock;

use regex::Regex;

use super::Refused;
use crate::{
    config,
    domain::{Mode, Question, Scope},
    text,
};

const MAX_DOMAINS: usize = 300;
pub(super) const MAX_LEFT_OUT: usize = 100;
const MAX_PLANNED: usize = 12;
const MAX_PLANNED_CHARS: usize = 300;
const MAX_NAME_CHARS: usize = 200;
const MAX_INSTRUCTION_CHARS: usize = 2000;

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

pub(super) fn instructions(instructions: &str) -> Result<String, Refused> {
    let instructions = typed(instructions);
    if instructions.chars().count() > MAX_INSTRUCTION_CHARS {
        let message = format!("The instructions are too long. Shorten them to {MAX_INSTRUCTION_CHARS} characters.");
        return Err(Refused::invalid("instructions_too_long", message));
    }
    Ok(instructions)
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
        let message = match question.mode {
            Mode::Audit => format!("The draft is too long. Audit it in parts of at most {limit} characters."),
            _ => format!("The question is too long. Shorten it to {limit} characters."),
        };
        return Err(Refused::invalid("question_too_long", message));
    }
    let text = typed(&question.text);
    if text.is_empty() {
        let message = match question.mode {
            Mode::Audit => "The draft is empty. Paste a text, or choose a file.",
            _ => "The question is empty. Type a question.",
        };
        return Err(Refused::invalid("empty_question", message));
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
    let plan = if question.mode == Mode::Research { plan(&question.plan)? } else { Vec::new() };
    Ok(Question { text, scope: scope(question.scope)?, plan, ..question })
}

/// Each question once, without the marks of a list.
fn plan(lines: &[String]) -> Result<Vec<String>, Refused> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:[-*•]|\d{1,2}[.)])\s").expect("a valid pattern"));
    let mut plan = Vec::new();
    for line in lines.iter().map(|line| MARK.replace(&text::one_line(&typed(line)), "").into_owned()) {
        if line.chars().nth(MAX_PLANNED_CHARS).is_some() || plan.len() >= MAX_PLANNED && !line.is_empty() {
            let message = format!(
                "A plan has at most {MAX_PLANNED} questions, of {MAX_PLANNED_CHARS} characters each. Shorten it."
            );
            return Err(Refused::invalid("invalid_plan", message));
        }
        plan.extend((!line.is_empty() && !plan.contains(&line)).then_some(line));
    }
    Ok(plan)
}

//! Colours code. The grammars are too large for the browser's bundle, so only the server does this.

use std::sync::LazyLock;

use leptos::prelude::*;
use syntect::{
    easy::ScopeRegionIterator,
    parsing::{ParseState, Scope, ScopeStack, SyntaxSet},
};

/// Grammars backtrack, so longer code stays plain.
const MAX_BYTES: usize = 20_000;
const MAX_LINE_BYTES: usize = 400;
const ALIASES: [(&str, &str); 8] = [
    ("typescript", "js"),
    ("ts", "js"),
    ("jsx", "js"),
    ("tsx", "js"),
    ("shell", "sh"),
    ("console", "sh"),
    ("csharp", "cs"),
    ("golang", "go"),
];
/// Each scope with its class. The first that fits counts.
const CLASSES: [(&str, &str); 8] = [
    ("comment", "comment"),
    ("string", "string"),
    ("constant", "constant"),
    ("keyword.operator", ""),
    ("keyword", "keyword"),
    ("storage", "keyword"),
    ("entity.name", "name"),
    ("support", "name"),
];

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

pub fn highlighted(code: &str, language: &str) -> Option<AnyView> {
    let language = ALIASES.iter().find(|(alias, _)| *alias == language).map_or(language, |(_, known)| known);
    if language.is_empty() || code.len() > MAX_BYTES || code.lines().any(|line| line.len() > MAX_LINE_BYTES) {
        return None;
    }
    let (mut state, mut scopes) = (ParseState::new(GRAMMARS.find_syntax_by_token(language)?), ScopeStack::new());
    let classes: Vec<_> = CLASSES.iter().filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, *class))).collect();
    let mut tokens: Vec<(&str, String)> = Vec::new();
    for line in code.split_inclusive('\n') {
        for (text, change) in ScopeRegionIterator::new(&state.parse_line(line, &GRAMMARS).ok()?, line) {
            scopes.apply(change).ok()?;
            let fits = |(kind, _): &&(Scope, &str)| scopes.as_slice().iter().any(|scope| kind.is_prefix_of(*scope));
            let class = classes.iter().find(fits).map_or("", |(_, class)| class);
            match tokens.last_mut() {
                Some((last, words)) if *last == class => words.push_str(text),
                _ if text.is_empty() => {}
                _ => tokens.push((class, text.to_owned())),
            }
        }
    }
    let tokens = tokens.into_iter().map(|(class, text)| view! { <span class=class>{text}</span> });
    Some(tokens.collect::<Vec<_>>().into_any())
}

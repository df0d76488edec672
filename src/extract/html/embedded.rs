//! Text that a page holds only as data, for its scripts to show: JSON-LD, or a framework's state.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use scraper::Html;
use serde_json::Value;

use super::outline::Outline;
use crate::{
    domain::BlockKind,
    extract::walls,
    text::{self, sentences::is_terminator},
};

/// Shorter strings in a framework's state are labels.
const MIN_PROSE_WORDS: usize = 7;
/// JSON may hold JSON as a string.
const MAX_DEPTH: usize = 128;
const TITLES: [&str; 4] = ["headline", "title", "heading", "question"];
/// Parts of the names under which a state keeps what is not this page's text.
const NOT_CONTENT: &str = "i18n intl translation locale dictionary config cookie consent footer navigation menu \
    error seo related recommend style";
/// The schema.org properties that hold a page's text or lead to it, in reading order.
const LINKED_TEXT: &str = "@graph articleBody reviewBody text recipeYield recipeIngredient recipeInstructions step \
    itemListElement mainEntity acceptedAnswer suggestedAnswer hasPart liveBlogUpdate transcript";

static STATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(?:window\.|self\.|var |let |const )?(?:__NUXT__|__\w*(?:STATE|DATA)_*|__remixContext)\s*=\s*")
        .expect("a valid pattern")
});
static STRING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("a valid pattern"));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"</\w+>|<(br|p)\b|&#?\w+;").expect("a valid pattern"));

#[derive(Default)]
struct Reader {
    blocks: Vec<(BlockKind, String)>,
    seen: HashSet<String>,
}

pub fn blocks(html: &Html, shows_words: bool) -> Vec<(BlockKind, String)> {
    let (mut linked, mut state, mut streamed) = (Reader::default(), Reader::default(), String::new());
    for script in html.root_element().descendent_elements().filter(|element| element.value().name() == "script") {
        let (kind, source) = (script.attr("type").unwrap_or_default(), script.text().collect::<String>());
        if kind == "application/ld+json" {
            linked.read_linked(&json(&source).unwrap_or_default(), BlockKind::Paragraph);
        } else if kind.ends_with("json") {
            if !is_furniture(script.attr("id").unwrap_or_default()) {
                state.read_state(&json(&source).unwrap_or_default(), 0);
            }
        } else if source.trim_start().starts_with("self.__next_f.push") {
            streamed.extend(strings(&source));
        } else if let Some(assigned) = STATE.find(&source).map(|found| &source[found.end()..]) {
            state.read_state(&json(assigned).unwrap_or_else(|| strings(assigned).collect()), 0);
        }
    }
    // React streams a copy of what the server drew, so that adds only the hidden parts of a page that was drawn.
    if !shows_words {
        state.read_state(&strings(&streamed).collect(), 0);
    }
    // JSON-LD says what is the content, but often holds only its opening.
    if linked.bytes() * 4 >= state.bytes() { linked.blocks } else { state.blocks }
}

/// The first value in the source. Sites leave raw line breaks in their strings.
fn json(source: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(&source.replace(['\n', '\r', '\t'], " ")).into_iter().next()?.ok()
}

/// The string literals of a script.
fn strings(source: &str) -> impl Iterator<Item = String> {
    STRING.find_iter(source).filter_map(|literal| serde_json::from_str(literal.as_str()).ok())
}

fn is_furniture(name: &str) -> bool {
    let name = name.to_lowercase();
    name == "messages" || NOT_CONTENT.split_whitespace().any(|part| name.contains(part))
}

fn is_prose(text: &str) -> bool {
    let is_code = text.contains("\":") || text.contains("{{") || text.contains(";}") || text.contains("function(");
    let ends_sentence = |word: &str| word.trim_end_matches(['"', '”', ')']).ends_with(is_terminator);
    let has_sentence = text.split([' ', '<', '\n']).any(ends_sentence) || text.contains('。');
    !is_code && has_sentence && text::word_count(text) >= MIN_PROSE_WORDS && !walls::is_notice(text)
}

/// Editors keep a paragraph as a list of runs, one for each change of style.
fn joined_runs(paragraph: &Value) -> Option<String> {
    let runs = ["children", "content"].into_iter().find_map(|name| paragraph[name].as_array())?;
    let own = |run: &Value| run["text"].as_str().or(run["value"].as_str()).map(str::to_owned);
    let is_link = |run: &Value| {
        ["type", "nodeType"].iter().any(|name| run[name].as_str().is_some_and(|kind| kind.ends_with("link")))
    };
    let words = |run: &Value| own(run).or_else(|| is_link(run).then(|| joined_runs(run))?);
    let runs: Vec<String> = runs.iter().map(words).collect::<Option<_>>()?;
    // Whole paragraphs are kept in such lists too.
    let is_paragraph = |run: &String| run.ends_with(is_terminator);
    Some(runs.join(if runs.iter().all(is_paragraph) { "\n" } else { "" }))
}

impl Reader {
    fn bytes(&self) -> usize {
        self.blocks.iter().map(|(_, text)| text.len()).sum()
    }

    fn read_linked(&mut self, value: &Value, kind: BlockKind) {
        match value {
            Value::String(text) => self.push(kind, text),
            Value::Array(items) => items.iter().for_each(|item| self.read_linked(item, kind)),
            Value::Object(thing) => {
                let is = |name| value["@type"].to_string().contains(name);
                let field = |name: &str| value[name].as_str().unwrap_or_default();
                if is("Question") || is("Recipe") || is("HowToSection") || is("JobPosting") {
                    self.push(BlockKind::Heading(2), value["name"].as_str().unwrap_or(field("title")));
                }
                if is("Recipe") || is("JobPosting") {
                    self.push(BlockKind::Paragraph, field("description"));
                }
                for (name, inner) in LINKED_TEXT.split_whitespace().filter_map(|name| Some((name, thing.get(name)?))) {
                    match (name, inner.as_str()) {
                        ("recipeYield", Some(amount)) => self.push(kind, &format!("Yield: {amount}")),
                        ("recipeYield", None) => {}
                        ("recipeIngredient" | "recipeInstructions" | "step", _) => {
                            self.read_linked(inner, BlockKind::Item { depth: 0, number: None })
                        }
                        _ => self.read_linked(inner, kind),
                    }
                }
            }
            _ => {}
        }
    }

    fn read_state(&mut self, value: &Value, depth: usize) {
        match value {
            _ if depth > MAX_DEPTH => {}
            Value::String(text) if text.starts_with("{\"") || text.starts_with("[{") => {
                self.read_state(&json(text).unwrap_or_default(), depth + 1)
            }
            Value::String(text) if is_prose(text) && !self.seen.contains(text) => {
                self.seen.insert(text.clone());
                self.push(BlockKind::Paragraph, text);
            }
            Value::Array(items) => items.iter().for_each(|item| self.read_state(item, depth + 1)),
            Value::Object(fields) => {
                if let Some(paragraph) = joined_runs(value).filter(|paragraph| !paragraph.is_empty()) {
                    return self.read_state(&paragraph.into(), depth + 1);
                }
                let title = TITLES.into_iter().find(|name| value[name].is_string());
                let start = self.blocks.len();
                self.push(BlockKind::Heading(2), title.and_then(|name| value[name].as_str()).unwrap_or_default());
                let titled = self.blocks.len();
                let content = fields.iter().filter(|(name, _)| Some(name.as_str()) != title && !is_furniture(name));
                content.for_each(|(_, inner)| self.read_state(inner, depth + 1));
                if self.blocks.len() == titled {
                    self.blocks.truncate(start);
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, kind: BlockKind, text: &str) {
        if MARKUP.is_match(text) {
            let blocks = super::parse(text).map(|html| Outline::of(&html).blocks).unwrap_or_default();
            let kind_of = |own| if own == BlockKind::Paragraph { kind } else { own };
            self.blocks.extend(blocks.into_iter().map(|block| (kind_of(block.kind), block.text)));
        } else {
            let lines = text.lines().map(|line| text::one_line(&line.replace(super::hidden::is_invisible, "")));
            self.blocks.extend(lines.filter(|line| !line.is_empty()).map(|line| (kind, line)));
        }
    }
}

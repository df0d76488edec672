//! Knows a page that has nothing of its own to say: an empty frame, or one that only sends the reader on.

use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html};

use super::outline::TextBlock;
use crate::{
    domain::BlockKind,
    text::{self, sentences::sentences},
};

/// A longer page is a list of links that someone may want.
const MAX_SHELL_BYTES: usize = 600;
const MAX_MENU_WORDS: usize = 4;
/// A longer heading tells something by itself.
const MAX_NAME_WORDS: usize = 12;
const MAX_DELAY_SECONDS: f32 = 10.0;

static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    let lines = [
        r"(©|\(c\) ?\d{4}|copyright ?(©|\(c\)|\d{4})).{0,80}|.{0,40}© ?\d{4}.{0,40}|.{0,60}all rights reserved",
        r"loading(\W+\w+){0,3} ?(\.\.\.|…)|loading(\W+(please wait|app|content|page))?|please wait|one moment|redirecting",
        r"(please |you need to |you must )?(enable|turn on) javascript.{0,60}|skip to (main )?content|menu",
        r"(this|the) (app|application|site|website|page) (requires|needs) javascript.{0,40}",
        r"wird geladen|chargement( en cours)?|cargando|carregando|caricamento|загрузка|加载中|読み込み中",
    ];
    Regex::new(&format!(r"(?i)^({})\W*$", lines.join("|"))).expect("a valid pattern")
});
static REFRESH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^\s*([\d.]+)\s*[;,\s]\s*(?:url\s*=\s*)?(.*)").expect("a valid pattern"));
/// A whole script that sets the location, at once or soon, on no condition.
static RELOCATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = [
        r#"^(?:\s|<!--|//[^\n]*\n)*(?:(?:var|let|const)\s+\w+\s*=\s*["'](?<named>[^"']+)["'];?\s*)?"#,
        r"(?:(?:window\.)?(?:setTimeout\s*\(|onload\s*=)\s*(?:function\s*\(\)|\(\)\s*=>)\s*\{?\s*)?",
        r"(?:(?:window|document|top|self)\.)*location(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*",
        r#"(?:["'`](?<target>[^"'`]+)["'`]|\w+)(?:\s*\+\s*(?:\w+\.)?location\.(?:search|hash))*"#,
        r"[\s;)}]*(?:,\s*(?:\d{1,4}|10000)\s*\))?(?:[\s;]|//|-->)*$",
    ];
    Regex::new(&pattern.concat()).expect("a valid pattern")
});

/// The bytes of the blocks that are neither short headings nor what every page of a site has.
pub fn own_bytes(blocks: &[&TextBlock]) -> usize {
    blocks.iter().filter(|block| !is_name(block) && !is_filler(block)).map(|block| block.text.len()).sum()
}

pub fn is_small(blocks: &[&TextBlock]) -> bool {
    blocks.iter().map(|block| block.text.len()).sum::<usize>() <= MAX_SHELL_BYTES
}

pub fn is_empty(blocks: &[&TextBlock]) -> bool {
    blocks.is_empty() || (is_small(blocks) && own_bytes(blocks) == 0 && blocks.iter().any(|block| is_filler(block)))
}

fn is_name(block: &TextBlock) -> bool {
    matches!(block.kind, BlockKind::Heading(_)) && text::word_count(&block.text) <= MAX_NAME_WORDS
}

pub fn is_filler(block: &TextBlock) -> bool {
    if block.text.len() > MAX_SHELL_BYTES || matches!(block.kind, BlockKind::Code | BlockKind::Row) {
        return false;
    }
    let is_menu = !matches!(block.kind, BlockKind::Heading(_))
        && block.marks.linked_bytes * 10 > block.text.len() * 7
        && text::word_count(&block.text) <= MAX_MENU_WORDS * block.marks.links.max(1);
    is_menu || FILLER.is_match(&block.text) || sentences(&block.text).into_iter().all(|line| FILLER.is_match(line))
}

/// Where the page sends its reader, as written. What it does without scripts counts only if it `is_empty`.
pub fn destination(html: &Html, is_empty: bool) -> Option<String> {
    let in_noscript = |element: ElementRef| {
        element.parent().and_then(ElementRef::wrap).is_some_and(|parent| parent.value().name() == "noscript")
    };
    html.root_element().descendent_elements().find_map(|element| match element.value().name() {
        "meta" if is_empty || !in_noscript(element) => refresh_target(element),
        "script" => script_target(&element.text().collect::<String>()),
        "body" => script_target(element.attr("onload")?),
        _ => None,
    })
}

fn refresh_target(meta: ElementRef) -> Option<String> {
    meta.attr("http-equiv").filter(|name| name.eq_ignore_ascii_case("refresh"))?;
    let found = REFRESH.captures(meta.attr("content")?)?;
    found[1].parse().ok().filter(|delay: &f32| *delay <= MAX_DELAY_SECONDS)?;
    elsewhere(found[2].trim().trim_matches(['\'', '"']))
}

fn script_target(script: &str) -> Option<String> {
    let found = RELOCATION.captures(script)?;
    elsewhere(&found.name("target").or(found.name("named"))?.as_str().replace("\\/", "/"))
}

fn elsewhere(target: &str) -> Option<String> {
    (!target.is_empty() && !target.starts_with('#') && !target.contains("${")).then(|| target.to_owned())
}

//! Text that a reader of the page would not see. It is where orders to a model are planted.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;
use scraper::{ElementRef, Html, Selector};

/// Struck-out text is among them: without its line, an old price would read as the price.
const NEVER_TEXT: [&str; 22] = [
    "del",
    "s",
    "strike",
    "head",
    "title",
    "script",
    "style",
    "template",
    "svg",
    "canvas",
    "iframe",
    "object",
    "audio",
    "video",
    "select",
    "datalist",
    "textarea",
    "noframes",
    "noembed",
    "annotation",
    "rt",
    "rp",
];
const SCREEN_READER_CLASSES: [&str; 5] =
    [".sr-only", ".visually-hidden", ".visuallyhidden", ".screen-reader-text", ".screen-reader-only"];

const MAX_RULES_FOR_NAME: usize = 8;

static HIDING: LazyLock<Regex> = LazyLock::new(|| {
    let declarations = r"display\s*:\s*none|visibility\s*:\s*(hidden|collapse)|(left|top|text-indent)\s*:\s*-\d{4}";
    Regex::new(&format!(r"(?i-u)(^|[;\s])({declarations})")).expect("a valid pattern")
});
static VANISHING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(^|[;\s])(font-size|opacity)\s*:\s*0(\.0+)?(px|pt|em|rem|%)?\s*(;|!|$)")
        .expect("a valid pattern")
});

pub fn sheets(html: &Html) -> impl Iterator<Item = &str> {
    let styles =
        html.tree.nodes().filter(|node| node.value().as_element().is_some_and(|element| element.name() == "style"));
    styles.filter_map(|node| Some(&**node.first_child()?.value().as_text()?))
}

/// By its own attributes.
pub fn is_hidden_inline(element: ElementRef) -> bool {
    element.attr("hidden").is_some_and(|value| value != "until-found")
        || element.attr("style").is_some_and(|style| HIDING.is_match(style))
}

pub fn is_for_screen_readers(element: ElementRef) -> bool {
    super::nodes::classes(element).any(|class| SCREEN_READER_CLASSES.iter().any(|known| &known[1..] == class))
}

/// Soft hyphens, zero-width spaces, and the tag characters in which whole messages can be hidden.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// What the page's own style sheets hide outright.
pub struct Hiding {
    /// Each selector under the last `.class` or `#id` in it.
    selectors: HashMap<String, Vec<Selector>>,
}

impl Hiding {
    pub fn of(html: &Html) -> Self {
        let (mut hidden, mut shown) = (Vec::new(), HashSet::new());
        for sheet in sheets(html) {
            read_sheet(sheet, &mut hidden, &mut shown);
        }
        let mut selectors: HashMap<String, Vec<Selector>> = HashMap::new();
        for selector in SCREEN_READER_CLASSES.into_iter().chain(hidden) {
            // A name that any rule can show again belongs to a tab, a fold or a screen size, so it counts as visible.
            let last = selector
                .rsplit([' ', '>'])
                .next()
                .and_then(|last| names(last).last())
                .filter(|name| !shown.contains(name));
            let rules = last.map(|name| selectors.entry(name.to_owned()).or_default());
            if let Some(rules) = rules.filter(|rules| rules.len() < MAX_RULES_FOR_NAME) {
                rules.extend(Selector::parse(selector));
            }
        }
        Self { selectors }
    }

    pub fn hides(&self, node: ElementRef) -> bool {
        let (element, holds_only_text) = (node.value(), node.children().all(|child| !child.has_children()));
        let name = element.name();
        // Pages hide their whole body until a script has run, and React streams content into hidden slots.
        if matches!(name, "html" | "body") || element.id().is_some_and(|id| id.starts_with("S:")) {
            return false;
        }
        let style = element.attr("style").unwrap_or_default();
        // Layouts zero a container's font, and fade containers in.
        let vanishes = holds_only_text && VANISHING.is_match(style) && !style.contains("transform");
        NEVER_TEXT.contains(&name)
            || (name == "dialog" && element.attr("open").is_none())
            || vanishes
            || is_hidden_inline(node)
            || self.is_hidden_by_sheet(node)
    }

    fn is_hidden_by_sheet(&self, element: ElementRef) -> bool {
        // Utility classes such as `md:block` show an element on wider screens.
        let classes = element.attr("class").filter(|classes| !classes.contains(':')).unwrap_or_default();
        let names = classes
            .split_whitespace()
            .map(|class| format!(".{class}"))
            .chain(element.attr("id").map(|id| format!("#{id}")));
        names.filter_map(|name| self.selectors.get(&name)).flatten().any(|selector| selector.matches(&element))
    }
}

/// Collects the plain selectors that hide at every screen size, and the names in rules that show.
fn read_sheet<'a>(sheet: &'a str, hidden: &mut Vec<&'a str>, shown: &mut HashSet<&'a str>) {
    let is_plain =
        |selector: &&str| selector.len() < 120 && selector.chars().all(|c| c.is_alphanumeric() || ".#-_ >".contains(c));
    let mut depth = 0_usize;
    for rule in sheet.split('}') {
        depth += rule.matches('{').count();
        if let Some((selectors, declarations)) = rule.rsplit_once('{') {
            let selectors = selectors.rsplit(['{', '/', ';']).next().unwrap_or_default();
            if HIDING.is_match(declarations) {
                hidden.extend(selectors.split(',').map(str::trim).filter(is_plain).filter(|_| depth == 1));
            } else if declarations.contains("display") || declarations.contains("visibility") {
                shown.extend(names(selectors));
            }
        }
        depth = depth.saturating_sub(1);
    }
}

/// Each `.class` and `#id` in some selectors.
fn names(selectors: &str) -> impl Iterator<Item = &str> {
    selectors.match_indices(['.', '#']).map(|(at, _)| {
        let length = selectors[at + 1..].find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        &selectors[at..length.map_or(selectors.len(), |length| at + 1 + length)]
    })
}

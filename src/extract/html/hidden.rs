//! Text that a reader of the page would not see. It is where orders to a model are planted.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use scraper::{Html, node::Element};

const NEVER_TEXT: [&str; 19] = [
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
    ["sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only"];

static HIDING: LazyLock<Regex> = LazyLock::new(|| {
    let declarations = r"display\s*:\s*none|visibility\s*:\s*(hidden|collapse)|(left|top|text-indent)\s*:\s*-\d{4}";
    Regex::new(&format!(r"(?i-u)(^|[;\s])({declarations})")).expect("a valid pattern")
});
static VANISHING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(^|[;\s])(font-size|opacity)\s*:\s*0(\.0+)?(px|pt|em|rem|%)?\s*(;|!|$)")
        .expect("a valid pattern")
});

/// The classes and ids that the page's own style sheets hide outright, each with its `.` or `#`.
pub struct Hiding {
    selectors: HashSet<String>,
}

impl Hiding {
    pub fn of(html: &Html) -> Self {
        let mut hiding = Self { selectors: SCREEN_READER_CLASSES.iter().map(|class| format!(".{class}")).collect() };
        let sheets =
            html.tree.nodes().filter(|node| node.value().as_element().is_some_and(|element| element.name() == "style"));
        let mut shown = HashSet::new();
        for sheet in sheets.filter_map(|node| node.first_child()?.value().as_text()) {
            hiding.read_sheet(sheet, &mut shown);
        }
        hiding.selectors.retain(|selector| !shown.contains(selector.as_str()));
        hiding
    }

    /// A name that any rule can show again belongs to a tab, a fold or a screen size, so it counts as visible.
    fn read_sheet<'a>(&mut self, sheet: &'a str, shown: &mut HashSet<&'a str>) {
        let mut depth = 0_usize;
        for rule in sheet.split('}') {
            depth += rule.matches('{').count();
            if let Some((selectors, declarations)) = rule.rsplit_once('{') {
                let selectors = selectors.rsplit(['{', '/', ';']).next().unwrap_or_default();
                if HIDING.is_match(declarations) {
                    self.selectors.extend(
                        selectors
                            .split(',')
                            .map(str::trim)
                            .filter(|name| depth == 1 && names(name).eq([*name]))
                            .map(str::to_owned),
                    );
                } else if declarations.contains("display") || declarations.contains("visibility") {
                    shown.extend(names(selectors));
                }
            }
            depth = depth.saturating_sub(1);
        }
    }

    pub fn hides(&self, element: &Element, holds_only_text: bool) -> bool {
        let name = element.name();
        // Pages hide their whole body until a script has run, and React streams content into hidden slots.
        if matches!(name, "html" | "body") || element.id().is_some_and(|id| id.starts_with("S:")) {
            return false;
        }
        let style = element.attr("style").unwrap_or_default();
        // Layouts zero a container's font, and fade containers in.
        let vanishes = holds_only_text && VANISHING.is_match(style) && !style.contains("transform");
        NEVER_TEXT.contains(&name)
            || element.attr("hidden").is_some_and(|value| value != "until-found")
            || (name == "dialog" && element.attr("open").is_none())
            || vanishes
            || HIDING.is_match(style)
            || self.is_hidden_by_sheet(element)
    }

    fn is_hidden_by_sheet(&self, element: &Element) -> bool {
        let classes = element.attr("class").unwrap_or_default();
        // Utility classes such as `md:block` show an element on wider screens.
        let by_class = !classes.contains(':')
            && classes.split_whitespace().any(|class| self.selectors.contains(&format!(".{class}")));
        by_class || element.id().is_some_and(|id| self.selectors.contains(&format!("#{id}")))
    }
}

/// Each `.class` and `#id` in some selectors.
fn names(selectors: &str) -> impl Iterator<Item = &str> {
    selectors.match_indices(['.', '#']).map(|(at, _)| {
        let length = selectors[at + 1..].find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        &selectors[at..length.map_or(selectors.len(), |length| at + 1 + length)]
    })
}

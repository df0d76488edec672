//! Books keep their styles in separate files, and often mark a power by nothing but a class.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::package::{Package, resolve};

const MAX_SHEETS_IN_CHAPTER: usize = 16;
/// Declarations, and the tag that means the same. Neither `del` nor what is hidden is read.
const MEANINGS: [(&str, &str); 3] = [
    (r"display\s*:\s*none|line-through", "del"),
    (r"vertical-align\s*:\s*(super|(text-)?top|[0.]*[1-9])|[;\s]top\s*:\s*-[0.]*[1-9]", "sup"),
    (r"vertical-align\s*:\s*(sub|-[0.]*[1-9])|[;\s]top\s*:\s*0?\.[1-9]", "sub"),
];

/// The tag for each class, by file.
#[derive(Default)]
pub struct Styles(HashMap<String, HashMap<String, &'static str>>);

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

impl Styles {
    pub fn applied(&mut self, package: &mut Package, file: &str, chapter: &str) -> String {
        static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<link\s[^<>]*href=["']([^"'<>]+\.css)["']"#));
        static SPAN: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"<span\s[^<>]*class=["']([^"'<>]*)["'][^<>]*>([^<>]+)</span>"#));
        let links = LINK.captures_iter(chapter).take(MAX_SHEETS_IN_CHAPTER);
        let sheets: Vec<String> = links.map(|link| resolve(file, &link[1])).collect();
        for sheet in &sheets {
            self.0.entry(sheet.clone()).or_insert_with(|| tags(&package.text(sheet).unwrap_or_default()));
        }
        let tag_of = |class: &str| sheets.iter().find_map(|sheet| self.0.get(sheet)?.get(class));
        let marked = |span: &Captures| match span[1].split_whitespace().find_map(tag_of) {
            // Inside the same tag already, or a large first letter.
            Some(tag) if *tag != "del" && is_marked_or_first(&chapter[..span.get_match().start()]) => {
                span[0].to_owned()
            }
            Some(tag) => format!("<{tag}>{}</{tag}>", &span[2]),
            None => span[0].to_owned(),
        };
        SPAN.replace_all(chapter, marked).into_owned()
    }
}

fn is_marked_or_first(before: &str) -> bool {
    let tag = before.strip_suffix('>').and_then(|it| it.rsplit('<').next()?.split(' ').next());
    matches!(tag, Some("sup" | "sub" | "p"))
}

fn tags(sheet: &str) -> HashMap<String, &'static str> {
    static RULES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| MEANINGS.map(|(rule, tag)| (pattern(rule), tag)));
    let mut tags = HashMap::new();
    // A second brace means a rule for some devices only.
    for (selectors, rule) in sheet.split('}').filter_map(|it| it.split_once('{')).filter(|it| !it.1.contains('{')) {
        let rule = format!(";{rule}");
        let Some((_, tag)) = RULES.iter().find(|it| it.0.is_match(&rule) && !rule.contains("float")) else { continue };
        let selectors = selectors.rsplit(['/', ';']).next().unwrap_or_default().split(',');
        let classes = selectors.filter_map(|it| it.trim().trim_start_matches("span").strip_prefix('.'));
        tags.extend(classes.map(|class| (class.to_owned(), *tag)));
    }
    tags
}

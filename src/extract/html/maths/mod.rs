//! Gives each formula once, as TeX, however many times the page holds it for browsers and screen readers.

mod katex;
mod mathml;

use scraper::{ElementRef, Html};

use super::nodes::{classes, following, has_class, is_solid};
use crate::{domain::formula::MAX_BYTES, text};

/// Each holds a drawing of a formula, and mostly its MathML too.
const WRAPPERS: [&str; 3] = ["mwe-math-element", "katex", "katex-display"];
/// Each holds TeX that a script would have drawn.
const SOURCES: [&str; 7] =
    ["math", "arithmatex", "math-container", "math-tex", "js-inline-math", "js-display-math", "wp-katex-eq"];
const DISPLAYED: [&str; 5] =
    ["katex-display", "MathJax_Display", "display", "mwe-math-element-block", "mwe-math-fallback-image-display"];
const DELIMITERS: [(&str, &str, bool); 4] =
    [("$$", "$$", true), ("\\[", "\\]", true), ("\\(", "\\)", false), ("$", "$", false)];
/// This many words in a row are a sentence, not a product of variables.
const PROSE_WORDS: usize = 3;

#[derive(Default)]
pub struct Formula {
    /// Empty for a copy of a formula that is read elsewhere.
    tex: String,
    pub is_block: bool,
}

impl Formula {
    fn new(tex: &str, is_block: bool) -> Self {
        // A comment would swallow the lines that are joined to it.
        let lines = tex.lines().map(|line| {
            let is_comment = |&at: &usize| !line[..at].ends_with(|c: char| c == '\\' || c.is_ascii_digit());
            &line[..line.match_indices('%').map(|(at, _)| at).find(is_comment).unwrap_or(line.len())]
        });
        let tex = text::one_line(&lines.collect::<Vec<_>>().join(" "));
        let (tex, is_delimited_as_block) = undelimited(&tex).unwrap_or((&tex, false));
        let unstyled = ["\\displaystyle", "\\textstyle", "\\scriptstyle"].into_iter().find_map(|style| {
            let grouped = || tex.strip_prefix('{')?.strip_prefix(style)?.strip_suffix('}');
            tex.strip_prefix(style).or_else(|| grouped().filter(|inside| is_balanced(inside)))
        });
        // A last "\ " has lost its space.
        let tex = unstyled.unwrap_or(tex).trim().trim_end_matches('\\').trim_end();
        Self { tex: tex.to_owned(), is_block: is_block || is_delimited_as_block }
    }

    /// As `Page` text has it.
    pub fn written(&self, as_block: bool) -> String {
        let unsigned = self.tex.strip_prefix('-').unwrap_or(&self.tex);
        let is_number = unsigned.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ','));
        let is_letter = self.tex.chars().count() == 1 && self.tex.starts_with(char::is_alphabetic);
        match as_block {
            _ if is_number || is_letter => self.tex.clone(),
            true => format!("\\[{}\\]", self.tex),
            false => format!("\\({}\\)", self.tex),
        }
    }
}

/// What stands for an element and all that is in it, if it is a formula.
pub fn of(element: ElementRef) -> Option<Formula> {
    match element.value().name() {
        "script" => from_script(element),
        "img" => from_picture(element),
        "mjx-container" => from_drawing(element),
        _ if is_mathml(element) => Some(from_mathml(element)),
        _ if classes(element).any(|class| class.starts_with("MathJax") || class == "MJXc-display") => {
            let is_preview = has_class(element, &["MathJax_Preview"]);
            let is_original = |next: ElementRef| is_script(next) || (is_preview && is_mathml(next));
            let is_copy = following(element).take(1 + usize::from(is_preview)).any(is_original);
            if is_copy { Some(Formula::default()) } else { from_drawing(element) }
        }
        _ if has_class(element, &WRAPPERS) => from_drawing(element),
        _ if has_class(element, &SOURCES) => from_source(element),
        _ => None,
    }
}

pub fn is_script(element: ElementRef) -> bool {
    element.value().name() == "script" && element.attr("type").is_some_and(|kind| kind.starts_with("math/"))
}

/// Whether this is words rather than TeX.
pub fn is_prose(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().map(|word| word.trim_end_matches([',', '.'])).collect();
    let is_word = |word: &&str| word.len() > 1 && word.chars().all(char::is_alphabetic);
    !text.contains(['\\', '^', '_']) && words.windows(PROSE_WORDS).any(|run| run.iter().all(is_word))
}

fn is_mathml(element: ElementRef) -> bool {
    mathml::name(element) == "math"
}

fn undelimited(tex: &str) -> Option<(&str, bool)> {
    DELIMITERS.into_iter().find_map(|(opening, closing, is_block)| {
        let inside = tex.trim().strip_prefix(opening)?.strip_suffix(closing)?;
        (!inside.contains(closing)).then(|| (inside.trim(), is_block))
    })
}

fn is_balanced(tex: &str) -> bool {
    let bare = tex.replace("\\{", "").replace("\\}", "");
    let step = |depth: usize, c| if c == '}' { depth.checked_sub(1) } else { Some(depth + usize::from(c == '{')) };
    bare.chars().try_fold(0, step) == Some(0)
}

fn from_script(script: ElementRef) -> Option<Formula> {
    let kind = script.attr("type").filter(|_| is_script(script))?;
    let source: String = script.text().collect();
    if kind.starts_with("math/mml") {
        return from_markup(&source);
    }
    let tex = source.replace("<![CDATA[", "").replace("]]>", "");
    Some(if is_prose(&tex) { Formula::default() } else { Formula::new(&tex, kind.contains("display")) })
}

fn from_markup(source: &str) -> Option<Formula> {
    let html: Html = super::parse(source).ok()?;
    html.root_element().descendent_elements().find(|inner| is_mathml(*inner)).map(from_mathml)
}

fn from_mathml(math: ElementRef) -> Formula {
    let is_tex = |inner: &ElementRef| {
        let encoding = inner.attr("encoding").unwrap_or_default().to_lowercase();
        mathml::name(*inner) == "annotation" && encoding.ends_with("tex")
    };
    let annotations = math.child_elements().flat_map(|semantics| semantics.child_elements());
    let annotation = annotations.filter(is_tex).map(|inner| inner.text().collect::<String>()).next();
    let shown = mathml::tex(math);
    // Publishers also fill `alttext` with spoken words, or "No alternative text".
    let alternative = ["alttext", "data-latex"].into_iter().find_map(|name| math.attr(name));
    let alternative = alternative.filter(|tex| shown.is_empty() || tex.contains(['\\', '^', '_', '=']));
    let given = annotation.as_deref().or(alternative).filter(|tex| !tex.trim().is_empty() && !is_prose(tex));
    Formula::new(given.unwrap_or(&shown), matches!(math.attr("display"), Some("block" | "true")))
}

fn from_drawing(wrapper: ElementRef) -> Option<Formula> {
    let inside = || wrapper.descendent_elements();
    let formula = inside()
        .find(|inner| inner.value().name() == "math")
        .map(from_mathml)
        .or_else(|| from_markup(wrapper.attr("data-mathml")?))
        .or_else(|| inside().find(|inner| is_mathml(*inner)).map(from_mathml))
        .or_else(|| inside().find_map(from_picture))
        .or_else(|| Some(Formula::new(&katex::tex(inside().find(|inner| has_class(*inner, &["katex-html"]))?), false)))
        .or_else(|| from_source(wrapper))?;
    let is_block = formula.is_block || has_class(wrapper, &DISPLAYED) || wrapper.attr("display") == Some("true");
    Some(Formula { is_block, ..formula })
}

fn from_picture(picture: ElementRef) -> Option<Formula> {
    let tex = picture.attr("alt").filter(|alt| picture.value().name() == "img" && alt.len() <= MAX_BYTES)?;
    let parent = picture.parent().and_then(ElementRef::wrap)?;
    // Sphinx puts a displayed formula's picture in a paragraph.
    let mut around = picture.ancestors().take(2).filter_map(ElementRef::wrap);
    let is_block = around.any(|outer| outer.value().name() == "div" && has_class(outer, &["math"]));
    let is_named = |name: &str| ["math", "latex", "tex", "equation", "formula"].contains(&name);
    let address = picture.attr("src").unwrap_or_default();
    let is_marked = is_block
        || has_class(parent, &["math"])
        || classes(picture).flat_map(|class| class.split(['-', '_'])).any(is_named)
        || ["latex.php", "codecogs", "/math/render", "tex.cgi"].iter().any(|renderer| address.contains(renderer));
    let commands = ["\\frac", "\\sqrt", "\\sum", "\\int", "\\displaystyle", "\\times", "\\cdot", "\\pi", "^{", "_{"];
    let is_tex = commands.iter().any(|command| tex.contains(command))
        || (tex.contains('^') && tex.contains('='))
        || undelimited(tex).is_some();
    if !(is_marked || is_tex) || is_prose(tex) {
        return None;
    }
    let neighbours = [picture.prev_siblings().find(is_solid), picture.next_siblings().find(is_solid)];
    let is_copy = neighbours
        .into_iter()
        .flatten()
        .filter_map(ElementRef::wrap)
        .any(|neighbour| is_script(neighbour) || (is_mathml(neighbour) && neighbour.attr("style").is_none()));
    Some(if is_copy { Formula::default() } else { Formula::new(tex, is_block || has_class(picture, &DISPLAYED)) })
}

fn from_source(holder: ElementRef) -> Option<Formula> {
    // Sphinx puts the equation's number beside its source.
    if holder.child_elements().any(|child| !has_class(child, &["eqno"])) {
        return None;
    }
    let source: String = holder.children().filter_map(|child| Some(&**child.value().as_text()?)).collect();
    let is_block = holder.value().name() == "div" || has_class(holder, &DISPLAYED);
    let is_bare_tex = source.contains(['\\', '^', '_']) && !source.contains('$') && !source.contains("\\(");
    (undelimited(&source).is_some() || is_bare_tex).then(|| Formula::new(&source, is_block))
}

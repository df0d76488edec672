//! What an element's tag, role and class names say about its purpose.

use std::{collections::HashMap, sync::LazyLock};

use scraper::node::Element;

/// Each hint's tags (in angle brackets) and the words of class names, ids and roles that give it.
/// The first `FURNITURE` of them mark things around the content.
pub const HINTS: [(&str, &str); 34] = [
    ("nav_tag", "<nav> <menu>"),
    ("footer_tag", "<footer> contentinfo"),
    ("aside_tag", "<aside> complementary"),
    ("button", "<button> <label> btn button"),
    ("menu", "nav navbar navigation menu menubar megamenu submenu subnav topbar toolbar dropdown skip"),
    ("footer", "footer colophon copyright"),
    ("sidebar", "sidebar rail sidenav"),
    ("related", "related recommended recommendations similar popular trending recent upsell recirc"),
    ("share", "share sharing social follow"),
    ("consent", "cookie cookies consent gdpr onetrust cmp cky"),
    ("signup", "newsletter subscribe subscription signup login signin register optin"),
    ("breadcrumb", "breadcrumb breadcrumbs pagination pager"),
    ("advert", "ad ads advert advertisement sponsor sponsored promo"),
    ("overlay", "modal popup dialog drawer overlay tooltip offcanvas popover"),
    ("header_tag", "<header>"),
    ("header", "header masthead banner"),
    ("main_tag", "<main>"),
    ("article_tag", "<article>"),
    ("form", "<form> form search filter filters facet sort cart"),
    ("figure", "<figure> <figcaption> caption credit gallery"),
    ("quote", "<blockquote> quote testimonial testimonials"),
    ("content", "content main body text prose"),
    ("story", "article articlebody post entry story blog markdown richtext rte wysiwyg docs documentation"),
    ("comment", "comment comments respond disqus"),
    ("thread", "message reply answer thread topic forum cooked bbwrapper postbody"),
    ("byline", "<time> author byline bio meta date tags tag category signature user"),
    ("review", "review reviews rating ratings"),
    ("product", "product price pdp"),
    ("details", "<details> <dl> description spec specs specifications features faq faqs accordion tab tabs"),
    ("card", "card cards item tile grid teaser excerpt"),
    ("slider", "carousel slider swiper slick slide"),
    ("pitch", "cta hero widget callout"),
    ("contents", "toc footnote footnotes references disclaimer disclosure"),
    ("unseen", "hidden hide mobile"),
];
pub const MENU: usize = 4;
pub const SIDEBAR: usize = 6;
pub const FURNITURE: usize = 14;
pub const HEADER_TAG: usize = 14;
pub const MAIN_TAG: usize = 16;
pub const ARTICLE_TAG: usize = 17;

static BY_WORD: LazyLock<HashMap<&str, u64>> = LazyLock::new(|| {
    HINTS.iter().enumerate().flat_map(|(bit, (_, words))| words.split(' ').map(move |word| (word, 1 << bit))).collect()
});

/// One bit for each of `HINTS`.
pub fn of(element: &Element) -> u64 {
    if matches!(element.name(), "html" | "body") {
        return 0;
    }
    let is_section =
        matches!(element.name(), "section" | "h1" | "h2" | "h3" | "h4") || element.attr("class") == Some("section");
    let mut words = format!("<{}>", element.name());
    for (name, value) in element.attrs() {
        match name {
            // Documentation tools make these ids from the heading, so `cookies` is a subject and not a banner.
            "id" if is_section => {}
            "class" | "id" | "role" | "itemprop" | "data-testid" => push_words(&mut words, value),
            "aria-hidden" if value == "true" => words.push_str(" hidden"),
            _ => {}
        }
    }
    words.split(' ').filter_map(|word| BY_WORD.get(word)).fold(0, |hints, bit| hints | bit)
}

/// Splits `mainNav__item` into `main nav item`.
fn push_words(words: &mut String, name: &str) {
    let mut previous = ' ';
    for c in name.chars().take(300) {
        if c.is_ascii_alphabetic() {
            if !previous.is_ascii_alphabetic() || (previous.is_ascii_lowercase() && c.is_ascii_uppercase()) {
                words.push(' ');
            }
            words.push(c.to_ascii_lowercase());
        }
        previous = c;
    }
}

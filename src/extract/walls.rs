//! Knows a page that stands in front of the content: a challenge, a consent form, an error sent as a success.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    domain::{BlockKind, Page},
    text::sentences::sentences,
};

/// A longer page is about these things, not one of them.
const MAX_WALL_BYTES: usize = 2500;
const MAX_NOTICE_BYTES: usize = 300;

static WALL: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = [
        r"^just a moment|^attention required|^access denied|^403 forbidden|^404\b|page (was )?not found|^loading\W*$|^please wait",
        r"checking (your browser|if the site)|(verify|verifying|confirm|prove) (that )?you( a|')re (a )?(human|not a)|are you a (ro)?bot",
        r"complete the (security check|captcha)|unusual traffic|ddos protection|ray id|review the security of your connection",
        r"(enable|turn on|activate) (javascript|js\b|cookies)|javascript (is|must be) (required|disabled|enabled|not)|without javascript",
        r"requires javascript|(we|partners|site|website) (use|uses|and our .{0,20}partners).{0,60}(cookies|on your device)",
        r"(accept|reject|allow|manage) (all|cookies|(your )?preferences|options)|value your privacy|cookie (settings|policy|preferences|consent)",
        r"^before you continue|(your|withdraw) consent|(sign in|log in|subscribe) to (continue|read|view)",
        r"wir verwenden cookies|alle akzeptieren|utilisons des cookies|tout accepter|(utilizamos|usamos) cookies",
    ];
    Regex::new(&format!("(?i){}", phrases.join("|"))).expect("a valid pattern")
});

/// Whether some words are a notice of the kind that walls show.
pub fn is_notice(text: &str) -> bool {
    text.len() <= MAX_NOTICE_BYTES && WALL.is_match(text)
}

pub fn is_wall(page: &Page) -> bool {
    if page.text.len() > MAX_WALL_BYTES {
        return false;
    }
    let body = page.blocks.iter().filter(|block| !matches!(block.kind, BlockKind::Heading(_)));
    let (walled, rest): (Vec<_>, Vec<_>) =
        body.flat_map(|block| sentences(page.words_of(block))).partition(|sentence| WALL.is_match(sentence));
    let (walled, rest) = (walled.concat().len(), rest.concat().len());
    let headline = page
        .blocks
        .first()
        .filter(|block| matches!(block.kind, BlockKind::Heading(_)))
        .map(|block| page.words_of(block));
    let is_titled_so = WALL.is_match(&page.metadata.title) || headline.is_some_and(|headline| WALL.is_match(headline));
    walled > rest || (is_titled_so && (rest < 200 || walled * 4 > rest))
}

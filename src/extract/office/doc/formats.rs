//! The fonts, styles and lists of a Word 97 file, in the markup of a newer one.

use quick_xml::escape::escape;

use super::file::{File, number, settings, wide_text};

const STYLES: usize = 1;
const FONTS: usize = 15;
const LISTS: usize = 73;
const LIST_USES: usize = 74;
const TITLE_STYLE: usize = 62;

pub fn setting(name: &str, value: impl ToString) -> String {
    format!("<{name} val='{}'/>", escaped(&value.to_string()))
}

/// Without the characters that XML forbids.
pub fn escaped(words: &str) -> String {
    escape(words.replace(|c| c < ' ' || matches!(c, '\u{fffe}' | '\u{ffff}'), "")).into_owned()
}

pub fn fonts(file: &File) -> Vec<String> {
    let mut rest = file.part(FONTS).get(4..).unwrap_or_default();
    let next = || {
        let font = rest.split_off(..1 + number(rest, 0, 1)?)?;
        Some(escaped(wide_text(font.get(40..).unwrap_or_default()).split('\0').next()?))
    };
    std::iter::from_fn(next).collect()
}

pub fn of_run(run: &[u8], fonts: &[String]) -> String {
    let markup = |(code, value): (usize, &[u8])| {
        let value = number(value, 0, value.len().min(2))?;
        Some(match code {
            0x083c => setting("vanish", value & 1),
            0x0837 => setting("strike", value & 1),
            0x2a53 => setting("dstrike", value & 1),
            0x2a48 => setting("vertAlign", ["baseline", "superscript", "subscript"].get(value)?),
            0x4845 => setting("position", value as i16),
            0x4a30 => setting("rStyle", value),
            0x4a4f => format!("<rFonts ascii='{}'/>", fonts.get(value)?),
            _ => return None,
        })
    };
    format!("<rPr>{}</rPr>", settings(run).filter_map(markup).collect::<String>())
}

pub fn of_paragraph(settings: &[(usize, &[u8])]) -> String {
    let markup = |name, code| {
        let (_, value) = settings.iter().rfind(|it| it.0 == code)?;
        Some(setting(name, number(value, 0, value.len())?))
    };
    let [outline, level, list] = [("outlineLvl", 0x2640), ("ilvl", 0x260a), ("numId", 0x460b)]
        .map(|(name, code)| markup(name, code).unwrap_or_default());
    format!("{outline}<numPr>{level}{list}</numPr>")
}

/// Takes a length, that many items of this size, and any padding.
fn counted<'a>(rest: &mut &'a [u8], size: usize) -> Option<&'a [u8]> {
    let length = size * number(rest.split_off(..2)?, 0, 2)?;
    let found = rest.split_off(..length)?;
    *rest = rest.get(length % 2..).unwrap_or_default();
    Some(found)
}

pub fn styles(file: &File, fonts: &[String]) -> Option<String> {
    let mut rest = file.part(STYLES);
    let header = counted(&mut rest, 1)?;
    let markup = |id: usize, style: &[u8]| {
        let (known, kind, mut rest) =
            (number(style, 0, 2)? & 0xfff, number(style, 2, 2)?, style.get(number(header, 2, 2)?..)?);
        let own_name = wide_text(counted(&mut rest, 2)?);
        let name = match known {
            1..=9 => format!("heading {known}"),
            TITLE_STYLE => "title".to_owned(),
            _ => own_name,
        };
        rest = rest.get(2..)?;
        let paragraph = if kind & 0xf == 1 { counted(&mut rest, 1)?.get(2..)? } else { &[] };
        let paragraph = of_paragraph(&settings(paragraph).collect::<Vec<_>>());
        let (name, base) = (setting("name", name), setting("basedOn", kind >> 4));
        let run = of_run(counted(&mut rest, 1).unwrap_or_default(), fonts);
        Some(format!("<style styleId='{id}'>{name}{base}<pPr>{paragraph}</pPr>{run}</style>"))
    };
    let styles = (0..number(header, 0, 2)?).map_while(|id| Some((id, counted(&mut rest, 1)?)));
    Some(styles.filter_map(|(id, style)| markup(id, style)).collect())
}

fn level(rest: &mut &[u8], depth: usize, style: Option<usize>) -> Option<String> {
    let head = rest.split_off(..28)?;
    rest.split_off(..usize::from(head[24]) + usize::from(head[25]))?;
    let sign = |c: char| if c < '\t' { format!("%{}", c as u32 + 1) } else { c.to_string() };
    let form = match head[4] {
        1 => "upperRoman",
        2 => "lowerRoman",
        3 => "upperLetter",
        4 => "lowerLetter",
        22 => "decimalZero",
        23 => "bullet",
        255 => "none",
        _ => "decimal",
    };
    let settings = [
        setting("start", number(head, 0, 4)?),
        setting("numFmt", form),
        setting("isLgl", head[5] >> 2 & 1),
        setting("lvlRestart", if head[5] & 8 != 0 { head[26].into() } else { depth }),
        setting("lvlText", wide_text(counted(rest, 2)?).chars().map(sign).collect::<String>()),
        style.map(|style| setting("pStyle", style)).unwrap_or_default(),
    ];
    Some(format!("<lvl ilvl='{depth}'>{}</lvl>", settings.concat()))
}

pub fn numbering(file: &File) -> Option<String> {
    let (mut markup, mut rest) = (String::new(), file.part_onwards(LISTS));
    if file.part(LISTS).is_empty() || file.part(LIST_USES).is_empty() {
        return Some(markup);
    }
    for list in counted(&mut rest, 28)?.chunks(28) {
        let depths = 0..if list[26] & 1 == 1 { 1 } else { 9 };
        let levels: String =
            depths.map(|at| level(&mut rest, at, number(list, 8 + 2 * at, 2))).collect::<Option<_>>()?;
        markup += &format!("<abstractNum abstractNumId='{}'>{levels}</abstractNum>", number(list, 0, 4)?);
    }
    let uses = file.part(LIST_USES);
    let (uses, mut rest) = uses.get(4..)?.split_at_checked(16 * number(uses, 0, 4)?)?;
    for (id, list) in (1..).zip(uses.chunks(16)) {
        markup += &format!("<num numId='{id}'>{}", setting("abstractNumId", number(list, 0, 4)?));
        rest = rest.get(4..).unwrap_or_default();
        for _ in 0..list[12] {
            let change = rest.split_off(..8)?;
            let (depth, has_level) = (usize::from(change[4] & 0xf), change[4] & 0x20 != 0);
            let start = number(if has_level { rest } else { change }, 0, 4)?;
            let start = if change[4] & 0x10 != 0 { setting("startOverride", start) } else { String::new() };
            let level = if has_level { level(&mut rest, depth, None)? } else { String::new() };
            markup += &format!("<lvlOverride ilvl='{depth}'>{start}{level}</lvlOverride>");
        }
        markup += "</num>";
    }
    Some(markup)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_level_keeps_its_start_form_and_pattern() {
        let mut bytes = [&[4, 0, 0, 0, 4][..], &[0; 23], b"\x03\0(\0\x01\0)\0"].concat();
        let markup = super::level(&mut &bytes[..], 1, None).unwrap();
        assert!(["start val='4'", "lowerLetter", "'(%2)'"].iter().all(|it| markup.contains(it)), "{markup}");
        bytes.pop();
        assert_eq!(super::level(&mut &bytes[..], 1, None), None);
    }
}

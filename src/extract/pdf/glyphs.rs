//! Records what a sheet draws: each glyph with its characters and place, and where the pictures are.

use std::collections::HashMap;

use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask,
    font::{self, GlyphRun, OutlineGlyph},
    hayro_cmap::{BfString, WritingMode},
    hayro_syntax::object::{self, Dict},
    kurbo::{Affine, BezPath, Rect, Shape, Vec2},
};
use skrifa::MetadataProvider;

use super::spelling;

const UNITS_PER_EM: f64 = 1000.0;
/// A font with no name to tell by is bold if its strokes are this much thicker than those of the commonest font.
const BOLD_STROKE: f64 = 1.27;
/// Stands for a glyph of unknown meaning, which may be a sign and so must not vanish.
const UNKNOWN: &str = "\u{fffd}";

/// Its place is measured along and across its own baseline, whichever way that runs.
#[derive(Clone)]
pub struct Glyph {
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub y: f32,
    pub size: f32,
    /// In degrees.
    pub angle: i16,
    pub is_bold: bool,
    font: u128,
}

impl Glyph {
    pub fn is_space(&self) -> bool {
        self.text.trim().is_empty()
    }
}

pub struct Picture {
    pub bounds: Rect,
    pub width: u32,
    pub height: u32,
}

/// What has been learnt of a file's fonts.
#[derive(Default)]
pub struct Fonts(HashMap<u128, Font>);

#[derive(Default)]
struct Font {
    /// In lower case. The library does not tell it for Type 1 fonts.
    name: Option<String>,
    /// The thickness of each letter's strokes, by glyph.
    strokes: HashMap<u32, f64>,
    /// The font program's own characters, by glyph, for when the PDF gives none.
    characters: Option<HashMap<u32, char>>,
}

impl Font {
    fn text_of(&mut self, glyph: &OutlineGlyph, given: Option<String>) -> Option<String> {
        let id = glyph.glyph_id().to_u32();
        let text = given.or_else(|| {
            let characters = self.characters.get_or_insert_with(|| own_characters(glyph).unwrap_or_default());
            characters.get(&id).map(char::to_string)
        })?;
        match &self.name {
            Some(name) if name.contains("symbol") => return Some(text.chars().map(spelling::symbol).collect()),
            None if text.starts_with(char::is_alphabetic) => {
                self.strokes.entry(id).or_insert_with(|| {
                    let outline = glyph.outline();
                    2.0 * outline.area().abs() / outline.perimeter(10.0).max(1.0)
                });
            }
            _ => {}
        }
        Some(text)
    }

    fn stroke(&self) -> f64 {
        self.strokes.values().sum::<f64>() / self.strokes.len().max(1) as f64
    }
}

fn own_characters(glyph: &OutlineGlyph) -> Option<HashMap<u32, char>> {
    let data = glyph.font_data()?.data;
    let program = skrifa::FontRef::new((*data).as_ref()).ok()?;
    let mut characters = HashMap::new();
    for (code, id) in program.charmap().mappings().take(usize::from(u16::MAX)) {
        if let Some(c) = char::from_u32(code).filter(|c| !c.is_control()) {
            characters.entry(id.to_u32()).or_insert(c);
        }
    }
    Some(characters)
}

pub struct Drawing<'f> {
    fonts: &'f mut Fonts,
    glyphs: Vec<Glyph>,
    /// For each open span of marked content: its first glyph, and the text that its glyphs stand for.
    marked: Vec<(usize, Option<String>)>,
    pub pictures: Vec<Picture>,
    pub has_hidden_text: bool,
}

impl<'f> Drawing<'f> {
    pub fn new(fonts: &'f mut Fonts) -> Self {
        Self { fonts, glyphs: Vec::new(), marked: Vec::new(), pictures: Vec::new(), has_hidden_text: false }
    }

    pub fn legible_glyphs(&self) -> usize {
        self.glyphs.iter().filter(|glyph| !glyph.is_space() && glyph.text != UNKNOWN).count()
    }

    pub fn into_glyphs(mut self) -> Vec<Glyph> {
        if self.glyphs.iter().filter(|glyph| glyph.text == UNKNOWN).count() > self.legible_glyphs() {
            self.glyphs.retain(|glyph| glyph.text != UNKNOWN);
        }
        let mut uses: HashMap<u128, usize> = HashMap::new();
        for run in self.glyphs.chunk_by(|a, b| a.font == b.font) {
            *uses.entry(run[0].font).or_default() += run.len();
        }
        let commonest = uses.iter().max_by_key(|&(font, count)| (count, font));
        let usual = commonest.and_then(|(font, _)| self.fonts.0.get(font)).map_or(0.0, Font::stroke);
        let is_bold = |font: &Font| match &font.name {
            Some(name) => ["bold", "black", "heavy", "demi"].iter().any(|weight| name.contains(weight)),
            None => usual > 0.0 && font.stroke() > BOLD_STROKE * usual,
        };
        let bold: HashMap<u128, bool> =
            uses.into_keys().map(|font| (font, self.fonts.0.get(&font).is_some_and(is_bold))).collect();
        for run in self.glyphs.chunk_by_mut(|a, b| a.font == b.font) {
            let is_bold = bold[&run[0].font];
            run.iter_mut().for_each(|glyph| glyph.is_bold = is_bold);
        }
        spelling::with_accents_joined(self.glyphs)
    }

    /// A glyph's characters, advance and font.
    fn identify(&mut self, glyph: &font::Glyph) -> (String, f64, u128) {
        let given = glyph.as_unicode().map(|unicode| match unicode {
            BfString::Char(c) => c.to_string(),
            BfString::String(text) => text,
        });
        let given = given.filter(|text| !text.contains(['\0', '\u{fffd}']));
        let (text, advance, key) = match glyph {
            font::Glyph::Outline(outline) => {
                let key = outline.identifier().font_key();
                let font = self.fonts.0.entry(key).or_insert_with(|| Font {
                    name: outline.font_data().and_then(|data| data.postscript_name).map(|name| name.to_lowercase()),
                    ..Font::default()
                });
                (font.text_of(outline, given), outline.advance_width(), key)
            }
            // Bitmap fonts name their glyphs by number, and mostly follow ASCII.
            font::Glyph::Type3(drawn) => {
                let ascii = char::from_u32(drawn.char_code()).filter(|c| (' '..='~').contains(c));
                (given.or(ascii.map(String::from)), drawn.advance_width(), 0)
            }
        };
        (text.map_or_else(|| UNKNOWN.to_owned(), spelling::spelled_out), advance.unwrap_or(500.0).into(), key)
    }
}

/// A glyph of a substitute font is stretched to its stated width, and that stretch must not be counted twice.
fn is_stretched(run: &GlyphRun) -> bool {
    let [first, rest @ ..] = run.glyphs() else { return false };
    let font::Glyph::Outline(outline) = &**first else { return false };
    let width = |transform: Affine| transform.as_coeffs()[0].hypot(transform.as_coeffs()[1]);
    let is_same =
        |other: &font::Glyph| matches!(other, font::Glyph::Outline(it) if it.glyph_id() == outline.glyph_id());
    rest.iter().any(|other| (width(other.transform()) / width(first.transform()) - 1.0).abs() > 0.05)
        || (rest.iter().all(|other| is_same(other)) && outline.font_data().is_none())
}

impl<'a> Device<'a> for Drawing<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        self.has_hidden_text |= matches!(mode, DrawMode::Invisible);
        let (is_vertical, is_stretched) = (run.writing_mode() == WritingMode::Vertical, is_stretched(run));
        for glyph in run.glyphs() {
            let (text, advance, font) = self.identify(glyph);
            let [a, b, c, d, x, y] = (props.transform * glyph.transform()).as_coeffs();
            let along = if is_vertical { Vec2::new(-c, -d) } else { Vec2::new(a, b) };
            let scale = (a * d - b * c).abs() / a.hypot(b);
            if !scale.is_normal() || !(x + y).is_finite() {
                continue;
            }
            let width = match is_vertical {
                true => UNITS_PER_EM * scale,
                false => advance * if is_stretched { scale } else { along.hypot() },
            };
            // The text layer of a scan leans a little, and differently on each line.
            let angle = (along.atan2().to_degrees() / 15.0).round() * 15.0;
            let (axis, origin) = (Vec2::from_angle(angle.to_radians()), Vec2::new(x, y));
            let left = axis.dot(origin) - if is_vertical { width } else { 0.0 };
            let across = axis.cross(origin) + if is_vertical { advance * scale / 2.0 } else { 0.0 };
            // Some bitmap fonts count in dots, and state no true size.
            let size = if font == 0 && advance > 3.0 * UNITS_PER_EM { 10.0 } else { UNITS_PER_EM * scale };
            self.glyphs.push(Glyph {
                text,
                left: left as f32,
                right: (left + width) as f32,
                y: across as f32,
                size: size as f32,
                angle: (angle as i16).rem_euclid(360),
                is_bold: false,
                font,
            });
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let (width, height) = (image.width(), image.height());
        let bounds = props.transform.transform_rect_bbox(Rect::new(0.0, 0.0, width.into(), height.into()));
        self.pictures.push(Picture { bounds, width, height });
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let actual = properties.and_then(|properties| properties.get::<object::String>("ActualText"));
        self.marked.push((self.glyphs.len(), actual.map(|text| spelling::text_string(text.as_bytes()))));
    }

    fn end_marked_content(&mut self) {
        let Some((start, Some(actual))) = self.marked.pop() else { return };
        let Some([first, rest @ ..]) = self.glyphs.get_mut(start..) else { return };
        if rest.iter().all(|glyph| (glyph.y - first.y).abs() < first.size && glyph.size == first.size) {
            for glyph in rest {
                (first.left, first.right) = (first.left.min(glyph.left), first.right.max(glyph.right));
            }
            first.text = spelling::spelled_out(actual);
            self.glyphs.truncate(start + 1);
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}

//! Puts what was typed, chosen or ticked in a form beside its printed label.
//! Values come from the fields themselves, since many programs leave their appearance for the viewer to draw.

use std::{collections::BTreeMap, iter};

use hayro_interpret::{
    RectExt, TransformExt,
    hayro_syntax::{
        object::{self, Array, Dict, Name, Object},
        page::Page as Sheet,
    },
    kurbo::{Affine, Point, Rect},
};

use super::{
    glyphs::Glyph,
    lines::{Cell, Line, Role},
    spelling,
};
use crate::text;

/// On one sheet. Further fields go under their own names, with no search for a label.
const MAX_LABELLED_FIELDS: usize = 1000;
const MAX_ANCESTORS: usize = 16;
const MAX_LABEL_WORDS: usize = 5;
/// Flags of an annotation, then of a field.
const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD_OR_PUSH_BUTTON: u32 = 1 << 13 | 1 << 16;

pub struct Field {
    bounds: Rect,
    name: String,
    value: String,
    is_box: bool,
}

pub fn fields(sheet: &Sheet) -> Vec<Field> {
    let Some(annotations) = sheet.raw().get::<Array>("Annots") else { return Vec::new() };
    let transform = sheet.initial_transform(false).to_kurbo();
    annotations.filter_iter::<Dict>().filter_map(|annotation| field(&annotation, transform)).collect()
}

fn field(widget: &Dict, transform: Affine) -> Option<Field> {
    let inherited = |key: &str| {
        let family = iter::successors(Some(widget.clone()), |child| child.get::<Dict>("Parent"));
        family.take(MAX_ANCESTORS).find_map(|member| member.get::<Object>(key))
    };
    let flags = |key: &str| inherited(key).and_then(Object::into_i32).unwrap_or(0).cast_unsigned();
    let words = |key: &str| inherited(key).map(|value| texts(value).join(", "));
    let kind = match widget.get::<Name>("Subtype")?.as_str() {
        "Widget" => words("FT")?,
        "FreeText" => String::new(),
        _ => return None,
    };
    if flags("F") & HIDDEN != 0 || flags("Ff") & PASSWORD_OR_PUSH_BUTTON != 0 {
        return None;
    }
    let value = match kind.as_str() {
        "Tx" => words("V").unwrap_or_default(),
        "Ch" => chosen(inherited("V").map(texts).unwrap_or_default(), inherited("Opt").and_then(Object::into_array)),
        "Btn" => if is_ticked(widget, words("V")) { "[x]" } else { "[ ]" }.to_owned(),
        "" => words("Contents")?,
        _ => return None,
    };
    Some(Field {
        bounds: transform.transform_rect_bbox(widget.get::<object::Rect>("Rect")?.to_kurbo()),
        name: words("TU").or_else(|| words("T")).filter(|_| !kind.is_empty()).unwrap_or_default(),
        value,
        is_box: kind == "Btn",
    })
}

fn texts(value: Object) -> Vec<String> {
    let text = |value: Object| {
        Some(text::one_line(&match value {
            Object::String(text) => spelling::text_string(text.as_bytes()),
            Object::Name(name) => name.as_str().to_owned(),
            Object::Number(number) => number.as_f64().to_string(),
            Object::Stream(stream) => spelling::text_string(&stream.decoded().ok()?),
            _ => return None,
        }))
    };
    match value {
        Object::Array(values) => values.iter::<Object>().filter_map(text).collect(),
        value => text(value).into_iter().collect(),
    }
}

/// An option may be a pair: the code that is stored, and the words that are shown.
fn chosen(codes: Vec<String>, options: Option<Array>) -> String {
    let pairs = options.iter().flat_map(|options| options.iter::<Object>()).map(texts);
    let shown: BTreeMap<_, _> = pairs.filter_map(|pair| <[String; 2]>::try_from(pair).ok()).map(Into::into).collect();
    codes.iter().map(|code| shown.get::<String>(code).unwrap_or(code).as_str()).collect::<Vec<_>>().join(", ")
}

/// The buttons of a group share one value, which names a state of the chosen one.
fn is_ticked(widget: &Dict, value: Option<String>) -> bool {
    let states = widget.get::<Dict>("AP").and_then(|appearances| appearances.get::<Dict>("N"));
    let own_value = value.filter(|value| states.is_none_or(|states| states.contains_key(value)));
    let state = widget.get::<Name>("AS").map(|state| state.as_str().to_owned()).or(own_value);
    state.is_some_and(|state| !state.is_empty() && state != "Off")
}

/// Whether a glyph only draws the rule or the box on which a field lies.
pub fn is_blank(glyph: &Glyph, fields: &[Field]) -> bool {
    let middle = Point::new(f64::from(glyph.left + glyph.right) / 2.0, glyph.y.into());
    matches!(glyph.text.as_str(), "_" | "…" | "☐" | "□")
        && fields.iter().take(MAX_LABELLED_FIELDS).any(|field| field.bounds.inflate(2.0, 4.0).contains(middle))
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
    Above,
}

/// Where a cell lies from a field, and how unlikely it is to be its label.
fn remoteness(field: &Field, line: &Line, cell: &Cell) -> Option<(Side, f64)> {
    let Rect { x0, y0, x1, y1 } = field.bounds;
    let [left, right, y, em] = [cell.left, cell.right, line.y, line.size].map(f64::from);
    if !(y0 - 0.5 * em..y1 - 0.2 * em).contains(&y) {
        let is_above = (y1 - 0.2 * em..y1 + 2.5 * em).contains(&y) && left < x1 && right > x0 - em;
        return is_above.then(|| (Side::Above, 40.0 + (y - y1 + (left - x0).abs()) / em));
    }
    let (side, gap) = if left < x0 { (Side::Left, x0 - right) } else { (Side::Right, left - x1) };
    let gap = gap.max(0.0) / em;
    // A box comes before its label, and a blank after.
    let precedes_field = (side == Side::Left) != line.is_right_to_left();
    let remoteness = match (field.is_box, precedes_field) {
        (true, false) if gap < 2.0 => gap,
        (true, true) => gap + 1.0,
        (false, true) => gap,
        (_, false) => gap + 100.0,
    };
    Some((side, remoteness))
}

pub fn fill(lines: &mut Vec<Line>, fields: &[Field]) {
    let mut labels: BTreeMap<(usize, usize), Vec<(Side, &Field)>> = BTreeMap::new();
    let mut unlabelled = Vec::new();
    for (count, field) in fields.iter().enumerate() {
        let searched = if count < MAX_LABELLED_FIELDS { &lines[..] } else { &[] };
        let candidates = searched.iter().enumerate().flat_map(|(row, line)| {
            let cells = line.cells.iter().enumerate();
            cells.filter_map(move |(place, cell)| Some(((row, place), remoteness(field, line, cell)?)))
        });
        match candidates.min_by(|a, b| a.1.1.total_cmp(&b.1.1)) {
            Some((label, (side, _))) => labels.entry(label).or_default().push((side, field)),
            None if field.value.is_empty() => {}
            None => unlabelled.push(field),
        }
    }
    for ((row, place), mut fields) in labels {
        fields.sort_by(|a, b| a.1.bounds.x0.total_cmp(&b.1.bounds.x0));
        lines[row].role = Role::Apart;
        let label = &mut lines[row].cells[place].text;
        let mut gap = if label.ends_with([':', '：', '?', ',']) { " " } else { ": " };
        for (side, field) in fields.into_iter().filter(|(_, field)| !field.value.is_empty()) {
            if side == Side::Right && field.is_box {
                label.insert_str(0, &format!("{} ", field.value));
            } else {
                label.extend([gap, &field.value]);
                gap = "; ";
            }
        }
    }
    for line in lines.iter_mut().filter(|line| line.role == Role::Apart) {
        *line = line.as_one_cell("; ");
    }
    let size = lines.iter().map(|line| line.size).fold(10.0, f32::min);
    lines.extend(unlabelled.into_iter().map(|Field { name, value, bounds, .. }| {
        let text = if name.is_empty() { value.clone() } else { format!("{name}: {value}") };
        let cell = Cell { text, left: bounds.x0 as f32, right: bounds.x1 as f32, parts: Vec::new() };
        Line { cells: vec![cell], y: bounds.y0 as f32, size, role: Role::Apart, ..Line::default() }
    }));
}

/// A flattened form draws its labels first and its values later. Each value rejoins the label on its row.
pub fn gather_flattened(lines: &mut Vec<Line>) {
    let mut labels: BTreeMap<i32, usize> = BTreeMap::new();
    let is_wrapped = |above: &Line, below: &Line| {
        (0.0..1.4 * above.size).contains(&(above.y - below.y)) && (above.left() - below.left()).abs() < 2.0 * above.size
    };
    // A line of a paragraph in the next column is no value.
    let in_paragraph: Vec<bool> = (0..lines.len())
        .map(|index| lines[index.saturating_sub(1)..lines.len().min(index + 2)].windows(2))
        .map(|mut pairs| {
            pairs.any(|pair| is_wrapped(&pair[0], &pair[1]) && text::word_count(&pair[0].text(" ")) > MAX_LABEL_WORDS)
        })
        .collect();
    for index in (0..lines.len()).filter(|&index| !in_paragraph[index]) {
        let (line, row) = (&lines[index], lines[index].y.round() as i32);
        let words = line.text(" ");
        if line.cells.len() == 1 && words.trim_end_matches(['_', ' ']).ends_with(':') {
            labels.extend((text::word_count(&words) <= MAX_LABEL_WORDS).then_some((row, index)));
        } else if let Some((&row, &label)) = labels.range(row.saturating_sub(4)..row.saturating_add(5)).next()
            && lines[label].left() + 2.0 * line.size < line.left()
            && !line.is_bold
        {
            let cell = &mut lines[label].cells[0];
            cell.text = format!("{} {words}", cell.text.trim_end_matches(['_', ' ']));
            lines[label].role = Role::Apart;
            lines[index].cells.clear();
            labels.remove(&row);
        }
    }
    lines.retain(|line| !line.cells.is_empty());
}

//! Has the sheets that are only pictures recognised.
//! A scan may be stored in strips or layers, and any way up, so its pictures are painted as the sheet shows them.

use std::time::Instant;

use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageData, ImageDrawProps, InterpreterCache, LumaData,
    SoftMask,
    font::GlyphRun,
    hayro_syntax::{Pdf, page::Page as Sheet},
    kurbo::{Affine, BezPath, Rect},
};

use super::glyphs::Drawing;
use crate::extract::{
    ExtractError,
    ocr::{self, Recogniser},
};

const MAX_SCANNED_SHEETS: usize = 200;
/// A scanner's stamp or a page number is less than this.
const LEAST_GLYPHS_OF_TEXT: usize = 80;
const LEAST_SHARE_OF_SHEET: f64 = 0.2;
/// Dots to a point, which is 600 an inch.
const MAX_DENSITY: f64 = 600.0 / 72.0;

pub struct Scan {
    sheet: usize,
    bounds: Rect,
    density: f64,
    /// The width and height of its largest picture.
    largest: (usize, usize),
}

impl Scan {
    pub fn of(index: usize, sheet: &Sheet, drawing: &Drawing) -> Option<Self> {
        let (width, height) = sheet.render_dimensions();
        let whole = Rect::new(0.0, 0.0, width.into(), height.into());
        let pictures = || drawing.pictures.iter();
        let covered: f64 = pictures().map(|picture| picture.bounds.intersect(whole).area()).sum();
        let largest = pictures().max_by_key(|picture| u64::from(picture.width) * u64::from(picture.height))?;
        let glyphs = drawing.legible_glyphs();
        let has_text = glyphs >= LEAST_GLYPHS_OF_TEXT || (drawing.has_hidden_text && glyphs > 0);
        if has_text || (glyphs > 0 && covered < LEAST_SHARE_OF_SHEET * whole.area()) || covered < 1.0 {
            return None;
        }
        let bounds = pictures().fold(largest.bounds, |all, picture| all.union(picture.bounds)).intersect(whole);
        // A fax has half as many dots down as across, and the finer direction must not lose any.
        let density = (f64::from(largest.width.max(largest.height))
            / largest.bounds.width().max(largest.bounds.height()))
        .max(f64::from(largest.width.min(largest.height)) / largest.bounds.width().min(largest.bounds.height()));
        let density = density.min(MAX_DENSITY).min((ocr::MAX_PIXELS as f64 / bounds.area()).sqrt());
        Some(Self { sheet: index, bounds, density, largest: (largest.width as usize, largest.height as usize) })
    }
}

/// Each paragraph with the index of its sheet, in order.
pub fn recognise(pdf: &Pdf, scans: &[Scan], recogniser: &Recogniser) -> Result<Vec<(usize, String)>, ExtractError> {
    if scans.len() > MAX_SCANNED_SHEETS {
        let cause = format!("it has over {MAX_SCANNED_SHEETS} scanned pages; split it into smaller files");
        return Err(ExtractError::Unrecognised(cause));
    }
    scans.iter().try_for_each(|scan| ocr::check_size(scan.largest.0, scan.largest.1))?;
    let deadline = Instant::now() + recogniser.patience;
    let mut paragraphs = Vec::new();
    for scan in scans {
        let dots = |points: f64| ((points * scan.density).round() as usize).max(1);
        let (width, height) = (dots(scan.bounds.width()), dots(scan.bounds.height()));
        let from_sheet = Affine::scale_non_uniform(scan.density, -scan.density)
            * Affine::translate((-scan.bounds.x0, -scan.bounds.y1));
        let mut canvas = Canvas { width, shades: vec![u8::MAX; width * height], from_sheet, deadline };
        super::draw(&pdf.pages()[scan.sheet], &InterpreterCache::new(), &mut canvas);
        let found = recogniser.read_grey(width, &canvas.shades, deadline)?;
        paragraphs.extend(found.into_iter().map(|paragraph| (scan.sheet, paragraph)));
    }
    Ok(paragraphs)
}

struct Canvas {
    width: usize,
    shades: Vec<u8>,
    from_sheet: Affine,
    deadline: Instant,
}

impl Canvas {
    /// `placed` maps the picture, as a unit square, to the canvas. `shade` is told a point of that square.
    fn paint(&mut self, placed: Affine, mask: Option<&LumaData>, shade: impl Fn(f64, f64) -> u8) {
        let area = placed.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0)).expand();
        let [a, b, c, d, e, f] = placed.inverse().as_coeffs();
        let rows = self.shades.chunks_mut(self.width).enumerate().take(area.y1 as usize).skip(area.y0 as usize);
        for (row, shades) in rows {
            for (column, dot) in shades.iter_mut().enumerate().take(area.x1 as usize).skip(area.x0 as usize) {
                let (x, y) = (column as f64 + 0.5, row as f64 + 0.5);
                let (across, down) = (a * x + c * y + e, b * x + d * y + f);
                if across.min(down) >= 0.0 && across.max(down) < 1.0 {
                    let at = |mask: &LumaData| mask.data.get(pixel(mask.width, mask.height, across, down)).copied();
                    let cover = u16::from(mask.and_then(at).unwrap_or(u8::MAX));
                    *dot = ((u16::from(shade(across, down)) * cover + u16::from(*dot) * (255 - cover)) / 255) as u8;
                }
            }
        }
    }
}

fn pixel(width: u32, height: u32, across: f64, down: f64) -> usize {
    (down * f64::from(height)) as usize * width as usize + (across * f64::from(width)) as usize
}

fn shade(picture: &ImageData, across: f64, down: f64) -> Option<u8> {
    let index = pixel(picture.width(), picture.height(), across, down);
    match picture {
        ImageData::Luma(grey) => grey.data.get(index).copied(),
        ImageData::Rgb(colour) => {
            let &[red, green, blue] = colour.data.get(3 * index..)?.first_chunk()?;
            Some(((3 * u16::from(red) + 6 * u16::from(green) + u16::from(blue)) / 10) as u8)
        }
    }
}

impl<'a> Device<'a> for Canvas {
    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        if Instant::now() > self.deadline {
            return;
        }
        let size = Affine::scale_non_uniform(image.width().into(), image.height().into());
        let placed = self.from_sheet * props.transform * size;
        match image {
            Image::Stencil(stencil) => stencil.with_stencil(|mask, _| self.paint(placed, Some(&mask), |_, _| 0), None),
            Image::Raster(raster) => raster.with_rgba(
                |picture, mask| self.paint(placed, mask.as_ref(), |x, y| shade(&picture, x, y).unwrap_or(u8::MAX)),
                None,
            ),
        }
    }

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}

//! The fonts of a layout as Skia's typefaces: whole for the screen, and cut down for a PDF.

use std::sync::LazyLock;

use super::shared_layout::SharedLayout;
use arc_swap::ArcSwap;
use parley::{FontData, GlyphRun, Layout, PositionedLayoutItem};
use rustc_hash::FxHashMap;
use skera::{Plan, SubsetFlags};
use skia_safe::font_arguments::VariationPosition;
use skia_safe::font_arguments::variation_position::Coordinate;
use skia_safe::{Font, FontArguments, FontHinting, FontMgr, Typeface};
use write_fonts::read::FontRef;
use write_fonts::read::collections::IntSet;
use write_fonts::types::{GlyphId, Tag};

/// A font is known by its file, its index there, and its variation coordinates.
type FontId = (u64, u32, Vec<u32>);

fn font_id(run: &GlyphRun<'_, ()>) -> FontId {
    let (font, synthesis) = (run.run().font(), run.run().synthesis());
    (font.data.id(), font.index, synthesis.variation_settings().map(|axis| axis.1.to_bits()).collect())
}

pub fn typeface(run: &GlyphRun<'_, ()>) -> Option<Typeface> {
    static KNOWN: LazyLock<ArcSwap<FxHashMap<FontId, Option<Typeface>>>> = LazyLock::new(ArcSwap::default);
    if let Some(known) = KNOWN.load().get(&font_id(run)) {
        return known.clone();
    }
    let typeface = load_alone(run.run().font()).and_then(|plain| on_axes(plain, run));
    if typeface.is_none() {
        tracing::warn!("Skia cannot load a system font, so some letters are not drawn");
    }
    let mut known = FxHashMap::clone(&KNOWN.load());
    known.insert(font_id(run), typeface.clone());
    // If two threads add a font at once, one of the two is only loaded again later.
    KNOWN.store(known.into());
    typeface
}

/// Returns whether its font draws in colours of its own, as those for emoji do.
pub fn has_colors(run: &GlyphRun<'_, ()>) -> bool {
    let font = FontRef::from_index(run.run().font().data.data(), run.run().font().index);
    let has = |tag| font.as_ref().is_ok_and(|font| font.table_data(Tag::new(tag)).is_some());
    [b"CBDT", b"COLR", b"sbix"].into_iter().any(has)
}

/// On macOS, Skia loads only the first font of a collection, so any other is copied out of it.
fn load_alone(font: &FontData) -> Option<Typeface> {
    if font.index == 0 {
        return FontMgr::new().new_from_data(font.data.data(), 0);
    }
    let member = FontRef::from_index(font.data.data(), font.index).ok()?;
    FontMgr::new().new_from_data(&write_fonts::FontBuilder::new().copy_missing_tables(member).build(), 0)
}

fn on_axes(plain: Typeface, run: &GlyphRun<'_, ()>) -> Option<Typeface> {
    let synthesis = run.run().synthesis();
    let coordinate = |axis: [u8; 4], value| Coordinate { axis: u32::from_be_bytes(axis).into(), value };
    let axes = synthesis.variation_settings();
    let coordinates: Vec<_> = axes.map(|(tag, value)| coordinate(tag.to_bytes(), value)).collect();
    if coordinates.is_empty() {
        return Some(plain);
    }
    let position = VariationPosition { coordinates: &coordinates };
    plain.clone_with_arguments(&FontArguments::new().set_variation_design_position(position))
}

pub fn skia_font(run: &GlyphRun<'_, ()>, typeface: Typeface) -> Font {
    let (mut font, synthesis) = (Font::new(typeface, run.run().font_size()), run.run().synthesis());
    font.set_subpixel(true)
        .set_baseline_snap(false)
        .set_hinting(FontHinting::None)
        .set_embolden(synthesis.embolden())
        .set_skew_x(-synthesis.skew().unwrap_or(0.0).to_radians().tan());
    font
}

/// Typefaces with only the glyphs of some layouts, under their usual numbers. Most builds of Skia
/// cannot subset a font, and would put all of it into a PDF.
pub struct Subsets(FxHashMap<FontId, Typeface>);

impl Subsets {
    pub fn of(layouts: impl Iterator<Item = SharedLayout>) -> Self {
        fn runs(layout: &Layout<()>) -> impl Iterator<Item = GlyphRun<'_, ()>> {
            let items = layout.lines().flat_map(|line| line.items());
            items.filter_map(
                |item| if let PositionedLayoutItem::GlyphRun(run) = item { Some(run) } else { None },
            )
        }
        let mut used = FxHashMap::<_, (SharedLayout, IntSet<GlyphId>)>::default();
        for layout in layouts {
            for run in runs(&layout) {
                let (_, glyphs) =
                    used.entry(font_id(&run)).or_insert_with(|| (layout.clone(), IntSet::empty()));
                glyphs.extend(run.glyphs().map(|glyph| GlyphId::new(glyph.id)));
            }
        }
        let subset = |(id, (layout, glyphs)): (_, (SharedLayout, _))| {
            let run = runs(&layout).find(|run| font_id(run) == id)?;
            Some((id, on_axes(FontMgr::new().new_from_data(&subset(run.run().font(), &glyphs)?, 0)?, &run)?))
        };
        Self(used.into_iter().filter_map(subset).collect())
    }

    pub fn typeface(&self, run: &GlyphRun<'_, ()>) -> Option<Typeface> {
        self.0.get(&font_id(run)).cloned().or_else(|| typeface(run))
    }
}

/// Returns `None` unless the font has TrueType outlines. Skia writes other fonts glyph by glyph.
fn subset(font: &FontData, glyphs: &IntSet<GlyphId>) -> Option<Vec<u8>> {
    let font = FontRef::from_index(font.data.data(), font.index).ok()?;
    font.table_data(Tag::new(b"glyf"))?;
    let flags = SubsetFlags::SUBSET_FLAGS_RETAIN_GIDS
        | SubsetFlags::SUBSET_FLAGS_NOTDEF_OUTLINE
        | SubsetFlags::SUBSET_FLAGS_NO_HINTING
        | SubsetFlags::SUBSET_FLAGS_NO_LAYOUT_CLOSURE;
    let unused = [b"GSUB", b"GPOS", b"GDEF", b"BASE", b"MATH", b"kern"].map(Tag::new).into_iter().collect();
    // These are the copyright notice and the names by which a reader knows the font.
    let names = (0..=6).map(write_fonts::types::NameId::new).collect();
    let (no_tags, no_characters) = (IntSet::empty(), IntSet::empty());
    let plan =
        Plan::new(glyphs, &no_characters, &font, flags, &unused, &no_tags, &no_tags, &names, &IntSet::all());
    skera::subset_font(&font, &plan).ok()
}

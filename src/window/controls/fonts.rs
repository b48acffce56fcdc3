//! The controls use the board's fonts. Scripts that those lack are borrowed from the system as they turn up.

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::{Context, FontData, FontDefinitions, FontFamily};
use rustc_hash::FxHashSet;
use skia_safe::{FontMgr, Typeface};

use crate::document::Family;

/// The system also offers Type 1 and web fonts, on which egui panics.
const OPEN_TYPE_STARTS: [&[u8; 4]; 4] = [b"\0\x01\0\0", b"OTTO", b"true", b"ttcf"];

pub(super) fn family(family: Family) -> FontFamily {
    match family {
        Family::Sans => FontFamily::Proportional,
        Family::Serif => FontFamily::Name(family.font_name().into()),
        Family::Mono => FontFamily::Monospace,
    }
}

pub(super) fn install(context: &Context) {
    let mut fonts = FontDefinitions::empty();
    for (kind, family) in [Family::Sans, Family::Serif, Family::Mono].map(|own| (family(own), own)) {
        fonts.font_data.insert(family.font_name().into(), FontData::from_static(family.files()[0]).into());
        fonts.families.insert(kind, vec![family.font_name().into()]);
    }
    context.set_fonts(fonts);
}

#[derive(Default)]
pub(super) struct Fallbacks {
    seen: FxHashSet<char>,
    added: Vec<Typeface>,
}

impl Fallbacks {
    pub fn cover(&mut self, context: &Context, text: &str) {
        for character in
            text.chars().filter(|&character| character > '\u{17f}' && self.seen.insert(character))
        {
            let is_covered = self.added.iter().any(|face| face.unichar_to_glyph(character as i32) != 0)
                || context.fonts_mut(|fonts| fonts.has_glyph(&egui::FontId::default(), character));
            let find = || {
                FontMgr::new().match_family_style_character(
                    "sans-serif",
                    Default::default(),
                    &[],
                    character as i32,
                )
            };
            if !is_covered
                && let Some(face) = find()
                && let Some((bytes, index)) = face.to_font_data()
                && OPEN_TYPE_STARTS.iter().any(|start| bytes.starts_with(*start))
            {
                let data = FontData { index: index as u32 & 0xffff, ..FontData::from_owned(bytes) };
                let families = vec![InsertFontFamily {
                    family: FontFamily::Proportional,
                    priority: FontPriority::Lowest,
                }];
                context.add_font(FontInsert::new(&face.family_name(), data, families));
                context.request_repaint();
                self.added.push(face);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only a Type 1 font has the second character, on a system with Ghostscript's fonts.
    #[test]
    fn whatever_font_the_system_offers_is_safe_to_use() {
        let (context, mut fallbacks, text) = (Context::default(), Fallbacks::default(), "\u{5d0}\u{f8eb}");
        install(&context);
        for _ in 0..2 {
            context
                .run_pass(Default::default(), |context| fallbacks.cover(context, text))
                .textures_delta
                .clear();
        }
        assert!(context.fonts_mut(|fonts| fonts.has_glyph(&egui::FontId::default(), '\u{5d0}')));
    }
}

//! The program's own fonts, so that text is laid out alike on every machine. The system's fonts only
//! fill in the characters that these lack.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

use parley::fontique::{Blob, FontInfoOverride, SourceCache};
use parley::{FontContext, LayoutContext, PlainEditor, PlainEditorDriver};
use serde::{Deserialize, Serialize};

static ALL_FONTS: LazyLock<FontContext> = LazyLock::new(|| {
    // With a shared cache, a system font has the same id on every thread.
    let mut fonts = FontContext { source_cache: SourceCache::new_shared(), ..FontContext::new() };
    for family in Family::ALL {
        for file in family.files() {
            let named = FontInfoOverride { family_name: Some(family.private_name()), ..Default::default() };
            fonts.collection.register_fonts(Blob::new(Arc::new(file)), Some(named));
        }
    }
    fonts
});

thread_local! {
    /// Each thread has its own, so that typing never waits for a painter to finish a layout.
    static FONTS: RefCell<(FontContext, LayoutContext<()>)> = (ALL_FONTS.clone(), LayoutContext::new()).into();
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[default]
    Sans,
    Serif,
    Mono,
}

impl Family {
    const ALL: [Self; 3] = [Self::Sans, Self::Serif, Self::Mono];

    /// Returns the family that is nearest to a font of this name.
    pub fn like(name: &str) -> Self {
        let has = |parts: &[&str]| parts.iter().any(|part| name.to_lowercase().contains(part));
        match () {
            _ if has(&["mono", "courier", "consol", "code"]) => Self::Mono,
            _ if has(&["serif", "times", "roman", "georgia", "garamond"]) && !has(&["sans"]) => Self::Serif,
            _ => Self::Sans,
        }
    }

    pub fn font_name(self) -> &'static str {
        match self {
            Self::Sans => "DejaVu Sans",
            Self::Serif => "DejaVu Serif",
            Self::Mono => "DejaVu Sans Mono",
        }
    }

    /// Under this name, no installed version of the font can stand in for ours.
    pub(crate) fn private_name(self) -> &'static str {
        match self {
            Self::Sans => "quadrille sans",
            Self::Serif => "quadrille serif",
            Self::Mono => "quadrille mono",
        }
    }

    /// Returns the regular, bold, italic and bold italic fonts.
    pub fn files(self) -> [&'static [u8]; 4] {
        use dejavu::{sans, sans_mono as mono, serif};
        match self {
            Self::Sans => [sans::regular(), sans::bold(), sans::oblique(), sans::bold_oblique()],
            Self::Serif => [serif::regular(), serif::bold(), serif::italic(), serif::bold_italic()],
            Self::Mono => [mono::regular(), mono::bold(), mono::oblique(), mono::bold_oblique()],
        }
    }
}

pub fn font_files() -> impl Iterator<Item = &'static [u8]> {
    Family::ALL.into_iter().flat_map(Family::files)
}

/// The first call has to find the system's fonts.
pub(crate) fn with_fonts<T>(act: impl FnOnce(&mut FontContext, &mut LayoutContext<()>) -> T) -> T {
    FONTS.with_borrow_mut(|(fonts, scratch)| act(fonts, scratch))
}

/// Lets `act` work on an editor with the fonts.
pub fn with_driver<T>(
    editor: &mut PlainEditor<()>,
    act: impl FnOnce(&mut PlainEditorDriver<'_, ()>) -> T,
) -> T {
    with_fonts(|fonts, scratch| {
        let mut driver = editor.driver(fonts, scratch);
        let result = act(&mut driver);
        driver.refresh_layout();
        result
    })
}

/// Finding the system's fonts takes a while, so it is worth doing ahead on another thread.
pub fn find_fonts() {
    LazyLock::force(&ALL_FONTS);
}

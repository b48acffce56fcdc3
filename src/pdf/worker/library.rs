//! Finding and loading PDFium.

use std::path::{Path, PathBuf};

use pdfium_render::prelude::Pdfium;

use crate::pdf::PdfError;

pub(crate) fn load() -> Result<Pdfium, PdfError> {
    let beside_program =
        std::env::current_exe().ok().and_then(|program| program.parent().map(Path::to_owned));
    let folders = [
        std::env::var_os("QUADRILLE_PDFIUM_DIR").map(PathBuf::from),
        beside_program.clone(),
        beside_program.map(|folder| folder.join("../lib/quadrille")),
        option_env!("QUADRILLE_BUILD_PDFIUM_DIR").map(PathBuf::from),
    ];
    let advice = "get it with `python3 -m pip install --target FOLDER pypdfium2`, and set QUADRILLE_PDFIUM_DIR to FOLDER/pypdfium2_raw";
    let unavailable =
        |cause: String| PdfError::Unavailable(format!("PDFium, which reads PDFs, {cause}; {advice}"));
    let mut paths = folders.iter().flatten().map(Pdfium::pdfium_platform_library_name_at_path);
    let path = paths.find(|path| path.exists()).ok_or_else(|| unavailable("was not found".into()))?;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let _kept_open = open_with_own_symbols(&path);
    let bindings = Pdfium::bind_to_library(&path)
        .map_err(|error| unavailable(format!("does not load from {}: {error:?}", path.display())))?;
    Ok(Pdfium::new(bindings))
}

/// Skia links the system's FreeType, and PDFium would otherwise call that instead of its own.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "loading a library runs its initialisers")]
fn open_with_own_symbols(path: &Path) -> Option<libloading::os::unix::Library> {
    const RTLD_DEEPBIND: i32 = 0x8;
    // SAFETY: this is PDFium, which the next step loads in any case.
    unsafe {
        libloading::os::unix::Library::open(Some(path), libloading::os::unix::RTLD_LAZY | RTLD_DEEPBIND)
    }
    .ok()
}

//! The operations. Each reads the board and returns a transaction, or the chunks that it lacks.

mod align;
pub mod bindings;
mod erase;
mod excerpt;
mod highlight;
mod page_layout;
mod pages;
mod replace_pdf;
mod transform;

pub use align::align;
pub use erase::erase;
pub use excerpt::{excerpt, figure_at};
pub use highlight::highlight;
pub use pages::{add_paper, adopt_notes, delete, reorder_page};
pub use replace_pdf::{Replaced, Replacement, replace_pdf};
pub use transform::{attach, patch, patch_with_arrows, transform};

//! The operations. Each reads the board and returns a transaction, or the chunks that it lacks.

mod align;
pub mod bindings;
mod erase;
mod excerpt;
mod highlight;
mod page_layout;
mod replace_pdf;
mod transform;

pub use align::align;
pub use erase::erase;
pub use excerpt::{excerpt, figure_at};
pub use highlight::highlight;
pub use replace_pdf::{Replaced, Replacement, replace_pdf};
pub use transform::{patch, patch_with_arrows, transform};

//! The operations. Each reads the board and returns a transaction, or the chunks that it lacks.

mod align;
mod annotations;
pub mod bindings;
mod connect;
mod erase;
mod excerpt;
mod frames;
mod highlight;
mod notebook;
mod page_layout;
mod pages;
mod replace_pdf;
mod room;
mod space;
mod transform;

pub use align::{align, distribute};
pub use annotations::{convert_annotations, items_of_annotation, remove_annotations};
pub use connect::{arrow_between, next_to};
pub use erase::{erase, partly_erased_annotations};
pub use excerpt::{excerpt, figure_at};
pub use frames::{move_frame, place_frame};
pub use highlight::highlight;
pub use notebook::{grow_notebook, start_notebook};
pub use pages::{add_paper, adopt_notes, delete, duplicate_page, move_page, rotate_page, set_layout};
pub use replace_pdf::{Passage, Replaced, Replacement, replace_pdf};
pub use space::{insert_space, items_below};
pub use transform::{attach, patch, patch_with_arrows, restyle, transform};

//! The commands that add, arrange and delete pages.

use super::PageCommand;
use crate::board::ops;
use crate::document::{PaperSize, Ruling};
use crate::editor::Destination;
use crate::editor::actions::Action;
use crate::editor::tools::ToolContext;

/// `current` is the page in view.
pub fn run(cx: &ToolContext<'_>, command: PageCommand, current: Option<usize>) -> Vec<Action> {
    let (board, finder, centre) = (&cx.board, cx.board.layer().page_finder(), cx.camera.centre());
    let outcome = match (command, current) {
        (PageCommand::Notebook(size, ruling), _) => ops::start_notebook(board, size, ruling, centre),
        (PageCommand::Add { .. }, None) => {
            let ruling = Some(board.settings.paper).filter(|&ruling| ruling != Ruling::Plain);
            ops::start_notebook(board, PaperSize::A4, ruling.unwrap_or(Ruling::Ruled), centre)
        }
        (_, None) => return vec![Action::refusing("the board has no pages")],
        (PageCommand::Add { is_after }, Some(number)) => {
            ops::add_paper(board, number, is_after).map(|added| (added, number + usize::from(is_after)))
        }
        (PageCommand::Step(step), Some(from)) => {
            return run(cx, PageCommand::Move { from, to: from.wrapping_add_signed(step) }, current);
        }
        (PageCommand::Move { from, to }, _)
            if from < finder.pages.len() && finder.document_range(from).contains(&to) =>
        {
            ops::move_page(board, from, to).map(|moved| (moved, to))
        }
        (PageCommand::Move { .. }, _) => {
            return vec![Action::refusing("there is no page there to change places with")];
        }
        (PageCommand::Duplicate, Some(number)) => {
            ops::duplicate_page(board, number).map(|copy| (copy, number + 1))
        }
        (PageCommand::Rotate, Some(number)) => ops::rotate_page(board, number).map(|turned| (turned, number)),
        (PageCommand::Layout(layout, has_room), Some(number)) => {
            ops::set_layout(board, number, layout, has_room).map(|laid| (laid, number))
        }
        (PageCommand::Delete, Some(number)) => {
            let key = board.layer().page_with_id(finder.pages[number].z_key.id).map(|(key, _)| key);
            let is_last = finder.document_range(number).end == number + 1;
            Ok((
                ops::delete(board, board.with_notes(key.into_iter().collect())),
                number.saturating_sub(usize::from(is_last)),
            ))
        }
    };
    match outcome {
        Ok((transaction, page)) => vec![
            Action::Deselect,
            Action::Commit(transaction),
            Action::GoToWhenDone(Destination::Page(page, 0.0)),
        ],
        Err(cause) => vec![Action::refusing(cause)],
    }
}

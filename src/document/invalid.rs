//! Why something cannot go on a board.

use crate::geometry::{WorldPoint, WorldRect, is_on_board};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Invalid {
    #[error("a stroke needs at least one point")]
    NoPoints,
    #[error("a stroke has {0} points, and the limit is 1 million")]
    TooManyPoints(usize),
    #[error("a line needs from two points to a million, and has {0}")]
    LinePoints(usize),
    #[error("the point ({0:?}, {1:?}) lies outside the board, which ends a billion units from the origin")]
    OffBoard(f64, f64),
    #[error("the pressure {0:?} is not between 0 and 1")]
    Pressure(f64),
    #[error("the width {0:?} is not between a millionth of a unit and a billion")]
    Width(f32),
    #[error("a size, a crop or an opacity is out of range")]
    Size,
    #[error("the text size {0:?} is not between a millionth of a unit and 100 million")]
    TextSize(f64),
    #[error("the limit for one text is 1 MB; split it")]
    TextLength,
    #[error("the limit for one text is 10,000 marks, such as bold words; split it")]
    TooManyMarks,
}

impl Invalid {
    pub fn check_point(point: WorldPoint) -> Result<(), Self> {
        is_on_board(point).then_some(()).ok_or(Self::OffBoard(point.x, point.y))
    }

    pub fn check_sheet(rect: WorldRect) -> Result<(), Self> {
        [rect.min, rect.max].into_iter().try_for_each(Self::check_point)?;
        (rect.width().min(rect.height()) >= 1e-3).then_some(()).ok_or(Self::Size)
    }
}

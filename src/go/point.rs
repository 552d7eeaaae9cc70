//! Colours, board sizes, points and moves, with their GTP spellings.

use std::{fmt, ops::Not, str::FromStr};

use super::Error;

/// The side of the largest board, which is also the side of every network plane.
pub const SIDE: usize = 19;
/// The number of points on the largest board.
pub const POINTS: usize = SIDE * SIDE;

/// Rows are one cell longer than the board: that cell borders both its own row and the next.
pub(crate) const PITCH: usize = SIDE + 1;
const FIRST_CELL: usize = PITCH + 1;
/// Cells in the bordered grid, enough for all eight neighbours of every point.
pub(crate) const CELLS: usize = (SIDE + 2) * PITCH + 1;

const COLUMN_LETTERS: &[u8; SIDE] = b"ABCDEFGHJKLMNOPQRST";

/// A player, or a stone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Color {
    /// Moves first in an even game.
    Black,
    /// Receives the komi.
    White,
}

impl Color {
    /// Turns a quantity counted for Black into one counted for this colour, and back.
    pub fn sign(self) -> f32 {
        match self {
            Self::Black => 1.0,
            Self::White => -1.0,
        }
    }

    /// What the network takes as komi when this colour is to move: the points in its favour.
    pub fn komi(self, white_bonus: f32) -> f32 {
        -self.sign() * white_bonus
    }

    /// `B` or `W`.
    pub fn letter(self) -> char {
        match self {
            Self::Black => 'B',
            Self::White => 'W',
        }
    }
}

impl Not for Color {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Black => Self::White,
            Self::White => Self::Black,
        }
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_ascii_lowercase().as_str() {
            "b" | "black" => Ok(Self::Black),
            "w" | "white" => Ok(Self::White),
            _ => Err(Error::Color(text.into())),
        }
    }
}

/// The side of a square board, from 2 to 19.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size(u8);

impl Size {
    /// 19x19.
    pub const FULL: Self = Self(SIDE as u8);

    /// Checks that `side` is supported.
    pub fn new(side: usize) -> Result<Self, Error> {
        if (2..=SIDE).contains(&side) { Ok(Self(side as u8)) } else { Err(Error::Size(side)) }
    }

    /// Points along one edge.
    pub fn side(self) -> usize {
        self.0.into()
    }

    /// The point in `row` from the top and `column` from the left, if the board has it.
    pub fn point(self, row: usize, column: usize) -> Option<Point> {
        (row < self.side() && column < self.side()).then(|| Point::at(row, column))
    }

    /// The points between two opposite corners.
    pub fn rectangle(self, from: Point, to: Point) -> impl Iterator<Item = Point> {
        let span = |a: usize, b: usize| a.min(b)..=a.max(b);
        let row =
            move |row| span(from.column(), to.column()).filter_map(move |at| self.point(row, at));
        span(from.row(), to.row()).flat_map(row)
    }

    /// Every point, row by row from the top left.
    pub fn points(self) -> impl Iterator<Item = Point> {
        let side = self.side();
        (0..side).flat_map(move |row| (0..side).map(move |column| Point::at(row, column)))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{0}x{0}", self.0)
    }
}

/// An intersection. A small board occupies the top left of the 19x19 grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point(u16);

impl Point {
    /// A border cell, which is on no board.
    pub(crate) const NOWHERE: Self = Self(0);

    #[inline]
    pub(crate) const fn at(row: usize, column: usize) -> Self {
        Self((FIRST_CELL + row * PITCH + column) as u16)
    }

    #[inline]
    pub(super) const fn from_cell(cell: usize) -> Self {
        Self(cell as u16)
    }

    #[inline]
    pub(crate) const fn cell(self) -> usize {
        self.0 as usize
    }

    /// The inverse of [`Point::index`].
    #[inline]
    pub fn from_index(index: usize) -> Option<Self> {
        (index < POINTS).then(|| Self::from_cell(FIRST_CELL + index + index / SIDE))
    }

    /// The place in a 19x19 plane, row by row from the top left.
    #[inline]
    pub fn index(self) -> usize {
        self.cell() - FIRST_CELL - self.row()
    }

    /// Rows above this point.
    #[inline]
    pub fn row(self) -> usize {
        usize::from((self.0 - FIRST_CELL as u16) / PITCH as u16)
    }

    /// Columns to the left of this point.
    #[inline]
    pub fn column(self) -> usize {
        (self.cell() - FIRST_CELL) % PITCH
    }

    /// Steps along the lines to `other`.
    #[inline]
    pub fn distance(self, other: Self) -> usize {
        self.row().abs_diff(other.row()) + self.column().abs_diff(other.column())
    }

    /// The four adjacent cells, which may be border.
    #[inline]
    pub(crate) fn neighbours(self) -> [Self; 4] {
        let (cell, pitch) = (self.0, PITCH as u16);
        [Self(cell - pitch), Self(cell - 1), Self(cell + 1), Self(cell + pitch)]
    }

    /// The entries for [`Point::neighbours`] in a table of cells, with one bounds check.
    #[inline(always)]
    pub(crate) fn around<T>(self, table: &[T; CELLS]) -> [&T; 4] {
        let top = self.cell().wrapping_sub(PITCH);
        assert!(top < CELLS - 2 * PITCH);
        [&table[top], &table[top + PITCH - 1], &table[top + PITCH + 1], &table[top + 2 * PITCH]]
    }

    #[inline]
    pub(super) fn is_beside(self, other: Self) -> bool {
        [1, PITCH].contains(&self.cell().abs_diff(other.cell()))
    }

    #[inline]
    pub(super) fn diagonals(self) -> [Self; 4] {
        let (above, below) = (self.0 - PITCH as u16, self.0 + PITCH as u16);
        [Self(above - 1), Self(above + 1), Self(below - 1), Self(below + 1)]
    }

    /// The GTP vertex, such as `D4`, on a board of `size`.
    pub fn name(self, size: Size) -> String {
        let row = size.side().saturating_sub(self.row());
        format!("{}{row}", char::from(COLUMN_LETTERS[self.column()]))
    }

    /// Reads a GTP vertex in either letter case.
    pub fn parse(text: &str, size: Size) -> Result<Self, Error> {
        let point = || {
            let letter = text.bytes().next()?.to_ascii_uppercase();
            let column = COLUMN_LETTERS.iter().position(|&known| known == letter)?;
            let number = text.get(1..).filter(|digits| !digits.starts_with('+'))?.parse().ok()?;
            size.point(size.side().checked_sub(number)?, column)
        };
        point().ok_or_else(|| Error::Vertex(text.into()))
    }
}

/// What a player does with a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    /// No stone.
    Pass,
    /// A stone on this point.
    Play(Point),
}

impl Move {
    /// The point played, unless this is a pass.
    pub fn point(self) -> Option<Point> {
        match self {
            Self::Pass => None,
            Self::Play(point) => Some(point),
        }
    }

    /// [`Point::index`], or 361 for a pass.
    pub fn index(self) -> usize {
        self.point().map_or(POINTS, Point::index)
    }

    /// The inverse of [`Move::index`].
    pub fn from_index(index: usize) -> Self {
        Point::from_index(index).map_or(Self::Pass, Self::Play)
    }

    /// The GTP vertex, or `pass`.
    pub fn name(self, size: Size) -> String {
        self.point().map_or_else(|| "pass".into(), |point| point.name(size))
    }

    /// Reads a GTP vertex or `pass`, in either letter case.
    pub fn parse(text: &str, size: Size) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("pass") {
            Ok(Self::Pass)
        } else {
            Point::parse(text, size).map(Self::Play)
        }
    }
}

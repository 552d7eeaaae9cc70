//! Moves that an analysis is told to leave alone.

use crate::go::{Color, Move, PointSet};

/// Moves that one player may not make near the root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Restriction {
    pub(super) color: Color,
    pub(super) points: PointSet,
    pub(super) pass: bool,
    /// It holds for so many moves from the root, both players' counted.
    pub(super) depth: usize,
}

impl Restriction {
    /// `color` is to avoid `moves`; or if they `are_allowed`, all others.
    pub fn new(color: Color, moves: &[Move], are_allowed: bool, depth: usize) -> Self {
        let listed: PointSet = moves.iter().filter_map(|choice| choice.point()).collect();
        let everywhere: PointSet = crate::go::Size::FULL.points().collect();
        let points = if are_allowed { everywhere - listed } else { listed };
        Self { color, points, pass: moves.contains(&Move::Pass) != are_allowed, depth }
    }
}

//! The harvested patterns, and the place of every feature's weight.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{
    board::{Board, diamond_points},
    shape::{self, DIAMOND, Response},
    tactics::{NAKADE_SHAPES, canonical_nakade},
};
use crate::go::{Color, POINTS, Point, PointSet};
use crate::simd::with_widest;

/// A place in a policy's weights.
pub(super) type Feature = u32;

/// A square that was too rare to be harvested.
const RARE_SQUARE: Feature = 0;
pub(super) const SOME_RESPONSE: Feature = 1;
pub(super) const SAVES_ATARI: Feature = 2;
const SELF_ATARI: Feature = 3;
const BESIDE: Feature = 4;
const DIAGONAL: Feature = 5;
/// For each of the last two moves, the distances from 2 or less to 18 or more.
const DISTANCES: Feature = 6;
const DISTANCE_CLASSES: Feature = 17;
const NAKADE: Feature = DISTANCES + 2 * DISTANCE_CLASSES;
const PATTERNS: Feature = NAKADE + NAKADE_SHAPES as Feature;

/// The two linear policies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linear {
    /// Plays the rollouts.
    Rollout,
    /// Has more features, and gives priors where the network has not.
    Tree,
}

/// Canonical patterns, each list in ascending order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Keys {
    pub squares: Vec<u64>,
    pub responses: Vec<u64>,
    /// Around the candidate, for the tree policy alone.
    pub diamonds: Vec<u64>,
}

impl Keys {
    fn first_response(&self) -> Feature {
        PATTERNS + self.squares.len() as Feature
    }

    fn first_diamond(&self) -> Feature {
        self.first_response() + self.responses.len() as Feature
    }

    /// The number of weights in a policy.
    pub fn features(&self, policy: Linear) -> usize {
        self.first_diamond() as usize + if policy == Linear::Tree { self.diamonds.len() } else { 0 }
    }

    /// For each canonical diamond, what `entry` makes of the feature of each harvested reply.
    pub fn response_table<T: Copy>(
        &self,
        unknown: [T; 13],
        entry: impl Fn(usize, Feature) -> T,
    ) -> FxHashMap<u64, [T; 13]> {
        let diamond = |&key: &u64| Response::from_key(key).diamond;
        let diamonds = self.responses.chunk_by(|a, b| diamond(a) == diamond(b)).count();
        let mut table = FxHashMap::with_capacity_and_hasher(diamonds, Default::default());
        for (&key, feature) in self.responses.iter().zip(self.first_response()..) {
            let (diamond, replies) = Response::from_key(key).canonical_replies();
            let cells = table.entry(diamond).or_insert(unknown);
            replies.for_each(|reply| cells[reply] = entry(reply, feature));
        }
        table
    }
}

/// The feature of a cell of the diamond, if it is one of the centre's eight neighbours.
pub(super) fn neighbour(cell: usize) -> Option<Feature> {
    // The board has no favoured direction, so the four of each kind share a weight.
    match DIAMOND.offsets[cell] {
        (0, -1 | 1) | (-1 | 1, 0) => Some(BESIDE),
        (-1 | 1, -1 | 1) => Some(DIAGONAL),
        _ => None,
    }
}

pub(super) fn nakade(shape: usize) -> Feature {
    NAKADE + canonical_nakade(shape) as Feature
}

/// Finds the features of moves from scratch. The tables are made on first use.
pub(super) struct Vocabulary {
    pub keys: Keys,
    squares: OnceLock<FxHashMap<u32, Feature>>,
    /// By cell; 0 where no reply was harvested.
    responses: OnceLock<FxHashMap<u64, [Feature; 13]>>,
    diamonds: OnceLock<FxHashMap<u64, Feature>>,
}

impl Vocabulary {
    pub fn new(keys: Keys) -> Self {
        let (squares, responses, diamonds) = Default::default();
        Self { keys, squares, responses, diamonds }
    }

    /// The feature of `mover`'s stone in the middle of a square, unless that is not sensible.
    #[inline(always)]
    pub fn square(&self, mover: Color, square: u64) -> Option<Feature> {
        let keys = self.keys.squares.iter().map(|&key| key as u32);
        let squares = self.squares.get_or_init(|| keys.zip(PATTERNS..).collect());
        let square = shape::seen_by(mover, square);
        let found = squares.get(&(shape::canonical_square(square) as u32));
        shape::is_sensible(square).then_some(*found.unwrap_or(&RARE_SQUARE))
    }

    fn responses(&self) -> &FxHashMap<u64, [Feature; 13]> {
        self.responses.get_or_init(|| self.keys.response_table([0; 13], |_, feature| feature))
    }

    fn diamonds(&self) -> &FxHashMap<u64, Feature> {
        let features = self.keys.first_diamond()..;
        self.diamonds.get_or_init(|| self.keys.diamonds.iter().copied().zip(features).collect())
    }

    /// The features that answer the last move.
    fn replies(&self, board: &Board) -> Vec<(Point, Feature)> {
        let Some(last) = board.recent()[0] else { return Vec::new() };
        let (diamond, symmetry) = shape::canonical_diamond(board.diamond(last));
        let known = self.responses().get(&diamond).unwrap_or(&[0; 13]);
        let mut replies = Vec::with_capacity(32);
        for (cell, &point) in diamond_points(last).iter().enumerate() {
            let response = known[usize::from(DIAMOND.cell_images(symmetry)[cell])];
            let responses = (response != 0).then_some([SOME_RESPONSE, response]);
            let features = responses.into_iter().flatten().chain(neighbour(cell));
            replies.extend(features.map(|feature| (point, feature)));
        }
        replies.extend(board.saves(last).unwrap_or_default().iter().map(|at| (at, SAVES_ATARI)));
        replies.extend(board.nakade_points().map(|(point, shape)| (point, nakade(shape))));
        replies
    }

    /// Shows `visit` each feature of each legal move that fills no own eye, and returns those moves.
    pub fn describe(
        &self,
        board: &Board,
        policy: Linear,
        mut visit: impl FnMut(Point, Feature),
    ) -> PointSet {
        with_widest(
            #[inline(always)]
            || self.walk(board, policy, &mut visit),
        )
    }

    #[inline(always)]
    fn walk(
        &self,
        board: &Board,
        policy: Linear,
        mut visit: impl FnMut(Point, Feature),
    ) -> PointSet {
        let mut candidates = board.empty();
        board.ko().into_iter().for_each(|ko| candidates.remove(ko));
        candidates.for_each(
            #[inline(always)]
            |point| match self.square(board.to_move(), board.square(point)) {
                Some(feature) => visit(point, feature),
                None => candidates.remove(point),
            },
        );
        for (point, feature) in self.replies(board) {
            if candidates.contains(point) {
                visit(point, feature);
            }
        }
        if policy == Linear::Tree {
            let diamonds = self.diamonds();
            candidates.for_each(
                #[inline(always)]
                |point| {
                    if let Some(&feature) =
                        diamonds.get(&shape::canonical_diamond(board.diamond(point)).0)
                    {
                        visit(point, feature);
                    }
                    if board.is_self_atari(point) {
                        visit(point, SELF_ATARI);
                    }
                    for (age, earlier) in (0..).zip(board.recent()) {
                        let Some(earlier) = earlier else { continue };
                        let class = (point.distance(earlier) as Feature).saturating_sub(2);
                        let first = DISTANCES + age * DISTANCE_CLASSES;
                        visit(point, first + class.min(DISTANCE_CLASSES - 1));
                    }
                },
            );
        }
        candidates
    }
}

/// Turns the candidates' logits into probabilities.
pub(super) fn softmax(logits: &mut [f32; POINTS], candidates: PointSet) {
    let (mut top, mut total) = (f32::MIN, 0.0);
    candidates.for_each(|point| top = top.max(logits[point.index()]));
    candidates.for_each(|point| {
        logits[point.index()] = (logits[point.index()] - top).exp();
        total += logits[point.index()];
    });
    let scale = 1.0 / f32::max(total, 1.0);
    logits.iter_mut().for_each(|weight| *weight *= scale);
}

//! A legal position: the stones, the player to move, the ko and the last few moves.

use std::hash::{Hash, Hasher};

use super::{
    CELLS, Color, Error, KoRule, Move, Point, PointSet, Size,
    chains::{Chains, Content, Observer},
};

/// Moves remembered: the oldest that the network tells apart from "long ago".
const RECENT_MOVES: usize = 7;

/// SplitMix64's output for the `index`th step.
const fn scramble(index: u64) -> u64 {
    let mut x = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

static STONE_KEYS: [[u64; 2]; CELLS] = {
    let mut keys = [[0; 2]; CELLS];
    let mut index = 0;
    while index < 2 * CELLS {
        keys[index / 2][index % 2] = scramble(index as u64);
        index += 1;
    }
    keys
};
const WHITE_TO_MOVE_KEY: u64 = scramble(2 * CELLS as u64);

fn stone_key(point: Point, color: Color) -> u64 {
    STONE_KEYS[point.cell()][color as usize]
}

/// Stones added or removed outside play. Nothing is checked until it is applied.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Setup {
    /// Black stones to add.
    pub black: PointSet,
    /// White stones to add.
    pub white: PointSet,
    /// Points to clear.
    pub empty: PointSet,
}

/// A position that play can reach or continue from. It knows simple ko; superko needs the
/// history, which [`Game`](super::Game) keeps.
#[derive(Clone, Debug)]
pub struct Position {
    chains: Chains,
    board: PointSet,
    stones: [PointSet; 2],
    /// Where each colour has lost stones. Only there can its move repeat a position.
    lost: [PointSet; 2],
    just_captured: PointSet,
    /// The stones that each colour has lost.
    prisoners: [u32; 2],
    stones_key: u64,
    /// Newest first. Passes, and turns before the start, are `None`.
    recent: [Option<Point>; RECENT_MOVES],
    /// The point, and who may not play it.
    ko: Option<(Point, Color)>,
    passes: u8,
    to_move: Color,
    size: Size,
}

struct Captures<'a> {
    color: Color,
    stones: &'a mut PointSet,
    captured: &'a mut PointSet,
    stones_key: &'a mut u64,
}

impl Observer for Captures<'_> {
    fn captured(&mut self, point: Point) {
        self.stones.remove(point);
        self.captured.insert(point);
        *self.stones_key ^= stone_key(point, self.color);
    }
}

impl Position {
    /// An empty board with Black to move.
    pub fn new(size: Size) -> Self {
        Self {
            chains: Chains::new(size),
            board: size.points().collect(),
            stones: [PointSet::EMPTY; 2],
            lost: [PointSet::EMPTY; 2],
            just_captured: PointSet::EMPTY,
            prisoners: [0; 2],
            stones_key: 0,
            recent: [None; RECENT_MOVES],
            ko: None,
            passes: 0,
            to_move: Color::Black,
            size,
        }
    }

    /// This position after `setup`, which must leave every chain a liberty.
    pub fn with_setup(&self, setup: &Setup) -> Result<Self, Error> {
        let changed = setup.black | setup.white | setup.empty;
        if !(changed - self.board).is_empty() {
            return Err(Error::OffBoard);
        }
        let mut next = Self::new(self.size);
        (next.to_move, next.prisoners) = (self.to_move, self.prisoners);
        next.recent = self.recent.map(|point| point.filter(|&point| !changed.contains(point)));
        let added = [(Color::Black, setup.black - setup.white), (Color::White, setup.white)];
        for (color, added) in added {
            let stones = (self.stones(color) - changed) | added;
            next.stones[color as usize] = stones;
            for point in stones.iter() {
                next.chains.place(point, color, &mut ());
                next.stones_key ^= stone_key(point, color);
            }
        }
        match (next.board - next.empty()).iter().find(|&stone| next.liberties(stone) == 0) {
            Some(stone) => Err(Error::NoLiberties(stone.name(self.size))),
            None => Ok(next),
        }
    }

    /// The set-up that puts these stones on an empty board, if there are any.
    pub fn as_setup(&self) -> Option<Setup> {
        let [black, white] = self.stones;
        (self.empty() != self.board).then_some(Setup { black, white, empty: PointSet::EMPTY })
    }

    /// The board's size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Whose turn it is.
    pub fn to_move(&self) -> Color {
        self.to_move
    }

    /// Gives the turn to `color`, as GTP and SGF may.
    pub fn set_to_move(&mut self, color: Color) {
        self.to_move = color;
    }

    /// The stones of one colour.
    #[inline]
    pub fn stones(&self, color: Color) -> PointSet {
        self.stones[color as usize]
    }

    /// The stone on a point.
    pub fn stone(&self, point: Point) -> Option<Color> {
        [Color::Black, Color::White].into_iter().find(|&color| self.stones(color).contains(point))
    }

    /// Every point.
    #[inline]
    pub fn board(&self) -> PointSet {
        self.board
    }

    /// The stones that the last move took.
    pub fn just_captured(&self) -> PointSet {
        self.just_captured
    }

    /// The stones of `color` that have been captured.
    pub fn prisoners(&self, color: Color) -> usize {
        self.prisoners[color as usize] as usize
    }

    /// Where the player to move may not retake a ko.
    pub fn ko(&self) -> Option<Point> {
        self.ko.filter(|ko| ko.1 == self.to_move).map(|ko| ko.0)
    }

    /// The points without a stone.
    #[inline]
    pub fn empty(&self) -> PointSet {
        self.board - self.stones[0] - self.stones[1]
    }

    /// The liberties of the chain at `point`, or 0 where there is no stone.
    #[inline]
    pub fn liberties(&self, point: Point) -> usize {
        self.chains.liberties(point)
    }

    /// The chains that make up `stones`, which must hold each of them whole.
    pub fn chains_in(&self, stones: PointSet) -> impl Iterator<Item = PointSet> {
        let heads = stones.iter().filter(|&stone| self.chains.head(stone) == stone);
        heads.map(|head| self.chains.stones(head).collect())
    }

    /// The points of the last seven turns, newest first; `None` for a pass.
    pub fn recent_moves(&self) -> [Option<Point>; RECENT_MOVES] {
        self.recent
    }

    /// How many turns in a row, up to now, were passes.
    pub fn passes(&self) -> usize {
        self.passes.into()
    }

    #[inline]
    pub(crate) fn chains(&self) -> &Chains {
        &self.chains
    }

    /// Checks a stone of `color` on `point` against every rule but superko.
    #[inline]
    pub fn check(&self, color: Color, point: Point) -> Result<(), Error> {
        match self.chains.content(point) {
            Content::Border => Err(Error::OffBoard),
            Content::Black | Content::White => Err(Error::Occupied),
            Content::Empty if self.ko == Some((point, color)) => Err(Error::Ko),
            Content::Empty if self.chains.is_suicide(point, color) => Err(Error::Suicide),
            Content::Empty => Ok(()),
        }
    }

    /// Plays a move for `color`, in turn or not. A refused move changes nothing.
    pub fn play(&mut self, color: Color, choice: Move) -> Result<(), Error> {
        if let Move::Play(point) = choice {
            self.check(color, point)?;
        }
        self.to_move = color;
        self.play_legal(choice);
        Ok(())
    }

    /// Plays a move known to be legal for the player to move.
    pub(crate) fn play_legal(&mut self, choice: Move) {
        let (mover, opponent) = (self.to_move, !self.to_move);
        self.recent.copy_within(..RECENT_MOVES - 1, 1);
        self.recent[0] = choice.point();
        self.to_move = opponent;
        self.just_captured = PointSet::EMPTY;
        let Move::Play(point) = choice else {
            self.passes = self.passes.saturating_add(1);
            self.ko = None;
            return;
        };
        debug_assert_eq!(self.check(mover, point), Ok(()));
        self.passes = 0;
        self.stones[mover as usize].insert(point);
        self.stones_key ^= stone_key(point, mover);
        let mut captures = Captures {
            color: opponent,
            stones: &mut self.stones[opponent as usize],
            captured: &mut self.just_captured,
            stones_key: &mut self.stones_key,
        };
        let before = *captures.stones_key;
        self.ko = self.chains.play(point, mover, &mut captures).map(|ko| (ko, opponent));
        if self.stones_key != before {
            self.lost[opponent as usize] |= self.just_captured;
            self.prisoners[opponent as usize] += self.just_captured.len() as u32;
        }
    }

    /// What `rule` compares to find a repetition.
    pub fn repetition_key(&self, rule: KoRule) -> u64 {
        self.repetition_key_for(self.to_move, rule)
    }

    /// The same, if it were `color`'s turn.
    pub(super) fn repetition_key_for(&self, color: Color, rule: KoRule) -> u64 {
        Self::key(self.stones_key, color, rule)
    }

    fn key(stones_key: u64, to_move: Color, rule: KoRule) -> u64 {
        let turn_counts = rule == KoRule::Situational && to_move == Color::White;
        stones_key ^ if turn_counts { WHITE_TO_MOVE_KEY } else { 0 }
    }

    /// The [`Position::repetition_key`] that a stone of `color` on `point` would lead to.
    pub(super) fn repetition_key_after(&self, color: Color, point: Point, rule: KoRule) -> u64 {
        let captured = self.chains.victims(point, color).flat_map(|head| self.chains.stones(head));
        let placed = self.stones_key ^ stone_key(point, color);
        Self::key(captured.fold(placed, |key, stone| key ^ stone_key(stone, !color)), !color, rule)
    }

    /// Where the player to move may play. `occurred` says whether a repetition key is in the
    /// history.
    #[inline]
    pub fn legal_points(&self, rule: KoRule, occurred: impl Fn(u64) -> bool) -> PointSet {
        let (mover, empty) = (self.to_move, self.empty());
        let mut legal = empty;
        for point in (empty - empty.touching()).iter() {
            if self.check(mover, point).is_err() {
                legal.remove(point);
            }
        }
        if rule != KoRule::Simple {
            for point in (legal & self.lost[mover as usize]).iter() {
                if occurred(self.repetition_key_after(mover, point, rule)) {
                    legal.remove(point);
                }
            }
        }
        legal
    }

    /// The mover's eyes: empty points with only own stones beside them, and enemy stones on at
    /// most one diagonal, or on none at the edge.
    #[inline]
    pub fn eyes(&self) -> PointSet {
        let (empty, enemy) = (self.empty(), self.stones(!self.to_move));
        let is_real = |point: &Point| {
            let corners = point.diagonals().map(|corner| self.chains.content(corner));
            let enemies = corners.iter().filter(|&&c| c == (!self.to_move).into()).count();
            enemies + usize::from(corners.contains(&Content::Border)) < 2
        };
        (empty - (empty | enemy).touching()).iter().filter(is_real).collect()
    }

    /// Black's area less White's, with every stone counted as alive.
    pub fn area_lead(&self) -> i32 {
        let [black, white] = super::areas(self.stones, self.empty());
        black.len() as i32 - white.len() as i32
    }
}

/// Covers all that the network sees of a position, except which points are legal.
impl Hash for Position {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.stones_key, self.recent, self.to_move, self.size).hash(state);
    }
}

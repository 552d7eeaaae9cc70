//! Sets of points as bitboards.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::point::{CELLS, PITCH, Point};

/// One more than the cells need, which makes a set a whole number of vector registers.
const WORDS: usize = CELLS.div_ceil(64).next_power_of_two();

/// A set of points: one bit for each cell of the bordered grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PointSet([u64; WORDS]);

static NEIGHBOURS: [PointSet; CELLS] = at_each_point(&[1, PITCH]);
static SQUARES: [PointSet; CELLS] = at_each_point(&[0, 1, PITCH - 1, PITCH, PITCH + 1]);

/// For each point, the cells that lie these distances before and after it.
const fn at_each_point(distances: &[usize]) -> [PointSet; CELLS] {
    let (mut table, mut entry) = ([PointSet::EMPTY; CELLS], (PITCH + 1) * distances.len());
    while entry < (CELLS - PITCH - 1) * distances.len() {
        let (cell, distance) = (entry / distances.len(), distances[entry % distances.len()]);
        table[cell].insert(Point::from_cell(cell - distance));
        table[cell].insert(Point::from_cell(cell + distance));
        entry += 1;
    }
    table
}

impl PointSet {
    /// No points.
    pub const EMPTY: Self = Self([0; WORDS]);

    /// The cells beside `point`, border included.
    #[inline]
    pub(crate) fn around(point: Point) -> Self {
        NEIGHBOURS[point.cell()]
    }

    /// The 3x3 cells around `point`, border included.
    #[inline]
    pub(crate) fn square(point: Point) -> Self {
        SQUARES[point.cell()]
    }

    /// Adds a point.
    #[inline]
    pub const fn insert(&mut self, point: Point) {
        self.0[point.cell() / 64] |= 1 << (point.cell() % 64);
    }

    /// Takes a point out.
    #[inline]
    pub fn remove(&mut self, point: Point) {
        self.0[point.cell() / 64] &= !(1 << (point.cell() % 64));
    }

    /// Whether the point is a member.
    #[inline]
    pub fn contains(&self, point: Point) -> bool {
        self.0[point.cell() / 64] >> (point.cell() % 64) & 1 != 0
    }

    /// The number of members.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether there are no members.
    #[inline]
    pub fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    /// The members, row by row from the top left.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Point> {
        let (mut word, mut bits) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while bits == 0 {
                word += 1;
                bits = *self.0.get(word)?;
            }
            let bit = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(Point::from_cell(word * 64 + bit))
        })
    }

    /// Visits the members in order. It compiles to a tighter loop than [`PointSet::iter`].
    #[inline(always)]
    pub(crate) fn for_each(self, mut visit: impl FnMut(Point)) {
        for (word, &(mut bits)) in self.0[..CELLS.div_ceil(64)].iter().enumerate() {
            while bits != 0 {
                visit(Point::from_cell(word * 64 + bits.trailing_zeros() as usize));
                bits &= bits - 1;
            }
        }
    }

    /// Visits the members in order, in one loop, whose end is then the only branch to mispredict.
    #[inline(always)]
    pub(crate) fn for_each_sparse(mut self, mut visit: impl FnMut(Point)) {
        let mut filled = (0..WORDS).fold(0, |all, at| all | u32::from(self.0[at] != 0) << at);
        while filled != 0 {
            let word = filled.trailing_zeros() as usize % WORDS;
            let bits = self.0[word];
            self.0[word] = bits & (bits - 1);
            filled &= filled - u32::from(self.0[word] == 0);
            visit(Point::from_cell(word * 64 + bits.trailing_zeros() as usize));
        }
    }

    /// The members that pass `test`, which few should.
    #[inline(always)]
    pub(crate) fn filter(self, mut test: impl FnMut(Point) -> bool) -> Self {
        let mut kept = Self::EMPTY;
        self.for_each(
            #[inline(always)]
            |point| {
                if test(point) {
                    kept.insert(point);
                }
            },
        );
        kept
    }

    /// The set moved one step in each of the four directions.
    #[inline]
    fn steps(self) -> [Self; 4] {
        let word = |index: usize| self.0.get(index).copied().unwrap_or(0);
        let forward = |by| Self::build(|i| word(i) << by | word(i.wrapping_sub(1)) >> (64 - by));
        let back = |by| Self::build(|i| word(i) >> by | word(i + 1) << (64 - by));
        [forward(1), forward(PITCH), back(1), back(PITCH)]
    }

    /// The cells with a neighbour in this set, border included.
    #[inline]
    pub(crate) fn touching(self) -> Self {
        let [a, b, c, d] = self.steps();
        a | b | c | d
    }

    /// The cells with all four neighbours in this set.
    #[inline]
    pub(crate) fn enclosed(self) -> Self {
        let [a, b, c, d] = self.steps();
        a & b & c & d
    }

    /// The points of `region` that a path inside `region` joins to this set.
    pub(crate) fn reach(self, region: Self) -> Self {
        let mut reached = self.touching() & region;
        loop {
            let grown = reached | (reached.touching() & region);
            if grown == reached {
                return reached;
            }
            reached = grown;
        }
    }

    #[inline]
    fn build(word: impl Fn(usize) -> u64) -> Self {
        let mut set = Self::EMPTY;
        for (index, bits) in set.0.iter_mut().enumerate() {
            *bits = word(index);
        }
        set
    }
}

impl BitAnd for PointSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self::build(|i| self.0[i] & other.0[i])
    }
}

impl BitOr for PointSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self::build(|i| self.0[i] | other.0[i])
    }
}

impl BitOrAssign for PointSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Sub for PointSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::build(|i| self.0[i] & !other.0[i])
    }
}

impl FromIterator<Point> for PointSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        let mut set = Self::EMPTY;
        points.into_iter().for_each(|point| set.insert(point));
        set
    }
}

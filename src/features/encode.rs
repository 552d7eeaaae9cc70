//! Computes the planes.

use super::{Planes, plane};
use crate::go::{CELLS, Color, POINTS, Point, PointSet, Position, ladders};

/// The bit for `count` in eight one-hot planes from `first`.
#[inline(always)]
fn one_hot(first: u32, count: usize) -> u64 {
    1 << (first + count.min(7) as u32)
}

/// The planes of `position`, in which the mover may play on `legal`.
pub fn encode(position: &Position, legal: PointSet) -> Planes {
    // Baseline x86-64 has no population count, which the liberty sets lean on.
    pulp::Arch::new().dispatch(Encode { position, legal: legal & position.empty() })
}

struct Encode<'a> {
    position: &'a Position,
    legal: PointSet,
}

impl pulp::WithSimd for Encode<'_> {
    type Output = Planes;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Planes {
        let Self { position, legal } = self;
        let black = u64::from(position.to_move() == Color::Black);
        let everywhere = 1 << plane::ONES | black << plane::BLACK_TO_MOVE;
        let mut planes = [0; POINTS];
        mark_stones(position, everywhere, &mut planes);
        mark_empty_points(position, legal, everywhere | 1 << plane::EMPTY, &mut planes);

        let ladders = ladders(position, legal);
        for (points, toggled) in [
            (ladders.captures, plane::LADDER_CAPTURE),
            (ladders.escapes, plane::LADDER_ESCAPE),
            (position.eyes() & legal, plane::SENSIBLE),
        ] {
            for point in points.iter() {
                planes[point.index()] ^= 1 << toggled;
            }
        }
        planes
    }
}

#[inline(always)]
fn mark_stones(position: &Position, common: u64, planes: &mut Planes) {
    let mover = position.to_move();
    let oldest = one_hot(plane::AGE, usize::MAX);
    for (color, side) in [(mover, plane::OWN), (!mover, plane::OPPONENT)] {
        for stone in position.stones(color).iter() {
            let liberties = one_hot(plane::LIBERTIES, position.liberties(stone) - 1);
            planes[stone.index()] = common | 1 << side | oldest | liberties;
        }
    }
    // Newest first: a point played twice holds the later stone, and an emptied one has no age.
    for (age, point) in position.recent_moves().into_iter().enumerate() {
        if let Some(point) = point
            && planes[point.index()] & oldest != 0
        {
            planes[point.index()] ^= oldest | one_hot(plane::AGE, age);
        }
    }
}

/// The bits of a legal move that captures `captured` stones and makes a chain of `stones`.
/// It counts as sensible until the eyes are taken out.
#[inline(always)]
fn move_bits(captured: usize, stones: usize, liberties: usize) -> u64 {
    let self_atari = if liberties == 1 { one_hot(plane::SELF_ATARI, stones - 1) } else { 0 };
    let after = one_hot(plane::LIBERTIES_AFTER, liberties.saturating_sub(1));
    one_hot(plane::CAPTURES, captured) | self_atari | after | 1 << plane::SENSIBLE
}

#[inline(always)]
fn mark_empty_points(position: &Position, legal: PointSet, common: u64, planes: &mut Planes) {
    let (mover, chains, empty) = (position.to_move(), position.chains(), position.empty());
    let halos = Halos::new(position);
    let in_atari = position.heads_with_liberties(!mover, 1);
    let doomed: PointSet = in_atari.iter().flat_map(|head| chains.stones(head)).collect();

    // The points are sorted into kinds by bitboards, so that each loop below runs without branches.
    let capturing = legal & doomed.touching();
    let joining = (legal & position.stones(mover).touching()) - capturing;
    let open = legal & empty.enclosed();
    for point in (empty - legal).iter() {
        planes[point.index()] = common;
    }
    for point in open.iter() {
        planes[point.index()] = common | move_bits(0, 1, 4);
    }
    for point in (legal - capturing - joining - open).iter() {
        planes[point.index()] = common | move_bits(0, 1, chains.empty_neighbours(point));
    }
    let stones_after =
        |point| 1 + chains.adjacent(point, mover).map(|head| chains.size(head)).sum::<usize>();
    for point in joining.iter() {
        // The point itself is in the halo of the chains that it joins.
        let liberties = (halos.after(position, point) & empty).len() - 1;
        let stones = if liberties == 1 { stones_after(point) } else { 1 };
        planes[point.index()] = common | move_bits(0, stones, liberties);
    }
    for point in capturing.iter() {
        let captured: PointSet =
            chains.victims(point, mover).flat_map(|head| chains.stones(head)).collect();
        let mut liberties = halos.after(position, point) & (empty | captured);
        liberties.remove(point);
        planes[point.index()] =
            common | move_bits(captured.len(), stones_after(point), liberties.len());
    }
}

/// The cells beside each of the mover's chains.
struct Halos {
    /// By a chain's head. Entry 0 of `sets` is empty, and serves every other cell.
    slots: [u8; CELLS],
    sets: Vec<PointSet>,
}

impl Halos {
    #[inline(always)]
    fn new(position: &Position) -> Self {
        let (chains, own) = (position.chains(), position.stones(position.to_move()));
        // At most 181 chains of one colour fit on the board.
        let (mut slots, mut count) = ([0; CELLS], 0);
        for stone in own.iter() {
            count += u8::from(chains.head(stone) == stone);
            slots[stone.cell()] = count;
        }
        let mut sets = vec![PointSet::EMPTY; usize::from(count) + 1];
        for stone in own.iter() {
            sets[usize::from(slots[chains.head(stone).cell()])] |= PointSet::around(stone);
        }
        Self { slots, sets }
    }

    /// The cells beside the chain that a stone on `point` would belong to.
    #[inline(always)]
    fn after(&self, position: &Position, point: Point) -> PointSet {
        let mut halo = PointSet::around(point);
        for neighbour in point.neighbours() {
            halo |= self.sets[usize::from(self.slots[position.chains().head(neighbour).cell()])];
        }
        halo
    }
}

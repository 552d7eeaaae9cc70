//! From priors to a node's list of edges.

use super::{
    Focus,
    arena::{Edge, MORE},
};
use crate::{
    eval::Prior,
    go::{Move, POINTS, Point, PointSet},
    simd::with_widest,
};

/// The policies have no pass. This lets the search try one once all else looks bad.
const PASS_PRIOR: f32 = 0.002;
/// A move less likely than this is first tried after hundreds of visits, which few nodes get.
const LISTED_PRIOR: f32 = 1.0 / 128.0;

fn edge(choice: Move, prior: Prior) -> Edge {
    Edge::from(prior.0) << 16 | choice.index() as Edge
}

pub(super) fn edge_move(edge: Edge) -> Move {
    Move::from_index((edge & 0xffff) as usize)
}

/// The moves to list at a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moves {
    /// The stones to consider.
    pub candidates: PointSet,
    pub may_pass: bool,
    /// What a policy would spend on filling these says that nothing is left to play.
    pub eyes: PointSet,
    pub focus: Option<Focus>,
    /// Whether to list the unlikely moves too.
    pub all: bool,
}

impl Moves {
    /// The moves of `opened` in their order, then the others, likeliest first.
    pub fn edges(&self, priors: &[Prior; POINTS], opened: &[Edge]) -> Vec<Edge> {
        let on_eyes: f32 = self.eyes.iter().map(|eye| priors[eye.index()].get()).sum();
        let pass = if self.candidates.is_empty() { 1.0 } else { on_eyes.max(PASS_PRIOR) };
        match self.focus {
            None => self.list(priors, Prior::new(pass), opened),
            Some(Focus { moves, pass: favours_pass }) => {
                let moves = moves & self.candidates;
                let bonus = 0.5 / (moves.len() + usize::from(favours_pass)).max(1) as f32;
                let mix =
                    |prior: f32, favoured| Prior::new(prior / 2.0 + bonus * f32::from(favoured));
                let mut mixed = *priors;
                for point in self.candidates.iter() {
                    mixed[point.index()] = mix(priors[point.index()].get(), moves.contains(point));
                }
                self.list(&mixed, mix(pass, favours_pass), opened)
            }
        }
    }

    fn list(&self, priors: &[Prior; POINTS], pass: Prior, opened: &[Edge]) -> Vec<Edge> {
        let (mut edges, mut stones, mut may_pass) =
            (Vec::with_capacity(64), self.candidates, self.may_pass);
        for choice in opened.iter().map(|&edge| edge_move(edge)) {
            edges.push(edge(choice, choice.point().map_or(pass, |point| priors[point.index()])));
            choice.point().map_or_else(|| may_pass = false, |point| stones.remove(point));
        }
        let (least, best_unlikely) = with_widest(
            #[inline(always)]
            || {
                let top = Prior(priors.iter().fold(pass.0, |top, prior| top.max(prior.0)));
                let least =
                    Prior::new(if self.all { 0.0 } else { LISTED_PRIOR.min(top.get() / 4.0) });
                // A few dozen points at a time, since hardly any is likely enough.
                for (start, run) in (0..).step_by(32).zip(priors.chunks(32)) {
                    let mut likely = (0..).zip(run).fold(0_u32, |bits, (bit, prior)| {
                        bits | u32::from(prior.0 >= least.0) << bit
                    });
                    while likely != 0 {
                        let index = start + likely.trailing_zeros() as usize;
                        let point =
                            Point::from_index(index).filter(|&point| stones.contains(point));
                        edges.extend(point.map(|point| edge(Move::Play(point), priors[index])));
                        likely &= likely - 1;
                    }
                }
                let unlikely = |prior: &Prior| if prior.0 < least.0 { prior.0 } else { 0 };
                (least, priors.iter().map(unlikely).fold(unlikely(&pass), u16::max))
            },
        );
        // A node that becomes the root must have a stone to play, however much it likes a pass.
        if edges.is_empty() && !stones.is_empty() {
            return Self { all: true, ..*self }.list(priors, pass, opened);
        }
        if may_pass && pass >= least {
            edges.push(edge(Move::Pass, pass));
        }
        edges[opened.len()..].sort_unstable_by(|a, b| b.cmp(a));
        if edges.len() < self.candidates.len() + usize::from(self.may_pass) {
            edges.push(Edge::from(best_unlikely) << 16 | MORE);
        }
        edges
    }
}

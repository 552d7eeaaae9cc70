//! The Go in a visit: the position at a leaf, whether the game ends there, and its moves.

use super::{arena::Edge, tree::Path};
use crate::{
    eval::{Evaluation, Prior},
    go::{Game, Move, Outcome, POINTS, PointSet, Position},
};

/// The network has no pass output. This lets the search try passing once all else looks bad.
const PASS_PRIOR: f32 = 0.002;

pub(super) fn edge(choice: Move, prior: Prior) -> Edge {
    Edge::from(prior.0) << 16 | choice.index() as Edge
}

pub(super) fn edge_move(edge: Edge) -> Move {
    Move::from_index((edge & 0xffff) as usize)
}

/// A leaf that is waiting for the network. Hand it back to [`Search::apply`](super::Search::apply).
#[derive(Debug)]
#[must_use]
pub struct Leaf {
    pub(super) path: Path,
    /// The moves to consider beside passing.
    pub(super) candidates: PointSet,
}

impl Leaf {
    /// Fills the front of `edges`, likeliest first.
    pub(super) fn edges<'a>(
        &self,
        evaluation: &Evaluation,
        edges: &'a mut [Edge; POINTS + 1],
    ) -> &'a [Edge] {
        let (mut count, mut total) = (0, 0.0);
        for point in self.candidates.iter() {
            let prior = evaluation.priors[point.index()];
            edges[count] = edge(Move::Play(point), prior);
            (count, total) = (count + 1, total + prior.get());
        }
        // What the network would spend on filling its own eyes says that nothing is left to play.
        edges[count] = edge(Move::Pass, Prior::new(PASS_PRIOR.max(1.0 - total)));
        let edges = &mut edges[..=count];
        edges.sort_unstable_by(|a, b| b.cmp(a));
        edges
    }
}

pub(super) enum Verdict {
    /// The mover's result, which needs no network.
    Decided(f32),
    Open {
        legal: PointSet,
        candidates: PointSet,
    },
}

/// Plays `path` on `position`, which starts as the root of `game`.
///
/// Two passes end a game, which is then counted with every stone alive. So the search passes only
/// when that count suits it, and captures dead stones first.
pub(super) fn replay(game: &Game, path: &Path, position: &mut Position) -> Verdict {
    let rule = game.ko_rule();
    let mut keys = Vec::with_capacity(path.edges().len());
    for edge in path.edges() {
        position.play_legal(edge_move(edge));
        keys.push(position.repetition_key(rule));
    }
    let result_of_passing = (position.passes() > 0).then(|| {
        Outcome::Score(position.area_lead() as f32 - game.white_bonus())
            .value_for(position.to_move())
    });
    let wins_by_passing = result_of_passing == Some(1.0);
    match result_of_passing {
        // The root is never final: it was asked for a move.
        Some(result) if !keys.is_empty() && (wins_by_passing || position.passes() > 1) => {
            Verdict::Decided(result)
        }
        _ => {
            let legal =
                position.legal_points(rule, |key| keys.contains(&key) || game.has_occurred(key));
            let candidates =
                if wins_by_passing { PointSet::EMPTY } else { legal - position.eyes() };
            Verdict::Open { legal, candidates }
        }
    }
}

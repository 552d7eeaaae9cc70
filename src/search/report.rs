//! What a search has found.

use super::{Search, arena::ROOT, edges::edge_move, node::Stats, tree};
use crate::go::Move;

/// One move at the root. Its worth runs from -1 to 1, for the player who makes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// The move.
    pub choice: Move,
    /// The policy's probability for it.
    pub prior: f32,
    /// Finished visits through it.
    pub visits: u32,
    /// Its worth by values and rollouts together; the root's, if it has no visit.
    pub value: f32,
    /// Its worth by the network alone.
    pub network_value: Option<f32>,
    /// Its worth by the rollouts alone.
    pub rollout_value: Option<f32>,
}

/// The root of a search.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// Finished visits, those kept from earlier searches included.
    pub visits: u32,
    /// Their worth, from -1 to 1, for the player to move.
    pub value: f32,
    /// Best first: by visits, then by value, then by prior.
    pub candidates: Vec<Candidate>,
}

/// Longer variations are no use to a reader.
const LONGEST_VARIATION: usize = 30;

impl Search {
    /// `first`, and then the most visited reply at each turn. The search may be running.
    pub fn variation(&self, first: Move) -> Vec<Move> {
        let arena = &self.arena;
        let children =
            |node| arena.node(node).expansion().into_iter().flat_map(|at| arena.children(at));
        let visits = |child: &(_, usize)| arena.node(child.1).stats().visits;
        let start = children(ROOT).find(|child| edge_move(child.0) == first);
        let line = std::iter::successors(start, |child| {
            // Of equals, the first has the best prior.
            children(child.1).filter(|child| visits(child) > 0).min_by_key(|child| !visits(child))
        });
        let replies = line.skip(1).map(|child| edge_move(child.0));
        [first].into_iter().chain(replies).take(LONGEST_VARIATION).collect()
    }

    /// The root as it stands. The search may be running.
    pub fn report(&self) -> Report {
        let (arena, lambda, mut candidates) = (&self.arena, self.method.puct.lambda, Vec::new());
        let root = arena.node(ROOT);
        let value = -root.stats().mean(lambda).unwrap_or(0.0);
        if let Some(expansion) = root.expansion() {
            let state = arena.state(expansion);
            let mut opened =
                arena.children_in(expansion, state).map(|(_, at)| arena.node(at).stats());
            let edges = (0..state.listed).map(|index| arena.edge(state, index));
            candidates.extend(edges.filter(|&edge| !tree::is_more(edge)).map(|edge| {
                let stats: Stats = opened.next().unwrap_or_default();
                Candidate {
                    choice: edge_move(edge),
                    prior: tree::prior(edge),
                    visits: stats.visits,
                    value: stats.mean(lambda).unwrap_or(value),
                    network_value: stats.value_mean(),
                    rollout_value: stats.rollout_mean(),
                }
            }));
        }
        candidates.sort_by(|a, b| {
            b.visits
                .cmp(&a.visits)
                .then(b.value.total_cmp(&a.value))
                .then(b.prior.total_cmp(&a.prior))
        });
        Report { visits: root.stats().visits, value, candidates }
    }
}

//! What a search has found.

use super::{Search, arena::ROOT, leaf::edge_move, tree};
use crate::go::Move;

/// One move at the root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// The move.
    pub choice: Move,
    /// The network's probability for it.
    pub prior: f32,
    /// Finished visits through it.
    pub visits: u32,
    /// Their mean, from -1 to 1, for the player who makes it; 0 without visits.
    pub value: f32,
}

/// The root of a search.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// Finished visits, those kept from earlier searches included.
    pub visits: u32,
    /// Their mean, from -1 to 1, for the player to move.
    pub value: f32,
    /// Best first: by visits, then by value, then by prior.
    pub candidates: Vec<Candidate>,
}

impl Search {
    /// The root as it stands.
    pub fn report(&self) -> Report {
        let (arena, mut candidates) = (&self.arena, Vec::new());
        let root = arena.node(ROOT);
        if let Some(expansion) = root.expansion() {
            let mut opened = arena.children(expansion).map(|(_, node)| arena.node(node).stats());
            for edge in (0..arena.edge_count(expansion)).map(|index| arena.edge(expansion, index)) {
                let stats = opened.next().unwrap_or_default();
                let (choice, prior) = (edge_move(edge), tree::prior(edge));
                candidates.push(Candidate {
                    choice,
                    prior,
                    visits: stats.visits,
                    value: stats.mean(),
                });
            }
        }
        candidates.sort_by(|a, b| b.visits.cmp(&a.visits).then(b.value.total_cmp(&a.value)));
        Report { visits: root.stats().visits, value: -root.stats().mean(), candidates }
    }
}

//! A search's report, in the terms that players use.

use super::Estimate;
use crate::{
    go::{Color, Move},
    search::{Candidate, Search},
};

/// One move that was searched. Its figures are for the player who makes it.
#[derive(Clone, Debug)]
pub struct Line {
    /// The move, and the play that is expected after it.
    pub variation: Vec<Move>,
    /// Finished visits.
    pub visits: u32,
    /// The policy's probability.
    pub prior: f32,
    /// From 0 to 1.
    pub winrate: f32,
    /// In points.
    pub lead: f32,
}

impl Line {
    /// The win rate less one binomial standard error, which ranks a move with few visits lower.
    pub fn lower_bound(&self) -> f32 {
        let variance = self.winrate * (1.0 - self.winrate) / self.visits.max(1) as f32;
        (self.winrate - variance.sqrt()).max(0.0)
    }
}

/// All that is known of a position, for the player to move.
#[derive(Clone, Debug)]
pub struct Findings {
    /// Whose turn it is.
    pub mover: Color,
    /// Finished visits.
    pub visits: u32,
    /// From 0 to 1.
    pub winrate: f32,
    /// In points.
    pub lead: f32,
    /// Best first.
    pub lines: Vec<Line>,
    /// Every move that the search considers, with its prior.
    pub priors: Vec<(Move, f32)>,
}

impl Findings {
    /// What `search` has now. It lists the visited moves, and others until it has `least`.
    pub fn of(search: &Search, estimate: &Estimate, least: usize) -> Self {
        let (report, mover) = (search.report(), search.game().position().to_move());
        let side = mover.sign();
        let lead = |value: f32| side * estimate.lead_at(side * value, side * report.value);
        let line = |candidate: &Candidate| Line {
            variation: search.variation(candidate.choice),
            visits: candidate.visits,
            prior: candidate.prior,
            winrate: (1.0 + candidate.value) / 2.0,
            lead: lead(candidate.value),
        };
        let visited = report.candidates.partition_point(|candidate| candidate.visits > 0);
        Self {
            mover,
            visits: report.visits,
            winrate: (1.0 + report.value) / 2.0,
            lead: lead(report.value),
            lines: report.candidates.iter().take(visited.max(least)).map(line).collect(),
            priors: report.candidates.iter().map(|found| (found.choice, found.prior)).collect(),
        }
    }
}

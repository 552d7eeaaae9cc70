//! A search's report, in the terms that players use.

use super::{Estimator, territory::leads};
use crate::{
    go::{Color, Move, POINTS},
    search::{Candidate, Search},
};

/// To so many decimal places. It is short in JSON, which an `f32` widened as it is would not be.
pub fn rounded(number: f32, places: i32) -> f64 {
    (f64::from(number) * 10_f64.powi(places)).round() / 10_f64.powi(places)
}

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
    /// By [`Move::index`]; 0 for a move that the search does not consider.
    pub priors: [f32; POINTS + 1],
}

impl Findings {
    /// What `search` has now. It lists the visited moves, and others until it has `least`.
    pub fn of(search: &Search, estimate: Estimator, least: usize) -> Self {
        let (report, mover) = (search.report(), search.game().position().to_move());
        let side = mover.sign();
        let for_black = leads(search.game().position(), side * report.value, estimate);
        let (lead, mut priors) = (|value: f32| side * for_black(side * value), [0.0; POINTS + 1]);
        report.candidates.iter().for_each(|found| priors[found.choice.index()] = found.prior);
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
            priors,
        }
    }
}

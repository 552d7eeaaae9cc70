//! From a search's findings to a move, or to resignation.

use rand::{Rng, seq::IndexedRandom};

use crate::{
    go::{Game, Move, Size},
    search::{Puct, Report},
};

/// The value head is not trusted to give up earlier, and White starts a handicap game far behind.
const FIRST_MOVE_TO_RESIGN: usize = 120;

/// How the engine searches and when it gives up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// Visits at the root for each move. With 1, it plays the policy's first choice.
    pub visits: u32,
    /// The search's constants.
    pub puct: Puct,
    /// It resigns when its best move's value is below this. -1 means never.
    pub resign_below: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { visits: 1600, puct: Puct::default(), resign_below: -0.9 }
    }
}

/// A player's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// A move, which may be a pass.
    Play(Move),
    /// Gives the game up.
    Resign,
}

impl Settings {
    /// The most visited move, unless the game is lost. The networks know only 19x19, so on other
    /// boards their values are no reason to resign.
    pub fn decide(&self, game: &Game, report: &Report) -> Decision {
        let Some(best) = report.candidates.first() else { return Decision::Play(Move::Pass) };
        let may_resign =
            game.position().size() == Size::FULL && game.moves().len() >= FIRST_MOVE_TO_RESIGN;
        if may_resign && best.value < self.resign_below {
            Decision::Resign
        } else {
            Decision::Play(best.choice)
        }
    }
}

/// A stone drawn by the priors, or a pass if there is none to play.
pub fn sample_policy(report: &Report, random: &mut impl Rng) -> Move {
    let weight = |candidate: &crate::search::Candidate| {
        candidate.choice.point().map_or(0.0, |_| candidate.prior)
    };
    report
        .candidates
        .choose_weighted(random, weight)
        .map_or(Move::Pass, |candidate| candidate.choice)
}

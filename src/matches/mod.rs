//! Matches between two players. Many games run at once on a few threads, and share batches.

mod folder;
mod player;
mod scheduler;
mod table;

use std::time::Duration;

pub use folder::Folder;
pub use player::{Player, Strategy};

use crate::{
    go::{Color, KoRule, Komi, Outcome, Size},
    net::BackendError,
    search::OutOfMemory,
    sgf::Record,
};

/// Why a match stopped, or could not start.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum Error {
    #[error(transparent)]
    Backend(#[from] BackendError),
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
    #[error("{player} made an illegal move: {cause}")]
    IllegalMove { player: String, cause: crate::go::Error },
    #[error("{}: {cause}", path.display())]
    Folder { path: std::path::PathBuf, cause: String },
}

/// All that decides how a match's games go.
#[derive(Clone, Debug)]
pub struct Match {
    /// The first has Black in games 0, 2, 4 and so on.
    pub players: [Player; 2],
    /// The board.
    pub size: Size,
    /// The komi.
    pub komi: Komi,
    /// The ko rule.
    pub ko_rule: KoRule,
    /// Moves at the start that a network player draws from its policy, so that games differ.
    pub opening_moves: usize,
    /// A game this long is counted as it stands.
    pub max_moves: usize,
    /// With a game's number, seeds all chance in it.
    pub seed: u64,
}

impl Match {
    /// Which of the players has `color` in game `number`.
    pub fn player_index(number: usize, color: Color) -> usize {
        (number + color as usize) % 2
    }
}

/// What a match may use of the machine.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Worker threads.
    pub threads: usize,
    /// Memory for all trees together.
    pub tree_bytes: usize,
}

/// A game that has ended.
#[derive(Clone, Debug)]
pub struct Finished {
    /// From 0.
    pub number: usize,
    /// With the players' names and the result.
    pub record: Record,
    /// From the game's start to its first move.
    pub first_move: Duration,
}

/// The results so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// By player.
    pub wins: [usize; 2],
    /// Games that nobody won.
    pub draws: usize,
}

impl Score {
    /// Counts game `number`.
    pub fn add(&mut self, number: usize, outcome: Option<Outcome>) {
        match outcome.and_then(Outcome::winner) {
            Some(color) => self.wins[Match::player_index(number, color)] += 1,
            None => self.draws += 1,
        }
    }

    /// Games counted.
    pub fn games(&self) -> usize {
        self.wins[0] + self.wins[1] + self.draws
    }
}

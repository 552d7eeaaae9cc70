//! Matches between any players, under one referee. Many games run at once on a few threads, and
//! share batches.

mod chart;
mod folder;
mod league;
mod manifest;
mod outside;
mod process;
mod referee;
mod results;
mod schedule;
mod scheduler;
mod table;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

pub use folder::Folder;
pub use manifest::{Checksums, Manifest};
pub use results::{Forfeit, Results, Test};
pub use schedule::{Fixture, Schedule, Shard};
pub use scheduler::{Progress, Resources};

use crate::{
    engine::{Player, Strategy},
    go::Game,
    net::BackendError,
    rollout::Patterns,
    search::{Models, OutOfMemory},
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
    #[error("cannot start {program:?}: {cause}")]
    Start { program: String, cause: std::io::Error },
    #[error("{}: {cause}", path.display())]
    Folder { path: PathBuf, cause: String },
}

impl Error {
    fn in_folder(path: &Path, cause: impl ToString) -> Self {
        Self::Folder { path: path.into(), cause: cause.to_string() }
    }
}

/// Where games begin. Both games of a pair get the same opening, and so does every pairing.
#[derive(Clone)]
pub enum Openings {
    /// The start as it is.
    None,
    /// So many moves, drawn from a policy.
    Drawn(usize, Models),
    /// For value data, and different in each game: U is drawn from 1 to 450, U - 1 moves from a
    /// policy, and one uniformly. If the policy passes first, the opening ends there.
    Branching(Models),
    /// These games in turn, which follow the match's rules.
    Book(Vec<Game>),
}

/// All that decides how a match's games go.
#[derive(Clone)]
pub struct Match {
    /// Each with what it consults, if it searches.
    pub players: Vec<(Player, Models)>,
    /// Who plays whom.
    pub schedule: Schedule,
    /// The board, the rules, the komi and any handicap stones.
    pub start: Game,
    /// The first moves.
    pub openings: Openings,
    /// What the referee judges dead stones by.
    pub patterns: Arc<Patterns>,
    /// A game this long is scored as it stands.
    pub max_moves: usize,
    /// How long an outside engine may take over a command that no clock governs.
    pub timeout: Duration,
    /// With a game's number, seeds all chance in it.
    pub seed: u64,
}

impl Match {
    /// Whether each game needs a core to itself: to be fair to a clock, or to wait for an engine.
    pub fn is_dedicated(&self) -> bool {
        let waits =
            |player: &Player| player.is_timed() || matches!(player.strategy, Strategy::Outside(_));
        self.players.iter().any(|(player, _)| waits(player))
    }
}

/// A game that has ended.
#[derive(Clone, Debug)]
pub struct Finished {
    /// From 0.
    pub number: usize,
    /// With the players' names, the result, and the reason for a forfeit.
    pub record: Record,
    /// The moves before the players took over.
    pub opening_moves: usize,
    /// From the game's start to its first move.
    pub first_move: Duration,
    /// By colour: the seconds that the player thought, and its turns. Only a game with a core to
    /// itself can tell the first.
    pub thought: [(f64, usize); 2],
}

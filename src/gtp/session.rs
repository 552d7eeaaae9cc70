//! The engine behind the protocol: one game, and one tree that follows it.

use crate::{
    engine::{Decision, Settings},
    eval::Evaluator,
    go::{Game, Size},
    search::{OutOfMemory, Search},
};

/// A GTP engine's state.
pub struct Session<'a> {
    pub(super) game: Game,
    pub(super) has_quit: bool,
    pub(super) settings: Settings,
    search: Search,
    evaluator: &'a Evaluator,
    threads: usize,
}

impl<'a> Session<'a> {
    /// Starts on `game`, whose ko rule lasts for the session. The tree takes at most `tree_bytes`.
    pub fn new(
        evaluator: &'a Evaluator,
        game: Game,
        settings: Settings,
        threads: usize,
        tree_bytes: usize,
    ) -> Result<Self, OutOfMemory> {
        let search =
            Search::new(settings.puct, tree_bytes.min(Search::bytes_for(settings.visits)))?;
        Ok(Self { game, has_quit: false, settings, search, evaluator, threads })
    }

    pub(super) fn clear(&mut self, size: Size) {
        self.game = Game::with_rules(size, self.game.ko_rule(), self.game.komi());
    }

    pub(super) fn think(&mut self, game: &Game, visits: u32) -> Result<Decision, String> {
        self.search.start(game, visits);
        self.search.run(self.evaluator, self.threads).map_err(|error| error.to_string())?;
        Ok(self.settings.decide(game, &self.search.report()))
    }
}

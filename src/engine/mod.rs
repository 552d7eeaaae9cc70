//! A player of one game after another: its clock, its search, and when it passes or resigns.

mod clock;
mod ending;
mod player;
mod settings;
mod timer;

use std::{sync::Arc, time::Instant};

pub use clock::{Budget, Clock, MAX_SECONDS, Overtime};
pub use player::{Files, Player, Strategy};
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;
pub use settings::{DEFAULT_VISITS, Settings};

use crate::{
    eval::Evaluator,
    go::{Game, Move, Size},
    net::BackendError,
    rollout::Patterns,
    search::{Candidate, Focus, Models, OutOfMemory, Report, Search},
};
use ending::Ending;
use timer::Timer;

/// The value that a move which finishes the game may give away. Less is mostly noise.
const FINISHING_COST: f32 = 0.1;
/// Rollouts alone are no reason to resign until there are this many.
const ROLLOUTS_TO_RESIGN: u32 = 64;

/// What to tell the user about a board that the networks were not trained for.
pub fn without_network(size: Size) -> String {
    format!("the network knows only 19x19; on {size} the tree policy and rollouts play without it")
}

/// A player's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// A move, which may be a pass.
    Play(Move),
    /// Gives the game up.
    Resign,
}

/// What a move is asked for with.
#[derive(Clone, Copy, Debug, Default)]
pub struct Turn {
    /// Its time, if that is limited.
    pub budget: Option<Budget>,
    /// Whether to capture dead stones before passing, whatever the rules.
    pub cleanup: bool,
}

/// A search that follows a game, and turns its findings into moves.
pub struct Engine {
    settings: Settings,
    search: Search,
    patterns: Arc<Patterns>,
    random: Xoshiro256PlusPlus,
    focus: Option<Focus>,
    /// The moves for which the end of the game is known to be far.
    rest: usize,
    may_resign: bool,
    /// Whether the latest decision needed no search.
    was_forced: bool,
}

impl Engine {
    /// The tree takes at most `tree_bytes`.
    pub fn new(
        settings: Settings,
        models: Models,
        tree_bytes: usize,
        seed: u64,
    ) -> Result<Self, OutOfMemory> {
        let (patterns, mut random) =
            (models.patterns.clone(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let search = Search::new(settings.method, models, tree_bytes, random.next_u64())?;
        Ok(Self {
            settings,
            search,
            patterns,
            random,
            focus: None,
            rest: 0,
            may_resign: false,
            was_forced: false,
        })
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The search, for a caller that drives it between [`Engine::begin`] and [`Engine::conclude`].
    pub fn search(&mut self) -> &mut Search {
        &mut self.search
    }

    /// Starts on the mover's move. Returns it, if it needs no search.
    pub fn begin(&mut self, game: &Game, turn: Turn) -> Option<Decision> {
        let visits = self.settings.visits(turn.budget.is_some());
        let is_next_turn = game.moves_after(self.search.game()).is_some_and(|new| new.len() <= 2);
        let may_rest = is_next_turn && !turn.cleanup && game.position().passes() == 0;
        let ending = match self.rest.checked_sub(1).filter(|_| may_rest) {
            Some(rest) => Ending::Far(rest),
            None => Ending::of(game, &self.patterns, turn.cleanup, visits, &mut self.random),
        };
        self.rest = if let Ending::Far(rest) = ending { rest } else { 0 };
        self.was_forced = ending == Ending::Pass;
        self.focus = match ending {
            Ending::Pass => return Some(Decision::Play(Move::Pass)),
            Ending::Near(focus) => Some(focus),
            Ending::Far(_) => None,
        };
        // White starts a handicap game far behind, and wins it late.
        let (points, stones) = (game.position().board().len(), game.handicap_stones());
        self.may_resign = game.moves().len() >= points / 3 + points * stones.min(9) / 27;
        self.search.start(game, self.focus, visits);
        None
    }

    /// What the search for the latest decision found; nothing, if it needed none.
    pub fn report(&self) -> Report {
        if self.was_forced { Report::default() } else { self.search.report() }
    }

    /// The decision, once the search is over.
    pub fn conclude(&mut self) -> Decision {
        let Report { candidates, visits, .. } = self.search.report();
        let is_favoured = |candidate: &&Candidate| match (self.focus, candidate.choice) {
            (Some(focus), Move::Play(point)) => focus.moves.contains(point),
            (Some(focus), Move::Pass) => focus.pass,
            (None, choice) => choice != Move::Pass,
        };
        let favoured: Vec<_> = candidates.iter().filter(is_favoured).collect();
        // A pass that the count has not approved could end the game with the wrong result.
        let stone = candidates.iter().find(|candidate| candidate.choice != Move::Pass);
        let Some(&best) = stone.as_ref().or(favoured.first()) else {
            return Decision::Play(Move::Pass);
        };
        let chosen = match self.settings.samples {
            true => favoured.choose_weighted(&mut self.random, |candidate| candidate.prior).ok(),
            false => favoured.first(),
        };
        let is_as_good = |chosen: &&Candidate| {
            chosen.visits >= best.visits
                || chosen.visits > 0 && chosen.value > best.value - FINISHING_COST
        };
        let chosen = chosen
            .copied()
            .filter(|chosen| self.settings.samples || is_as_good(chosen))
            .unwrap_or(best);
        let is_informed = chosen.network_value.is_some() || visits >= ROLLOUTS_TO_RESIGN;
        if self.may_resign
            && is_informed
            && best.value.max(chosen.value) < self.settings.resign_below
        {
            Decision::Resign
        } else {
            Decision::Play(chosen.choice)
        }
    }

    /// Finds the mover's move, on `threads`.
    pub fn think(
        &mut self,
        game: &Game,
        turn: Turn,
        evaluator: &Evaluator,
        threads: usize,
    ) -> Result<Decision, BackendError> {
        self.think_while(game, turn, evaluator, threads, |_| true)
    }

    /// The same, but it stops early once `keep_going` is false.
    pub fn think_while(
        &mut self,
        game: &Game,
        turn: Turn,
        evaluator: &Evaluator,
        threads: usize,
        keep_going: impl Fn(&Search) -> bool + Sync,
    ) -> Result<Decision, BackendError> {
        let started = Instant::now();
        if let Some(decision) = self.begin(game, turn) {
            return Ok(decision);
        }
        let timer = turn.budget.map(|budget| Timer::new(budget, started, &self.search));
        let in_time =
            |search: &Search| timer.as_ref().is_none_or(|timer| timer.keeps_searching(search));
        self.search.run(evaluator, threads, |search| in_time(search) && keep_going(search))?;
        Ok(self.conclude())
    }

    /// Searches `game` for as long as `keep_going`, within its memory. The next move gets the tree.
    pub fn ponder(
        &mut self,
        game: &Game,
        evaluator: &Evaluator,
        threads: usize,
        keep_going: impl Fn(&Search) -> bool + Sync,
    ) -> Result<(), BackendError> {
        self.search.start(game, None, None);
        self.search.run(evaluator, threads, keep_going)
    }
}

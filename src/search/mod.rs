//! AlphaGo's asynchronous, lock-free Monte Carlo tree search.
//!
//! A visit has two halves, and neither calls a network: [`Search::gather`] finds a leaf and rolls
//! it out, and [`Search::apply`] backs up its evaluation. One thread can so keep many leaves in
//! flight, from one tree or from a thousand. [`Search::run`] drives one tree on several threads.
//!
//! ```
//! use hayago::{cpu::{CpuBackend, Kernel}, eval::Evaluator, go::{Game, Size}, net::Network};
//! use hayago::{rollout::Patterns, search::{Method, Models, Search}};
//!
//! let network = Network::embedded()?;
//! let backend = CpuBackend::new(&network, Kernel::choose(&network, None, None)?, 1)?;
//! let evaluator = Evaluator::new(&backend, 1 << 20, 0)?;
//! let mut search = Search::new(Method::default(), Models::new(Patterns::embedded()?), 1 << 20, 0)?;
//! search.start(&Game::new(Size::FULL), None, Some(32));
//! search.run(&evaluator, 1, |_| true)?;
//! assert_eq!(search.report().visits, 32);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arena;
mod compact;
mod edges;
mod method;
mod node;
mod pace;
mod report;
mod restriction;
mod tree;
mod visit;
mod workers;

use std::{
    sync::atomic::{AtomicI64, AtomicU64, Ordering},
    time::{Duration, Instant},
};

pub use method::{Method, Models, Priors};
pub use pace::Pace;
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;
pub use report::{Candidate, Report};
pub use restriction::Restriction;
pub use tree::Puct;
pub use visit::{Gathered, Leaf};

use crate::go::{Game, PointSet, Size};
use arena::{Arena, Isolated, ROOT};

/// The most visits that a search may be asked for. One without a limit halves its counts just
/// beyond this.
pub const MAX_VISITS: u32 = 1_000_000_000;
const AGEING_VISITS: u32 = 1 << 30;
/// Enough for a root with every move opened, and as much again.
const MIN_BYTES: usize = 64 << 10;
/// A little over what a visit takes where the priors are flat.
const BYTES_PER_VISIT: usize = 400;
/// Twice what making room in a tree of 1 GiB has been seen to take.
const ROOM_SECONDS_PER_VISIT: f64 = 2e-6;
/// Making room takes scratch memory of up to one part in this many of the arena.
const SCRATCH_SHARE: usize = 6;

/// The memory for a tree could not be reserved.
#[derive(Debug, thiserror::Error)]
#[error("cannot reserve {} MiB for a search tree", .0 >> 20)]
pub struct OutOfMemory(usize);

/// Moves at the root that get half of the prior, so that they are sure to be searched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Focus {
    /// Those that are not sensible are ignored.
    pub moves: PointSet,
    /// Whether a pass is among them.
    pub pass: bool,
}

/// A tree in a fixed amount of memory, and the game at its root.
pub struct Search {
    arena: Arena,
    game: Game,
    focus: Option<Focus>,
    restrictions: Vec<Restriction>,
    /// Whether no number of visits ends it.
    is_open_ended: bool,
    /// As it was asked for, and as it is on this game's board.
    asked: Method,
    method: Method,
    models: Models,
    /// With a visit's number, seeds its rollout. Each start changes it.
    seed: u64,
    unstarted: Isolated<AtomicI64>,
    collisions: Isolated<AtomicU64>,
    longest_pause: Duration,
}

impl Search {
    /// An empty tree that never takes more than `bytes`, which is read as 64 KiB to 16 GiB.
    pub fn new(
        method: Method,
        models: Models,
        bytes: usize,
        seed: u64,
    ) -> Result<Self, OutOfMemory> {
        let room = (bytes - bytes / (SCRATCH_SHARE + 1)).max(MIN_BYTES);
        let (arena, game) =
            (Arena::new(room / 8).ok_or(OutOfMemory(bytes))?, Game::new(Size::FULL));
        let (focus, restrictions, is_open_ended, unstarted, collisions, longest_pause) =
            Default::default();
        Ok(Self {
            arena,
            game,
            focus,
            restrictions,
            is_open_ended,
            asked: method,
            method,
            models,
            seed,
            unstarted,
            collisions,
            longest_pause,
        })
    }

    /// The memory in which searches of `visits` never drop a subtree.
    pub fn bytes_for(visits: u32) -> usize {
        MIN_BYTES + 3 * visits as usize * BYTES_PER_VISIT
    }

    /// Prepares to search `game` until its root has `visits`, or without end. If the game continues
    /// the last one under the same rules and komi, the subtree and its visits are kept.
    pub fn start(&mut self, game: &Game, focus: Option<Focus>, visits: Option<u32>) {
        let fits = |&node: &usize| match node {
            ROOT => focus == self.focus,
            _ => focus.is_none() && self.restrictions.is_empty(),
        };
        match self.find(game).filter(fits) {
            Some(node) => compact::promote(&mut self.arena, node),
            None => compact::clear(&mut self.arena),
        }
        self.game.clone_from(game);
        self.is_open_ended = visits.is_none();
        (self.focus, self.method) = (focus, self.asked.on(game.position().size()));
        self.seed = SplitMix64::seed_from_u64(self.seed).next_u64();
        let missing =
            |visits: u32| visits.clamp(1, MAX_VISITS).saturating_sub(self.visits()).into();
        // Far from overflow, since visits are given back too.
        *self.unstarted.0.get_mut() = visits.map_or(i64::MAX / 2, missing);
    }

    /// Keeps the searches that start from now on to these restrictions. A change forgets the tree.
    pub fn restrict(&mut self, restrictions: &[Restriction]) {
        if self.restrictions != restrictions {
            self.restrictions = restrictions.into();
            compact::clear(&mut self.arena);
        }
    }

    /// The game at the root.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The expanded node that stands for `game`.
    fn find(&self, game: &Game) -> Option<usize> {
        let (mut node, mut mover) = (ROOT, self.game.position().to_move());
        for &(color, choice) in game.moves_after(&self.game)? {
            let mut children = self.arena.children(self.arena.node(node).expansion()?);
            node =
                children.find(|&(edge, _)| color == mover && edges::edge_move(edge) == choice)?.1;
            mover = !mover;
        }
        self.arena.node(node).expansion()?;
        (mover == game.position().to_move()).then_some(node)
    }

    /// The pace that its method sets.
    pub fn pace(&self) -> Pace {
        Pace::of(&self.method)
    }

    /// Finished visits at the root.
    pub fn visits(&self) -> u32 {
        self.arena.node(ROOT).stats().visits
    }

    /// The memory in use, garbage included.
    pub fn bytes(&self) -> usize {
        8 * self.arena.used().min(self.arena.words.len())
    }

    /// Whether the search can go on only after [`Search::make_room`].
    pub fn needs_room(&self) -> bool {
        self.arena.is_full() || self.visits() >= AGEING_VISITS
    }

    /// The most seconds that must pass before it can go on: 0, unless it needs room.
    pub fn pause_ahead(&self) -> f64 {
        if self.needs_room() { f64::from(self.visits()) * ROOM_SECONDS_PER_VISIT } else { 0.0 }
    }

    /// Frees half of the memory, dropping the least visited subtrees if it must. No leaf may be
    /// in flight.
    pub fn make_room(&mut self) {
        let started = Instant::now();
        compact::make_room(&mut self.arena);
        if self.visits() >= AGEING_VISITS {
            self.age();
        }
        self.longest_pause = self.longest_pause.max(started.elapsed());
    }

    /// The longest that [`Search::make_room`] has taken.
    pub fn longest_pause(&self) -> Duration {
        self.longest_pause
    }

    /// Halves every count, and keeps every mean. No leaf may be in flight.
    pub fn age(&mut self) {
        compact::age(&mut self.arena);
    }

    /// Descents that met a leaf already in flight, since the tree was made.
    pub fn collisions(&self) -> u64 {
        self.collisions.0.load(Ordering::Relaxed)
    }

    /// With no leaf in flight, checks that every count adds up and no virtual loss is left.
    /// Returns the number of visited nodes.
    pub fn audit(&self) -> Result<usize, String> {
        tree::audit(&self.arena)
    }
}

//! Asynchronous, lock-free Monte Carlo tree search.
//!
//! A visit has two halves, and neither calls a network: [`Search::gather`] claims a leaf, and
//! [`Search::apply`] backs up its evaluation. One thread can so keep many leaves in flight, from
//! one tree or from a thousand. [`Search::run`] drives one tree on several threads.
//!
//! ```
//! use hayago::{cpu::{CpuBackend, Kernel}, eval::Evaluator, go::{Game, Size}, net::Network};
//! use hayago::search::{Puct, Search};
//!
//! let network = Network::embedded()?;
//! let backend = CpuBackend::new(&network, Kernel::choose(&network, None, None)?, 1)?;
//! let evaluator = Evaluator::new(&backend, 1 << 20, 0)?;
//! let mut search = Search::new(Puct::default(), 1 << 20)?;
//! search.start(&Game::new(Size::FULL), 32);
//! search.run(&evaluator, 1)?;
//! assert_eq!(search.report().visits, 32);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arena;
mod compact;
mod leaf;
mod node;
mod report;
mod tree;
mod workers;

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

pub use leaf::Leaf;
pub use report::{Candidate, Report};
pub use tree::Puct;

use crate::{
    eval::{Evaluation, Query},
    go::{Game, POINTS, Size},
    net::BackendError,
};
use arena::{Arena, ROOT};
use leaf::Verdict;
use tree::{Descent, Path};

/// The most visits that one search may have.
pub const MAX_VISITS: u32 = 1_000_000_000;
/// Enough for a root with every move opened, several times over.
const MIN_BYTES: usize = 64 << 10;
/// A little over the size of a node on the empty board.
const BYTES_PER_VISIT: usize = 1700;
/// Blocked descents that one gather makes before it gives up.
const ATTEMPTS: usize = 4;

impl Default for Puct {
    fn default() -> Self {
        Self { exploration: 2.0, first_play_penalty: 0.3, virtual_loss: 1.0 }
    }
}

/// The memory for a tree could not be reserved.
#[derive(Debug, thiserror::Error)]
#[error("cannot reserve {} MiB for a search tree", .0 >> 20)]
pub struct OutOfMemory(usize);

/// What came of [`Search::gather`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gathered {
    /// A leaf was handed out.
    Leaf,
    /// The best leaves are all in flight. Try again after one has been applied.
    Blocked,
    /// Apply what is in flight, then call [`Search::make_room`].
    Full,
    /// Every visit has been started.
    Spent,
}

/// A tree in a fixed amount of memory, and the game at its root.
pub struct Search {
    arena: Arena,
    game: Game,
    puct: Puct,
    unstarted: AtomicU32,
    collisions: AtomicU64,
}

impl Search {
    /// An empty tree that never grows beyond `bytes`, which is taken as 64 KiB to 16 GiB.
    pub fn new(puct: Puct, bytes: usize) -> Result<Self, OutOfMemory> {
        let arena = Arena::new(bytes.max(MIN_BYTES) / 8).ok_or(OutOfMemory(bytes))?;
        let (unstarted, collisions) = Default::default();
        Ok(Self { arena, game: Game::new(Size::FULL), puct, unstarted, collisions })
    }

    /// The memory in which searches of `visits` never drop a subtree.
    pub fn bytes_for(visits: u32) -> usize {
        2 * visits as usize * BYTES_PER_VISIT
    }

    /// Prepares to search `game` until its root has `visits`. If the game continues the last one,
    /// under the same komi, the subtree and its visits are kept.
    pub fn start(&mut self, game: &Game, visits: u32) {
        match self.find(game) {
            Some(node) => compact::promote(&mut self.arena, node),
            None => compact::clear(&mut self.arena),
        }
        self.game.clone_from(game);
        let kept = self.arena.node(ROOT).stats().visits;
        *self.unstarted.get_mut() = visits.clamp(1, MAX_VISITS).saturating_sub(kept);
    }

    /// The expanded node that stands for `game`.
    fn find(&self, game: &Game) -> Option<usize> {
        let (mut node, mut mover) = (ROOT, self.game.position().to_move());
        for &(color, choice) in game.moves_after(&self.game)? {
            let mut children = self.arena.children(self.arena.node(node).expansion()?);
            node = children.find(|&(edge, _)| color == mover && leaf::edge_move(edge) == choice)?.1;
            mover = !mover;
        }
        self.arena.node(node).expansion()?;
        (mover == game.position().to_move()).then_some(node)
    }

    /// Claims one leaf and gives it to `request`. Visits that end the game are finished on the way.
    pub fn gather(&self, request: impl FnOnce(Query, Leaf)) -> Gathered {
        loop {
            if self.arena.is_full() {
                return Gathered::Full;
            }
            let take = |unstarted: u32| unstarted.checked_sub(1);
            if self.unstarted.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_err() {
                return Gathered::Spent;
            }
            let Some(path) = self.claim_leaf() else {
                self.unstarted.fetch_add(1, Ordering::Relaxed);
                return if self.arena.is_full() { Gathered::Full } else { Gathered::Blocked };
            };
            let mut position = self.game.position().clone();
            match leaf::replay(&self.game, &path, &mut position) {
                Verdict::Decided(result) => tree::back_up(&self.arena, path, result, &[]),
                Verdict::Open { legal, candidates } => {
                    let white_bonus = self.game.white_bonus();
                    request(
                        Query { position: &position, legal, white_bonus },
                        Leaf { path, candidates },
                    );
                    return Gathered::Leaf;
                }
            }
        }
    }

    /// A blocked descent keeps its virtual losses for now, which steers the next one elsewhere.
    fn claim_leaf(&self) -> Option<Path> {
        let (mut blocked, mut claimed) = (Vec::new(), None);
        while claimed.is_none() && blocked.len() < ATTEMPTS {
            match tree::descend(&self.arena, &self.puct) {
                Descent::Leaf(path) => claimed = Some(path),
                Descent::Blocked(path) => blocked.push(path),
            }
        }
        for path in blocked {
            tree::retreat(&self.arena, path);
            self.collisions.fetch_add(1, Ordering::Relaxed);
        }
        claimed
    }

    /// Expands a leaf and backs up its value. If the evaluation failed, the visit is undone and
    /// the error passed on.
    pub fn apply(
        &self,
        leaf: Leaf,
        answer: Result<Evaluation, BackendError>,
    ) -> Result<(), BackendError> {
        match answer {
            Ok(ref evaluation) => {
                let mut edges = [0; POINTS + 1];
                let edges = leaf.edges(evaluation, &mut edges);
                tree::back_up(&self.arena, leaf.path, evaluation.value, edges);
            }
            Err(_) => {
                tree::abandon(&self.arena, leaf.path);
                self.unstarted.fetch_add(1, Ordering::Relaxed);
            }
        }
        answer.map(drop)
    }

    /// Frees half of the memory, dropping the least visited subtrees if it must. No leaf may be
    /// in flight.
    pub fn make_room(&mut self) {
        compact::make_room(&mut self.arena);
    }

    /// Descents that met a leaf already in flight, since the tree was made.
    pub fn collisions(&self) -> u64 {
        self.collisions.load(Ordering::Relaxed)
    }

    /// With no leaf in flight, checks that every count adds up and no virtual loss is left.
    /// Returns the number of visited nodes.
    pub fn audit(&self) -> Result<usize, String> {
        tree::audit(&self.arena)
    }
}

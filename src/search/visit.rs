//! The two halves of a visit.

use std::sync::atomic::Ordering;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    Pace, Search,
    edges::{Moves, edge_move},
    tree::{self, Path, Stop},
};
use crate::{
    eval::{Evaluation, Prior, Query, at_temperature},
    go::{Outcome, POINTS, Position, Scoring},
    net::BackendError,
    rollout::{Board, Linear, Playout},
};

/// Blocked descents that one gather makes before it gives up.
const ATTEMPTS: usize = 4;
/// Visits between two looks at whether the counts need ageing.
const AGE_CHECK: u64 = 1024;

/// What came of [`Search::gather`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gathered {
    /// The search has moved on, with or without asking a network.
    Progress,
    /// The best leaves are all in flight. Try again after one has been applied.
    Blocked,
    /// Apply what is in flight, then call [`Search::make_room`].
    Full,
    /// Every visit has been started.
    Spent,
}

/// A node that is waiting for a network. Hand it back to [`Search::apply`].
#[derive(Debug)]
#[must_use]
pub struct Leaf {
    node: usize,
    /// The visit that the answer finishes.
    path: Option<Path>,
    takes_value: bool,
    /// The moves that the answer gives priors to.
    moves: Option<Moves>,
    /// Whether the node has a list already.
    is_expanded: bool,
}

impl Search {
    /// Starts one visit. What it needs of the networks, it gives to `request`.
    pub fn gather(&self, pace: Pace, mut request: impl FnMut(Query, Leaf)) -> Gathered {
        if self.arena.is_full() {
            return Gathered::Full;
        }
        // One operation, and not a read and then a swap: every thread wants this word.
        let Ok(number @ 1..) = u64::try_from(self.unstarted.0.fetch_sub(1, Ordering::Relaxed))
        else {
            self.refund();
            return Gathered::Spent;
        };
        if number.is_multiple_of(AGE_CHECK) && self.needs_room() {
            self.refund();
            return Gathered::Full;
        }
        let Some((path, stop)) = self.find_leaf(pace.threshold) else {
            self.refund();
            return if self.arena.is_full() { Gathered::Full } else { Gathered::Blocked };
        };

        let (mut position, rule) = (self.game.position().clone(), self.game.ko_rule());
        let mut keys = Vec::with_capacity(path.edges().len());
        for edge in path.edges() {
            position.play_legal(edge_move(edge));
            keys.push(position.repetition_key(rule));
        }
        // The root is never final: it was asked for a move.
        if position.passes() > 1 && !keys.is_empty() {
            self.finish_game(path, stop, &position, number);
            return Gathered::Progress;
        }
        let occurred = |key| keys.contains(&key) || self.game.has_occurred(key);
        let query = Query {
            position: &position,
            legal: position.legal_points(rule, occurred),
            white_bonus: self.game.area_bonus(&position),
            network: self.models.policy,
        };
        if stop == Stop::Narrow {
            self.widen(path, query, request);
        } else {
            self.evaluate(path, stop, query, pace.for_visit(number), number, &mut request);
        }
        Gathered::Progress
    }

    /// A blocked descent keeps its virtual losses for now, which steers the next one elsewhere.
    fn find_leaf(&self, threshold: u32) -> Option<(Path, Stop)> {
        let (mut blocked, mut found) = (Vec::new(), None);
        while found.is_none() && blocked.len() < ATTEMPTS {
            match tree::descend(&self.arena, &self.method.puct, threshold) {
                (path, Stop::Blocked) => blocked.push(path),
                descent => found = Some(descent),
            }
        }
        for path in blocked {
            tree::retreat(&self.arena, path);
            self.collisions.0.fetch_add(1, Ordering::Relaxed);
        }
        found
    }

    /// Gives back a visit that was started and came to nothing.
    fn refund(&self) {
        self.unstarted.0.fetch_add(1, Ordering::Relaxed);
    }

    /// The mover's result in a rollout.
    fn roll_out(&self, position: &Position, number: u64) -> f32 {
        let mut playout = Playout::new(&self.models.patterns, position);
        playout.finish(&mut Xoshiro256PlusPlus::seed_from_u64(self.seed.wrapping_add(number)));
        let lead = playout.area_lead() as f32 - self.game.area_bonus(position);
        Outcome::Score(lead).value_for(position.to_move())
    }

    /// After two passes. Where dead stones come off, a rollout is what takes them.
    fn finish_game(&self, path: Path, stop: Stop, position: &Position, number: u64) {
        let result = if self.game.scoring() == Scoring::TrompTaylor {
            let lead = position.area_lead() as f32 - self.game.white_bonus();
            Outcome::Score(lead).value_for(position.to_move())
        } else {
            self.roll_out(position, number)
        };
        if stop == Stop::Claimed {
            tree::expand(&self.arena, path.end(), &[], false);
        }
        if self.method.uses_rollouts() {
            tree::add_rollout(&self.arena, &path, result as i64);
        }
        tree::back_up(&self.arena, path, self.method.uses_value().then_some(result));
    }

    fn moves(&self, path: &Path, query: Query, all: bool) -> Moves {
        let eyes = query.position.eyes() & query.legal;
        let (depth, mover) = (path.edges().len(), query.position.to_move());
        let (focus, all) = (self.focus.filter(|_| depth == 0), all || depth == 0);
        let mut moves = Moves { candidates: query.legal - eyes, may_pass: true, eyes, focus, all };
        for rule in
            self.restrictions.iter().filter(|rule| rule.color == mover && depth < rule.depth)
        {
            moves.candidates = moves.candidates - rule.points;
            moves.may_pass &= !rule.pass;
        }
        moves
    }

    fn tree_priors(&self, position: &Position) -> [Prior; POINTS] {
        let policy = self.models.patterns.probabilities(&Board::new(position), Linear::Tree);
        let temperature = if self.method.uses_policy() { 1.0 } else { self.method.temperature };
        at_temperature(&policy.map(Prior::new), temperature)
    }

    /// Lists all of a node's moves. That is no visit.
    fn widen(&self, path: Path, query: Query, mut request: impl FnMut(Query, Leaf)) {
        let (node, moves) = (path.end(), self.moves(&path, query, true));
        tree::retreat(&self.arena, path);
        self.refund();
        if self.method.uses_policy() {
            let moves = Some(moves);
            request(query, Leaf { node, path: None, takes_value: false, moves, is_expanded: true });
        } else {
            let priors = self.tree_priors(query.position);
            tree::revise(&self.arena, node, |opened| Some(moves.edges(&priors, opened)));
        }
    }

    /// Expands a leaf if it was claimed, asks the networks, and rolls out meanwhile.
    fn evaluate(
        &self,
        path: Path,
        stop: Stop,
        query: Query,
        pace: Pace,
        number: u64,
        request: &mut impl FnMut(Query, Leaf),
    ) {
        let (method, node) = (&self.method, path.end());
        let mut moves = (stop == Stop::Claimed).then(|| self.moves(&path, query, false));
        // Where each leaf is expanded at once, waiting for its priors beats guessing them.
        let is_expanded = !method.uses_policy() || pace.threshold > 0;
        if let Some(listed) = moves.filter(|_| is_expanded) {
            let edges = listed.edges(&self.tree_priors(query.position), &[]);
            let expanded = tree::expand(&self.arena, node, &edges, method.uses_policy());
            moves = moves.filter(|_| expanded && method.uses_policy());
        }
        let takes_value = method.uses_value()
            && pace.asks_for_values()
            && (!method.uses_rollouts() || self.arena.node(node).claim_value());
        if method.uses_rollouts() && (pace.rolls_out() || !takes_value) {
            tree::add_rollout(&self.arena, &path, self.roll_out(query.position, number) as i64);
        }

        let mut leaf = Leaf { node, path: Some(path), takes_value, moves, is_expanded };
        if takes_value && (moves.is_none() || self.models.value != self.models.policy) {
            let for_value = Leaf { path: leaf.path.take(), moves: None, ..leaf };
            request(Query { network: self.models.value, ..query }, for_value);
            leaf.takes_value = false;
        }
        // A visit is held back only while it has a value to wait for, or keeps others from a leaf.
        if let Some(path) = leaf.path.take_if(|_| !takes_value && (is_expanded || moves.is_none()))
        {
            tree::back_up(&self.arena, path, None);
        }
        if moves.is_some() {
            request(query, leaf);
        }
    }

    /// Backs up a network's value and puts its priors in place. If the evaluation failed, the
    /// visit is undone and the error passed on.
    pub fn apply(
        &self,
        leaf: Leaf,
        answer: Result<Evaluation, BackendError>,
    ) -> Result<(), BackendError> {
        let (arena, evaluation) = (&self.arena, answer.as_ref().ok());
        // The value goes first, so that no descent passes through a node that has none.
        match (leaf.path, evaluation) {
            (Some(path), Some(found)) => {
                tree::back_up(arena, path, leaf.takes_value.then_some(found.value));
            }
            (Some(path), None) => {
                arena.node(leaf.node).release_value();
                tree::retreat(arena, path);
                self.refund();
            }
            (None, _) => {}
        }
        if let Some(moves) = leaf.moves {
            let priors = evaluation.map(|at| at_temperature(&at.priors, self.method.temperature));
            let edges = |opened: &[_]| priors.as_ref().map(|priors| moves.edges(priors, opened));
            if leaf.is_expanded {
                tree::revise(arena, leaf.node, edges);
            } else {
                tree::expand(arena, leaf.node, &edges(&[]).unwrap_or_default(), false);
            }
        }
        answer.map(drop)
    }
}

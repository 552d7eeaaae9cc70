//! Descent and backup. Any number of threads may do both at once, and none waits for another.
//! The tree knows no Go: a move is the low half of an [`Edge`].

use super::{
    arena::{Arena, Edge, ROOT},
    node::{Arrival, Node, VALUE_ONE},
};
use crate::eval::Prior;

/// How a descent weighs values against priors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Puct {
    /// The weight of the prior's term, with values from -1 to 1.
    pub exploration: f32,
    /// How much worse than its parent an unvisited move is taken to be, once every likely move has
    /// been tried.
    pub first_play_penalty: f32,
    /// The lost visits that each visit in flight counts as.
    pub virtual_loss: f32,
}

/// The nodes of one descent, each holding a virtual loss of it.
#[derive(Debug)]
pub struct Path(Vec<(Edge, u32)>);

impl Path {
    /// The edges followed from the root.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Edge> {
        self.0[1..].iter().map(|&(edge, _)| edge)
    }

    fn leaf_first<'a>(&self, arena: &'a Arena) -> impl Iterator<Item = Node<'a>> {
        self.0.iter().rev().map(|&(_, address)| arena.node(address as usize))
    }
}

#[must_use]
pub enum Descent {
    /// It has claimed a leaf. Finish it with [`back_up`] or [`abandon`].
    Leaf(Path),
    /// It met a leaf that another descent has claimed, or a full arena. Finish it with [`retreat`].
    Blocked(Path),
}

pub fn prior(edge: Edge) -> f32 {
    Prior((edge >> 16) as u16).get()
}

pub fn descend(arena: &Arena, puct: &Puct) -> Descent {
    let (mut path, mut step) = (Vec::with_capacity(32), (0, ROOT));
    loop {
        path.push((step.0, step.1 as u32));
        let node = arena.node(step.1);
        let child = match node.enter() {
            Arrival::Expanded(expansion) => select(arena, node, expansion, puct),
            Arrival::Claimed => return Descent::Leaf(Path(path)),
            Arrival::Taken => None,
        };
        match child {
            Some(child) => step = child,
            None => return Descent::Blocked(Path(path)),
        }
    }
}

/// The child with the largest Q + U, unless it needs a block that there is no room for.
fn select(arena: &Arena, parent: Node, expansion: usize, puct: &Puct) -> Option<(Edge, usize)> {
    let totals = parent.stats();
    // The visits in flight include this one, which keeps the root of the sum above zero.
    let siblings = totals.visits.saturating_sub(parent.ended()) + totals.in_flight;
    let scale = puct.exploration * (siblings as f32).sqrt();

    let (mut best, mut best_score) = (None, f32::NEG_INFINITY);
    let (mut block, mut explored) = (arena.first_block(expansion), 0.0);
    for index in 0..arena.edge_count(expansion) {
        if index == block.indices().end {
            block = arena.next_block(block).unwrap_or(block);
        }
        let edge = arena.edge(expansion, index);
        let address = (index < block.indices().end).then(|| block.node(index));
        let stats = address.map(|address| arena.node(address).stats()).unwrap_or_default();
        if stats.visits == 0 && stats.in_flight == 0 {
            // The later edges are untried too, and have smaller priors.
            let first_play = -totals.mean() - puct.first_play_penalty * f32::sqrt(explored);
            if best.is_some() && first_play + scale * prior(edge) <= best_score {
                break;
            }
            return address
                .or_else(|| Some(arena.add_block(block)?.node(index)))
                .map(|at| (edge, at));
        }
        explored += prior(edge);
        let losses = puct.virtual_loss * stats.in_flight as f32;
        let weight = stats.visits as f32 + losses;
        let mean = (stats.value_sum as f32 / VALUE_ONE as f32 - losses) / weight;
        let score = mean + scale * prior(edge) / (1.0 + weight);
        if score > best_score {
            (best, best_score) = (address.map(|at| (edge, at)), score);
        }
    }
    best
}

/// Records `value`, from the side of the player to move at the leaf, and expands the leaf with
/// `edges`, likeliest first. Without edges, or without room, it stays a leaf.
pub fn back_up(arena: &Arena, path: Path, value: f32, edges: &[Edge]) {
    let expansion = if edges.is_empty() { None } else { arena.add_expansion(edges) };
    let mut value = (value * VALUE_ONE as f32) as i64;
    for (height, node) in path.leaf_first(arena).enumerate() {
        value = -value;
        node.leave_with(value);
        // Only now, so that no descent passes through a node that has no value yet.
        if height == 0 {
            node.settle(expansion);
        }
    }
}

/// Gives up a claimed leaf.
pub fn abandon(arena: &Arena, path: Path) {
    path.leaf_first(arena).take(1).for_each(Node::release);
    retreat(arena, path);
}

/// Takes back a descent's virtual losses.
pub fn retreat(arena: &Arena, path: Path) {
    path.leaf_first(arena).for_each(Node::leave);
}

/// Checks a tree with nothing in flight: no virtual loss is left, and each node's visits are its
/// own and its children's. Returns the number of nodes visited.
pub fn audit(arena: &Arena) -> Result<usize, String> {
    let (mut waiting, mut visited) = (vec![ROOT], 0);
    while let Some(address) = waiting.pop() {
        let (node, first_child) = (arena.node(address), waiting.len());
        waiting.extend(
            node.expansion().into_iter().flat_map(|at| arena.children(at)).map(|child| child.1),
        );
        let below: u32 =
            waiting[first_child..].iter().map(|&at| arena.node(at).stats().visits).sum();
        let sum_below: i64 =
            waiting[first_child..].iter().map(|&at| arena.node(at).stats().value_sum).sum();
        let (stats, ended) = (node.stats(), node.ended());
        // A child's value enters its parent negated, and each of the node's own is at most 1.
        let values_fit = (stats.value_sum + sum_below).abs() <= i64::from(ended) * VALUE_ONE;
        if stats.in_flight != 0 || stats.visits != ended + below || !values_fit {
            return Err(format!(
                "node {address} has {stats:?}; {ended} ended there, {below} below"
            ));
        }
        visited += usize::from(stats.visits > 0);
    }
    Ok(visited)
}

//! Reusing the arena between rounds of search, when nothing is in flight.

use super::{
    arena::{Arena, FIRST_FREE, ROOT},
    node::NODE_WORDS,
};
use crate::sync::Ordering;

/// Forgets the whole tree.
pub fn clear(arena: &mut Arena) {
    arena.words[..FIRST_FREE].iter().for_each(|word| word.store(0, Ordering::Relaxed));
    arena.truncate(FIRST_FREE);
}

/// Makes a node the root. The rest of the tree is garbage until the arena fills.
pub fn promote(arena: &mut Arena, node: usize) {
    copy_down(arena, node, ROOT, NODE_WORDS);
}

fn copy_down(arena: &Arena, from: usize, to: usize, count: usize) {
    for (source, target) in arena.words[from..][..count].iter().zip(&arena.words[to..]) {
        target.store(source.load(Ordering::Relaxed), Ordering::Relaxed);
    }
}

/// An expansion or a block, and the one place that points to it: a node, or the block before.
struct Piece {
    address: u32,
    referrer: u32,
    words: u16,
    is_block: bool,
}

/// Everything reachable, after dropping the subtrees with fewer than `least` visits.
fn prune(arena: &Arena, least: u32) -> Vec<Piece> {
    let (mut pieces, mut waiting) = (Vec::new(), vec![ROOT]);
    let mut keep = |address: usize, referrer: usize, words: usize, is_block| {
        pieces.push(Piece {
            address: address as u32,
            referrer: referrer as u32,
            words: words as u16,
            is_block,
        });
    };
    while let Some(address) = waiting.pop() {
        let node = arena.node(address);
        let Some(expansion) = node.expansion() else { continue };
        if node.stats().visits < least && address != ROOT {
            node.relink(None);
            continue;
        }
        keep(expansion, address, Arena::expansion_words(arena.edge_count(expansion)), false);
        for (before, block) in arena.blocks(expansion).zip(arena.blocks(expansion).skip(1)) {
            keep(block.address, before.address, block.words(), true);
        }
        waiting.extend(arena.children(expansion).map(|(_, child)| child));
    }
    pieces
}

/// Frees at least half of the arena: the garbage first, then the least visited subtrees. A dropped
/// subtree's visits and values stay in its top node.
pub fn make_room(arena: &mut Arena) {
    let size =
        |pieces: &[Piece]| pieces.iter().map(|piece| usize::from(piece.words)).sum::<usize>();
    let (mut pieces, mut least) = (prune(arena, 0), 2_u32);
    while size(&pieces) > arena.words.len() / 2 && least < u32::MAX {
        pieces = prune(arena, least);
        least = least.saturating_mul(2);
    }

    // A piece is always allocated after the one that points to it, so sliding them down in order
    // of address finds each referrer already moved.
    pieces.sort_unstable_by_key(|piece| piece.address);
    let (mut moved_by, mut free) = (Vec::<u32>::with_capacity(pieces.len()), FIRST_FREE);
    for (index, piece) in pieces.iter().enumerate() {
        copy_down(arena, piece.address as usize, free, piece.words.into());
        let owner = pieces[..index].partition_point(|owner| owner.address <= piece.referrer);
        let referrer =
            (piece.referrer - owner.checked_sub(1).map_or(0, |at| moved_by[at])) as usize;
        if piece.is_block {
            arena.words[referrer].store(free as u64, Ordering::Relaxed);
        } else {
            arena.node(referrer).relink(Some(free));
        }
        moved_by.push(piece.address - free as u32);
        free += usize::from(piece.words);
    }
    arena.truncate(free);
}

//! The tree's memory: one fixed run of words, handed out from the front.
//!
//! ```text
//! expansion  | edge count | first block | edges, two a word, likeliest first |
//! block      | next block | nodes of the next 4, then 16, 64 and 256 edges   |
//! ```
//!
//! PUCT opens a node's edges in order of prior, so only a prefix of them ever needs statistics.
//! An unvisited move costs four bytes, and a node about a kilobyte.

use super::node::{ADDRESS_LIMIT, NODE_WORDS, Node};
use crate::sync::{AtomicU64, Ordering, zeroed_words};

/// Address 0 means "none".
pub const ROOT: usize = 1;
pub const FIRST_FREE: usize = ROOT + NODE_WORDS;
const FIRST_BLOCK_NODES: usize = 4;
const EDGES_OFFSET: usize = 2 + FIRST_BLOCK_NODES * NODE_WORDS;

/// A prior's 16 bits above a move's, so that edges order by prior.
pub type Edge = u32;

pub struct Arena {
    pub words: Box<[AtomicU64]>,
    /// Runs past the end once an allocation has failed.
    used: AtomicU64,
}

/// A run of sibling nodes.
#[derive(Clone, Copy)]
pub struct Block {
    /// Where its link to the next block is.
    pub address: usize,
    /// The index of its first edge.
    pub first: usize,
    nodes: usize,
    /// Edges in the whole expansion.
    edges: usize,
}

impl Block {
    /// The edges that it has nodes for.
    #[inline]
    pub fn indices(self) -> std::ops::Range<usize> {
        self.first..self.edges.min(self.first + self.nodes)
    }

    /// The address of one of its edges' nodes.
    #[inline]
    pub fn node(self, index: usize) -> usize {
        self.address + 1 + (index - self.first) * NODE_WORDS
    }

    pub fn words(self) -> usize {
        1 + self.indices().len() * NODE_WORDS
    }

    #[inline]
    fn following(self, address: usize) -> Self {
        Self { address, first: self.first + self.nodes, nodes: 4 * self.nodes, ..self }
    }
}

impl Arena {
    /// Room for the root and `words` more. `None` if the memory cannot be had.
    pub fn new(words: usize) -> Option<Self> {
        let words = zeroed_words((FIRST_FREE + words).min(ADDRESS_LIMIT))?;
        Some(Self { words, used: AtomicU64::new(FIRST_FREE as u64) })
    }

    #[inline]
    pub fn node(&self, address: usize) -> Node<'_> {
        Node(&self.words[address..][..NODE_WORDS].as_chunks().0[0])
    }

    pub fn is_full(&self) -> bool {
        self.used.load(Ordering::Relaxed) > self.words.len() as u64
    }

    /// Frees everything from `address` on.
    pub fn truncate(&mut self, address: usize) {
        self.used.store(address as u64, Ordering::Relaxed);
    }

    /// Takes `count` words and clears the first `cleared`. The caller publishes them.
    fn allocate(&self, count: usize, cleared: usize) -> Option<usize> {
        let address = self.used.fetch_add(count as u64, Ordering::Relaxed) as usize;
        let words = self.words.get(address..address + count)?;
        words[..cleared].iter().for_each(|word| word.store(0, Ordering::Relaxed));
        Some(address)
    }

    pub fn expansion_words(edges: usize) -> usize {
        EDGES_OFFSET + edges.div_ceil(2)
    }

    /// Writes an expansion, unless the arena is full.
    pub fn add_expansion(&self, edges: &[Edge]) -> Option<usize> {
        let address = self.allocate(Self::expansion_words(edges.len()), EDGES_OFFSET)?;
        self.words[address].store(edges.len() as u64, Ordering::Relaxed);
        for (word, pair) in self.words[address + EDGES_OFFSET..].iter().zip(edges.chunks(2)) {
            let second = pair.get(1).copied().unwrap_or(0);
            word.store(u64::from(pair[0]) | u64::from(second) << 32, Ordering::Relaxed);
        }
        Some(address)
    }

    #[inline]
    pub fn edge_count(&self, expansion: usize) -> usize {
        self.words[expansion].load(Ordering::Relaxed) as usize
    }

    #[inline]
    pub fn edge(&self, expansion: usize, index: usize) -> Edge {
        let pair = self.words[expansion + EDGES_OFFSET + index / 2].load(Ordering::Relaxed);
        (pair >> (index % 2 * 32)) as Edge
    }

    #[inline]
    pub fn first_block(&self, expansion: usize) -> Block {
        let edges = self.edge_count(expansion);
        Block { address: expansion + 1, first: 0, nodes: FIRST_BLOCK_NODES, edges }
    }

    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        let address = self.words[block.address].load(Ordering::Acquire) as usize;
        (address != 0).then(|| block.following(address))
    }

    pub fn blocks(&self, expansion: usize) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(self.first_block(expansion)), |&block| self.next_block(block))
    }

    /// Each edge that has a node, with that node's address.
    pub fn children(&self, expansion: usize) -> impl Iterator<Item = (Edge, usize)> {
        let child = move |block: Block, index| (self.edge(expansion, index), block.node(index));
        self.blocks(expansion)
            .flat_map(move |block| block.indices().map(move |index| child(block, index)))
    }

    /// Links a block after `last`, unless the arena is full. Of two threads that try at once, both
    /// get the winner's block, and the loser's is garbage.
    pub fn add_block(&self, last: Block) -> Option<Block> {
        let words = last.following(0).words();
        let address = self.allocate(words, words)?;
        let link = &self.words[last.address];
        let raced = link.compare_exchange(0, address as u64, Ordering::Release, Ordering::Acquire);
        Some(last.following(raced.err().map_or(address, |winner| winner as usize)))
    }
}

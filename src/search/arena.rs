//! The tree's memory: one fixed run of words, handed out from the front.
//!
//! ```text
//! expansion  | state | first block |
//! state      | edges opened (12) | edges listed (12) | being revised (8) | list (32) |
//! block      | next block | nodes of the next 2, then 8, 32, 128 and 512 edges |
//! list       | edges, two a word: the opened ones, then the rest, likeliest first |
//! ```
//!
//! PUCT opens a node's edges in order of prior, so only a prefix of them needs statistics, and most
//! nodes need only the start of their list. Opening an edge and replacing the list both swap the
//! one state word, so an opened edge keeps its place and its node whatever happens to the priors.

use super::node::{ADDRESS_LIMIT, NODE_WORDS, Node};
use crate::sync::{AtomicU64, Ordering, ask_for_huge_pages, zeroed_words};

/// Address 0 means "none".
pub const ROOT: usize = 1;
pub const FIRST_FREE: usize = ROOT + NODE_WORDS;
const FIRST_BLOCK_NODES: usize = 2;
pub const EXPANSION_WORDS: usize = 2 + FIRST_BLOCK_NODES * NODE_WORDS;

/// A prior's 16 bits above a move's, so that edges order by prior.
pub type Edge = u32;
/// As the move of a list's last edge, stands for the unlikely moves that were left out. Its prior
/// is the best of theirs.
pub const MORE: Edge = 0xffff;

pub struct Arena {
    pub words: Box<[AtomicU64]>,
    /// Runs past the end once an allocation has failed.
    used: Isolated<AtomicU64>,
    /// Says the same, to the many who only ask.
    full: AtomicU64,
}

/// Keeps a busy counter from sharing a cache line with what is only read.
#[derive(Default)]
#[repr(align(128))]
pub struct Isolated<T>(pub T);

/// An expansion's first word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// The edges that have been tried.
    pub opened: usize,
    pub listed: usize,
    /// Some thread has undertaken to replace the list.
    pub being_revised: bool,
    pub list: usize,
}

impl State {
    #[inline]
    fn pack(self) -> u64 {
        (self.opened as u64) << 52
            | (self.listed as u64) << 40
            | u64::from(self.being_revised) << 32
            | self.list as u64
    }

    #[inline]
    fn unpack(word: u64) -> Self {
        let (opened, listed) = ((word >> 52) as usize, (word >> 40) as usize & 0xfff);
        Self { opened, listed, being_revised: word >> 32 & 1 != 0, list: word as u32 as usize }
    }
}

/// A run of sibling nodes.
#[derive(Clone, Copy)]
pub struct Block {
    /// Where its link to the next block is.
    pub address: usize,
    /// The index of its first edge.
    first: usize,
    nodes: usize,
}

impl Block {
    #[inline]
    pub fn first_of(expansion: usize) -> Self {
        Self { address: expansion + 1, first: 0, nodes: FIRST_BLOCK_NODES }
    }

    /// One more than the index of its last edge.
    #[inline]
    pub fn end(self) -> usize {
        self.first + self.nodes
    }

    /// The address of one of its edges' nodes.
    #[inline]
    pub fn node(self, index: usize) -> usize {
        self.address + 1 + (index - self.first) * NODE_WORDS
    }

    pub fn words(self) -> usize {
        1 + self.nodes * NODE_WORDS
    }

    #[inline]
    fn following(self, address: usize) -> Self {
        Self { address, first: self.end(), nodes: 4 * self.nodes }
    }
}

impl Arena {
    /// Room for the root and `words` more. `None` if the memory cannot be had.
    pub fn new(words: usize) -> Option<Self> {
        let words = zeroed_words((FIRST_FREE + words).min(ADDRESS_LIMIT))?;
        ask_for_huge_pages(&words);
        Some(Self {
            words,
            used: Isolated(AtomicU64::new(FIRST_FREE as u64)),
            full: AtomicU64::new(0),
        })
    }

    #[inline]
    pub fn node(&self, address: usize) -> Node<'_> {
        Node(&self.words[address..][..NODE_WORDS].as_chunks().0[0])
    }

    /// Words handed out, garbage included.
    pub fn used(&self) -> usize {
        self.used.0.load(Ordering::Relaxed) as usize
    }

    pub fn is_full(&self) -> bool {
        self.full.load(Ordering::Relaxed) != 0
    }

    /// Frees everything from `address` on.
    pub fn truncate(&mut self, address: usize) {
        self.used.0.store(address as u64, Ordering::Relaxed);
        self.full.store(0, Ordering::Relaxed);
    }

    /// Takes `cleared` zeroed words with a list of `edges` after them. The caller publishes them.
    fn allocate(&self, cleared: usize, edges: &[Edge]) -> Option<usize> {
        let count = cleared + edges.len().div_ceil(2);
        let address = self.used.0.fetch_add(count as u64, Ordering::Relaxed) as usize;
        let Some(words) = self.words.get(address..address + count) else {
            self.full.store(1, Ordering::Relaxed);
            return None;
        };
        let (zeros, list) = words.split_at(cleared);
        zeros.iter().for_each(|word| word.store(0, Ordering::Relaxed));
        for (word, pair) in list.iter().zip(edges.chunks(2)) {
            let second = pair.get(1).copied().unwrap_or(0);
            word.store(u64::from(pair[0]) | u64::from(second) << 32, Ordering::Relaxed);
        }
        Some(address)
    }

    /// Writes an expansion, unless the arena is full.
    pub fn add_expansion(&self, edges: &[Edge], being_revised: bool) -> Option<usize> {
        let address = self.allocate(EXPANSION_WORDS, edges)?;
        let list = address + EXPANSION_WORDS;
        let state = State { opened: 0, listed: edges.len(), being_revised, list };
        self.words[address].store(state.pack(), Ordering::Relaxed);
        Some(address)
    }

    /// Writes a list, unless the arena is full.
    pub fn add_list(&self, edges: &[Edge]) -> Option<usize> {
        self.allocate(0, edges)
    }

    #[inline]
    pub fn state(&self, expansion: usize) -> State {
        State::unpack(self.words[expansion].load(Ordering::Acquire))
    }

    /// Reads into an expansion's later cache lines, so that their misses overlap with the state's.
    #[inline]
    pub fn warm(&self, expansion: usize) {
        for word in self.words[expansion..].iter().step_by(8).skip(1).take(2) {
            std::hint::black_box(word.load(Ordering::Relaxed));
        }
    }

    /// False if another thread has changed the state since it was `old`.
    #[inline]
    pub fn swap_state(&self, expansion: usize, old: State, new: State) -> bool {
        let word = &self.words[expansion];
        word.compare_exchange(old.pack(), new.pack(), Ordering::AcqRel, Ordering::Relaxed).is_ok()
    }

    #[inline]
    pub fn edge(&self, state: State, index: usize) -> Edge {
        let pair = self.words[state.list + index / 2].load(Ordering::Relaxed);
        (pair >> (index % 2 * 32)) as Edge
    }

    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        let address = self.words[block.address].load(Ordering::Acquire) as usize;
        (address != 0).then(|| block.following(address))
    }

    pub fn blocks(&self, expansion: usize) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(Block::first_of(expansion)), |&block| self.next_block(block))
    }

    /// Each opened edge, with its node's address.
    pub fn children(&self, expansion: usize) -> impl Iterator<Item = (Edge, usize)> {
        self.children_in(expansion, self.state(expansion))
    }

    /// The same, as of `state`.
    pub fn children_in(
        &self,
        expansion: usize,
        state: State,
    ) -> impl Iterator<Item = (Edge, usize)> {
        self.blocks(expansion).flat_map(move |block| {
            let opened = block.first..block.end().min(state.opened);
            opened.map(move |index| (self.edge(state, index), block.node(index)))
        })
    }

    /// The block after `last`, which is made if need be, unless the arena is full. Of two threads
    /// that try at once, both get the winner's block, and the loser's is garbage.
    pub fn block_after(&self, last: Block) -> Option<Block> {
        if let Some(block) = self.next_block(last) {
            return Some(block);
        }
        let address = self.allocate(last.following(0).words(), &[])?;
        let link = &self.words[last.address];
        let raced = link.compare_exchange(0, address as u64, Ordering::Release, Ordering::Acquire);
        Some(last.following(raced.err().map_or(address, |winner| winner as usize)))
    }
}

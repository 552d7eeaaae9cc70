//! One node: three words that any thread may change, each with a single atomic operation.
//!
//! ```text
//! word 0   | visits in flight (32) | finished visits (32)                    |
//! word 1   | sum of values in fixed point, for the player who moved here     |
//! word 2   | visits that ended here (32) | claimed (1) | expansion (31)      |
//! ```
//!
//! All updates are integer additions, so they commute and the totals are exact in any order.

use crate::sync::{AtomicU64, Ordering};

pub const NODE_WORDS: usize = 3;
/// One more than the largest address of an expansion.
pub const ADDRESS_LIMIT: usize = 1 << 31;
/// A value of 1 in fixed point.
pub const VALUE_ONE: i64 = 1 << 20;

const IN_FLIGHT: u64 = 1 << 32;
const ENDED: u64 = 1 << 32;
const CLAIMED: u64 = 1 << 31;
const ADDRESS: u64 = CLAIMED - 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub visits: u32,
    pub in_flight: u32,
    pub value_sum: i64,
}

impl Stats {
    /// The mean value for the player who moved here, or 0 before the first visit.
    pub fn mean(self) -> f32 {
        self.value_sum as f32 / VALUE_ONE as f32 / self.visits.max(1) as f32
    }
}

/// What a descent finds at a node.
pub enum Arrival {
    Expanded(usize),
    /// A leaf, which is now this descent's to evaluate.
    Claimed,
    /// A leaf that another descent is evaluating.
    Taken,
}

#[derive(Clone, Copy)]
pub struct Node<'a>(pub &'a [AtomicU64; NODE_WORDS]);

impl Node<'_> {
    #[inline]
    pub fn stats(self) -> Stats {
        let counts = self.0[0].load(Ordering::Relaxed);
        let value_sum = self.0[1].load(Ordering::Relaxed) as i64;
        Stats { visits: counts as u32, in_flight: (counts >> 32) as u32, value_sum }
    }

    /// Visits that went no deeper, or whose subtree has been dropped.
    #[inline]
    pub fn ended(self) -> u32 {
        (self.0[2].load(Ordering::Relaxed) >> 32) as u32
    }

    #[inline]
    pub fn expansion(self) -> Option<usize> {
        Self::address(self.0[2].load(Ordering::Acquire))
    }

    #[inline]
    fn address(word: u64) -> Option<usize> {
        Some((word & ADDRESS) as usize).filter(|&address| address != 0)
    }

    /// Adds a virtual loss, and claims the node if it is a free leaf. It never waits.
    #[inline]
    pub fn enter(self) -> Arrival {
        self.0[0].fetch_add(IN_FLIGHT, Ordering::Relaxed);
        if let Some(address) = self.expansion() {
            return Arrival::Expanded(address);
        }
        // An expanded node keeps its claim for good, so nobody can win it a second time.
        let before = self.0[2].fetch_or(CLAIMED, Ordering::Acquire);
        match Self::address(before) {
            Some(address) => Arrival::Expanded(address),
            None if before & CLAIMED == 0 => Arrival::Claimed,
            None => Arrival::Taken,
        }
    }

    /// By the claim's holder: a visit ends here. Publishes the expansion, or frees the leaf.
    #[inline]
    pub fn settle(self, expansion: Option<usize>) {
        let change = expansion.map_or(ENDED - CLAIMED, |address| ENDED + address as u64);
        self.0[2].fetch_add(change, Ordering::Release);
    }

    /// By the claim's holder: frees the leaf without a visit.
    pub fn release(self) {
        self.0[2].fetch_and(!CLAIMED, Ordering::Relaxed);
    }

    /// Turns a virtual loss into a visit.
    #[inline]
    pub fn leave_with(self, value: i64) {
        self.0[1].fetch_add(value as u64, Ordering::Relaxed);
        self.0[0].fetch_sub(IN_FLIGHT - 1, Ordering::Relaxed);
    }

    /// Takes a virtual loss back.
    #[inline]
    pub fn leave(self) {
        self.0[0].fetch_sub(IN_FLIGHT, Ordering::Relaxed);
    }

    /// With no visit in flight: points at the expansion's new place, or forgets the subtree and
    /// keeps its statistics.
    pub fn relink(self, expansion: Option<usize>) {
        let word = match expansion {
            Some(address) => u64::from(self.ended()) * ENDED + CLAIMED + address as u64,
            None => u64::from(self.stats().visits) * ENDED,
        };
        self.0[2].store(word, Ordering::Relaxed);
    }
}

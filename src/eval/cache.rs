//! A fixed-size table of results that threads share without waiting.
//!
//! Each slot is `[version][key][payload]` under a sequence lock: the version is odd while a write
//! is under way. A reader that meets a write sees a miss, and a second writer gives up.

use crate::sync::{AtomicU64, Ordering, fence, zeroed_words};

pub struct Cache<const PAYLOAD: usize> {
    words: Box<[AtomicU64]>,
}

impl<const PAYLOAD: usize> Cache<PAYLOAD> {
    const SLOT: usize = 2 + PAYLOAD;

    /// At least one slot. `None` if the memory cannot be had.
    pub fn new(bytes: usize) -> Option<Self> {
        Some(Self { words: zeroed_words((bytes / 8 / Self::SLOT).max(1) * Self::SLOT)? })
    }

    fn slot(&self, key: u64) -> &[AtomicU64] {
        let slots = self.words.len() / Self::SLOT;
        let index = ((u128::from(key) * slots as u128) >> 64) as usize;
        &self.words[index * Self::SLOT..][..Self::SLOT]
    }

    pub fn get(&self, key: u64) -> Option<[u64; PAYLOAD]> {
        let slot = self.slot(key);
        let version = slot[0].load(Ordering::Acquire);
        if version == 0 || version % 2 == 1 || slot[1].load(Ordering::Relaxed) != key {
            return None;
        }
        let payload = std::array::from_fn(|index| slot[2 + index].load(Ordering::Relaxed));
        fence(Ordering::Acquire);
        (slot[0].load(Ordering::Relaxed) == version).then_some(payload)
    }

    /// Replaces whatever shares the key's slot.
    pub fn put(&self, key: u64, payload: &[u64; PAYLOAD]) {
        let slot = self.slot(key);
        let version = slot[0].fetch_or(1, Ordering::Acquire);
        if version % 2 == 1 {
            return;
        }
        fence(Ordering::Release);
        for (word, &value) in slot[1..].iter().zip([key].iter().chain(payload)) {
            word.store(value, Ordering::Relaxed);
        }
        slot[0].store(version + 2, Ordering::Release);
    }
}

//! All that the tree, the queue and the cache take from the machine. The model checks in
//! `tests/model.rs` compile those same files against loom's versions of these.

pub use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering, fence},
    },
    thread,
};

pub use crossbeam_queue::SegQueue;

/// Zeroed words, or `None` if there is no room. Pages take no memory until they are written.
pub fn zeroed_words(count: usize) -> Option<Box<[AtomicU64]>> {
    bytemuck::allocation::try_zeroed_slice_box(count).ok()
}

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

/// For words that are filled from the front and then read all over, where with small pages most reads
/// would also miss the TLB. Clearing a huge page can take longer than ten evaluations, so the front
/// keeps small ones, and a short search never waits for it.
pub fn ask_for_huge_pages(words: &[AtomicU64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let later = words.get(HUGE_PAGE / size_of::<AtomicU64>()..).unwrap_or_default();
    let aligned = later.get(later.as_ptr().align_offset(HUGE_PAGE)..).unwrap_or_default();
    let bytes = size_of_val(aligned) / HUGE_PAGE * HUGE_PAGE;
    if bytes >= 16 * HUGE_PAGE {
        #[cfg(target_os = "linux")]
        #[allow(unsafe_code)]
        // SAFETY: the range lies within `words`. This advice changes no contents, and may fail.
        unsafe {
            libc::madvise(aligned.as_ptr().cast_mut().cast(), bytes, libc::MADV_HUGEPAGE);
        }
    }
}

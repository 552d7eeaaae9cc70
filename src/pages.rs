//! Memory for weights, which are written once, at the start, and then read again and again.

use memmap2::MmapMut;

/// At least `bytes` zeros, on huge pages where the system has them. Those take a small part of the
/// time to fill.
pub fn huge_zeroed(bytes: usize) -> std::io::Result<MmapMut> {
    const HUGE_PAGE: usize = 2 << 20;
    // Linux aligns a map to huge pages only if its length is a whole number of them.
    let pages = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE))?;
    #[cfg(target_os = "linux")]
    // This is only advice, and a kernel without huge pages refuses it.
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}

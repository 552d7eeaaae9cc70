//! Winograd's transform of a layer's weights, in floats or integers.

use super::tiles::ELEMENTS;

/// Filters that are transformed together, so that the work is vectorised. Every width is a multiple.
const BLOCK: usize = 64;

/// Applies `spread` along both sides of each 3x3 kernel: from `[tap][input][filter]` to
/// `[panel of filters][element][input][filter]`.
#[inline(always)]
pub(super) fn spread_kernels<Weight: Copy + Into<T>, T: Copy + Default>(
    weights: &[Weight],
    inputs: usize,
    panel: usize,
    spread: impl Fn([T; 3]) -> [T; 6],
    packed: &mut [T],
) {
    let filters = weights.len() / 9 / inputs;
    // A block holds several panels, or a part of one.
    let size = panel.min(BLOCK);
    let (mut across, mut down) = ([[[T::default(); BLOCK]; 6]; 3], [[T::default(); BLOCK]; 6]);
    for first in (0..filters).step_by(BLOCK) {
        for input in 0..inputs {
            for (row, across) in across.iter_mut().enumerate() {
                let start = |at| ((3 * row + at) * inputs + input) * filters + first;
                let tap = |at| &weights[start(at)..][..BLOCK];
                spread_block([tap(0), tap(1), tap(2)], &spread, across);
            }
            for column in 0..6 {
                let [top, middle, bottom] = across.each_ref().map(|row| &row[column]);
                spread_block([top, middle, bottom], &spread, &mut down);
                for (element, block) in (column..).step_by(6).zip(&down) {
                    for (filter, part) in (first..).step_by(size).zip(block.chunks_exact(size)) {
                        let row = (filter / panel * ELEMENTS + element) * inputs + input;
                        packed[row * panel + filter % panel..][..size].copy_from_slice(part);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn spread_block<Weight: Copy + Into<T>, T: Copy>(
    [a, b, c]: [&[Weight]; 3],
    spread: impl Fn([T; 3]) -> [T; 6],
    results: &mut [[T; BLOCK]; 6],
) {
    for filter in 0..BLOCK {
        let spread = spread([a[filter].into(), b[filter].into(), c[filter].into()]);
        for (result, &weight) in results.iter_mut().zip(&spread) {
            result[filter] = weight;
        }
    }
}

//! Winograd's transform of a layer's weights, in floats or integers.

use crate::net::Convolution;

/// Filters that are transformed together, so that the work is vectorised. Every width is a multiple.
const BLOCK: usize = 64;

/// Applies `spread` along both sides of each 3x3 kernel. `store` gets an element of the larger tile,
/// an input, the first of some filters, and their weights.
#[inline(always)]
pub(super) fn spread_kernels<Weight: Copy + Into<T>, T: Copy + Default, const SIDE: usize>(
    layer: &Convolution<Weight>,
    spread: impl Fn([T; 3]) -> [T; SIDE],
    mut store: impl FnMut(usize, usize, usize, &[T]),
) {
    let (mut across, mut down) =
        ([[[T::default(); BLOCK]; SIDE]; 3], [[T::default(); BLOCK]; SIDE]);
    for first in (0..layer.filters()).step_by(BLOCK) {
        for input in 0..layer.inputs {
            for (row, across) in across.iter_mut().enumerate() {
                let tap = |at| &layer.row(3 * row + at, input)[first..][..BLOCK];
                spread_block([tap(0), tap(1), tap(2)], &spread, across);
            }
            for column in 0..SIDE {
                let [top, middle, bottom] = &across;
                spread_block([&top[column], &middle[column], &bottom[column]], &spread, &mut down);
                for (row, weights) in down.iter().enumerate() {
                    store(row * SIDE + column, input, first, weights);
                }
            }
        }
    }
}

#[inline(always)]
fn spread_block<Weight: Copy + Into<T>, T: Copy, const SIDE: usize>(
    [a, b, c]: [&[Weight]; 3],
    spread: impl Fn([T; 3]) -> [T; SIDE],
    results: &mut [[T; BLOCK]; SIDE],
) {
    for filter in 0..BLOCK {
        let spread = spread([a[filter].into(), b[filter].into(), c[filter].into()]);
        for (result, &weight) in results.iter_mut().zip(&spread) {
            result[filter] = weight;
        }
    }
}

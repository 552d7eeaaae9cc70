//! A tower's 3x3 layers, packed for one kernel.

use bytemuck::Pod;
use memmap2::MmapMut;
use rayon::{ThreadPool, prelude::*};

use crate::{
    net::{BackendError, Network},
    pages,
};

/// The weights lie end to end, in the order in which a pass reads them. `Constants` are what else a
/// layer needs.
pub(super) struct PackedLayers<Constants> {
    weights: MmapMut,
    layer_bytes: usize,
    constants: Vec<Constants>,
}

impl<Constants: Send> PackedLayers<Constants> {
    /// Calls `pack` with the number of each layer after the first, and with zeros for its weights:
    /// `per_pair` for each input and filter. The `pool` packs several at once.
    pub fn new<Weight: Pod>(
        network: &Network,
        per_pair: usize,
        pool: Option<&ThreadPool>,
        pack: impl Fn(usize, &mut [Weight]) -> Constants + Sync,
    ) -> Result<Self, BackendError> {
        let layer_bytes = per_pair * network.filters().pow(2) * size_of::<Weight>();
        let bytes = (network.summary().layers - 1) * layer_bytes;
        let mut weights = pages::huge_zeroed(bytes)
            .map_err(|cause| BackendError(format!("no memory for the weights: {cause}")))?;
        let pack = |(index, layer)| pack(index + 1, bytemuck::cast_slice_mut(layer));
        let all = &mut weights[..bytes];
        let constants = match pool {
            Some(pool) => {
                pool.install(|| all.par_chunks_mut(layer_bytes).enumerate().map(pack).collect())
            }
            None => all.chunks_mut(layer_bytes).enumerate().map(pack).collect(),
        };
        Ok(Self { weights, layer_bytes, constants })
    }

    /// Each layer's weights, as whatever vectors they were packed for.
    #[inline(always)]
    pub fn iter<Vector: Pod>(&self) -> impl Iterator<Item = (&[Vector], &Constants)> {
        self.weights.chunks(self.layer_bytes).map(bytemuck::cast_slice).zip(&self.constants)
    }
}

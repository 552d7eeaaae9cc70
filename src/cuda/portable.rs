//! The host side of `kernels/conv.cu`.

use bytemuck::{Pod, Zeroable};
use cudarc::driver::{CudaFunction, DriverError};

use super::{
    driver::Launch,
    memory::{Uploads, Workspace, fatbin},
    pack::{Chunk, Layer, ZERO_RUN},
};
use crate::{go::POINTS, net::Precision};

/// The points that one block of the portable kernel computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tile {
    /// 256 points: uses the tensor cores best.
    Wide,
    /// 64 points: spreads a small batch over more multiprocessors.
    Narrow,
}

impl Tile {
    fn points(self) -> usize {
        if self == Self::Wide { 256 } else { 64 }
    }

    pub(super) fn blocks(self, boards: usize) -> usize {
        (boards * POINTS).div_ceil(self.points())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ConvParams {
    source: u64,
    target: u64,
    weights: u64,
    rescale: u64,
    points: i32,
    stride: i32,
    groups: i32,
    padding: i32,
}

/// Column 2q + e of product n holds filter 16q + 2n + e; the kernel's `store` says why.
fn filter_in(column: usize) -> usize {
    column % 8 / 2 * 16 + column / 8 * 2 + column % 2
}

/// `[slab][group of two chunks][tap][chunk][column]`.
fn arrange(layer: &Layer) -> Vec<Chunk> {
    let mut weights = Vec::new();
    for slab in 0..layer.slabs() {
        for first in (0..layer.chunks).step_by(2) {
            for tap in 0..layer.side * layer.side {
                for chunk in [first, first + 1] {
                    weights.extend(if chunk < layer.chunks {
                        layer.run(slab, tap, chunk, filter_in)
                    } else {
                        ZERO_RUN
                    });
                }
            }
        }
    }
    weights
}

pub(super) struct PortableTower {
    /// With the weights filled in.
    layers: Vec<ConvParams>,
    slabs: usize,
    /// For each tile, the 5x5 kernel and the 3x3.
    kernels: [[CudaFunction; 2]; 2],
}

impl PortableTower {
    pub fn new(
        uploads: &mut Uploads,
        tower: &[Layer],
        precision: Precision,
    ) -> Result<Self, DriverError> {
        let mut layers = Vec::new();
        for layer in tower {
            layers.push(ConvParams {
                weights: uploads.add(&arrange(layer))?,
                rescale: uploads.add(&layer.rescale)?,
                groups: layer.chunks.div_ceil(2) as i32,
                ..ConvParams::zeroed()
            });
        }
        let module = uploads.module(fatbin!("conv"))?;
        let kernel = |side, tile: Tile| {
            module.load_function(&format!("conv{side}_{precision}_tile{}", tile.points()))
        };
        let pair = |tile| Ok::<_, DriverError>([kernel(5, tile)?, kernel(3, tile)?]);
        Ok(Self {
            layers,
            slabs: tower[0].slabs(),
            kernels: [pair(Tile::Wide)?, pair(Tile::Narrow)?],
        })
    }

    pub fn launches(&self, memory: &Workspace, tile: Tile, boards: usize) -> Vec<Launch<'_>> {
        let (points, stride) = ((boards * POINTS) as i32, memory.stride as i32);
        let mut source = memory.inputs;
        let launch = |(index, &layer): (usize, &ConvParams)| {
            let target = memory.activations[(self.layers.len() - 1 - index) % 2];
            let source = std::mem::replace(&mut source, target);
            Launch {
                kernel: &self.kernels[tile as usize][index.min(1)],
                grid: [self.slabs, tile.blocks(boards)],
                threads: 128,
                shared_bytes: 0,
                params: bytemuck::bytes_of(&ConvParams { source, target, points, stride, ..layer })
                    .into(),
                layers: index..index + 1,
            }
        };
        self.layers.iter().enumerate().map(launch).collect()
    }
}

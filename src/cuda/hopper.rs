//! The host side of `kernels/tower.cu`.
//!
//! The kernel knows nothing of taps. It reads each slot by a *sweep*, a list of places that is
//! made here beside the weights that go with it.

use bytemuck::{Pod, Zeroable};
use cudarc::driver::{CudaFunction, DriverError, sys::CUfunction_attribute};

use super::{
    Device,
    driver::Launch,
    memory::{Uploads, Workspace, fatbin},
    pack::{self, CHUNK_BYTES, Chunk, Layer, SLAB, ZERO_RUN},
};
use crate::net::{BackendError, Precision};

// The geometry of `kernels/slot.cuh`, in chunks.
const PITCH: usize = 20;
const LEAD: usize = 24;
const PLANE: usize = 400;
const INPUT_LEAD: usize = 42;
const INPUT_PLANE: usize = 424;
/// The kernel columns that read each copy of the input.
const INPUT_COLUMNS: [&[usize]; 3] = [&[1, 2, 3], &[0], &[4]];

/// A stage is three products of two runs each.
const STAGE_RUNS: usize = 6;
const STAGE_BYTES: usize = STAGE_RUNS * SLAB * CHUNK_BYTES;
/// Fewer stages would not cover the latency of the L2 cache, and more bring nothing.
const STAGES: std::ops::RangeInclusive<usize> = 4..=8;
const BARRIER_BYTES: usize = 256;
/// The most that a block may have on compute capability 9.0.
const SHARED_BYTES: usize = 227 << 10;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TowerParams {
    inputs: u64,
    target: u64,
    weights: u64,
    rescale: u64,
    timed_out: u64,
    clocks: u64,
    boards: i32,
    stride: i32,
    layers: i32,
    slabs: i32,
    slots: i32,
    stages: i32,
    stages_per_board: i32,
    sweep_starts: [i32; 5],
    steps: [u32; 128],
}

/// Half of a product: one chunk of a slot, shifted by one tap.
#[derive(Clone, Copy)]
struct Run {
    offset: usize,
    /// The tap and the slot's chunk; `None` for a filler, whose weights are zero.
    weights: Option<(usize, usize)>,
}

/// In order of address, since a product's second run must lie after its first.
fn sweep(side: usize, columns: &[usize], chunks: usize, lead: usize, plane: usize) -> Vec<Run> {
    let mut runs = Vec::new();
    for chunk in 0..chunks {
        for row in 0..side {
            runs.extend(columns.iter().map(|column| Run {
                offset: lead + chunk * plane + row * PITCH + column - side / 2 * (PITCH + 1),
                weights: Some((row * side + column, chunk)),
            }));
        }
    }
    // Only the int8 input needs fillers, and there any byte times a zero weight is zero.
    while !runs.len().is_multiple_of(STAGE_RUNS) {
        runs.push(Run { offset: runs[runs.len() - 1].offset + 1, weights: None });
    }
    runs
}

/// In int8 the epilogue pairs rows g and g + 8 of each 16, so those are neighbouring filters.
fn filter_in(row: usize, precision: Precision) -> usize {
    if precision == Precision::Int8 { row / 16 * 16 + row % 8 * 2 + row % 16 / 8 } else { row }
}

/// Every job's weights, in the order in which the kernel uses them.
fn arrange(tower: &[Layer], sweeps: &[Vec<Run>], precision: Precision) -> Vec<Chunk> {
    let (inputs, hidden) = sweeps.split_at(INPUT_COLUMNS.len());
    let mut weights = Vec::new();
    for (index, layer) in tower.iter().enumerate() {
        // The sweep over each input slot, and the layer's first chunk in that slot.
        let slots: Vec<(&Vec<Run>, usize)> = match index {
            0 => inputs.iter().map(|sweep| (sweep, 0)).collect(),
            _ => (0..layer.chunks)
                .step_by(pack::slab_chunks(precision))
                .map(|at| (&hidden[0], at))
                .collect(),
        };
        for slab in 0..layer.slabs() {
            for &(sweep, first) in &slots {
                let run = |(tap, chunk)| {
                    layer.run(slab, tap, first + chunk, |row| filter_in(row, precision))
                };
                sweep.iter().for_each(|each| weights.extend(each.weights.map_or(ZERO_RUN, run)));
            }
        }
    }
    weights
}

/// How a block's shared memory is divided.
pub(super) struct Budget {
    slots: usize,
    stages: usize,
    bytes: usize,
}

impl Budget {
    /// Fails, with the reason, if the kernel cannot run this network on this card.
    pub fn new(device: &Device, slabs: usize, precision: Precision) -> Result<Self, BackendError> {
        device.require_hopper()?;
        // Two consumers can each hold a finished slab in registers; with fewer slots they deadlock.
        let slots = (2 * slabs - 2).max(INPUT_COLUMNS.len() + 1);
        let fixed =
            slots * (LEAD + pack::slab_chunks(precision) * PLANE) * CHUNK_BYTES + BARRIER_BYTES;
        let stages = (SHARED_BYTES.saturating_sub(fixed) / STAGE_BYTES).min(*STAGES.end());
        if !STAGES.contains(&stages) {
            return Err(BackendError(
                "the Hopper kernel takes up to 256 filters in int8 and 192 in fp16".into(),
            ));
        }
        Ok(Self { slots, stages, bytes: fixed + stages * STAGE_BYTES })
    }
}

pub(super) struct HopperTower {
    params: TowerParams,
    kernel: CudaFunction,
    shared_bytes: usize,
}

impl HopperTower {
    pub fn new(
        uploads: &mut Uploads,
        tower: &[Layer],
        precision: Precision,
        budget: &Budget,
    ) -> Result<Self, DriverError> {
        let mut sweeps = INPUT_COLUMNS
            .map(|columns| sweep(5, columns, tower[0].chunks, INPUT_LEAD, INPUT_PLANE))
            .to_vec();
        sweeps.push(sweep(3, &[0, 1, 2], pack::slab_chunks(precision), LEAD, PLANE));
        let weights = arrange(tower, &sweeps, precision);
        let slabs = tower.iter().flat_map(|layer| layer.rescale.chunks(SLAB));
        let rescale = slabs.flat_map(|slab| (0..SLAB).map(|row| slab[filter_in(row, precision)]));
        let mut params = TowerParams {
            weights: uploads.add(&weights)?,
            rescale: uploads.add(&rescale.collect::<Vec<_>>())?,
            layers: tower.len() as i32,
            slabs: tower[0].slabs() as i32,
            slots: budget.slots as i32,
            stages: budget.stages as i32,
            stages_per_board: (size_of_val(&*weights) / STAGE_BYTES) as i32,
            ..TowerParams::zeroed()
        };
        for (index, sweep) in sweeps.iter().enumerate() {
            params.sweep_starts[index + 1] = params.sweep_starts[index] + sweep.len() as i32 / 2;
        }
        for (step, [first, second]) in params.steps.iter_mut().zip(sweeps.concat().as_chunks().0) {
            *step = (first.offset | (second.offset - first.offset) << 16) as u32;
        }
        let kernel =
            uploads.module(fatbin!("tower"))?.load_function(&format!("tower_{precision}"))?;
        kernel.set_attribute(
            CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            budget.bytes as i32,
        )?;
        Ok(Self { params, kernel, shared_bytes: budget.bytes })
    }

    pub fn launch(&self, memory: &Workspace, boards: usize, multiprocessors: usize) -> Launch<'_> {
        let Workspace { inputs, activations: [target, _], stride, timed_out, clocks, .. } = *memory;
        let (boards, stride) = (boards as i32, stride as i32);
        let params =
            TowerParams { inputs, target, timed_out, clocks, boards, stride, ..self.params };
        Launch {
            kernel: &self.kernel,
            grid: [multiprocessors.min(boards as usize), 1],
            threads: 384,
            shared_bytes: self.shared_bytes,
            params: bytemuck::bytes_of(&params).into(),
            layers: 0..self.params.layers as usize,
        }
    }
}

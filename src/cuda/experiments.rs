//! The host side of `kernels/products.cu`: what the Hopper kernel assumes of the hardware.

use std::time::Instant;

use bytemuck::{Pod, Zeroable};
use cudarc::driver::CudaFunction;
use half::f16;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    Device,
    driver::{self, DeviceBuffer, Launch},
    memory::{Uploads, fatbin},
    pack::{self, CHUNK_BYTES, SLAB},
};
use crate::net::{BackendError, Precision};

/// Positions in each of operand B's two runs: a board, and room for every shift.
const RUN: usize = 408;
const POSITIONS: usize = 384;
const THREADS: usize = 128;
/// The kernel issues each product three times over in a repeat, for each half of the board.
const PASSES: usize = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ProductParams {
    operands: u64,
    sums: u64,
    clocks: u64,
    run: i32,
    shift: i32,
    repeats: i32,
    padding: i32,
}

/// What bare `wgmma` products do on this card.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Products {
    /// The shifts of operand B, from 0 to 21 chunks, that gave a wrong product.
    pub inexact_shifts: Vec<usize>,
    /// For each shift, the clocks that one m64n192 product takes. The tensor cores need 96.
    pub clocks_per_product: Vec<f64>,
    /// Operations a second on all multiprocessors, with half of the activations zero.
    pub sustained_operations: f64,
}

struct Bench {
    uploads: Uploads,
    kernel: CudaFunction,
    /// `[run][row][channel]`, as small whole numbers that both precisions hold exactly.
    weights: Vec<i8>,
    activations: Vec<i8>,
    operands: u64,
    sums: DeviceBuffer,
    clocks: DeviceBuffer,
}

impl Bench {
    fn new(device: &Device, precision: Precision) -> Result<Self, BackendError> {
        let channels = SLAB / pack::slab_chunks(precision);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let weights: Vec<i8> =
            (0..2 * SLAB * channels).map(|_| random.random_range(-60..=60)).collect();
        let activations: Vec<i8> =
            (0..2 * RUN * channels).map(|_| random.random_range(-90..=90).max(0)).collect();
        let mut uploads = Uploads::new(device.context.new_stream()?);
        let both = [&weights[..], &activations].concat();
        let operands = match precision {
            Precision::Int8 => uploads.add(&both)?,
            _ => uploads.add(&both.iter().map(|&whole| f16::from(whole)).collect::<Vec<_>>())?,
        };
        Ok(Self {
            kernel: uploads
                .module(fatbin!("products"))?
                .load_function(&format!("products_{precision}"))?,
            sums: DeviceBuffer::new(&uploads.stream, SLAB * POSITIONS * size_of::<f32>())?,
            clocks: DeviceBuffer::new(&uploads.stream, size_of::<u32>())?,
            uploads,
            weights,
            activations,
            operands,
        })
    }

    /// Returns the clocks that one product took.
    fn run(&self, blocks: usize, shift: usize, repeats: usize) -> Result<f64, BackendError> {
        let params = ProductParams {
            operands: self.operands,
            sums: self.sums.address,
            clocks: self.clocks.address,
            run: RUN as i32,
            shift: shift as i32,
            repeats: repeats as i32,
            padding: 0,
        };
        let launch = Launch {
            kernel: &self.kernel,
            grid: [blocks, 1],
            threads: THREADS as u32,
            shared_bytes: 2 * (SLAB + RUN) * CHUNK_BYTES,
            params: bytemuck::bytes_of(&params).into(),
            layers: 0..0,
        };
        // SAFETY: the buffers have the sizes that the kernel states, and the download waits for it.
        #[allow(unsafe_code)]
        unsafe {
            driver::launch(&self.uploads.stream, &launch)?;
        }
        let clocks: u32 =
            bytemuck::pod_read_unaligned(&self.clocks.download(&self.uploads.stream)?);
        Ok(f64::from(clocks) / (2 * PASSES * repeats) as f64)
    }

    fn is_exact(&self, shift: usize) -> Result<bool, BackendError> {
        let sums: Vec<f32> =
            bytemuck::pod_collect_to_vec(&self.sums.download(&self.uploads.stream)?);
        let channels = self.weights.len() / 2 / SLAB;
        Ok(sums.iter().enumerate().all(|(index, &sum)| {
            let (thread, element) = (index / (POSITIONS / 2), index % (POSITIONS / 2));
            let filter = thread / 32 * 16 + thread % 32 / 4 + element % 4 / 2 * 8;
            let position = element / 4 * 8 + thread % 4 * 2 + element % 2 + shift;
            let term = |k: usize| {
                let weight = self.weights[(k / channels * SLAB + filter) * channels + k % channels];
                f32::from(weight)
                    * f32::from(
                        self.activations[(k / channels * RUN + position) * channels + k % channels],
                    )
            };
            sum == PASSES as f32 * (0..2 * channels).map(term).sum::<f32>()
        }))
    }
}

impl Products {
    /// Runs the experiments, the sustained one for about `seconds`.
    pub fn measure(
        device: &Device,
        precision: Precision,
        seconds: f64,
    ) -> Result<Self, BackendError> {
        device.require_hopper()?;
        let bench = Bench::new(device, precision)?;
        // A launch of about 6 ms for each second asked for, so that launching costs nothing.
        let repeats = 1 + (seconds.min(5.0) * 2e4) as usize;
        let (mut inexact_shifts, mut clocks_per_product) = (Vec::new(), Vec::new());
        for shift in 0..=21 {
            clocks_per_product.push(bench.run(1, shift, repeats.div_ceil(100))?);
            inexact_shifts.extend((!bench.is_exact(shift)?).then_some(shift));
        }
        // Two blocks on each multiprocessor cover each other's pauses.
        let (blocks, started, mut launches) = (2 * device.multiprocessors, Instant::now(), 0);
        while launches == 0 || started.elapsed().as_secs_f64() < seconds {
            bench.run(blocks, 1, repeats)?;
            launches += 1;
        }
        let operations = 2 * bench.weights.len() * POSITIONS * PASSES * repeats * blocks * launches;
        let sustained_operations = operations as f64 / started.elapsed().as_secs_f64();
        Ok(Self { inexact_shifts, clocks_per_product, sustained_operations })
    }
}

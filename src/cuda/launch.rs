//! A network on the GPU, and the launches that evaluate one batch.

use std::{str::FromStr, sync::Arc};

use bytemuck::{Pod, Zeroable};
use cudarc::{
    driver::{CudaContext, CudaFunction, CudaStream, DriverError},
    nvrtc::Ptx,
};

use super::{
    Device,
    driver::{self, DeviceBuffer},
    pack::{self, CHUNK_BYTES, SLAB},
};
use crate::{
    go::POINTS,
    net::{BackendError, Heads, Network, Precision},
};

static CONV_FATBIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/conv.fatbin"));
static HEADS_FATBIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/heads.fatbin"));
const CONV_THREADS: u32 = 128;
const HEAD_THREADS: u32 = 384;

/// The points that one block of the convolution kernel computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    /// 256 points: uses the tensor cores best.
    Wide,
    /// 64 points: spreads a small batch over more multiprocessors.
    Narrow,
}

impl Tile {
    /// Every tile.
    pub const ALL: [Self; 2] = [Self::Wide, Self::Narrow];

    /// The kernel's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wide => "tile256",
            Self::Narrow => "tile64",
        }
    }

    pub(super) fn blocks(self, boards: usize) -> usize {
        (boards * POINTS).div_ceil(if self == Self::Wide { 256 } else { 64 })
    }
}

impl FromStr for Tile {
    type Err = BackendError;

    fn from_str(name: &str) -> Result<Self, BackendError> {
        let unknown =
            || BackendError(format!("no CUDA kernel is named {name:?}; try tile256 or tile64"));
        Self::ALL.into_iter().find(|tile| tile.name() == name).ok_or_else(unknown)
    }
}

/// `ConvParams` in `kernels/conv.cu`.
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

/// `HeadParams` in `kernels/heads.cu`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct HeadParams {
    inputs: u64,
    outputs: u64,
    tower: u64,
    planes: u64,
    policy_bias: u64,
    hidden: u64,
    units: u64,
    plane_bias: f32,
    output_bias: f32,
    stride: i32,
    chunks: i32,
}

/// The addresses of one lane's memory on the GPU.
pub(super) struct Workspace {
    pub inputs: u64,
    pub outputs: u64,
    /// Layer `i` writes to `activations[i % 2]`.
    pub activations: [u64; 2],
    /// Points from one chunk of the activations to the next.
    pub stride: usize,
}

/// Keeps what it uploads alive.
struct Uploads {
    stream: Arc<CudaStream>,
    buffers: Vec<DeviceBuffer>,
}

impl Uploads {
    fn add<T: Pod>(&mut self, values: &[T]) -> Result<u64, DriverError> {
        let buffer = DeviceBuffer::upload(&self.stream, values)?;
        let address = buffer.address;
        self.buffers.push(buffer);
        Ok(address)
    }

    fn add_heads(&mut self, heads: &Heads, filters: usize) -> Result<HeadParams, DriverError> {
        let (mut params, mut planes) = (HeadParams::zeroed(), vec![[0.0; 2]; filters]);
        if let Some(head) = &heads.policy {
            planes.iter_mut().zip(&head.plane).for_each(|(pair, &weight)| pair[0] = weight);
            params.policy_bias = self.add(&head.bias)?;
        }
        if let Some(head) = &heads.value {
            planes.iter_mut().zip(&head.plane).for_each(|(pair, &weight)| pair[1] = weight);
            let units = head.hidden_bias.iter().zip(&head.output).map(|(&bias, &out)| [bias, out]);
            params.units = self.add(&units.collect::<Vec<_>>())?;
            params.hidden = self.add(&pack::halves(&head.hidden))?;
            (params.plane_bias, params.output_bias) = (head.plane_bias, head.output_bias);
        }
        Ok(HeadParams { planes: self.add(&planes)?, ..params })
    }
}

pub(super) struct Model {
    pub context: Arc<CudaContext>,
    pub precision: Precision,
    /// Chunks in one point's activations.
    pub chunks: usize,
    slabs: usize,
    multiprocessors: usize,
    /// With the weights filled in.
    layers: Vec<ConvParams>,
    heads: HeadParams,
    /// For each of [`Tile::ALL`], the 5x5 kernel and the 3x3.
    conv_kernels: Vec<[CudaFunction; 2]>,
    head_kernel: CudaFunction,
    _weights: Uploads,
}

impl Model {
    pub fn new(
        device: &Device,
        network: &Network,
        precision: Precision,
    ) -> Result<Self, BackendError> {
        let (context, filters) = (device.context.clone(), network.filters());
        let (packed, heads) = pack::network(network, precision)?;
        let mut weights = Uploads { stream: context.new_stream()?, buffers: Vec::new() };
        let mut layers = Vec::new();
        for layer in &packed {
            layers.push(ConvParams {
                weights: weights.add(&layer.weights)?,
                rescale: weights.add(&layer.rescale)?,
                groups: layer.groups as i32,
                ..ConvParams::zeroed()
            });
        }
        let heads = weights.add_heads(&heads, filters)?;
        weights.stream.synchronize()?;

        let module = |fatbin: &[u8]| context.load_module(Ptx::from_binary(fatbin.to_vec()));
        let (conv, mut conv_kernels) = (module(CONV_FATBIN)?, Vec::new());
        for tile in Tile::ALL {
            let kernel =
                |side| conv.load_function(&format!("conv{side}_{precision}_{}", tile.name()));
            conv_kernels.push([kernel(5)?, kernel(3)?]);
        }
        Ok(Self {
            head_kernel: module(HEADS_FATBIN)?.load_function(&format!("heads_{precision}"))?,
            context,
            precision,
            chunks: filters * if precision == Precision::Int8 { 1 } else { 2 } / CHUNK_BYTES,
            slabs: filters / SLAB,
            multiprocessors: device.multiprocessors,
            layers,
            heads,
            conv_kernels,
            _weights: weights,
        })
    }

    /// Which of a workspace's activations holds the last layer.
    pub fn last_activations(&self) -> usize {
        (self.layers.len() - 1) % 2
    }

    /// Narrow tiles, until wide ones would reach half of the multiprocessors.
    pub fn best_tile(&self, boards: usize) -> Tile {
        let wide_blocks = Tile::Wide.blocks(boards) * self.slabs;
        if 2 * wide_blocks < self.multiprocessors { Tile::Narrow } else { Tile::Wide }
    }

    /// Queues the tower and the heads.
    ///
    /// # Safety
    /// `memory` must have room for `boards`. It and `self` must outlive the work and its replays.
    #[allow(unsafe_code)]
    pub unsafe fn queue(
        &self,
        stream: &CudaStream,
        memory: &Workspace,
        tile: Tile,
        boards: usize,
    ) -> Result<(), DriverError> {
        let (points, stride) = ((boards * POINTS) as i32, memory.stride as i32);
        let mut source = memory.inputs;
        for (index, &layer) in self.layers.iter().enumerate() {
            let target = memory.activations[index % 2];
            let kernel = &self.conv_kernels[tile as usize][index.min(1)];
            let params = ConvParams { source, target, points, stride, ..layer };
            let grid = [self.slabs, tile.blocks(boards)];
            // SAFETY: the kernel stays below `points`, and the weights were packed for `slabs`.
            unsafe { driver::launch(stream, kernel, grid, CONV_THREADS, params)? };
            source = target;
        }
        let (inputs, outputs, chunks) = (memory.inputs, memory.outputs, self.chunks as i32);
        let params = HeadParams { inputs, outputs, tower: source, stride, chunks, ..self.heads };
        // SAFETY: each block touches its own board alone.
        unsafe { driver::launch(stream, &self.head_kernel, [boards, 1], HEAD_THREADS, params) }
    }
}

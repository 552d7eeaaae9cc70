//! The CPU back end: int8 on x86-64, and f32 on any processor.

mod buffer;
mod heads;
#[cfg(target_arch = "x86_64")]
mod int8;
mod kernel;
mod packed;
mod peak;
mod spread;
mod stem;
mod tiles;
mod winograd;

use std::{cell::RefCell, sync::Arc, time::Instant};

use bytemuck::Zeroable;
pub use kernel::Kernel;
use rayon::prelude::*;

use crate::net::{
    Backend, BackendError, Capabilities, Heads, Input, Lane, MAX_BATCH, Network, Output, Span,
    SpanKind,
};
use buffer::Scratch;

thread_local! {
    /// Kept with the thread and not with the lane, so that it stays in one core's cache.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// A tower with its weights packed for one instruction set.
trait Tower: Send + Sync {
    /// What one core could do in this tower's arithmetic.
    fn peak_operations(&self) -> f64;

    /// The positions that are best run together.
    fn boards_per_pass(&self) -> usize;

    /// The last layer for up to that many inputs, as `[position][point][filter]`.
    fn run<'a>(&self, inputs: &[Input], scratch: &'a mut Scratch) -> &'a [f32];
}

struct Model {
    tower: Box<dyn Tower>,
    heads: Heads,
    /// For each layer, and one position.
    operations: Vec<usize>,
    threads: usize,
    /// Absent for one thread.
    pool: Option<rayon::ThreadPool>,
}

impl Model {
    fn evaluate_pass(&self, (inputs, outputs): (&[Input], &mut [Output])) {
        SCRATCH.with_borrow_mut(|scratch| {
            let towers = self.tower.run(inputs, scratch);
            let towers = towers.chunks(towers.len() / inputs.len());
            let tower_end = Instant::now();
            for ((tower, input), output) in towers.zip(inputs).zip(outputs) {
                *output = heads::run(&self.heads, tower, input);
            }
            scratch.layer_ends.push(tower_end);
        });
    }

    /// A single pass runs on the calling thread, so that a search with one worker a core never
    /// switches threads. A larger batch is spread over the pool.
    fn evaluate(&self, inputs: &[Input], outputs: &mut [Output]) {
        let pass = self.tower.boards_per_pass();
        match &self.pool {
            Some(pool) if inputs.len() > pass => pool.install(|| {
                let pass = pass.min(inputs.len().div_ceil(self.threads));
                let passes = inputs.par_chunks(pass).zip(outputs.par_chunks_mut(pass));
                passes.with_max_len(1).for_each(|pass| self.evaluate_pass(pass));
            }),
            _ => inputs
                .chunks(pass)
                .zip(outputs.chunks_mut(pass))
                .for_each(|pass| self.evaluate_pass(pass)),
        }
    }
}

/// A network on the CPU.
pub struct CpuBackend {
    model: Arc<Model>,
    capabilities: Capabilities,
}

impl CpuBackend {
    /// Packs `network` for `kernel`, to run on up to `threads` cores.
    pub fn new(network: &Network, kernel: Kernel, threads: usize) -> Result<Self, BackendError> {
        let threads = threads.max(1);
        let pool = (threads > 1)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build())
            .transpose()
            .map_err(|cause| BackendError(format!("cannot start {threads} threads: {cause}")))?;
        let (tower, heads) = kernel.pack(network, pool.as_ref())?;
        let capabilities = Capabilities {
            backend: "cpu",
            device: format!("{threads} thread{}", if threads == 1 { "" } else { "s" }),
            kernel: kernel.name(),
            precision: kernel.precision(),
            batch: tower.boards_per_pass(),
            lanes: threads,
            has_own_hardware: false,
            bulk_batch: (32 * threads).min(MAX_BATCH),
        };
        let operations = network.layer_operations();
        Ok(Self {
            model: Arc::new(Model { tower, heads, operations, threads, pool }),
            capabilities,
        })
    }

    /// One position's answer and its [`Lane::tower`], on the calling thread.
    pub fn inspect(&self, input: &Input) -> (Output, Vec<f32>) {
        SCRATCH.with_borrow_mut(|scratch| {
            let tower = self.model.tower.run(std::slice::from_ref(input), scratch);
            (heads::run(&self.model.heads, tower, input), tower.into())
        })
    }
}

impl Backend for CpuBackend {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn peak_operations(&self) -> Option<f64> {
        Some(self.model.tower.peak_operations())
    }

    fn lane(&self, capacity: usize) -> Result<Box<dyn Lane>, BackendError> {
        BackendError::check_batch(capacity, MAX_BATCH)?;
        Ok(Box::new(CpuLane {
            model: self.model.clone(),
            inputs: vec![Input::zeroed(); capacity],
            outputs: vec![Output::zeroed(); capacity],
            count: 0,
            computed: true,
        }))
    }
}

struct CpuLane {
    model: Arc<Model>,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    count: usize,
    computed: bool,
}

impl Lane for CpuLane {
    fn inputs(&mut self) -> Result<&mut [Input], BackendError> {
        self.collect()?;
        Ok(&mut self.inputs)
    }

    fn submit(&mut self, count: usize) -> Result<(), BackendError> {
        BackendError::check_batch(count, self.inputs.len())?;
        (self.count, self.computed) = (count, false);
        Ok(())
    }

    fn collect(&mut self) -> Result<&[Output], BackendError> {
        if !std::mem::replace(&mut self.computed, true) {
            self.model.evaluate(&self.inputs[..self.count], &mut self.outputs[..self.count]);
        }
        Ok(&self.outputs[..self.count])
    }

    /// On the calling thread alone.
    fn trace(&mut self, count: usize) -> Result<Vec<Span>, BackendError> {
        BackendError::check_batch(count, self.inputs.len())?;
        let layers = self.model.operations.iter().enumerate().map(|(index, operations)| Span {
            operations: (count * operations) as f64,
            ..Span::new(Span::layer_name(index), SpanKind::Kernel)
        });
        let mut spans: Vec<Span> = layers.chain([Span::new("heads", SpanKind::Kernel)]).collect();
        let pass = self.model.tower.boards_per_pass();
        for pass in self.inputs[..count].chunks(pass).zip(self.outputs[..count].chunks_mut(pass)) {
            let mut start = Instant::now();
            self.model.evaluate_pass(pass);
            let ends = [Instant::now()];
            SCRATCH.with_borrow(|scratch| {
                for (span, &end) in spans.iter_mut().zip(scratch.layer_ends.iter().chain(&ends)) {
                    span.seconds += (end - std::mem::replace(&mut start, end)).as_secs_f64();
                }
            });
        }
        Ok(spans)
    }

    fn tower(&mut self) -> Result<Vec<f32>, BackendError> {
        let (tower, mut layers) = (&self.model.tower, Vec::new());
        for inputs in self.inputs[..self.count].chunks(tower.boards_per_pass()) {
            SCRATCH.with_borrow_mut(|scratch| layers.extend_from_slice(tower.run(inputs, scratch)));
        }
        Ok(layers)
    }
}

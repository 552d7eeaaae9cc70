//! Times each step of a batch with events, and each layer of the fused kernel by its own clock.

use std::{ops::Range, sync::Arc};

use cudarc::driver::{
    CudaEvent, CudaStream, DriverError,
    sys::{CUdevice_attribute, CUevent_flags},
};

use super::{
    Kernel,
    driver::{DeviceBuffer, Launch},
    model::Model,
};
use crate::net::{Resources, Span, SpanKind};

pub(super) struct Tracer {
    /// The Hopper kernel's clock at a board's start and at each layer's end.
    pub clocks: DeviceBuffer,
    model: Arc<Model>,
    stream: Arc<CudaStream>,
    /// One before the first step, and one after each.
    events: Vec<CudaEvent>,
    /// Each step without its time, and the layers that it computes.
    steps: Vec<(Span, Range<usize>)>,
}

impl Tracer {
    pub fn new(model: Arc<Model>, stream: Arc<CudaStream>) -> Result<Self, DriverError> {
        let clocks = DeviceBuffer::upload(&stream, &vec![0_u32; model.operations.len() + 1])?;
        Ok(Self { clocks, model, stream, events: Vec::new(), steps: Vec::new() })
    }

    pub fn start(&mut self) -> Result<(), DriverError> {
        self.events.push(self.stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?);
        Ok(())
    }

    pub fn copied(&mut self, name: &str) -> Result<(), DriverError> {
        self.steps.push((Span::new(name, SpanKind::Copy), 0..0));
        self.start()
    }

    pub fn launched(&mut self, kernel: Kernel, launch: &Launch) -> Result<(), DriverError> {
        self.start()?;
        let name = match kernel {
            _ if launch.layers.is_empty() => "heads".into(),
            Kernel::Hopper => "tower (hopper)".into(),
            Kernel::Portable(_) => {
                format!("{} ({})", Span::layer_name(launch.layers.start), kernel.name())
            }
        };
        let function = launch.kernel;
        let blocks = function.occupancy_max_active_blocks_per_multiprocessor(
            launch.threads,
            launch.shared_bytes,
            None,
        )?;
        let most = self
            .stream
            .context()
            .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        let resources = Some(Resources {
            registers: function.num_regs()? as usize,
            shared_bytes: function.shared_size_bytes()? as usize + launch.shared_bytes,
            occupancy: f64::from(blocks * launch.threads) / f64::from(most),
        });
        self.steps
            .push((Span { resources, ..Span::new(name, SpanKind::Kernel) }, launch.layers.clone()));
        Ok(())
    }

    /// Once the stream has finished.
    pub fn spans(self, count: usize) -> Result<Vec<Span>, DriverError> {
        let clocks: Vec<u32> = bytemuck::pod_collect_to_vec(&self.clocks.download(&self.stream)?);
        let operations = |layers: Range<usize>| {
            (count * self.model.operations[layers].iter().sum::<usize>()) as f64
        };
        let mut spans = Vec::new();
        for ((step, layers), [start, end]) in
            self.steps.into_iter().zip(self.events.array_windows())
        {
            let seconds = f64::from(start.elapsed_ms(end)?) / 1e3;
            spans.push(Span { seconds, operations: operations(layers.clone()), ..step });
            if layers.len() > 1 {
                // One block's last board gives the shares, and the kernel's time is split by them.
                let ticks =
                    |from: usize, to: usize| f64::from(clocks[to].wrapping_sub(clocks[from]));
                spans.extend(layers.clone().map(|layer| Span {
                    seconds: seconds * ticks(layer, layer + 1) / ticks(0, layers.end).max(1.0),
                    operations: operations(layer..layer + 1),
                    ..Span::new(Span::layer_name(layer), SpanKind::FusedLayer)
                }));
            }
        }
        Ok(spans)
    }
}

//! One batch in flight: a stream, pinned buffers, and a graph for each batch size.

use std::{collections::hash_map::Entry, sync::Arc};

use cudarc::driver::CudaStream;
use rustc_hash::FxHashMap;

use super::{
    driver::{DeviceBuffer, Graph, Staged},
    launch::{Model, Tile, Workspace},
    pack,
};
use crate::{
    go::POINTS,
    net::{BackendError, Input, Lane, MAX_BATCH, Output},
};

pub(super) struct CudaLane {
    graphs: FxHashMap<usize, Graph>,
    inputs: Staged<Input>,
    outputs: Staged<Output>,
    activations: [DeviceBuffer; 2],
    stream: Arc<CudaStream>,
    model: Arc<Model>,
    tile: Option<Tile>,
    capacity: usize,
    stride: usize,
    count: usize,
    in_flight: bool,
}

/// A graph has its batch size built in. Rounding up to five significant bits wastes at most a
/// sixteenth of a batch, and bounds a lane at 144 graphs.
fn graph_size(count: usize) -> usize {
    count.next_multiple_of(1 << count.ilog2().saturating_sub(4))
}

impl CudaLane {
    pub fn new(
        model: Arc<Model>,
        tile: Option<Tile>,
        capacity: usize,
    ) -> Result<Self, BackendError> {
        BackendError::check_batch(capacity, MAX_BATCH)?;
        let stream = model.context.new_stream()?;
        // Each chunk's points start on a 128-byte line.
        let stride = (capacity * POINTS).next_multiple_of(8);
        let layer = || DeviceBuffer::new(&stream, model.chunks * stride * pack::CHUNK_BYTES);
        Ok(Self {
            graphs: FxHashMap::default(),
            inputs: Staged::new(&stream, capacity)?,
            outputs: Staged::new(&stream, capacity)?,
            activations: [layer()?, layer()?],
            stream,
            model,
            tile,
            capacity,
            stride,
            count: 0,
            in_flight: false,
        })
    }

    /// After a failure the batch stays in flight, so its stale buffers are never handed out.
    fn finish(&mut self) -> Result<(), BackendError> {
        if self.in_flight {
            self.stream.synchronize()?;
            self.in_flight = false;
        }
        Ok(())
    }
}

impl Lane for CudaLane {
    fn inputs(&mut self) -> Result<&mut [Input], BackendError> {
        self.finish()?;
        Ok(self.inputs.host()?)
    }

    fn submit(&mut self, count: usize) -> Result<(), BackendError> {
        BackendError::check_batch(count, self.capacity)?;
        self.count = 0;
        let boards = graph_size(count).min(self.capacity);
        let graph = match self.graphs.entry(boards) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let memory = Workspace {
                    inputs: self.inputs.device.address,
                    outputs: self.outputs.device.address,
                    activations: self.activations.each_ref().map(|buffer| buffer.address),
                    stride: self.stride,
                };
                let tile = self.tile.unwrap_or_else(|| self.model.best_tile(boards));
                // SAFETY: `boards` is within the capacity. The lane owns the graph and all that it
                // touches, and calls `finish` before it lends or frees any of that.
                #[allow(unsafe_code)]
                let queue = || unsafe {
                    self.inputs.send(&self.stream, boards)?;
                    self.model.queue(&self.stream, &memory, tile, boards)?;
                    self.outputs.receive(&self.stream, boards)
                };
                unknown.insert(Graph::record(&self.stream, queue)?)
            }
        };
        self.in_flight = true;
        graph.launch()?;
        self.count = count;
        Ok(())
    }

    fn collect(&mut self) -> Result<&[Output], BackendError> {
        self.finish()?;
        Ok(&self.outputs.host()?[..self.count])
    }

    fn tower(&mut self) -> Result<Vec<f32>, BackendError> {
        let bytes = self.activations[self.model.last_activations()].download(&self.stream)?;
        Ok(pack::unpack_tower(&bytes, self.model.precision, self.stride, self.count))
    }
}

impl Drop for CudaLane {
    fn drop(&mut self) {
        // An error means that the context is dead, and then nothing is running either. The call
        // also binds the context to this thread, which freeing the buffers needs.
        let _ = self.stream.synchronize();
    }
}

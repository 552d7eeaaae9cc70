//! What a kernel's host side works with: its code, its constants and a lane's buffers.

use std::sync::Arc;

use bytemuck::Pod;
use cudarc::{
    driver::{CudaModule, CudaStream, DriverError},
    nvrtc::Ptx,
};

use super::driver::DeviceBuffer;

/// The embedded fatbin of `kernels/$name.cu`.
macro_rules! fatbin {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".fatbin"))
    };
}
pub(super) use fatbin;

/// The addresses of one lane's memory on the GPU.
pub(super) struct Workspace {
    pub inputs: u64,
    pub outputs: u64,
    /// The tower ends in the first of these.
    pub activations: [u64; 2],
    /// Points from one chunk of the activations to the next.
    pub stride: usize,
    /// A word that the Hopper kernel sets if a wait runs out.
    pub timed_out: u64,
    /// Null, or room for the Hopper kernel's clock at each layer.
    pub clocks: u64,
}

/// Puts things on the GPU, and keeps them alive.
pub(super) struct Uploads {
    pub stream: Arc<CudaStream>,
    buffers: Vec<DeviceBuffer>,
}

impl Uploads {
    pub fn new(stream: Arc<CudaStream>) -> Self {
        Self { stream, buffers: Vec::new() }
    }

    /// Returns the address.
    pub fn add<T: Pod>(&mut self, values: &[T]) -> Result<u64, DriverError> {
        let buffer = DeviceBuffer::upload(&self.stream, values)?;
        let address = buffer.address;
        self.buffers.push(buffer);
        Ok(address)
    }

    pub fn module(&self, fatbin: &[u8]) -> Result<Arc<CudaModule>, DriverError> {
        self.stream.context().load_module(Ptx::from_binary(fatbin.to_vec()))
    }
}

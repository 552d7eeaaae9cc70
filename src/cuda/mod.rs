//! The CUDA back end. It needs NVIDIA's driver and nothing else at run time.

mod driver;
mod lane;
mod launch;
mod pack;
mod probe;
mod self_check;

use std::sync::Arc;

pub use launch::Tile;
pub use probe::{Device, Unavailable};

use crate::net::{Backend, BackendError, Capabilities, Lane, MAX_BATCH, Network, Precision};
use lane::CudaLane;
use launch::Model;

impl From<cudarc::driver::DriverError> for BackendError {
    fn from(error: cudarc::driver::DriverError) -> Self {
        Self(format!("the GPU failed: {}", driver::describe(error)))
    }
}

/// A network on one GPU.
pub struct CudaBackend {
    model: Arc<Model>,
    tile: Option<Tile>,
    capabilities: Capabilities,
}

impl CudaBackend {
    /// Loads `network`, then checks a few positions against the CPU and refuses if they differ.
    ///
    /// Without a `precision`, int8 is used only for a network that
    /// [prefers it](Network::prefers_int8). Without a `tile`, each batch gets the one that suits it.
    pub fn new(
        device: &Device,
        network: &Network,
        precision: Option<Precision>,
        tile: Option<Tile>,
    ) -> Result<Self, BackendError> {
        let default = if network.prefers_int8() { Precision::Int8 } else { Precision::Fp16 };
        let precision = precision.unwrap_or(default);
        let model = Arc::new(Model::new(device, network, precision)?);
        self_check::run(&model, network, precision, tile)?;
        // About 8 blocks an SM in every layer at 192 filters; the other lanes fill the last wave.
        let batch = (device.multiprocessors * 384 / network.filters()).clamp(1, MAX_BATCH);
        let capabilities = Capabilities {
            backend: "cuda",
            device: device.name.clone(),
            kernel: tile.map_or("portable", Tile::name),
            precision,
            batch,
            lanes: 3,
            bulk_batch: batch,
        };
        Ok(Self { model, tile, capabilities })
    }
}

impl Backend for CudaBackend {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn lane(&self, capacity: usize) -> Result<Box<dyn Lane>, BackendError> {
        Ok(Box::new(CudaLane::new(self.model.clone(), self.tile, capacity)?))
    }
}

//! The CUDA back end. It needs NVIDIA's driver and nothing else at run time.

mod driver;
mod experiments;
mod heads;
mod hopper;
mod kernel;
mod lane;
mod memory;
mod model;
mod pack;
mod portable;
mod probe;
mod self_check;
mod trace;

use std::sync::Arc;

pub use experiments::Products;
pub use kernel::{Choice, Kernel};
pub use portable::Tile;
pub use probe::{Device, Unavailable};

use crate::net::{Backend, BackendError, Capabilities, Lane, MAX_BATCH, Network, Precision};
use lane::CudaLane;
use model::Model;
use self_check::Expected;

impl From<cudarc::driver::DriverError> for BackendError {
    fn from(error: cudarc::driver::DriverError) -> Self {
        Self(format!("the GPU failed: {}", driver::describe(error)))
    }
}

/// A network on one GPU.
pub struct CudaBackend {
    model: Arc<Model>,
    choice: Choice,
    hopper_failure: Option<BackendError>,
    capabilities: Capabilities,
}

impl CudaBackend {
    /// Loads `network`, then checks a few positions against the CPU and refuses if they differ.
    /// Without a `precision`, int8 is used only for a network that [prefers
    /// it](Network::prefers_int8).
    pub fn new(
        device: &Device,
        network: &Network,
        precision: Option<Precision>,
        choice: Option<Choice>,
    ) -> Result<Self, BackendError> {
        let default = if network.prefers_int8() { Precision::Int8 } else { Precision::Fp16 };
        let precision = precision.unwrap_or(default);
        let choice = choice.unwrap_or(Choice::default_for(precision));
        let expected = Expected::on_cpu(network, precision)?;
        let open = |choice| {
            let model = Arc::new(Model::new(device, network, precision, choice)?);
            expected.check(&model, choice).map(|()| (model, choice))
        };
        let mut hopper_failure = None;
        let (model, choice) = match choice {
            Choice::Mixed if !Self::runs(device, network, precision, Kernel::Hopper) => {
                open(Choice::Portable)?
            }
            Choice::Mixed => open(choice).or_else(|failure| {
                hopper_failure = Some(failure);
                open(Choice::Portable)
            })?,
            _ => open(choice)?,
        };
        // Whole waves for the Hopper kernel, and at least 8 blocks an SM for the portable one.
        let batch = (device.multiprocessors * (384 / network.filters()).max(2)).min(MAX_BATCH);
        let (device, kernel) = (device.name.clone(), choice.name());
        let capabilities = Capabilities {
            backend: "cuda",
            device,
            kernel,
            precision,
            batch,
            lanes: 3,
            has_own_hardware: true,
            bulk_batch: batch,
        };
        Ok(Self { model, choice, hopper_failure, capabilities })
    }

    /// Whether `kernel` can run this network on this card.
    pub fn runs(device: &Device, network: &Network, precision: Precision, kernel: Kernel) -> bool {
        kernel != Kernel::Hopper
            || hopper::Budget::new(device, network.filters() / pack::SLAB, precision).is_ok()
    }

    /// Why [`Choice::Mixed`] is running without a Hopper kernel that it should have had.
    pub fn hopper_failure(&self) -> Option<&BackendError> {
        self.hopper_failure.as_ref()
    }
}

impl Backend for CudaBackend {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn lane(&self, capacity: usize) -> Result<Box<dyn Lane>, BackendError> {
        Ok(Box::new(CudaLane::new(self.model.clone(), self.choice, capacity)?))
    }

    fn peak_operations(&self) -> Option<f64> {
        self.model.device.peak_operations(self.model.precision)
    }
}

//! A network on the GPU, and the launches that evaluate one batch.

use super::{
    Choice, Device, Kernel,
    driver::Launch,
    heads::DeviceHeads,
    hopper::{Budget, HopperTower},
    memory::{Uploads, Workspace},
    pack::{self, SLAB},
    portable::PortableTower,
};
use crate::net::{BackendError, Network, Precision};

pub(super) struct Model {
    pub device: Device,
    pub precision: Precision,
    pub slabs: usize,
    /// For each layer, and one position.
    pub operations: Vec<usize>,
    portable: PortableTower,
    hopper: Option<HopperTower>,
    heads: DeviceHeads,
    uploads: Uploads,
}

impl Model {
    /// Loads the Hopper kernel only if `choice` allows it.
    pub fn new(
        device: &Device,
        network: &Network,
        precision: Precision,
        choice: Choice,
    ) -> Result<Self, BackendError> {
        let slabs = network.filters() / SLAB;
        let budget = choice
            .allows(Kernel::Hopper)
            .then(|| Budget::new(device, slabs, precision))
            .transpose()?;
        let (tower, heads) = pack::network(network, precision)?;
        let mut uploads = Uploads::new(device.context.new_stream()?);
        let model = Self {
            device: device.clone(),
            precision,
            slabs,
            operations: network.layer_operations(),
            portable: PortableTower::new(&mut uploads, &tower, precision)?,
            hopper: budget
                .map(|budget| HopperTower::new(&mut uploads, &tower, precision, &budget))
                .transpose()?,
            heads: DeviceHeads::new(&mut uploads, &heads, slabs, precision)?,
            uploads,
        };
        model.uploads.stream.synchronize()?;
        Ok(model)
    }

    /// The tower, then the heads. Each stays within `boards` of `memory`.
    pub fn launches(&self, memory: &Workspace, kernel: Kernel, boards: usize) -> Vec<Launch<'_>> {
        let mut launches = match (kernel, &self.hopper) {
            (Kernel::Portable(tile), _) => self.portable.launches(memory, tile, boards),
            (Kernel::Hopper, Some(hopper)) => {
                vec![hopper.launch(memory, boards, self.device.multiprocessors)]
            }
            (Kernel::Hopper, None) => {
                unreachable!("a lane's choice is never wider than its model's")
            }
        };
        launches.push(self.heads.launch(memory, boards));
        launches
    }
}

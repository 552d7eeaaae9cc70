//! The host side of `kernels/heads.cu`.

use bytemuck::{Pod, Zeroable};
use cudarc::driver::{CudaFunction, DriverError};

use super::{
    driver::Launch,
    memory::{Uploads, Workspace, fatbin},
    pack::{self, SLAB},
};
use crate::net::{Heads, Precision};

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

pub(super) struct DeviceHeads {
    params: HeadParams,
    kernel: CudaFunction,
}

impl DeviceHeads {
    pub fn new(
        uploads: &mut Uploads,
        heads: &Heads,
        slabs: usize,
        precision: Precision,
    ) -> Result<Self, DriverError> {
        let (mut params, mut planes) = (HeadParams::zeroed(), vec![[0.0; 2]; slabs * SLAB]);
        if let Some(head) = &heads.policy {
            planes.iter_mut().zip(&head.plane).for_each(|(pair, &weight)| pair[0] = weight);
            params.policy_bias = uploads.add(&head.bias)?;
        }
        if let Some(head) = &heads.value {
            planes.iter_mut().zip(&head.plane).for_each(|(pair, &weight)| pair[1] = weight);
            let units = head.hidden_bias.iter().zip(&head.output).map(|(&bias, &out)| [bias, out]);
            params.units = uploads.add(&units.collect::<Vec<_>>())?;
            params.hidden = uploads.add(&pack::halves(&head.hidden))?;
            (params.plane_bias, params.output_bias) = (head.plane_bias, head.output_bias);
        }
        params.planes = uploads.add(&planes)?;
        params.chunks = (slabs * pack::slab_chunks(precision)) as i32;
        let kernel =
            uploads.module(fatbin!("heads"))?.load_function(&format!("heads_{precision}"))?;
        Ok(Self { params, kernel })
    }

    pub fn launch(&self, memory: &Workspace, boards: usize) -> Launch<'_> {
        let Workspace { inputs, outputs, activations: [tower, _], stride, .. } = *memory;
        let params = HeadParams { inputs, outputs, tower, stride: stride as i32, ..self.params };
        let params = bytemuck::bytes_of(&params).into();
        Launch {
            kernel: &self.kernel,
            grid: [boards, 1],
            threads: 384,
            shared_bytes: 0,
            params,
            layers: 0..0,
        }
    }
}

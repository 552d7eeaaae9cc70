//! Inference responses.

use std::slice;

use bytemuck::pod_read_unaligned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{MODEL, Message, tensor::Tensor};
use crate::{go::POINTS, net::Output};

/// How a request wants its answer.
pub struct Reply {
    pub(super) id: Option<String>,
    /// Each name, and whether it is to be binary.
    pub(super) outputs: Vec<(&'static str, bool)>,
}

#[derive(Serialize)]
struct Written<'a> {
    model_name: &'a str,
    model_version: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    outputs: Vec<Tensor<Vec<f32>>>,
}

#[derive(Deserialize)]
struct Read<'a> {
    #[serde(borrow)]
    outputs: [Tensor<&'a RawValue>; 2],
}

fn numbers<'a>(name: &str, output: &'a Output) -> &'a [f32] {
    if name == "policy" { &output.policy } else { slice::from_ref(&output.value) }
}

impl Reply {
    /// Whether no number has to be printed.
    pub fn is_binary(&self) -> bool {
        self.outputs.iter().all(|&(_, is_binary)| is_binary)
    }

    /// The body of the response.
    pub fn write(&self, outputs: &[Output]) -> Message {
        let tensor = |&(name, is_binary): &(&str, bool)| {
            let shape = &[outputs.len(), POINTS][..if name == "policy" { 2 } else { 1 }];
            let data =
                || outputs.iter().flat_map(|output| numbers(name, output)).copied().collect();
            Tensor::new(name, shape, (!is_binary).then(data))
        };
        let tensors: Vec<_> = self.outputs.iter().map(tensor).collect();
        let binary = tensors.iter().filter_map(Tensor::binary_size).reduce(|a, b| a + b);
        let id = self.id.as_deref();
        let json = Written { model_name: MODEL, model_version: "1", id, outputs: tensors };
        let mut message = Message::start(&json, binary);
        for (name, _) in self.outputs.iter().filter(|(_, is_binary)| *is_binary) {
            outputs.iter().for_each(|output| message.append(numbers(name, output)));
        }
        message
    }

    /// Reads the response to a [`Request::write`](super::Request::write) of `count` positions.
    pub fn read(message: &Message, count: usize) -> Result<Vec<Output>, String> {
        let (Read { outputs: [policy, value] }, mut binary) = message.open()?;
        let policy = policy.read::<f32>(&[count, POINTS], &mut binary)?;
        let value = value.read::<f32>(&[count], &mut binary)?;
        let output = |(policy, value)| Output {
            policy: pod_read_unaligned(policy),
            value: pod_read_unaligned(value),
        };
        Ok(policy.chunks(4 * POINTS).zip(value.chunks(4)).map(output).collect())
    }
}

//! Inference requests.

use bytemuck::pod_read_unaligned;
use serde::Deserialize;
use serde_json::{json, value::RawValue};

use super::{
    Message, Reply,
    tensor::{Parameters, Tensor},
};
use crate::{
    features::Planes,
    go::{Komi, POINTS},
    net::{Input, MAX_BATCH},
};

const MAX_ID_BYTES: usize = 1024;
/// The list takes many times its size once it is read.
const MAX_OUTPUTS_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
struct Wanted {
    name: String,
    parameters: Option<Parameters>,
}

/// The lists are left unread until their size is known to be small.
#[derive(Deserialize)]
struct Body<'a> {
    id: Option<String>,
    parameters: Option<Parameters>,
    #[serde(borrow)]
    inputs: Pair<'a>,
    #[serde(borrow)]
    outputs: Option<&'a RawValue>,
}

/// One or two inputs, and never a longer list.
#[derive(Deserialize)]
struct Pair<'a>(
    #[serde(borrow)] Tensor<&'a RawValue>,
    #[serde(borrow, default)] Option<Tensor<&'a RawValue>>,
);

/// A request that has been read and checked.
pub struct Request {
    /// From 1 to [`MAX_BATCH`].
    pub inputs: Vec<Input>,
    /// The CRC-32 of the weights that it is meant for, if it says.
    pub checksum: Option<u32>,
    /// How to answer it.
    pub reply: Reply,
}

fn wanted_outputs(body: &Body) -> Result<Vec<(&'static str, bool)>, String> {
    let text = body.outputs.map_or("[]", RawValue::get);
    if text.len() > MAX_OUTPUTS_BYTES {
        return Err("the list of outputs is too long".into());
    }
    let listed: Vec<Wanted> =
        serde_json::from_str(text).map_err(|cause| format!("bad outputs: {cause}"))?;
    let all_binary = body.parameters.and_then(|given| given.binary_data_output).unwrap_or(false);
    let mut unlisted = vec!["policy", "value"];
    if listed.is_empty() {
        return Ok(unlisted.into_iter().map(|name| (name, all_binary)).collect());
    }
    let take = |Wanted { name, parameters }| {
        let place = unlisted.iter().position(|&known| known == name);
        let place =
            place.ok_or_else(|| format!("{name:.40} is not policy or value, or is repeated"))?;
        let is_binary = parameters.and_then(|given| given.binary_data).unwrap_or(all_binary);
        Ok((unlisted.remove(place), is_binary))
    };
    listed.into_iter().map(take).collect()
}

impl Request {
    /// Reads a body, or says what is wrong with it.
    pub fn read(message: &Message) -> Result<Self, String> {
        let (body, mut binary): (Body, _) = message.open()?;
        let tensors = [Some(&body.inputs.0), body.inputs.1.as_ref()].into_iter().flatten();
        let count = body.inputs.0.shape.first().copied().unwrap_or(0);
        if !(1..=MAX_BATCH).contains(&count) {
            return Err(format!("a request has 1 to {MAX_BATCH} positions, not {count}"));
        }
        let (mut planes, mut komi) = (None, None);
        for tensor in tensors {
            match tensor.name.as_str() {
                "planes" if planes.is_none() => {
                    planes = Some(tensor.read::<u64>(&[count, POINTS], &mut binary)?);
                }
                "komi" if komi.is_none() => komi = Some(tensor.read::<f32>(&[count], &mut binary)?),
                name => return Err(format!("{name:.40} is not planes or komi, or is repeated")),
            }
        }
        let planes = planes.ok_or("the input planes is missing")?;
        if !binary.is_empty() {
            return Err(format!("{} bytes follow the last tensor", binary.len()));
        } else if body.id.as_ref().is_some_and(|id| id.len() > MAX_ID_BYTES) {
            return Err(format!("the id is longer than {MAX_ID_BYTES} bytes"));
        }
        let mut inputs = Vec::with_capacity(count);
        for (index, row) in planes.chunks(size_of::<Planes>()).enumerate() {
            let given = komi.as_ref().map(|komi| pod_read_unaligned(&komi[4 * index..][..4]));
            let komi = given.unwrap_or(Komi::default().points());
            inputs.push(Input::with_komi(pod_read_unaligned(row), komi)?);
        }
        let checksum = body.parameters.and_then(|given| given.checksum);
        Ok(Self { inputs, checksum, reply: Reply { outputs: wanted_outputs(&body)?, id: body.id } })
    }

    /// Asks in binary, for a binary reply.
    pub fn write(inputs: &[Input], checksum: u32) -> Message {
        let planes = Tensor::<Vec<u64>>::new("planes", &[inputs.len(), POINTS], None);
        let komi = Tensor::<Vec<f32>>::new("komi", &[inputs.len()], None);
        let parameters = json!({ "binary_data_output": true, "checksum": checksum });
        let json = json!({ "inputs": (planes, komi), "parameters": parameters });
        let mut message = Message::start(&json, Some(size_of_val(inputs)));
        inputs.iter().for_each(|input| message.append(&input.planes));
        inputs.iter().for_each(|input| message.append(&[input.white_bonus()]));
        message
    }
}

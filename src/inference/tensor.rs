//! Tensors in a message: in its JSON, or as little-endian bytes after that.

use std::borrow::Cow;

use bytemuck::Pod;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

const _: () = assert!(cfg!(target_endian = "little"), "binary tensors are copied as they are");

/// An HTTP body.
#[derive(Debug)]
pub struct Message {
    /// JSON, and then any binary tensors.
    pub bytes: Vec<u8>,
    /// The length of the JSON, if anything may follow it.
    pub json_length: Option<usize>,
}

impl Message {
    /// The JSON and the binary tensors.
    pub(super) fn open<'a, T: Deserialize<'a>>(&'a self) -> Result<(T, &'a [u8]), String> {
        let parts = self.bytes.split_at_checked(self.json_length.unwrap_or(self.bytes.len()));
        let (json, binary) = parts.ok_or("the body is shorter than its JSON's stated length")?;
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        Ok((serde_json::from_slice(json).map_err(|cause| format!("bad JSON: {cause}"))?, binary))
    }

    /// With room for so many bytes of tensors, which the caller appends.
    pub(super) fn start(json: &impl Serialize, binary: Option<usize>) -> Self {
        let mut bytes = serde_json::to_vec(json).unwrap_or_default();
        bytes.reserve_exact(binary.unwrap_or(0));
        Self { json_length: binary.map(|_| bytes.len()), bytes }
    }

    pub(super) fn append<T: Pod>(&mut self, numbers: &[T]) {
        self.bytes.extend_from_slice(bytemuck::cast_slice(numbers));
    }
}

/// The parameters that mean something here, wherever they stand.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Parameters {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary_data_size: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary_data: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary_data_output: Option<bool>,
    /// The CRC-32 of the weights that the client expects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksum: Option<u32>,
}

pub(super) trait Element: Pod + DeserializeOwned {
    const NAME: &str;
}

impl Element for u64 {
    const NAME: &str = "UINT64";
}

impl Element for f32 {
    const NAME: &str = "FP32";
}

/// `Data` is the unread JSON on the way in, and the numbers on the way out.
#[derive(Serialize, Deserialize)]
pub(super) struct Tensor<Data> {
    pub name: String,
    pub shape: Vec<usize>,
    datatype: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<Parameters>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Data>,
}

impl<T: Element> Tensor<Vec<T>> {
    /// Without `data`, it announces bytes after the JSON.
    pub fn new(name: &str, shape: &[usize], data: Option<Vec<T>>) -> Self {
        let binary_data_size = Some(shape.iter().product::<usize>() * size_of::<T>());
        let parameters =
            data.is_none().then(|| Parameters { binary_data_size, ..Default::default() });
        Self { name: name.into(), shape: shape.into(), datatype: T::NAME.into(), parameters, data }
    }

    pub fn binary_size(&self) -> Option<usize> {
        self.parameters?.binary_data_size
    }
}

impl Tensor<&RawValue> {
    /// Its numbers as bytes, if it has this type and `shape`. Binary ones come off `binary`'s front.
    pub fn read<'b, T: Element>(
        &self,
        shape: &[usize],
        binary: &mut &'b [u8],
    ) -> Result<Cow<'b, [u8]>, String> {
        let (name, size) = (&self.name, shape.iter().product::<usize>() * size_of::<T>());
        if self.datatype != T::NAME || self.shape != shape {
            let found =
                format!("{:.20} {:?}", self.datatype, &self.shape[..self.shape.len().min(4)]);
            return Err(format!("{name} must be {} {shape:?}, not {found}", T::NAME));
        }
        let bytes = match (self.parameters.and_then(|given| given.binary_data_size), self.data) {
            (Some(stated), None) => {
                Cow::Borrowed(binary.split_off(..stated).ok_or(format!("{name} is cut short"))?)
            }
            (None, Some(data)) => {
                let text = data.get();
                // Counted first, since a number takes more room parsed than written.
                if text.bytes().filter(|&byte| byte == b',').count() >= size / size_of::<T>() {
                    return Err(format!("{name} has more numbers than its shape"));
                }
                let is_nested =
                    text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('['));
                let numbers: Result<Vec<T>, _> = match is_nested {
                    true => serde_json::from_str::<Vec<Vec<T>>>(text).map(|rows| rows.concat()),
                    false => serde_json::from_str(text),
                };
                let numbers = numbers.map_err(|cause| format!("the data of {name}: {cause}"))?;
                Cow::Owned(bytemuck::cast_slice(&numbers).to_vec())
            }
            _ => return Err(format!("{name} must have either data or a binary_data_size")),
        };
        if bytes.len() == size { Ok(bytes) } else { Err(format!("{name} does not fill its shape")) }
    }
}

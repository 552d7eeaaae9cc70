//! The weights file: safetensors, laid out as `docs/weights.md` describes.

use std::{collections::BTreeSet, fs::File, path::Path};

use half::f16;
use safetensors::{Dtype, SafeTensors};

use super::{
    Convolution, Heads, LIVE_PLANES, MAX_LAYERS, Network, PolicyHead, VALUE_UNITS, ValueHead,
    WIDTHS,
};
use crate::{features::plane, go::POINTS};

const FORMAT_VERSION: &str = "1";
const INPUT_ENCODING: &str = "alphago-49";

static EMBEDDED: &[u8] = include_bytes!("../../weights/small.safetensors");

/// Why weights are refused.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum LoadError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(
        "expected a whole safetensors file, but found {size} bytes starting \"{start}\" ({cause})"
    )]
    Container { size: usize, start: String, cause: String },
    #[error("{what}: expected {expected}, but found {found}")]
    Mismatch { what: String, expected: String, found: String },
}

fn mismatch(what: &str, expected: impl ToString, found: impl ToString) -> LoadError {
    LoadError::Mismatch {
        what: what.into(),
        expected: expected.to_string(),
        found: found.to_string(),
    }
}

impl LoadError {
    pub(super) fn check_tower(filters: usize, layers: usize) -> Result<(), Self> {
        if !WIDTHS.contains(&filters) {
            return Err(mismatch("filters", format!("one of {WIDTHS:?}"), filters));
        }
        if !(1..=MAX_LAYERS).contains(&layers) {
            return Err(mismatch("layers", format!("1 to {MAX_LAYERS}"), layers));
        }
        Ok(())
    }
}

impl Network {
    /// The default network, which is part of the binary.
    pub fn embedded() -> Result<Self, LoadError> {
        Self::from_bytes(EMBEDDED)
    }

    /// Maps a weights file and checks all of it.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let file = File::open(path)?;
        if !file.metadata()?.is_file() {
            return Err(mismatch("weights", "a file", "a folder or a pipe"));
        }
        // SAFETY: the map is only read, and is dropped before this returns. The training tools
        // replace a file by renaming, which leaves a mapped one untouched.
        #[allow(unsafe_code)]
        let map = unsafe { memmap2::Mmap::map(&file)? };
        Self::from_bytes(&map)
    }

    /// Checks and reads the bytes of a weights file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let container = |cause: safetensors::SafeTensorError| LoadError::Container {
            size: bytes.len(),
            start: bytes[..bytes.len().min(12)].escape_ascii().to_string(),
            cause: cause.to_string(),
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(container)?;
        let entry = |key| header.metadata().as_ref()?.get(key).map(String::as_str);
        for (key, expected) in [
            ("format", "hayago"),
            ("format_version", FORMAT_VERSION),
            ("input_encoding", INPUT_ENCODING),
        ] {
            if entry(key) != Some(expected) {
                let found = entry(key).map_or("none".into(), |found| format!("{found:?}"));
                return Err(mismatch(key, format!("{expected:?}"), found));
            }
        }
        let file = SafeTensors::deserialize(bytes).map_err(container)?;
        let unread = file.names().into_iter().map(String::from).collect();
        let network = Tensors { file, unread }.network()?;
        let int8_checked = entry("int8_check") == Some("passed");
        Ok(Self { int8_checked, checksum: crc32fast::hash(bytes), ..network })
    }
}

struct Tensors<'a> {
    file: SafeTensors<'a>,
    unread: BTreeSet<String>,
}

impl Tensors<'_> {
    fn network(mut self) -> Result<Network, LoadError> {
        let layers = (0..).take_while(|index| self.has(&format!("tower.{index}.weight"))).count();
        let first = self.view("tower.0.weight")?;
        let filters = first.shape().first().copied().unwrap_or(0);
        LoadError::check_tower(filters, layers)?;
        // The paper's policy network does without the last plane.
        let planes =
            first.shape().get(1).map_or(plane::COUNT, |&n| n.clamp(LIVE_PLANES, plane::COUNT));

        let mut tower = vec![self.convolution(0, [filters, planes, 5, 5])?];
        for index in 1..layers {
            tower.push(self.convolution(index, [filters, filters, 3, 3])?);
        }
        let activation_scales = self
            .has("tower.0.scale")
            .then(|| (0..layers).map(|index| self.scales(index, filters)).collect())
            .transpose()?;
        let policy = self.has("policy.weight").then(|| self.policy(filters)).transpose()?;
        let value = self.has("value.plane.weight").then(|| self.value(filters)).transpose()?;
        if let Some(name) = self.unread.first() {
            return Err(mismatch(
                "tensors",
                "only those of a tower and its heads",
                format!("{name:?}"),
            ));
        }
        if policy.is_none() && value.is_none() {
            return Err(mismatch("heads", "a policy head, a value head or both", "none"));
        }
        Ok(Network {
            tower,
            heads: Heads { policy, value },
            activation_scales,
            int8_checked: false,
            checksum: 0,
        })
    }

    fn convolution(&mut self, index: usize, shape: [usize; 4]) -> Result<Convolution, LoadError> {
        let [filters, stored_inputs, side, _] = shape;
        let stored = self.read(&format!("tower.{index}.weight"), &shape)?;
        let (inputs, taps) = (if index == 0 { LIVE_PLANES } else { filters }, side * side);
        let mut weights = vec![0.0; taps * inputs * filters];
        for input in 0..inputs {
            let moved = index == 0 && input == plane::ZEROS as usize;
            let source = if moved { plane::BLACK_TO_MOVE as usize } else { input };
            for filter in (0..filters).filter(|_| source < stored_inputs) {
                for (tap, &weight) in
                    stored[(filter * stored_inputs + source) * taps..][..taps].iter().enumerate()
                {
                    weights[(tap * inputs + input) * filters + filter] = weight;
                }
            }
        }
        let bias = self.read(&format!("tower.{index}.bias"), &[filters])?;
        Ok(Convolution { side, inputs, weights, bias })
    }

    fn scales(&mut self, index: usize, filters: usize) -> Result<Vec<f32>, LoadError> {
        let name = format!("tower.{index}.scale");
        let scales = self.read(&name, &[filters])?;
        match scales.iter().find(|&&scale| scale < 1e-12) {
            Some(scale) => Err(mismatch(&name, "scales of at least 1e-12", scale)),
            None => Ok(scales),
        }
    }

    fn policy(&mut self, filters: usize) -> Result<PolicyHead, LoadError> {
        let plane = self.read("policy.weight", &[filters])?;
        Ok(PolicyHead { plane, bias: self.read("policy.bias", &[POINTS])? })
    }

    fn value(&mut self, filters: usize) -> Result<ValueHead, LoadError> {
        let hidden = self.read("value.hidden.weight", &[VALUE_UNITS, POINTS + 1])?;
        let column = |input| hidden.iter().skip(input).step_by(POINTS + 1).copied();
        Ok(ValueHead {
            plane: self.read("value.plane.weight", &[1, filters])?,
            plane_bias: self.read("value.plane.bias", &[1])?[0],
            hidden: (0..=POINTS).flat_map(column).collect(),
            hidden_bias: self.read("value.hidden.bias", &[VALUE_UNITS])?,
            output: self.read("value.output.weight", &[1, VALUE_UNITS])?,
            output_bias: self.read("value.output.bias", &[1])?[0],
        })
    }

    fn has(&self, name: &str) -> bool {
        self.unread.contains(name)
    }

    fn view(&self, name: &str) -> Result<safetensors::tensor::TensorView<'_>, LoadError> {
        self.file.tensor(name).map_err(|_| mismatch(name, "a tensor", "none"))
    }

    fn read(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, LoadError> {
        self.unread.remove(name);
        let view = self.view(name)?;
        if view.shape() != shape {
            return Err(mismatch(name, format!("shape {shape:?}"), format!("{:?}", view.shape())));
        }
        let values: Vec<f32> = match view.dtype() {
            Dtype::F32 => {
                view.data().as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect()
            }
            Dtype::F16 => {
                view.data().as_chunks().0.iter().map(|&b| f16::from_le_bytes(b).to_f32()).collect()
            }
            other => return Err(mismatch(name, "F16 or F32", other)),
        };
        // Anything larger would turn into infinity on the way to a GPU.
        let limit = f16::MAX.to_f32();
        match values.iter().find(|value| !(-limit..=limit).contains(value)) {
            Some(value) => Err(mismatch(name, "finite numbers within fp16's range", value)),
            None => Ok(values),
        }
    }
}

//! The weights file: safetensors, laid out as `docs/weights.md` describes.

use std::path::Path;

use bytes::Bytes;

use super::{
    Heads, LIVE_PLANES, MAX_LAYERS, Network, PolicyHead, VALUE_UNITS, ValueHead, WIDTHS,
    stored::{self, StoredLayer},
};
use crate::{
    features::plane,
    go::POINTS,
    tensors::{self, LoadError, Tensors},
};

const IDENTITY: [(&str, &[&str]); 3] =
    [("format", &["hayago"]), ("format_version", &["1", "2"]), ("input_encoding", &["alphago-49"])];

static EMBEDDED: &[u8] = include_bytes!("../../weights/small.safetensors");
/// The default of releases 0.1 and 0.2, which their matches resume with.
static RETIRED: &[u8] = include_bytes!("../../weights/small-0.2.safetensors");

impl LoadError {
    pub(super) fn check_tower(filters: usize, layers: usize) -> Result<(), Self> {
        if !WIDTHS.contains(&filters) {
            return Err(LoadError::mismatch("filters", format!("one of {WIDTHS:?}"), filters));
        }
        if !(1..=MAX_LAYERS).contains(&layers) {
            return Err(LoadError::mismatch("layers", format!("1 to {MAX_LAYERS}"), layers));
        }
        Ok(())
    }
}

impl Network {
    /// The default network, which is part of the binary.
    pub fn embedded() -> Result<Self, LoadError> {
        Self::from_kept(EMBEDDED.into())
    }

    /// An earlier release's default network, if it has one of these CRC-32s.
    pub fn retired(checksums: &[u32]) -> Result<Option<Self>, LoadError> {
        let is_wanted = !checksums.is_empty() && checksums.contains(&crc32fast::hash(RETIRED));
        is_wanted.then(|| Self::from_kept(RETIRED.into())).transpose()
    }

    /// Maps a weights file and checks all of it.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        tensors::with_mapped(path, Self::from_bytes)
    }

    /// Checks and reads the bytes of a weights file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        // Some other file, of any size, is refused before it is copied.
        Tensors::open(bytes, &IDENTITY)?;
        Self::from_kept(stored::keep(bytes)?)
    }

    fn from_kept(file: Bytes) -> Result<Self, LoadError> {
        Reader(Tensors::open(&file, &IDENTITY)?).network(file.clone())
    }
}

struct Reader<'a>(Tensors<'a>);

impl Reader<'_> {
    fn network(mut self, file: Bytes) -> Result<Network, LoadError> {
        let layers = (0..).take_while(|index| self.0.has(&format!("tower.{index}.weight"))).count();
        let first = self.0.take("tower.0.weight")?;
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
            .0
            .has("tower.0.scale")
            .then(|| (0..layers).map(|index| self.scales(index, filters)).collect())
            .transpose()?;
        let policy = self.0.has("policy.weight").then(|| self.policy(filters)).transpose()?;
        let value = self.0.has("value.plane.weight").then(|| self.value(filters)).transpose()?;
        self.0.finish("only those of a tower and its heads")?;
        if policy.is_none() && value.is_none() {
            return Err(LoadError::mismatch(
                "heads",
                "a policy head, a value head or both",
                "none",
            ));
        }
        Ok(Network {
            layers: tower,
            tower: Default::default(),
            heads: Heads { policy, value },
            activation_scales,
            int8_checked: self.0.entry("int8_check") == Some("passed"),
            checksum: crc32fast::hash(&file),
            file,
        })
    }

    fn convolution(&mut self, index: usize, shape: [usize; 4]) -> Result<StoredLayer, LoadError> {
        let [filters, _, side, _] = shape;
        let weights = self.0.numbers(&format!("tower.{index}.weight"), &shape)?;
        let bias = self.0.floats(&format!("tower.{index}.bias"), &[filters])?;
        Ok(StoredLayer { side, weights, bias })
    }

    fn scales(&mut self, index: usize, filters: usize) -> Result<Vec<f32>, LoadError> {
        let name = format!("tower.{index}.scale");
        let scales = self.0.floats(&name, &[filters])?;
        match scales.iter().find(|&&scale| scale < 1e-12) {
            Some(scale) => Err(LoadError::mismatch(&name, "scales of at least 1e-12", scale)),
            None => Ok(scales),
        }
    }

    fn policy(&mut self, filters: usize) -> Result<PolicyHead, LoadError> {
        let plane = self.0.floats("policy.weight", &[filters])?;
        Ok(PolicyHead { plane, bias: self.0.floats("policy.bias", &[POINTS])? })
    }

    fn value(&mut self, filters: usize) -> Result<ValueHead, LoadError> {
        let weights = self.0.numbers("value.hidden.weight", &[VALUE_UNITS, POINTS + 1])?;
        // A dense layer is a convolution of one tap.
        let bias = self.0.floats("value.hidden.bias", &[VALUE_UNITS])?;
        let hidden = StoredLayer { side: 1, weights, bias }.floats(self.0.bytes);
        let has_own_plane = self.0.has("value.ownership.weight");
        let mut plane = |name| -> Result<_, LoadError> {
            let weight = self.0.floats(&format!("value.{name}.weight"), &[1, filters])?;
            Ok((weight, self.0.floats(&format!("value.{name}.bias"), &[1])?[0]))
        };
        let ownership = plane(if has_own_plane { "ownership" } else { "plane" })?;
        let (plane, plane_bias) = plane("plane")?;
        Ok(ValueHead {
            plane,
            plane_bias,
            ownership,
            hidden: hidden.weights,
            hidden_bias: hidden.bias,
            output: self.0.floats("value.output.weight", &[1, VALUE_UNITS])?,
            output_bias: self.0.floats("value.output.bias", &[1])?[0],
        })
    }
}

//! The weights file: safetensors, laid out as `docs/weights.md` describes.

use std::path::Path;

use super::{
    Convolution, Heads, LIVE_PLANES, MAX_LAYERS, Network, PolicyHead, VALUE_UNITS, ValueHead,
    WIDTHS,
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
        Self::from_bytes(EMBEDDED)
    }

    /// An earlier release's default network, if it has one of these CRC-32s.
    pub fn retired(checksums: &[u32]) -> Result<Option<Self>, LoadError> {
        let is_wanted = !checksums.is_empty() && checksums.contains(&crc32fast::hash(RETIRED));
        is_wanted.then(|| Self::from_bytes(RETIRED)).transpose()
    }

    /// Maps a weights file and checks all of it.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        tensors::with_mapped(path, Self::from_bytes)
    }

    /// Checks and reads the bytes of a weights file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let file = Tensors::open(bytes, &IDENTITY)?;
        let int8_checked = file.entry("int8_check") == Some("passed");
        Ok(Self { int8_checked, checksum: crc32fast::hash(bytes), ..Reader(file).network()? })
    }
}

struct Reader<'a>(Tensors<'a>);

impl Reader<'_> {
    fn network(mut self) -> Result<Network, LoadError> {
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
            tower,
            heads: Heads { policy, value },
            activation_scales,
            int8_checked: false,
            checksum: 0,
        })
    }

    fn convolution(&mut self, index: usize, shape: [usize; 4]) -> Result<Convolution, LoadError> {
        let [filters, stored_inputs, side, _] = shape;
        let stored = self.0.floats(&format!("tower.{index}.weight"), &shape)?;
        let (inputs, taps) = (if index == 0 { LIVE_PLANES } else { filters }, side * side);
        let mut weights = vec![0.0; taps * inputs * filters];
        for input in 0..inputs {
            let moved = index == 0 && input == plane::ZEROS as usize;
            let source = if moved { plane::BLACK_TO_MOVE as usize } else { input };
            for tap in (0..taps).filter(|_| source < stored_inputs) {
                let row = &mut weights[(tap * inputs + input) * filters..][..filters];
                for (weight, filter) in
                    row.iter_mut().zip(stored.chunks_exact(stored_inputs * taps))
                {
                    *weight = filter[source * taps + tap];
                }
            }
        }
        let bias = self.0.floats(&format!("tower.{index}.bias"), &[filters])?;
        Ok(Convolution { side, inputs, weights, bias })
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
        let hidden = self.0.floats("value.hidden.weight", &[VALUE_UNITS, POINTS + 1])?;
        let column = |input| hidden.iter().skip(input).step_by(POINTS + 1).copied();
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
            hidden: (0..=POINTS).flat_map(column).collect(),
            hidden_bias: self.0.floats("value.hidden.bias", &[VALUE_UNITS])?,
            output: self.0.floats("value.output.weight", &[1, VALUE_UNITS])?,
            output_bias: self.0.floats("value.output.bias", &[1])?[0],
        })
    }
}

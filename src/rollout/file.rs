//! The patterns file: safetensors, laid out as `docs/rollouts.md` describes.

use std::path::Path;

use half::f16;
use safetensors::{Dtype, tensor::TensorView};

use super::{
    Linear, Patterns,
    shape::{DIAMOND, Response, SQUARE},
    vocabulary::Keys,
};
use crate::tensors::{self, LoadError, Tensors};

const IDENTITY: [(&str, &[&str]); 2] =
    [("format", &["hayago-patterns"]), ("format_version", &["1"])];
/// In each list: thirty times what training keeps.
const MOST_KEYS: usize = 1 << 20;
/// Trained weights stay within about 10. A rollout could not draw a move from much larger ones.
const LARGEST_WEIGHT: f32 = 30.0;

static EMBEDDED: &[u8] = include_bytes!("../../weights/patterns.safetensors");

fn keys(file: &mut Tensors, name: &str, fits: impl Fn(u64) -> bool) -> Result<Vec<u64>, LoadError> {
    let view = file.take(name)?;
    if view.dtype() != Dtype::U64 || !matches!(view.shape(), [0..=MOST_KEYS]) {
        let found = format!("{} {:?}", view.dtype(), view.shape());
        return Err(LoadError::mismatch(name, format!("a list of up to {MOST_KEYS} U64"), found));
    }
    let keys: Vec<u64> =
        view.data().as_chunks().0.iter().map(|&at| u64::from_le_bytes(at)).collect();
    if !keys.is_sorted_by(|a, b| a < b) || !keys.iter().all(|&key| fits(key)) {
        return Err(LoadError::mismatch(name, "patterns in ascending order", "other numbers"));
    }
    Ok(keys)
}

fn weights(file: &mut Tensors, name: &str, count: usize) -> Result<Vec<f32>, LoadError> {
    let weights = file.floats(name, &[count])?;
    match weights.iter().find(|weight| weight.abs() > LARGEST_WEIGHT) {
        Some(weight) => Err(LoadError::mismatch(name, format!("up to {LARGEST_WEIGHT}"), weight)),
        None => Ok(weights),
    }
}

impl Patterns {
    /// The default patterns, which are part of the binary.
    pub fn embedded() -> Result<Self, LoadError> {
        Self::from_bytes(EMBEDDED)
    }

    /// Reads a patterns file and checks all of it.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        tensors::with_mapped(path, Self::from_bytes)
    }

    /// Checks and reads the bytes of a patterns file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut file = Tensors::open(bytes, &IDENTITY)?;
        let is_response = |Response { diamond, reply }| diamond < DIAMOND.limit() && reply < 13;
        let keys = Keys {
            squares: keys(&mut file, "squares", |key| key < SQUARE.limit())?,
            responses: keys(&mut file, "responses", |key| is_response(Response::from_key(key)))?,
            diamonds: keys(&mut file, "diamonds", |key| key < DIAMOND.limit())?,
        };
        let rollout = weights(&mut file, "rollout", keys.features(Linear::Rollout))?;
        let tree = weights(&mut file, "tree", keys.features(Linear::Tree))?;
        file.finish("only patterns and their weights")?;
        Ok(Self::new(keys, rollout, tree, crc32fast::hash(bytes)))
    }

    /// The bytes of their file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, safetensors::SafeTensorError> {
        let Keys { squares, responses, diamonds } = &self.vocabulary.keys;
        let lists = [("squares", squares), ("responses", responses), ("diamonds", diamonds)].map(
            |(name, keys)| {
                (name, Dtype::U64, keys.iter().flat_map(|key| key.to_le_bytes()).collect())
            },
        );
        let rounded = |&weight: &f32| {
            f16::from_f32(weight.clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT)).to_le_bytes()
        };
        let weights = [("rollout", &self.rollout), ("tree", &self.tree)]
            .map(|(name, weights)| (name, Dtype::F16, weights.iter().flat_map(rounded).collect()));
        let tensors: Vec<(_, _, Vec<u8>)> = lists.into_iter().chain(weights).collect();
        let views = tensors.iter().map(|(name, dtype, bytes)| {
            Ok((name, TensorView::new(*dtype, vec![8 * bytes.len() / dtype.bitsize()], bytes)?))
        });
        let identity = IDENTITY.map(|(key, value)| (key.into(), value[0].into())).into();
        safetensors::serialize(
            views.collect::<Result<Vec<_>, safetensors::SafeTensorError>>()?,
            Some(identity),
        )
    }
}

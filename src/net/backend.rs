//! The contract between back ends and their users. A back end knows no Go.

use std::fmt;

use bytemuck::{Pod, Zeroable};

use super::Span;
use crate::{
    features::{self, Planes, Symmetry},
    go::{Game, POINTS},
};

/// The most positions in one batch.
pub const MAX_BATCH: usize = 4096;

/// One position for a back end. `kernels/board.cuh` declares the same layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Input {
    /// The packed planes. Bit 47 and the bits above 48 are ignored.
    pub planes: Planes,
    /// The komi in the mover's favour: negative when Black is to move.
    pub komi: f32,
    padding: u32,
}

impl Input {
    /// `komi` counts in the mover's favour; see [`Color::komi`](crate::go::Color::komi).
    pub fn new(planes: Planes, komi: f32) -> Self {
        Self { planes, komi, padding: 0 }
    }

    /// From all that White receives in the count. Plane 48 says whose turn it is.
    pub fn with_komi(planes: Planes, white_bonus: f32) -> Result<Self, String> {
        // A komi, and as much again for a handicap.
        const MOST: f32 = 2.0 * POINTS as f32;
        if (-MOST..=MOST).contains(&white_bonus) {
            Ok(Self::new(planes, features::to_move(&planes).komi(white_bonus)))
        } else {
            Err(format!("komi {white_bonus} is not from -{MOST} to {MOST}"))
        }
    }

    /// The same position under a symmetry.
    pub fn turned(&self, symmetry: Symmetry) -> Self {
        Self::new(symmetry.apply(&self.planes), self.komi)
    }

    /// The inverse of [`Input::with_komi`].
    pub fn white_bonus(&self) -> f32 {
        features::to_move(&self.planes).komi(self.komi)
    }

    /// A game's current position.
    pub fn of(game: &Game) -> Self {
        let komi = game.position().to_move().komi(game.white_bonus());
        Self::new(features::encode(game.position(), game.legal_points()), komi)
    }
}

/// A back end's answer. A head that the network lacks gives zeros.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Output {
    /// Probabilities that sum to 1 over the legal points; all zero if there is none.
    pub policy: [f32; POINTS],
    /// The mover's expected result, from -1 to 1.
    pub value: f32,
}

const _: () = assert!(size_of::<Input>() == 2896 && size_of::<Output>() == 1448);

impl Output {
    /// The mean of the outputs for one input [turned](Input::turned) in several ways.
    pub fn mean<'a>(outputs: impl ExactSizeIterator<Item = (Symmetry, &'a Self)>) -> Self {
        let (mut mean, count) = (Self::zeroed(), outputs.len() as f32);
        for (symmetry, output) in outputs {
            let policy = symmetry.inverse().apply(&output.policy);
            mean.policy.iter_mut().zip(policy).for_each(|(sum, each)| *sum += each / count);
            mean.value += output.value / count;
        }
        mean
    }

    /// The index of the likeliest point; the first, if several tie.
    pub fn top_move(&self) -> usize {
        (1..POINTS).fold(0, |best, at| if self.policy[at] > self.policy[best] { at } else { best })
    }

    /// Whether the value and every probability are this close to `other`'s. NaN is close to
    /// nothing.
    pub fn is_within(&self, other: &Self, tolerance: f32) -> bool {
        let mut pairs = self.policy.iter().zip(&other.policy).chain([(&self.value, &other.value)]);
        pairs.all(|(a, b)| (a - b).abs() <= tolerance)
    }

    /// Whether it holds no NaN and no infinity.
    pub fn is_finite(&self) -> bool {
        // Without an early exit, so that it is vectorised.
        self.policy.iter().fold(self.value.is_finite(), |all, each| all & each.is_finite())
    }
}

/// The arithmetic of the tower. The heads always sum in f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// 8-bit weights and activations with exact sums: the same tower on every back end.
    Int8,
    /// 16-bit weights and activations with 32-bit sums. CUDA only.
    Fp16,
    /// CPU only.
    Fp32,
}

impl Precision {
    /// Reads a name, of which `auto` is none.
    pub fn parse(name: &str) -> Result<Option<Self>, String> {
        match name {
            "auto" => Ok(None),
            "int8" => Ok(Some(Self::Int8)),
            "fp16" => Ok(Some(Self::Fp16)),
            "fp32" => Ok(Some(Self::Fp32)),
            _ => Err(format!("the precision {name:?} is not auto, int8, fp16 or fp32")),
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Int8 => "int8",
            Self::Fp16 => "fp16",
            Self::Fp32 => "fp32",
        })
    }
}

/// What a back end is, and how to keep it busy.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Capabilities {
    /// `cpu`, `cuda` or `server`.
    pub backend: &'static str,
    /// The hardware, in words.
    pub device: String,
    /// The kernel's name.
    pub kernel: &'static str,
    /// The tower's arithmetic.
    pub precision: Precision,
    /// The smallest batch that reaches full speed when `lanes` of them are in flight.
    pub batch: usize,
    /// Batches worth having in flight.
    pub lanes: usize,
    /// Whether it computes on hardware of its own. If not, a lane is one thread's worth of work.
    #[serde(skip)]
    pub has_own_hardware: bool,
    /// The batch that reaches full speed for a single caller.
    pub bulk_batch: usize,
}

impl fmt::Display for Capabilities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}), {}, kernel {}", self.backend, self.device, self.precision, self.kernel)
    }
}

/// A back end could not be opened, or failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BackendError(pub String);

/// A network loaded onto some hardware.
pub trait Backend: Send + Sync {
    /// What it is, and how to keep it busy.
    fn capabilities(&self) -> &Capabilities;

    /// Buffers for one batch at a time, of up to `capacity` positions: 1 to [`MAX_BATCH`].
    fn lane(&self, capacity: usize) -> Result<Box<dyn Lane>, BackendError>;

    /// The operations a second that the hardware in a [`Lane::trace`] could do, if that is known.
    fn peak_operations(&self) -> Option<f64> {
        None
    }
}

/// One batch's buffers: fill, submit, collect, and again. Lanes run independently, so filling one
/// overlaps with computing another. A result depends on nothing but its own input.
pub trait Lane: Send {
    /// The buffer to fill. It waits for a batch that is still in flight.
    fn inputs(&mut self) -> Result<&mut [Input], BackendError>;

    /// Starts on the first `count` inputs, and does not wait.
    fn submit(&mut self, count: usize) -> Result<(), BackendError>;

    /// Whether other hardware is still at work on the submitted batch.
    fn is_running(&self) -> bool {
        false
    }

    /// Waits for the submitted batch. The calling thread may do the work.
    fn collect(&mut self) -> Result<&[Output], BackendError>;

    /// Both at once, for a caller with nothing to do meanwhile.
    fn run(&mut self, count: usize) -> Result<&[Output], BackendError> {
        self.submit(count)?;
        self.collect()
    }

    /// The last layer of the collected batch as `[position][point][filter]`, for checking kernels.
    /// An int8 tower gives its bytes, unscaled.
    fn tower(&mut self) -> Result<Vec<f32>, BackendError>;

    /// Runs the first `count` inputs, and times each step.
    fn trace(&mut self, _count: usize) -> Result<Vec<Span>, BackendError> {
        Err(BackendError("this back end cannot be profiled".into()))
    }

    /// Runs one batch, and returns its outputs and its [`Lane::tower`].
    fn inspect(&mut self, inputs: &[Input]) -> Result<(Vec<Output>, Vec<f32>), BackendError> {
        self.inputs()?.iter_mut().zip(inputs).for_each(|(slot, input)| *slot = *input);
        Ok((self.run(inputs.len())?.to_vec(), self.tower()?))
    }
}

impl BackendError {
    /// Checks that a batch of `count` lies between 1 and `capacity`.
    pub(crate) fn check_batch(count: usize, capacity: usize) -> Result<(), Self> {
        if (1..=capacity).contains(&count) {
            Ok(())
        } else {
            Err(Self(format!("a batch of {count} is not between 1 and {capacity}")))
        }
    }
}

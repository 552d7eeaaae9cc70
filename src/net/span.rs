//! Where one batch's time goes.

/// What a [`Span`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SpanKind {
    /// Between the host and the GPU.
    Copy,
    /// One launch, or one step on the CPU.
    Kernel,
    /// A part of the kernel before it.
    FusedLayer,
}

/// What a GPU kernel takes of a multiprocessor.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Resources {
    /// For each thread, at launch.
    pub registers: usize,
    /// For each block.
    pub shared_bytes: usize,
    /// The share of a multiprocessor's threads that can be resident.
    pub occupancy: f64,
}

/// One step of a batch.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Span {
    /// For people.
    pub name: String,
    /// What it is.
    pub kind: SpanKind,
    /// How long it took.
    pub seconds: f64,
    /// What a plain convolution would do for the same result; 0 for the other steps.
    pub operations: f64,
    /// For a GPU kernel.
    pub resources: Option<Resources>,
}

impl Span {
    pub(crate) fn new(name: impl Into<String>, kind: SpanKind) -> Self {
        Self { name: name.into(), kind, seconds: 0.0, operations: 0.0, resources: None }
    }

    pub(crate) fn layer_name(index: usize) -> String {
        format!("layer {} {}", index + 1, if index == 0 { "5x5" } else { "3x3" })
    }
}

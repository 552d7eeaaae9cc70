//! Memory aligned to cache lines: a 64-byte load that straddles two costs double.

use std::time::Instant;

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

#[derive(Default)]
pub(super) struct Buffer(Vec<Line>);

impl Buffer {
    #[cfg(target_arch = "x86_64")]
    pub fn from_slice<T: Pod>(values: &[T]) -> Self {
        let mut buffer = Self::default();
        buffer.take(values.len()).copy_from_slice(values);
        buffer
    }

    /// Room for `count` values, holding whatever was last there.
    pub fn take<T: Pod>(&mut self, count: usize) -> &mut [T] {
        let lines = (count * size_of::<T>()).div_ceil(size_of::<Line>());
        if self.0.len() < lines {
            self.0.resize(lines, Line::zeroed());
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..count]
    }

    pub fn view<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

/// A thread's working memory. No kernel relies on what an earlier call left in it.
#[derive(Default)]
pub(super) struct Scratch {
    pub stem: Buffer,
    /// The layer as f32, `[position][point][filter]`.
    pub activations: Buffer,
    /// Two int8 layers.
    #[cfg(target_arch = "x86_64")]
    pub bytes: Buffer,
    /// Winograd's transformed inputs, and its products.
    pub work: [Buffer; 2],
    /// When each layer of the last pass ended; a tower notes all but its last.
    pub layer_ends: Vec<Instant>,
}

//! Checked reading of the safetensors files that hold networks and patterns.

use std::{collections::BTreeSet, fs::File, ops::Range, path::Path};

use half::{f16, slice::HalfFloatSliceExt};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use crate::simd::with_widest;

const _: () = assert!(cfg!(target_endian = "little"), "tensors are copied as they are");

/// Why a file of weights or patterns is refused.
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

impl LoadError {
    pub(crate) fn mismatch(what: &str, expected: impl ToString, found: impl ToString) -> Self {
        Self::Mismatch {
            what: what.into(),
            expected: expected.to_string(),
            found: found.to_string(),
        }
    }
}

/// Maps a file, so that a large wrong one is refused without being read.
pub(crate) fn with_mapped<T>(
    path: &Path,
    read: impl FnOnce(&[u8]) -> Result<T, LoadError>,
) -> Result<T, LoadError> {
    let file = File::open(path)?;
    if !file.metadata()?.is_file() {
        return Err(LoadError::mismatch("weights", "a file", "a folder or a pipe"));
    }
    // SAFETY: the map is only read, and is dropped before this returns. The training tools
    // replace a file by renaming, which leaves a mapped one untouched.
    #[allow(unsafe_code)]
    let map = unsafe { memmap2::Mmap::map(&file)? };
    read(&map)
}

/// Where a tensor of floats lies in its file.
#[derive(Clone, Debug)]
pub(crate) struct Numbers {
    pub bytes: Range<usize>,
    pub is_half: bool,
}

impl Numbers {
    pub fn count(&self) -> usize {
        self.bytes.len() / if self.is_half { 2 } else { 4 }
    }

    /// Fills `values` from number `first` on. A file need not be aligned.
    #[inline(always)]
    pub fn decode(&self, file: &[u8], first: usize, values: &mut [f32]) {
        let (bytes, count) = (&file[self.bytes.clone()], values.len());
        if self.is_half {
            bytemuck::pod_collect_to_vec::<_, f16>(&bytes[2 * first..][..2 * count])
                .convert_to_f32_slice(values);
        } else {
            bytemuck::cast_slice_mut(values).copy_from_slice(&bytes[4 * first..][..4 * count]);
        }
    }

    /// Whether none would be a NaN or an infinity on a GPU. It has no early exit, so that it is
    /// vectorised.
    #[inline(always)]
    fn all_fit(&self, file: &[u8]) -> bool {
        let bytes = &file[self.bytes.clone()];
        if self.is_half {
            let halves = bytes.as_chunks().0.iter();
            halves.fold(true, |all, &each| all & f16::from_le_bytes(each).is_finite())
        } else {
            bytes.as_chunks().0.iter().fold(true, |all, &each| all & fits(f32::from_le_bytes(each)))
        }
    }

    fn all(&self, file: &[u8]) -> Vec<f32> {
        let mut values = vec![0.0; self.count()];
        self.decode(file, 0, &mut values);
        values
    }
}

#[inline(always)]
fn fits(value: f32) -> bool {
    value.abs() <= f16::MAX.to_f32_const()
}

/// A file's tensors, each of which must be read.
pub(crate) struct Tensors<'a> {
    pub bytes: &'a [u8],
    file: SafeTensors<'a>,
    header: safetensors::tensor::Metadata,
    unread: BTreeSet<String>,
}

impl<'a> Tensors<'a> {
    /// Refuses a file whose metadata does not have one of the values for each key of `identity`.
    pub fn open(bytes: &'a [u8], identity: &[(&str, &[&str])]) -> Result<Self, LoadError> {
        let container = |cause: safetensors::SafeTensorError| LoadError::Container {
            size: bytes.len(),
            start: bytes[..bytes.len().min(12)].escape_ascii().to_string(),
            cause: cause.to_string(),
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(container)?;
        let file = SafeTensors::deserialize(bytes).map_err(container)?;
        let unread = file.names().into_iter().map(String::from).collect();
        let tensors = Self { bytes, file, header, unread };
        for &(key, expected) in identity {
            if !tensors.entry(key).is_some_and(|found| expected.contains(&found)) {
                let expected: Vec<_> = expected.iter().map(|each| format!("{each:?}")).collect();
                let found = tensors.entry(key).map_or("none".into(), |found| format!("{found:?}"));
                return Err(LoadError::mismatch(key, expected.join(" or "), found));
            }
        }
        Ok(tensors)
    }

    /// One entry of the metadata.
    pub fn entry(&self, key: &str) -> Option<&str> {
        self.header.metadata().as_ref()?.get(key).map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.unread.contains(name)
    }

    pub fn take(&mut self, name: &str) -> Result<TensorView<'a>, LoadError> {
        self.unread.remove(name);
        self.file.tensor(name).map_err(|_| LoadError::mismatch(name, "a tensor", "none"))
    }

    pub fn floats(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, LoadError> {
        Ok(self.numbers(name, shape)?.all(self.bytes))
    }

    /// Checks a tensor of floats, and leaves it where it is.
    pub fn numbers(&mut self, name: &str, shape: &[usize]) -> Result<Numbers, LoadError> {
        let view = self.take(name)?;
        if view.shape() != shape {
            let found = format!("{:?}", view.shape());
            return Err(LoadError::mismatch(name, format!("shape {shape:?}"), found));
        }
        let is_half = match view.dtype() {
            Dtype::F32 => false,
            Dtype::F16 => true,
            other => return Err(LoadError::mismatch(name, "F16 or F32", other)),
        };
        let bytes = self.bytes.subslice_range(view.data()).expect("a tensor lies in its file");
        let numbers = Numbers { bytes: bytes.into(), is_half };
        if with_widest(
            #[inline(always)]
            || numbers.all_fit(self.bytes),
        ) {
            return Ok(numbers);
        }
        let found = numbers.all(self.bytes).into_iter().find(|&value| !fits(value));
        let expected = "finite numbers within fp16's range";
        Err(LoadError::mismatch(name, expected, found.unwrap_or(f32::NAN)))
    }

    /// Refuses a tensor that nothing has asked for.
    pub fn finish(&self, expected: &str) -> Result<(), LoadError> {
        let stray = |name| Err(LoadError::mismatch("tensors", expected, format!("{name:?}")));
        self.unread.first().map_or(Ok(()), stray)
    }
}

//! Opening a model, and asking what it is.

use std::ffi::{CString, c_char};

use super::boundary::{HayagoStatus, create, fill, guard, invalid, required, text};
use crate::{Config, Model, net::Precision};

/// A network on its hardware. Any number of threads may use it at once, and their positions are
/// batched together.
pub struct HayagoModel {
    pub(super) model: Model,
    /// The back end, the device and the precision.
    names: [CString; 3],
}

/// What to load, and where to run it. All zeros is the embedded network on the best hardware.
#[repr(C)]
pub struct HayagoConfig {
    /// The path of a weights file, or NULL.
    pub weights: *const c_char,
    /// "auto", "cuda", "cpu", the http:// URL of a `hayago serve`, or NULL.
    pub backend: *const c_char,
    /// "auto", "int8", "fp16", "fp32" or NULL.
    pub precision: *const c_char,
    /// The cores to use; 0 for all.
    pub threads: u32,
}

/// What a model is, and how to keep it busy. Its strings last as long as the model.
#[repr(C)]
pub struct HayagoCapabilities {
    /// "cpu", "cuda" or "server".
    pub backend: *const c_char,
    /// The hardware, in words.
    pub device: *const c_char,
    /// "int8", "fp16" or "fp32".
    pub precision: *const c_char,
    /// The positions to have in flight for full speed, in one call or in several.
    pub best_batch: usize,
    /// The tower's width.
    pub filters: u32,
    /// Its depth.
    pub layers: u32,
    /// Without this head, every policy is zeros.
    pub has_policy: bool,
    /// Without this head, every value is zero.
    pub has_value: bool,
}

/// Opens a model. `config` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_open(
    config: Option<&HayagoConfig>,
    out: *mut *mut HayagoModel,
) -> HayagoStatus {
    let open = || {
        let mut chosen = Config::default();
        if let Some(config) = config {
            // SAFETY: the header demands strings or NULL.
            let read = |field, name| unsafe { text(field, name) };
            let (backend, precision) =
                (read(config.backend, "backend")?, read(config.precision, "precision")?);
            chosen.weights = read(config.weights, "weights")?.map(Into::into);
            chosen.backend = backend.unwrap_or("auto").parse().map_err(invalid)?;
            chosen.precision = Precision::parse(precision.unwrap_or("auto")).map_err(invalid)?;
            chosen.threads = config.threads as usize;
        }
        let model = Model::open(&chosen)?;
        let found = model.capabilities();
        let names = [found.backend, &found.device, &found.precision.to_string()];
        Ok(HayagoModel { names: names.map(|name| CString::new(name).unwrap_or_default()), model })
    };
    // SAFETY: the header demands that `out` may be written.
    unsafe { create(out, open) }
}

/// Finishes what was submitted, and frees the model. No other call may be using it.
#[unsafe(no_mangle)]
pub extern "C" fn hayago_close(model: Option<Box<HayagoModel>>) {
    guard(|| {
        drop(model);
        Ok(())
    });
}

/// Describes a model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_capabilities(
    model: Option<&HayagoModel>,
    out: *mut HayagoCapabilities,
) -> HayagoStatus {
    guard(|| {
        let HayagoModel { model, names } = required(model, "model")?;
        let ([backend, device, precision], network) =
            (names.each_ref().map(|name| name.as_ptr()), model.summary());
        let capabilities = HayagoCapabilities {
            backend,
            device,
            precision,
            best_batch: model.capabilities().bulk_batch,
            filters: network.filters as u32,
            layers: network.layers as u32,
            has_policy: network.has_policy,
            has_value: network.has_value,
        };
        // SAFETY: the header demands that `out` may be written.
        unsafe { fill(out, [capabilities].into_iter()) };
        Ok(())
    })
}

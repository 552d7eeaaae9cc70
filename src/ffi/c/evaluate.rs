//! Evaluating: in one blocking call, or by submitting and collecting.

use super::{
    boundary::{HayagoStatus, create, fill, guard, invalid, items, required},
    model::HayagoModel,
    position::HayagoPosition,
};
use crate::{Error, Input, Model, Output, Pending, features::Planes, go::Komi};

/// The most positions in one call.
pub const HAYAGO_MAX_COUNT: usize = 1048576;

/// Positions that are being evaluated. It ends in `hayago_collect` or `hayago_cancel`.
pub struct HayagoTicket(Pending);

/// # Safety
/// As for [`items`].
unsafe fn batch<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], Error> {
    match count {
        0 => Ok(&[]),
        // SAFETY: as the caller promises.
        1..=HAYAGO_MAX_COUNT => required(unsafe { items(start, count) }, name),
        _ => Err(invalid(format!("a call takes at most {HAYAGO_MAX_COUNT} positions"))),
    }
}

/// # Safety
/// `planes` holds `count` boards, and `komi` is null or holds `count` numbers.
unsafe fn from_planes(
    count: usize,
    planes: *const u64,
    komi: *const f32,
) -> Result<Vec<Input>, Error> {
    // SAFETY: as the caller promises.
    let (planes, komi) =
        unsafe { (batch(planes.cast::<Planes>(), count, "planes")?, items(komi, count)) };
    let komi = |index| komi.map_or(Komi::default().points(), |komi| komi[index]);
    let mut inputs = Vec::with_capacity(count);
    for (index, planes) in planes.iter().enumerate() {
        inputs.push(Input::with_komi(*planes, komi(index)).map_err(invalid)?);
    }
    Ok(inputs)
}

/// # Safety
/// `positions` holds `count` pointers, each null or to a position.
unsafe fn from_positions(
    count: usize,
    positions: *const *const HayagoPosition,
) -> Result<Vec<Input>, Error> {
    // SAFETY: as the caller promises. An optional reference is laid out as a pointer.
    let positions =
        unsafe { batch(positions.cast::<Option<&HayagoPosition>>(), count, "positions")? };
    positions.iter().map(|&position| Model::input(&required(position, "a position")?.0)).collect()
}

/// # Safety
/// Each of `policy` and `value` is null, or has room for these outputs'.
unsafe fn deliver(outputs: &[Output], policy: *mut f32, value: *mut f32) {
    // SAFETY: as the caller promises.
    unsafe {
        fill(policy.cast(), outputs.iter().map(|output| output.policy));
        fill(value, outputs.iter().map(|output| output.value));
    }
}

/// Evaluates `count` positions from their planes, and waits.
///
/// `planes` holds `count * HAYAGO_POINTS` words. `komi` holds the points that White receives in
/// each, or is NULL for 7.5. `policy` gets `count * HAYAGO_POINTS` probabilities, which are 0 on
/// illegal points. `value` gets `count` expected results for the side to move, from -1 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_evaluate_planes(
    model: Option<&HayagoModel>,
    count: usize,
    planes: *const u64,
    komi: *const f32,
    policy: *mut f32,
    value: *mut f32,
) -> HayagoStatus {
    // SAFETY: the header demands arrays of these sizes.
    guard(|| unsafe {
        let outputs = required(model, "model")?.model.evaluate(from_planes(count, planes, komi)?);
        outputs.map(|outputs| deliver(&outputs, policy, value))
    })
}

/// The same for `count` positions that the library keeps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_evaluate_positions(
    model: Option<&HayagoModel>,
    count: usize,
    positions: *const *const HayagoPosition,
    policy: *mut f32,
    value: *mut f32,
) -> HayagoStatus {
    // SAFETY: the header demands arrays of these sizes.
    guard(|| unsafe {
        let outputs = required(model, "model")?.model.evaluate(from_positions(count, positions)?);
        outputs.map(|outputs| deliver(&outputs, policy, value))
    })
}

/// The same for one position. It shares a batch with other threads' calls if there are any, and
/// never waits for one to fill.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_evaluate(
    model: Option<&HayagoModel>,
    position: *const HayagoPosition,
    policy: *mut f32,
    value: *mut f32,
) -> HayagoStatus {
    // SAFETY: the header demands the same of these arguments.
    unsafe { hayago_evaluate_positions(model, 1, &position, policy, value) }
}

/// Starts what `hayago_evaluate_planes` does, and does not wait. The inputs are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_submit_planes(
    model: Option<&HayagoModel>,
    count: usize,
    planes: *const u64,
    komi: *const f32,
    out: *mut *mut HayagoTicket,
) -> HayagoStatus {
    let submit = |inputs| Ok(HayagoTicket(required(model, "model")?.model.submit(inputs)));
    // SAFETY: the header demands arrays of these sizes.
    unsafe { create(out, || submit(from_planes(count, planes, komi)?)) }
}

/// Starts what `hayago_evaluate_positions` does, and does not wait. The positions may then change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_submit_positions(
    model: Option<&HayagoModel>,
    count: usize,
    positions: *const *const HayagoPosition,
    out: *mut *mut HayagoTicket,
) -> HayagoStatus {
    let submit = |inputs| Ok(HayagoTicket(required(model, "model")?.model.submit(inputs)));
    // SAFETY: the header demands an array of this size.
    unsafe { create(out, || submit(from_positions(count, positions)?)) }
}

/// Whether `hayago_collect` would return at once.
#[unsafe(no_mangle)]
pub extern "C" fn hayago_poll(ticket: Option<&HayagoTicket>) -> bool {
    ticket.is_none_or(|ticket| ticket.0.is_done())
}

/// Waits, and writes the outputs of what was submitted. It frees the ticket, even if it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_collect(
    ticket: Option<Box<HayagoTicket>>,
    policy: *mut f32,
    value: *mut f32,
) -> HayagoStatus {
    guard(|| {
        let outputs = required(ticket, "ticket")?.0.wait()?;
        // SAFETY: the header demands room for what was submitted.
        unsafe { deliver(&outputs, policy, value) };
        Ok(())
    })
}

/// Frees a ticket without waiting, and withdraws the positions that have not been started.
#[unsafe(no_mangle)]
pub extern "C" fn hayago_cancel(ticket: Option<Box<HayagoTicket>>) {
    drop(ticket);
}

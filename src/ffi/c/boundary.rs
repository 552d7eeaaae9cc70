//! Errors and pointers, on their way across.

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
    slice,
};

use crate::Error;

/// What came of a call. After any but `HAYAGO_STATUS_OK`, `hayago_last_error` says why.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub enum HayagoStatus {
    /// It succeeded.
    Ok = 0,
    /// An argument is not valid, or a move is illegal. Nothing has changed.
    Invalid = 1,
    /// A file, a GPU, a server or memory could not be had.
    Open = 2,
    /// The back end failed during an evaluation.
    Backend = 3,
    /// A fault in hayago.
    Internal = 4,
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's latest failure, in UTF-8. It lasts until the thread's next one.
#[unsafe(no_mangle)]
pub extern "C" fn hayago_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs a call's body, and lets neither an error nor a panic out.
pub(super) fn guard(body: impl FnOnce() -> Result<(), Error>) -> HayagoStatus {
    let (status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return HayagoStatus::Ok,
        Ok(Err(Error::Invalid(message))) => (HayagoStatus::Invalid, message),
        Ok(Err(Error::Open(message))) => (HayagoStatus::Open, message),
        Ok(Err(Error::Backend(error))) => (HayagoStatus::Backend, error.0),
        Err(_) => (HayagoStatus::Internal, "hayago has panicked; see standard error".into()),
    };
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

pub(super) fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}

pub(super) fn required<T>(argument: Option<T>, name: &str) -> Result<T, Error> {
    argument.ok_or_else(|| invalid(format!("{name} is NULL")))
}

/// Hands a new object to the caller, or NULL if it could not be made.
///
/// # Safety
/// `out` is null, or may be written.
pub(super) unsafe fn create<T>(
    out: *mut *mut T,
    make: impl FnOnce() -> Result<T, Error>,
) -> HayagoStatus {
    // SAFETY: as the caller promises.
    let put = |object| unsafe { fill(out, [object].into_iter()) };
    put(std::ptr::null_mut());
    guard(|| {
        required((!out.is_null()).then_some(()), "out")?;
        make().map(|object| put(Box::into_raw(Box::new(object))))
    })
}

/// # Safety
/// `start` is null, or points to `length` items that nothing changes meanwhile.
pub(super) unsafe fn items<'a, T>(start: *const T, length: usize) -> Option<&'a [T]> {
    // SAFETY: as the caller promises.
    (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, length) })
}

/// # Safety
/// `start` is null, or points to room for all of `values`.
pub(super) unsafe fn fill<T>(start: *mut T, values: impl Iterator<Item = T>) {
    for (index, value) in values.enumerate().take_while(|_| !start.is_null()) {
        // SAFETY: as the caller promises. The room may be uninitialised, so no reference is made.
        unsafe { start.add(index).write(value) };
    }
}

/// # Safety
/// `start` is null, or points to a string that ends in a zero.
pub(super) unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<Option<&'a str>, Error> {
    // SAFETY: as the caller promises.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_str());
    text.transpose().map_err(|_| invalid(format!("{name} is not UTF-8")))
}

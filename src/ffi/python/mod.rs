//! `hayago._native`. `tools/hayago/_native.pyi` documents it.

mod corpus;
mod model;
mod position;
mod training;

use std::{
    ffi::OsString,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::{
    exceptions::{PyRuntimeError, PyValueError},
    prelude::*,
};

use crate::{Error, Output, go::POINTS};

const SIGNAL_CHECKS: Duration = Duration::from_millis(50);

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, PyArray2<T>>;
type Outputs<'py> = (Matrix<'py, f32>, Vector<'py, f32>);

pyo3::create_exception!(
    hayago,
    BackendError,
    PyRuntimeError,
    "A back end could not be opened, or failed."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(cause) => value_error(cause),
            other => BackendError::new_err(other.to_string()),
        }
    }
}

fn value_error(error: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("{error:#}"))
}

/// One row for each board.
fn matrix<T: numpy::Element>(py: Python<'_>, values: Vec<T>) -> PyResult<Matrix<'_, T>> {
    let boards = values.len() / POINTS;
    values.into_pyarray(py).reshape([boards, POINTS])
}

fn arrays<'py>(py: Python<'py>, outputs: &[Output]) -> PyResult<Outputs<'py>> {
    let policies: Vec<_> = outputs.iter().map(|output| output.policy).collect();
    let values: Vec<f32> = outputs.iter().map(|output| output.value).collect();
    Ok((matrix(py, policies.into_flattened())?, values.into_pyarray(py)))
}

/// Runs long `work` without the GIL. It is given a test, for any thread to ask, that turns false on
/// Ctrl-C, which is then raised.
fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> T + Send,
) -> PyResult<T> {
    let (caller, raised) = (thread::current().id(), std::sync::OnceLock::new());
    let checked = Mutex::new(Instant::now());
    let keep_going = || {
        if thread::current().id() == caller
            && let Ok(mut checked) = checked.lock()
            && checked.elapsed() > SIGNAL_CHECKS
        {
            _ = Python::attach(|py| py.check_signals()).map_err(|error| raised.set(error));
            *checked = Instant::now();
        }
        raised.get().is_none()
    };
    let result = py.detach(|| work(&keep_going));
    raised.into_inner().map_or(Ok(result), Err)
}

#[pyfunction]
fn command_line(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::main(words))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        BackendError, command_line,
        corpus::Corpus,
        model::{Candidate, Model, Pending, SearchResult, Searcher},
        position::Position,
        training::{evaluate, self_play, turn_boards},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

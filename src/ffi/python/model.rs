//! `hayago.Model`, and its search.

use std::{path::PathBuf, sync::Mutex};

use numpy::{AllowTypeChange, PyArrayLikeDyn, PyReadonlyArray2, PyUntypedArray};
use pyo3::{exceptions::PyTypeError, prelude::*};

use super::{Outputs, SIGNAL_CHECKS, arrays, interruptible, position::Position, value_error};
use crate::{
    Config, Error, Input, Output,
    engine::Decision,
    go::{Komi, POINTS},
    net::Precision,
};

type Komis<'py> = PyArrayLikeDyn<'py, f32, AllowTypeChange>;

pub(super) fn rows(
    planes: &PyReadonlyArray2<u64>,
    mut input: impl FnMut(usize, [u64; POINTS]) -> PyResult<Input>,
) -> PyResult<Vec<Input>> {
    let planes = planes.as_array();
    if planes.ncols() != POINTS {
        return Err(value_error(format!("planes must be [n, 361], not {:?}", planes.shape())));
    }
    let (whole, mut inputs) = (planes.as_standard_layout(), Vec::with_capacity(planes.nrows()));
    for (index, row) in whole.as_slice().unwrap_or_default().as_chunks().0.iter().enumerate() {
        inputs.push(input(index, *row)?);
    }
    Ok(inputs)
}

fn inputs(batch: &Bound<PyAny>, komi: Option<Komis>) -> PyResult<Vec<Input>> {
    let wrong =
        || PyTypeError::new_err("a batch is a list of positions, or a uint64 array [n, 361]");
    if !batch.is_instance_of::<PyUntypedArray>() {
        if komi.is_some() {
            return Err(value_error("positions have their own komi"));
        }
        let positions: Vec<PyRef<Position>> = batch.extract().map_err(|_| wrong())?;
        let games: Vec<_> = positions.iter().map(|position| &position.0).collect();
        let encode = || games.into_iter().map(crate::Model::input).collect::<Result<_, _>>();
        return Ok(batch.py().detach(encode)?);
    }
    let planes: PyReadonlyArray2<u64> = batch.extract().map_err(|_| wrong())?;
    let (count, default) =
        (planes.as_array().nrows(), numpy::ndarray::arr0(Komi::default().points()).into_dyn());
    let given = komi.as_ref().map_or(default.view(), |komi| komi.as_array());
    let komi = given
        .broadcast(count)
        .ok_or_else(|| value_error(format!("komi must be one number or {count}")))?;
    rows(&planes, |index, row| Input::with_komi(row, komi[index]).map_err(value_error))
}

/// Ctrl-C leaves `pending` where it is.
fn wait(py: Python<'_>, pending: &mut Option<crate::Pending>) -> PyResult<Vec<Output>> {
    let taken = || value_error("the result has been taken already");
    let waiting = pending.as_ref().ok_or_else(taken)?;
    while !py.detach(|| waiting.is_done_within(SIGNAL_CHECKS)) {
        py.check_signals()?;
    }
    Ok(pending.take().ok_or_else(taken)?.wait().map_err(Error::from)?)
}

#[pyclass(frozen, module = "hayago")]
pub struct Model(crate::Model);

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (weights = None, *, backend = "auto", precision = "auto", threads = 0))]
    fn new(
        py: Python<'_>,
        weights: Option<PathBuf>,
        backend: &str,
        precision: &str,
        threads: usize,
    ) -> PyResult<Self> {
        let (backend, precision) = (
            backend.parse().map_err(value_error)?,
            Precision::parse(precision).map_err(value_error)?,
        );
        let config = Config { weights, backend, precision, threads, ..Config::default() };
        Ok(Self(py.detach(|| crate::Model::open(&config))?))
    }

    fn __repr__(&self) -> String {
        format!("<hayago.Model: {}; {}>", self.0.capabilities(), self.0.summary())
    }

    #[getter]
    fn backend(&self) -> &'static str {
        self.0.capabilities().backend
    }

    #[getter]
    fn precision(&self) -> String {
        self.0.capabilities().precision.to_string()
    }

    #[getter]
    fn best_batch(&self) -> usize {
        self.0.capabilities().bulk_batch
    }

    #[getter]
    fn has_policy(&self) -> bool {
        self.0.summary().has_policy
    }

    #[getter]
    fn has_value(&self) -> bool {
        self.0.summary().has_value
    }

    #[pyo3(signature = (batch, komi = None))]
    fn evaluate<'py>(
        &self,
        batch: &Bound<'py, PyAny>,
        komi: Option<Komis>,
    ) -> PyResult<Outputs<'py>> {
        let (py, inputs) = (batch.py(), inputs(batch, komi)?);
        if inputs.len() <= self.0.capabilities().batch {
            return arrays(py, &py.detach(|| self.0.evaluate(inputs))?);
        }
        let mut pending = Some(py.detach(|| self.0.submit(inputs)));
        arrays(py, &wait(py, &mut pending)?)
    }

    #[pyo3(signature = (batch, komi = None))]
    fn submit(&self, batch: &Bound<PyAny>, komi: Option<Komis>) -> PyResult<Pending> {
        let inputs = inputs(batch, komi)?;
        Ok(Pending(Some(batch.py().detach(|| self.0.submit(inputs)))))
    }

    #[pyo3(signature = (player = "visits=1600", *, seed = 0))]
    fn searcher(&self, py: Python<'_>, player: &str, seed: u64) -> PyResult<Searcher> {
        Ok(Searcher(Box::new(Mutex::new(py.detach(|| self.0.searcher(player, seed))?))))
    }
}

#[pyclass(module = "hayago")]
pub struct Pending(Option<crate::Pending>);

#[pymethods]
impl Pending {
    fn done(&self) -> bool {
        self.0.as_ref().is_none_or(crate::Pending::is_done)
    }

    fn result<'py>(&mut self, py: Python<'py>) -> PyResult<Outputs<'py>> {
        arrays(py, &wait(py, &mut self.0)?)
    }
}

#[pyclass(frozen, get_all, module = "hayago")]
#[derive(Clone)]
pub struct Candidate {
    r#move: usize,
    visits: u32,
    prior: f32,
    value: f32,
    variation: Vec<usize>,
}

#[pyclass(frozen, get_all, module = "hayago")]
pub struct SearchResult {
    r#move: Option<usize>,
    visits: u32,
    value: f32,
    candidates: Vec<Candidate>,
}

// Boxed, since a search is aligned to cache lines and Python's objects are not.
#[pyclass(frozen, module = "hayago")]
pub struct Searcher(Box<Mutex<crate::Searcher>>);

#[pymethods]
impl Searcher {
    fn search(&self, py: Python<'_>, position: &Position) -> PyResult<SearchResult> {
        let think = |keep_going: &(dyn Fn() -> bool + Sync)| -> Result<_, Error> {
            let busy = |_| Error::Invalid("the searcher is in use by another thread".into());
            let mut searcher = self.0.try_lock().map_err(busy)?;
            let (decision, report) = searcher.think(&position.0, keep_going)?;
            let candidate = |found: &crate::search::Candidate| Candidate {
                r#move: found.choice.index(),
                visits: found.visits,
                prior: found.prior,
                value: found.value,
                variation: searcher.variation(found.choice).iter().map(|at| at.index()).collect(),
            };
            Ok(SearchResult {
                r#move: if let Decision::Play(choice) = decision {
                    Some(choice.index())
                } else {
                    None
                },
                visits: report.visits,
                value: report.value,
                candidates: report.candidates.iter().map(candidate).collect(),
            })
        };
        Ok(interruptible(py, think)??)
    }
}

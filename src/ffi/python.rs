//! `hayago._native`: games, features and back ends for the training tools.
//! `tools/hayago/_native.pyi` documents it.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::{
    exceptions::{PyIndexError, PyValueError},
    prelude::*,
};
use rayon::prelude::*;

use crate::{
    corpus,
    cpu::{CpuBackend, Kernel},
    features::Symmetry,
    go::{Color, Komi, POINTS, Size},
    net::{Input, Network, Output, Precision, Quantized, Runner, reference},
    sgf,
};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, PyArray2<T>>;
type Batch<'py> = (Matrix<'py, u64>, Vector<'py, f32>, Vector<'py, i64>, Vector<'py, f32>);
type Stones = Vec<(char, String)>;

fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn no_position(index: usize) -> PyErr {
    PyIndexError::new_err(format!("there is no position {index}"))
}

/// One row for each board.
fn matrix<T: numpy::Element>(py: Python<'_>, values: Vec<T>) -> PyResult<Matrix<'_, T>> {
    let boards = values.len() / POINTS;
    values.into_pyarray(py).reshape([boards, POINTS])
}

#[pyclass(frozen, module = "hayago._native")]
struct Corpus(corpus::Corpus);

#[pymethods]
impl Corpus {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        py.detach(|| corpus::Corpus::from_files(&paths)).map(Self).map_err(value_error)
    }

    #[staticmethod]
    fn from_sgf(py: Python<'_>, text: &str) -> PyResult<Self> {
        py.detach(|| corpus::Corpus::from_text(text)).map(Self).map_err(value_error)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn skipped(&self) -> Vec<String> {
        self.0.skipped().iter().map(ToString::to_string).collect()
    }

    fn game_ends(&self) -> Vec<usize> {
        self.0.game_ends().to_vec()
    }

    fn spread(&self, limit: usize) -> Vec<usize> {
        self.0.spread(limit)
    }

    fn batch<'py>(
        &self,
        py: Python<'py>,
        indices: PyReadonlyArray1<'py, i64>,
        symmetries: PyReadonlyArray1<'py, i64>,
    ) -> PyResult<Batch<'py>> {
        let (indices, symmetries) = (indices.to_vec()?, symmetries.to_vec()?);
        if indices.len() != symmetries.len() {
            return Err(value_error("indices and symmetries differ in length"));
        }
        let mut planes = vec![0; indices.len() * POINTS];
        let fill = |((row, &index), &bits): ((&mut [u64], &i64), &i64)| {
            let sample = self.0.sample(index as usize).ok_or(index as usize)?;
            let symmetry = Symmetry::from_bits(bits as u64);
            row.copy_from_slice(&symmetry.apply(&sample.planes()));
            let result = sample.result().unwrap_or(f32::NAN);
            Ok((sample.komi(), (symmetry.image(sample.played.index()) as i64, result)))
        };
        let rows = planes.par_chunks_mut(POINTS).zip(&indices).zip(&symmetries);
        let filled: Result<(Vec<_>, (Vec<_>, Vec<_>)), _> = py.detach(|| rows.map(fill).collect());
        let (komi, (moves, results)) = filled.map_err(no_position)?;
        let planes = matrix(py, planes)?;
        Ok((planes, komi.into_pyarray(py), moves.into_pyarray(py), results.into_pyarray(py)))
    }

    fn white_bonus(&self, index: usize) -> PyResult<f32> {
        Ok(self.0.sample(index).ok_or_else(|| no_position(index))?.white_bonus)
    }

    fn history(&self, index: usize) -> PyResult<(Stones, Stones)> {
        let record = self.0.record(index).ok_or_else(|| no_position(index))?;
        let mut stones = Vec::new();
        if let Some(sgf::Step::Setup(setup)) = record.steps.first() {
            for (color, points) in [(Color::Black, setup.black), (Color::White, setup.white)] {
                stones.extend(points.iter().map(|point| (color.letter(), point.name(Size::FULL))));
            }
        }
        let moves = record.moves().map(|(color, choice)| (color.letter(), choice.name(Size::FULL)));
        Ok((stones, moves.collect()))
    }

    fn sgf(&self, index: usize, komi: f32) -> PyResult<String> {
        let record = self.0.record(index).ok_or_else(|| no_position(index))?;
        let komi = Some(Komi::new(komi).map_err(value_error)?);
        Ok(sgf::Record { komi, ..record }.to_string())
    }
}

#[pyfunction]
fn symmetry_sources(py: Python<'_>) -> PyResult<Matrix<'_, i64>> {
    let indices = std::array::from_fn(|index| index as i64);
    matrix(py, Symmetry::all().flat_map(|symmetry| symmetry.apply(&indices)).collect())
}

/// The engine's policy and value. `precision` is `reference`, `int8` or `fp32`.
#[pyfunction]
fn evaluate<'py>(
    py: Python<'py>,
    weights: PathBuf,
    planes: PyReadonlyArray2<'py, u64>,
    komi: PyReadonlyArray1<'py, f32>,
    precision: &str,
) -> PyResult<(Matrix<'py, f32>, Vector<'py, f32>)> {
    let (planes, komi) = (planes.as_array(), komi.as_array());
    if planes.dim() != (komi.len(), POINTS) {
        return Err(value_error("planes must be [n, 361] and komi [n]"));
    }
    let input = |(row, &komi)| Input::new(std::array::from_fn(|point| planes[(row, point)]), komi);
    let inputs: Vec<Input> = komi.iter().enumerate().map(input).collect();
    let outputs = py.detach(|| -> anyhow::Result<Vec<Output>> {
        let network = Network::load(&weights)?;
        let precision = match precision {
            "reference" => {
                return Ok(inputs
                    .par_iter()
                    .map(|input| reference::evaluate(&network, input))
                    .collect());
            }
            "int8" => Precision::Int8,
            "fp32" => Precision::Fp32,
            other => anyhow::bail!("{other:?} is not reference, int8 or fp32"),
        };
        let Ok(kernel) = Kernel::choose(&network, Some(precision), None) else {
            // This processor has no int8 kernel, but the file is for other machines too.
            let quantized = Quantized::new(&network)?;
            return Ok(inputs
                .par_iter()
                .map(|input| reference::int8(&quantized, input).0)
                .collect());
        };
        Ok(Runner::new(&CpuBackend::new(&network, kernel, rayon::current_num_threads())?)?
            .evaluate(&inputs)?)
    });
    let outputs = outputs.map_err(value_error)?;
    let values: Vec<f32> = outputs.iter().map(|output| output.value).collect();
    Ok((
        matrix(py, outputs.iter().flat_map(|output| output.policy).collect())?,
        values.into_pyarray(py),
    ))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Corpus, evaluate, symmetry_sources};
}

//! Recorded games, for training.

use std::{
    path::PathBuf,
    sync::{LazyLock, OnceLock},
};

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::{exceptions::PyIndexError, prelude::*};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::{Matrix, Vector, matrix, value_error};
use crate::{
    corpus::{self, Sample},
    features::Symmetry,
    go::{Color, Komi, Move, POINTS, Point, Size},
    net::LoadError,
    rollout::{Patterns, Survey},
    sgf,
};

type Batch<'py> = (Matrix<'py, u64>, Vector<'py, f32>, Vector<'py, i64>, Vector<'py, f32>);
type Stones = Vec<(char, String)>;

static PATTERNS: LazyLock<Result<Patterns, LoadError>> = LazyLock::new(Patterns::embedded);

fn no_position(index: usize) -> PyErr {
    PyIndexError::new_err(format!("there is no position {index}"))
}

#[pyclass(module = "hayago._native")]
pub struct Corpus(corpus::Corpus, Endings);

/// For each game, who owns each point: Black's rollouts less White's. They cost fifteen samples, so
/// a game gets them once, when it is first drawn.
type Endings = OnceLock<Vec<OnceLock<Box<[i8; POINTS]>>>>;
const ENDING_ROLLOUTS: usize = 2;

impl From<corpus::Corpus> for Corpus {
    fn from(games: corpus::Corpus) -> Self {
        Self(games, Endings::new())
    }
}

impl Corpus {
    fn ending(&self, number: usize, patterns: &Patterns) -> Option<&[i8; POINTS]> {
        let all = self.1.get_or_init(|| vec![OnceLock::new(); self.0.game_ends().len()]);
        let known = all.get(number)?;
        if let Some(owners) = known.get() {
            return Some(owners);
        }
        let end = self.0.last_position(number)?;
        let mut survey = Survey::new(patterns, &end);
        survey.extend_to(ENDING_ROLLOUTS, &mut Xoshiro256PlusPlus::seed_from_u64(number as u64));
        let count = |point| (ENDING_ROLLOUTS as f32 * survey.ownership(point)).round() as i8;
        let owner = |index| Point::from_index(index).map_or(0, count);
        Some(known.get_or_init(|| Box::new(std::array::from_fn(owner))))
    }
}

#[pymethods]
impl Corpus {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        py.detach(|| corpus::Corpus::from_files(&paths)).map(Self::from).map_err(value_error)
    }

    #[staticmethod]
    fn from_sgf(py: Python<'_>, text: &str) -> PyResult<Self> {
        py.detach(|| corpus::Corpus::from_text(text)).map(Self::from).map_err(value_error)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn skipped(&self) -> Vec<String> {
        self.0.skipped().iter().map(ToString::to_string).collect()
    }

    fn hold_out(&mut self, step: usize) -> Self {
        self.1.take();
        self.0.hold_out(step).into()
    }

    fn remove_games_of(&mut self, other: &Self) -> usize {
        self.1.take();
        self.0.remove_games_of(&other.0)
    }

    fn final_owners<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py, i8>> {
        let patterns = PATTERNS.as_ref().map_err(value_error)?;
        let owners = |number: usize| {
            let position = self.0.last_position(number)?;
            let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
            let statuses = Survey::until_clear(patterns, &position, &mut random).statuses();
            let [black, white] = statuses.areas(&position);
            Some(
                Size::FULL
                    .points()
                    .map(move |at| i8::from(black.contains(at)) - i8::from(white.contains(at))),
            )
        };
        let games = (0..self.0.game_ends().len()).into_par_iter();
        matrix(py, py.detach(|| games.filter_map(owners).flatten_iter().collect()))
    }

    fn later_ownership<'py>(
        &self,
        py: Python<'py>,
        indices: Vec<usize>,
        symmetries: Vec<u64>,
    ) -> PyResult<Matrix<'py, f32>> {
        let patterns = PATTERNS.as_ref().map_err(value_error)?;
        let owners = |(index, bits): (usize, u64)| {
            let number = self.0.game_ends().partition_point(|&end| end <= index);
            let scale = self.0.mover(index)?.sign() / ENDING_ROLLOUTS as f32;
            let turned = Symmetry::from_bits(bits).apply(self.ending(number, patterns)?);
            Some(turned.map(|count| scale * f32::from(count)))
        };
        let rows: Option<Vec<_>> =
            py.detach(|| indices.into_par_iter().zip(symmetries).map(owners).collect());
        matrix(py, rows.ok_or_else(|| value_error("there is no such position"))?.into_flattened())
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

    fn successors<'py>(
        &self,
        py: Python<'py>,
        indices: Vec<usize>,
        symmetries: Vec<u64>,
        moves: Vec<Vec<usize>>,
    ) -> PyResult<Matrix<'py, u64>> {
        let follow = |((index, bits), moves): ((usize, u64), Vec<usize>)| {
            let (sample, symmetry) = (self.0.sample(index)?, Symmetry::from_bits(bits));
            let after = |to: usize| {
                let choice =
                    Move::from_index(symmetry.inverse().image(Point::from_index(to)?.index()));
                let mut position = sample.position.clone();
                position.play(position.to_move(), choice).ok()?;
                Some(symmetry.apply(&Sample { position, ..sample }.planes()))
            };
            moves.into_iter().map(after).collect::<Option<Vec<_>>>()
        };
        let rows = indices.into_par_iter().zip(symmetries).zip(moves);
        let planes: Option<Vec<_>> = py.detach(|| rows.map(follow).collect());
        matrix(
            py,
            planes.ok_or_else(|| value_error("a move is not legal"))?.concat().into_flattened(),
        )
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

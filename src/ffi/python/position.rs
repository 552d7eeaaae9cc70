//! `hayago.Position`.

use std::num::NonZero;

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::{Vector, value_error};
use crate::{
    go::{self, Game, KoRule, Komi, Move, POINTS, Size},
    sgf,
};

#[derive(FromPyObject)]
enum Spelled {
    Index(i64),
    Vertex(String),
}

#[pyclass(module = "hayago")]
#[derive(Clone)]
pub struct Position(pub Game);

impl Position {
    fn each_point<'py, T: numpy::Element>(
        py: Python<'py>,
        at: impl FnMut(go::Point) -> T,
    ) -> Vector<'py, T> {
        Size::FULL.points().map(at).collect::<Vec<_>>().into_pyarray(py)
    }

    fn choice(&self, spelled: Spelled) -> PyResult<Move> {
        match spelled {
            Spelled::Index(index) if (0..=POINTS as i64).contains(&index) => {
                Ok(Move::from_index(index as usize))
            }
            Spelled::Index(index) => {
                Err(value_error(format!("move {index} is not from 0 to {POINTS}")))
            }
            Spelled::Vertex(name) => {
                Move::parse(&name, self.0.position().size()).map_err(value_error)
            }
        }
    }
}

#[pymethods]
impl Position {
    #[new]
    #[pyo3(signature = (*, size = 19, komi = None, rules = "chinese", ko = "positional", handicap = 0))]
    fn new(
        size: usize,
        komi: Option<f32>,
        rules: &str,
        ko: &str,
        handicap: usize,
    ) -> PyResult<Self> {
        let ko = <KoRule as clap::ValueEnum>::from_str(ko, true)
            .map_err(|_| value_error(format!("{ko:?} is not simple, positional or situational")))?;
        let make = || -> Result<Game, go::Error> {
            let mut game = Game::with_rules(Size::new(size)?, ko, Komi::default());
            game.set_scoring(rules.parse()?);
            game.start_with(handicap, komi.map(Komi::new).transpose()?)?;
            Ok(game)
        };
        make().map(Self).map_err(value_error)
    }

    #[staticmethod]
    #[pyo3(signature = (text, before = None))]
    fn from_sgf(text: &Bound<PyAny>, before: Option<NonZero<usize>>) -> PyResult<Self> {
        let text =
            text.extract::<&[u8]>().map(sgf::decode).or_else(|_| text.extract::<String>())?;
        let record = sgf::records(&text).next().unwrap_or(Err(sgf::Error::NoGame));
        let game = record.and_then(|record| {
            record.game_before(before.map(NonZero::get), &Game::new(Size::FULL))
        });
        game.map(Self).map_err(value_error)
    }

    fn sgf(&self) -> String {
        sgf::Record::of(&self.0).to_string()
    }

    fn copy(&self) -> Self {
        self.clone()
    }

    fn __copy__(&self) -> Self {
        self.clone()
    }

    fn __deepcopy__(&self, _memo: &Bound<PyAny>) -> Self {
        self.clone()
    }

    fn __str__(&self) -> String {
        crate::render::diagram(self.0.position())
    }

    #[pyo3(signature = (choice, /))]
    fn play(&mut self, choice: Spelled) -> PyResult<()> {
        let (choice, size) = (self.choice(choice)?, self.0.position().size());
        let played = self.0.play(self.0.position().to_move(), choice);
        played.map_err(|cause| value_error(format!("cannot play {}: {cause}", choice.name(size))))
    }

    fn undo(&mut self) -> PyResult<()> {
        self.0.undo().map(drop).ok_or_else(|| value_error("there is no move to take back"))
    }

    #[pyo3(signature = (choice, /))]
    fn name(&self, choice: Spelled) -> PyResult<String> {
        Ok(self.choice(choice)?.name(self.0.position().size()))
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.position().size().side()
    }

    #[getter]
    fn to_move(&self) -> char {
        self.0.position().to_move().letter()
    }

    #[getter]
    fn komi(&self) -> f32 {
        self.0.white_bonus()
    }

    #[getter]
    fn moves(&self) -> Vec<usize> {
        self.0.moves().iter().map(|turn| turn.1.index()).collect()
    }

    #[getter]
    fn is_over(&self) -> bool {
        self.0.position().passes() > 1
    }

    fn score(&self) -> f32 {
        self.0.score()
    }

    fn board<'py>(&self, py: Python<'py>) -> Vector<'py, i8> {
        Self::each_point(py, |point| {
            self.0.position().stone(point).map_or(0, |color| color.sign() as i8)
        })
    }

    fn legal<'py>(&self, py: Python<'py>) -> Vector<'py, bool> {
        let legal = self.0.legal_points();
        Self::each_point(py, |point| legal.contains(point))
    }

    fn planes<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, u64>> {
        Ok(crate::Model::input(&self.0)?.planes.to_vec().into_pyarray(py))
    }
}

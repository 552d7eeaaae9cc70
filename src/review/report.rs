//! What a review has found. As JSON it is `review --json`, and what the page is drawn from.

use std::collections::HashSet;

use serde::Serialize;

use crate::{
    analysis::{Estimate, Findings, Line, rounded},
    go::{Color, Game, Move},
    sgf::Record,
};

const LINES_KEPT: usize = 6;
const VARIATION_MOVES: usize = 12;
/// Of each kind.
const MOST_LISTED: usize = 10;
/// A smaller difference of win rates is mostly noise.
const LEAST_DIFFERENCE: f32 = 0.03;

/// A move that was searched. Its figures are Black's.
#[derive(Clone, Serialize)]
pub(super) struct Choice {
    /// It, and the expected play after it, as GTP vertices.
    pub variation: Vec<String>,
    #[serde(skip)]
    pub moves: Vec<Move>,
    visits: u32,
    pub prior: f64,
    pub winrate: f64,
    pub lead: f64,
}

/// One position. Its figures are Black's, and its boards run row by row from the top left.
#[derive(Serialize)]
pub(super) struct Turn {
    /// `X`, `O` or `.` for each point.
    board: String,
    #[serde(serialize_with = "letter")]
    pub mover: Color,
    /// The next move of the game.
    pub played: Option<String>,
    played_prior: Option<f64>,
    pub winrate: f64,
    pub lead: f64,
    /// Best first.
    pub choices: Vec<Choice>,
    /// The policy's own first choice.
    instinct: Option<Choice>,
    /// In thousandths.
    policy: Vec<u16>,
    /// In tenths, from 10 for Black.
    ownership: Vec<i8>,
}

fn letter<S: serde::Serializer>(color: &Color, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_char(color.letter())
}

impl Turn {
    pub fn new(
        game: &Game,
        played: Option<Move>,
        estimate: &Estimate,
        findings: &Findings,
    ) -> Self {
        let (position, sign) = (game.position(), findings.mover.sign());
        let (size, priors) = (position.size(), &findings.priors);
        let for_black = |winrate: f32| rounded(0.5 + sign * (winrate - 0.5), 4);
        let choice = |line: &Line| {
            let moves: Vec<Move> = line.variation.iter().copied().take(VARIATION_MOVES).collect();
            Choice {
                variation: moves.iter().map(|choice| choice.name(size)).collect(),
                moves,
                visits: line.visits,
                prior: rounded(line.prior, 4),
                winrate: for_black(line.winrate),
                lead: rounded(sign * line.lead, 1),
            }
        };
        let is_kept = |(order, line): &(usize, &Line)| {
            *order < LINES_KEPT || Some(line.variation[0]) == played
        };
        // The root's mean includes the moves that were tried and found wanting.
        let (winrate, lead) = findings
            .lines
            .first()
            .map_or((findings.winrate, findings.lead), |best| (best.winrate, best.lead));
        Self {
            board: size
                .points()
                .map(|at| position.stone(at).map_or('.', |color| ['X', 'O'][color as usize]))
                .collect(),
            mover: findings.mover,
            played: played.map(|played| played.name(size)),
            played_prior: played.map(|played| rounded(priors[played.index()], 4)),
            winrate: for_black(winrate),
            lead: rounded(sign * lead, 1),
            choices: findings
                .lines
                .iter()
                .enumerate()
                .filter(is_kept)
                .map(|(_, line)| choice(line))
                .collect(),
            instinct: findings.lines.iter().max_by(|a, b| a.prior.total_cmp(&b.prior)).map(choice),
            policy: size.points().map(|at| (1000.0 * priors[at.index()]).round() as u16).collect(),
            ownership: size
                .points()
                .map(|at| (10.0 * estimate.ownership[at.index()]).round() as i8)
                .collect(),
        }
    }
}

/// A position in which the search's move is better than another, for the mover.
#[derive(Serialize)]
pub(super) struct Gap {
    /// The moves before it.
    pub turn: usize,
    pub winrate: f64,
    pub points: f64,
}

/// A whole review.
#[derive(Serialize)]
pub struct Report {
    #[serde(skip)]
    pub(super) record: Record,
    black: String,
    white: String,
    details: Vec<(&'static str, String)>,
    size: usize,
    pub(super) visits: u32,
    pub(super) turns: Vec<Turn>,
    /// The file's own, each after so many moves.
    comments: Vec<(usize, String)>,
    /// Against the move that was played; the largest first.
    pub(super) mistakes: Vec<Gap>,
    /// Against the policy's first choice; the largest first.
    blind_spots: Vec<Gap>,
}

/// `other` gives a turn's rival to the best move: its name, and Black's win rate and lead after it.
fn largest_gaps<'a>(
    turns: &'a [Turn],
    other: impl Fn(usize) -> Option<(&'a str, f64, f64)>,
) -> Vec<Gap> {
    let gap = |(turn, position): (usize, &Turn)| {
        let (best, (name, winrate, lead)) = (position.choices.first()?, other(turn)?);
        let [winrate, points] = [best.winrate - winrate, best.lead - lead]
            .map(|gap| position.mover.sign() * gap as f32);
        (best.variation[0] != name && winrate >= LEAST_DIFFERENCE).then(|| Gap {
            turn,
            winrate: rounded(winrate, 4),
            points: rounded(points.max(0.0), 1),
        })
    };
    let mut gaps: Vec<Gap> = turns.iter().enumerate().filter_map(gap).collect();
    gaps.sort_by(|a, b| b.winrate.total_cmp(&a.winrate));
    // A good move that stays open for many turns is one lesson.
    let mut lessons = HashSet::new();
    gaps.retain(|gap| lessons.insert((turns[gap.turn].mover, turns[gap.turn].choices[0].moves[0])));
    gaps.truncate(MOST_LISTED);
    gaps
}

impl Report {
    pub(super) fn new(record: Record, start: &Game, visits: u32, turns: Vec<Turn>) -> Self {
        let played = |turn: usize| {
            let next = turns.get(turn + 1)?;
            Some((turns[turn].played.as_deref()?, next.winrate, next.lead))
        };
        let instinct = |turn: usize| {
            turns[turn]
                .instinct
                .as_ref()
                .map(|first| (first.variation[0].as_str(), first.winrate, first.lead))
        };
        let mut details = record.details.clone();
        details.extend(record.outcome.map(|outcome| ("RE", outcome.to_string())));
        details.extend([("KM", start.komi().to_string()), ("RU", start.scoring().to_string())]);
        Self {
            black: record.black.clone(),
            white: record.white.clone(),
            details,
            size: record.size.side(),
            visits,
            comments: record.comments.clone(),
            mistakes: largest_gaps(&turns, played),
            blind_spots: largest_gaps(&turns, instinct),
            turns,
            record,
        }
    }
}

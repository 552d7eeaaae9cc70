//! A report as a page, as SGF and in a few lines.

use super::{Report, report::Gap};
use crate::go::Outcome;

const PAGE: &str = include_str!("page.html");
const MISTAKES_IN_SUMMARY: usize = 3;

impl Report {
    /// One HTML file that loads nothing. The game's own text is only ever JSON in it, and the script
    /// only ever makes text nodes of that.
    pub fn page(&self) -> String {
        let json = serde_json::to_string(self).unwrap_or_default().replace('<', "\\u003c");
        let page = PAGE.replace("/* style */", include_str!("page.css"));
        page.replace("/* script */", include_str!("page.js")).replacen(
            "\"report\": null",
            &format!("\"report\": {json}"),
            1,
        )
    }

    fn describe(&self, &Gap { turn, winrate, points }: &Gap) -> String {
        let position = &self.turns[turn];
        format!(
            "{:?} {} loses {:.1}% and {points:.1} points; hayago prefers {}",
            position.mover,
            position.played.as_deref().unwrap_or_default(),
            100.0 * winrate,
            position.choices[0].variation[0],
        )
    }

    /// The main line, with the figures after each move and a variation at each listed mistake.
    pub fn sgf(&self) -> String {
        let mut record = self.record.clone();
        for (number, turn) in self.turns.iter().enumerate() {
            let (percent, lead) = (100.0 * turn.winrate, Outcome::Score(turn.lead as f32));
            record.comments.push((
                number,
                format!("Black wins {percent:.1}%, score {lead} ({} visits)", self.visits),
            ));
        }
        for mistake in &self.mistakes {
            let turn = &self.turns[mistake.turn];
            let colors = [turn.mover, !turn.mover].into_iter().cycle();
            record.comments.push((mistake.turn + 1, self.describe(mistake)));
            record
                .variations
                .push((mistake.turn, colors.zip(turn.choices[0].moves.clone()).collect()));
        }
        record.to_string()
    }

    /// The largest few mistakes.
    pub fn summary(&self) -> String {
        let line = |gap: &Gap| format!("\nmove {}: {}", gap.turn + 1, self.describe(gap));
        let lines: String = self.mistakes.iter().take(MISTAKES_IN_SUMMARY).map(line).collect();
        format!("reviewed {} moves at {} visits each{lines}", self.turns.len() - 1, self.visits)
    }
}

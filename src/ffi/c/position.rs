//! Games that the library keeps.

use super::{
    HAYAGO_PASS,
    boundary::{HayagoStatus, create, fill, guard, invalid, required},
};
use crate::{
    Model,
    go::{Game, KoRule, Komi, Move, Size},
};

/// A 19x19 game under Chinese rules with positional superko. Threads may read one at once, but
/// only one may use it while it changes.
pub struct HayagoPosition(pub(super) Game);

/// An empty board, with Black to move.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_position_new(
    komi: f32,
    out: *mut *mut HayagoPosition,
) -> HayagoStatus {
    let empty = |komi| HayagoPosition(Game::with_rules(Size::FULL, KoRule::default(), komi));
    // SAFETY: the header demands that `out` may be written.
    unsafe { create(out, || Komi::new(komi).map(empty).map_err(invalid)) }
}

/// A position with the same history, which is then its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_position_copy(
    position: Option<&HayagoPosition>,
    out: *mut *mut HayagoPosition,
) -> HayagoStatus {
    // SAFETY: the header demands that `out` may be written.
    unsafe { create(out, || Ok(HayagoPosition(required(position, "position")?.0.clone()))) }
}

/// Frees a position.
#[unsafe(no_mangle)]
pub extern "C" fn hayago_position_free(position: Option<Box<HayagoPosition>>) {
    drop(position);
}

/// Plays for the side to move, on point 19 * row + column or `HAYAGO_PASS`.
#[unsafe(no_mangle)]
pub extern "C" fn hayago_position_play(
    position: Option<&mut HayagoPosition>,
    point: u32,
) -> HayagoStatus {
    guard(|| {
        let game = &mut required(position, "position")?.0;
        if point > HAYAGO_PASS {
            return Err(invalid(format!("move {point} is not from 0 to {HAYAGO_PASS}")));
        }
        game.play(game.position().to_move(), Move::from_index(point as usize)).map_err(invalid)
    })
}

/// Writes `HAYAGO_POINTS` flags: where the side to move may play.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_position_legal(
    position: Option<&HayagoPosition>,
    legal: *mut bool,
) -> HayagoStatus {
    guard(|| {
        let points = required(position, "position")?.0.legal_points();
        // SAFETY: the header demands room for a board.
        unsafe { fill(legal, Size::FULL.points().map(|point| points.contains(point))) };
        Ok(())
    })
}

/// Writes `HAYAGO_POINTS` words: the packed planes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_position_planes(
    position: Option<&HayagoPosition>,
    planes: *mut u64,
) -> HayagoStatus {
    guard(|| {
        let input = Model::input(&required(position, "position")?.0)?;
        // SAFETY: the header demands room for a board.
        unsafe { fill(planes, input.planes.into_iter()) };
        Ok(())
    })
}

/// Black's lead by area after komi, with every stone counted as alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hayago_position_score(
    position: Option<&HayagoPosition>,
    lead: *mut f32,
) -> HayagoStatus {
    guard(|| {
        let score = required(position, "position")?.0.score();
        // SAFETY: the header demands that `lead` may be written.
        unsafe { fill(lead, [score].into_iter()) };
        Ok(())
    })
}

use hayago::{
    features::{self, Planes, Symmetry, plane},
    go::{Game, KoRule, Move, Point, Size},
};

use crate::support::{game_from, naive, random_game};

fn encode(game: &Game) -> Planes {
    features::encode(game.position(), game.legal_points())
}

fn has(game: &Game, vertex: &str, plane: u32) -> bool {
    encode(game)[Point::parse(vertex, Size::FULL).unwrap().index()] >> plane & 1 != 0
}

#[test]
fn every_plane_matches_its_definition_over_random_games() {
    let mut seen = 0;
    for (side, moves, games) in [(2, 30, 5), (3, 60, 10), (5, 120, 10), (9, 200, 6), (19, 500, 2)] {
        for seed in 0..games {
            random_game(side, KoRule::Positional, moves, seed, |game| {
                let (planes, expected) = (encode(game), naive::planes(game));
                for (index, (got, expected)) in planes.iter().zip(expected).enumerate() {
                    let (turn, wrong) = (game.moves().len(), got ^ expected);
                    assert_eq!(wrong, 0, "side {side} seed {seed} move {turn} point {index}");
                    seen |= got;
                }
            });
        }
    }
    assert_eq!(seen, ((1 << plane::COUNT) - 1) ^ (1 << plane::ZEROS), "a plane was never set");
}

#[test]
fn a_ladder_across_the_board_depends_on_its_breaker() {
    let shape = "AB[cp][dq][eq][do]AW[dp]";
    let open = "AB[cp][dq][eq]AW[dp]";
    assert!(has(&game_from(&format!("(;{open})")), "D5", plane::LADDER_CAPTURE));
    assert!(!has(&game_from(&format!("(;{open}AW[qd])")), "D5", plane::LADDER_CAPTURE));
    assert!(!has(&game_from(&format!("(;{shape}PL[W])")), "E4", plane::LADDER_ESCAPE));
    assert!(has(&game_from(&format!("(;{shape}AW[qd]PL[W])")), "E4", plane::LADDER_ESCAPE));
}

#[test]
fn set_up_stones_are_old_and_passes_age_stones() {
    let game = game_from("(;AB[dd];W[pp];B[];W[])");
    assert!(has(&game, "D16", plane::AGE + 7));
    assert!(has(&game, "Q4", plane::AGE + 2));
}

#[test]
fn turning_the_game_turns_the_planes() {
    let game = random_game(19, KoRule::Positional, 220, 7, |_| {});
    let mut distinct = std::collections::HashSet::new();
    for symmetry in Symmetry::all() {
        let mut turned = Game::new(Size::FULL);
        for &(color, choice) in game.moves() {
            let image = |point: Point| Move::from_index(symmetry.image(point.index()));
            turned.play(color, choice.point().map_or(Move::Pass, image)).unwrap();
        }
        assert_eq!(encode(&turned), symmetry.apply(&encode(&game)));
        assert_eq!(symmetry.inverse().apply(&encode(&turned)), encode(&game));
        distinct.insert(encode(&turned));
    }
    assert_eq!(distinct.len(), 8);
}

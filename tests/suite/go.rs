use hayago::go::{Color, Error, Game, KoRule, Move, Outcome, POINTS, Point, Size};
use rand::{RngExt, seq::IteratorRandom};

use crate::support::{
    binary::converse,
    game_from,
    gnugo::{gnugo, words},
    random_game, seeded,
};

#[test]
fn legal_moves_stones_and_liberties_agree_with_gnu_go() {
    for rule in [KoRule::Simple, KoRule::Positional, KoRule::Situational] {
        let (mut script, mut superko_bans) = (Vec::<(String, String)>::new(), 0);
        for (side, games) in [(2, 20), (3, 30), (4, 20), (5, 10), (9, 4), (13, 2), (19, 2)] {
            for seed in 0..games {
                script.push((format!("boardsize {side}"), String::new()));
                // GNU Go forgets its history after about 500 moves.
                random_game(side, rule, (8 * side * side).min(480), seed, |game| {
                    let (position, size) = (game.position(), game.position().size());
                    let names = |points: hayago::go::PointSet| {
                        points.iter().map(|point| point.name(size) + " ").collect()
                    };
                    if let Some(&(color, choice)) = game.moves().last() {
                        script
                            .push((format!("play {color:?} {}", choice.name(size)), String::new()));
                        script.push((
                            format!("list_stones {:?}", !color),
                            names(position.stones(!color)),
                        ));
                        for stone in position.stones(color).iter().step_by(9) {
                            script.push((
                                format!("countlib {}", stone.name(size)),
                                position.liberties(stone).to_string(),
                            ));
                        }
                    }
                    let (mover, legal) = (position.to_move(), game.legal_points());
                    script.push((format!("all_legal {mover:?}"), names(legal)));
                    for point in size.points() {
                        let verdict = game.check(mover, Move::Play(point));
                        assert_eq!(verdict.is_ok(), legal.contains(point));
                        superko_bans += usize::from(verdict == Err(Error::Superko));
                    }
                });
            }
        }
        let commands: Vec<&str> = script.iter().map(|line| line.0.as_str()).collect();
        let replies = converse(&mut gnugo(rule), &commands.join("\n"));
        assert_eq!(replies.len(), script.len());
        for (index, ((_, ours), theirs)) in script.iter().zip(replies).enumerate() {
            let moves =
                commands[..index].iter().rev().take_while(|line| !line.starts_with("boardsize"));
            let history = || moves.filter(|line| line.starts_with("play")).collect::<Vec<_>>();
            assert_eq!(
                words(&format!("= {ours}")),
                words(&theirs),
                "{rule:?} {} {:?}",
                commands[index],
                history()
            );
        }
        assert_eq!(superko_bans > 0, rule != KoRule::Simple);
    }
}

#[test]
fn undo_restores_every_earlier_state() {
    let state = |game: &Game| {
        let position = game.position();
        (position.as_setup(), position.to_move(), position.recent_moves(), game.legal_points())
    };
    for (side, rule) in [(3, KoRule::Positional), (3, KoRule::Situational), (9, KoRule::Simple)] {
        let mut states = Vec::new();
        let mut game = random_game(side, rule, 200, 3, |game| states.push(state(game)));
        while game.undo().is_some() {
            assert_eq!(state(&game), states.pop().unwrap());
        }
        assert!(states.is_empty());
    }
}

#[test]
fn any_walk_of_moves_and_undos_ends_as_the_plain_game_does() {
    for (side, rule) in [(2, KoRule::Positional), (3, KoRule::Situational), (5, KoRule::Simple)] {
        let start = Game::with_rules(Size::new(side).unwrap(), rule, Default::default());
        let (mut game, mut random) = (start.clone(), seeded(side as u64));
        for _ in 0..1000 {
            let mover =
                if random.random_ratio(1, 9) { Color::Black } else { game.position().to_move() };
            let point = game.position().empty().iter().choose(&mut random);
            if random.random_ratio(2, 5) {
                game.undo();
            } else if game
                .play_despite_superko(mover, point.map_or(Move::Pass, Move::Play))
                .is_err()
            {
                game.play(mover, Move::Pass).unwrap();
            }
            let mut plain = start.clone();
            game.moves()
                .iter()
                .for_each(|&(color, to)| plain.play_despite_superko(color, to).unwrap());
            plain.set_to_move(game.position().to_move());
            assert_eq!(game.position().as_setup(), plain.position().as_setup());
            assert_eq!((game.legal_points(), game.score()), (plain.legal_points(), plain.score()));
        }
        assert!(game.moves().len() > 100);
    }
}

#[test]
fn a_refused_move_names_its_fault_and_changes_nothing() {
    let mut game = game_from("(;SZ[5]AB[ba][ab][bc][de][ed]AW[ca][db][cc][bb];B[cb])");
    let before = game.position().as_setup();
    for (vertex, fault) in [("B4", Error::Ko), ("E1", Error::Suicide), ("B5", Error::Occupied)] {
        assert_eq!(
            game.play(Color::White, Move::parse(vertex, game.position().size()).unwrap()),
            Err(fault)
        );
    }
    assert_eq!(game.play(Color::White, Move::from_index(360)), Err(Error::OffBoard));
    assert_eq!((game.position().as_setup(), game.moves().len()), (before, 1));
}

#[test]
fn area_counts_stones_and_sole_reach_and_compensates_a_handicap() {
    let walls = "SZ[5]KM[0.5]AB[ba:be]AW[da:de]";
    assert_eq!(game_from(&format!("(;{walls})")).score(), -0.5);
    assert_eq!(game_from(&format!("(;{walls};B[cc])")).score(), 0.5);
    assert_eq!(game_from(&format!("(;{walls};W[aa])")).score(), -6.5);
    assert_eq!(game_from("(;SZ[9]KM[0.5]HA[2]AB[cc][gg])").score(), 81.0 - 2.5);
    assert_eq!(Game::new(Size::FULL).score(), -7.5);
}

#[test]
fn names_and_indices_round_trip() {
    for index in 0..=POINTS {
        let choice = Move::from_index(index);
        assert_eq!(choice.index(), index);
        assert_eq!(Move::parse(&choice.name(Size::FULL).to_lowercase(), Size::FULL), Ok(choice));
    }
    assert_eq!(Point::parse("A19", Size::FULL).unwrap().index(), 0);
    for bad in ["", "I5", "A0", "A20", "A+1", "碁", "A"] {
        assert!(Point::parse(bad, Size::FULL).is_err(), "{bad}");
    }
    for text in ["B+3.5", "W+R", "0", "W+"] {
        assert_eq!(Outcome::parse(text).unwrap().to_string(), text);
    }
    assert_eq!(Outcome::parse("Void"), None);
}

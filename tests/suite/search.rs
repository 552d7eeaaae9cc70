use hayago::{
    constant::ConstantBackend,
    eval::{Evaluator, Prior, Query},
    go::{Color, Game, KoRule, Komi, Move, Size},
    net::BackendError,
    search::{Gathered, Puct, Report, Search},
};

use crate::support::{cpu_backend, game_from, random_game};

fn constant(batch: usize, lanes: usize) -> Evaluator {
    Evaluator::new(&ConstantBackend::new(batch, lanes), 1 << 20, 0).unwrap()
}

fn new_search(bytes: usize) -> Search {
    Search::new(Puct::default(), bytes).unwrap()
}

fn searched(
    search: &mut Search,
    evaluator: &Evaluator,
    game: &Game,
    visits: u32,
    threads: usize,
) -> Report {
    search.start(game, visits);
    search.run(evaluator, threads).unwrap();
    search.audit().unwrap();
    search.report()
}

#[test]
fn counts_add_up_after_any_threaded_search() {
    for (seed, (threads, batch)) in
        [(1, 1), (2, 1), (4, 8), (8, 64), (3, 700)].into_iter().enumerate()
    {
        for (side, moves) in [(19, 100), (4, 12), (2, 0)] {
            let game = random_game(side, KoRule::Positional, moves, seed as u64, |_| {});
            let report =
                searched(&mut new_search(64 << 20), &constant(batch, 3), &game, 5000, threads);
            assert_eq!(report.visits, 5000);
            assert_eq!(
                report.candidates.iter().map(|candidate| candidate.visits).sum::<u32>(),
                4999
            );
        }
    }
}

#[test]
fn a_full_arena_drops_subtrees_and_goes_on() {
    let (evaluator, mut search, mut game) =
        (constant(8, 2), new_search(200 << 10), Game::new(Size::FULL));
    for threads in [1, 4, 1, 4] {
        let report = searched(&mut search, &evaluator, &game, 8000, threads);
        assert_eq!(report.visits, 8000);
        assert!(search.audit().unwrap() < 2000);
        game.play(game.position().to_move(), report.candidates[0].choice).unwrap();
    }
}

#[test]
fn collecting_garbage_changes_no_later_search() {
    let play = |collect: bool| {
        let (evaluator, mut search, mut game) =
            (constant(4, 1), new_search(64 << 20), Game::new(Size::FULL));
        let mut reports = Vec::new();
        for _ in 0..6 {
            let report = searched(&mut search, &evaluator, &game, 1500, 1);
            game.play(game.position().to_move(), report.candidates[0].choice).unwrap();
            reports.push(report);
            if collect {
                search.make_room();
            }
        }
        reports
    };
    assert!(play(true) == play(false));
}

#[test]
fn the_tree_is_kept_only_for_a_game_that_continues_it() {
    let (evaluator, mut search, game) =
        (constant(1, 1), new_search(16 << 20), Game::new(Size::FULL));
    let mut kept_after = |change: fn(&mut Game, Move)| {
        let (best, mut next) =
            (searched(&mut search, &evaluator, &game, 500, 1).candidates[0], game.clone());
        change(&mut next, best.choice);
        search.start(&next, 500);
        (search.report().visits, best.visits)
    };
    let (kept, expected) = kept_after(|game, best| game.play(Color::Black, best).unwrap());
    assert_eq!(kept, expected);
    assert_eq!(kept_after(|game, best| game.play(Color::White, best).unwrap()).0, 0);
    assert_eq!(kept_after(|game, _| game.set_komi(Komi::new(0.5).unwrap())).0, 0);
    assert_eq!(kept_after(|game, _| game.set_to_move(Color::White)).0, 0);
    assert_eq!(kept_after(|game, _| *game = game_from("(;AB[dd])")).0, 0);
}

#[test]
fn it_passes_exactly_when_the_count_wins() {
    let evaluator = constant(1, 1);
    let best =
        |sgf| searched(&mut new_search(1 << 20), &evaluator, &game_from(sgf), 200, 1).candidates[0];
    let winning = best("(;SZ[7]KM[0.5]AB[da:dg]AW[ea:eg];W[])");
    assert_eq!((winning.choice, winning.value), (Move::Pass, 1.0));
    // A dead white stone in Black's area would count as alive.
    assert_ne!(best("(;SZ[7]KM[0.5]AB[da:dg]AW[ea:eg][bb];W[])").choice, Move::Pass);
}

#[test]
fn it_finds_the_move_that_wins_a_small_game() {
    // Whoever plays B1 decides whether Black has two eyes, and so the game.
    let game = game_from("(;SZ[4]KM[-1]AB[ac:dc][dd]AW[ab:db][ba][da])");
    let report = searched(&mut new_search(16 << 20), &constant(1, 1), &game, 5000, 1);
    assert_eq!(report.candidates[0].choice.name(game.position().size()), "B1");
    assert!(report.candidates[0].value > 0.5, "{report:?}");
}

#[test]
fn a_failed_evaluation_is_undone() {
    let (evaluator, mut search) = (constant(1, 1), new_search(1 << 20));
    searched(&mut search, &evaluator, &Game::new(Size::FULL), 50, 1);
    search.start(&Game::new(Size::FULL), 60);
    let mut leaves = Vec::new();
    while search.gather(|_, leaf| leaves.push(leaf)) == Gathered::Leaf {}
    assert!(leaves.len() > 1 && search.audit().is_err());
    for leaf in leaves {
        assert!(search.apply(leaf, Err(BackendError("gone".into()))).is_err());
    }
    assert_eq!(search.audit(), Ok(50));
    search.run(&evaluator, 1).unwrap();
    assert_eq!(search.audit(), Ok(60));
}

#[test]
fn answers_are_turned_back_to_the_board_and_cached_by_komi() {
    // White's two stones are in atari, and the board has no symmetry.
    let game = game_from("(;B[dd];W[de];B[ce];W[df];B[cf];W[pd];B[ee];W[pp];B[ef];W[dq])");
    let (backend, legal) = (cpu_backend(1), game.legal_points());
    for seed in 0..16 {
        let evaluator = Evaluator::new(&backend, 1 << 20, seed).unwrap();
        let mut client = evaluator.client();
        let [first, again, other] = [7.5, 7.5, -40.0].map(|white_bonus| {
            client.request(Query { position: game.position(), legal, white_bonus }, ());
            client.receive().unwrap().1.unwrap()
        });
        assert_eq!(
            (first.value, first.priors, evaluator.computed()),
            (again.value, again.priors, 2)
        );
        assert!(other.value > first.value);
        let on_legal_points: f32 =
            legal.iter().map(|point| first.priors[point.index()].get()).sum();
        assert!(on_legal_points > 0.999);
        assert!(
            (game.position().as_setup().unwrap().black.iter())
                .all(|stone| first.priors[stone.index()] == Prior(0))
        );
    }
}

#[test]
fn priors_keep_their_order_and_three_digits() {
    for bits in 1..Prior::new(1.0).0 {
        let (low, high) = (Prior(bits).get(), Prior(bits + 1).get());
        assert!(low < high && high < low * 1.0005 && Prior::new(low) == Prior(bits));
    }
    assert_eq!([f32::NAN, -1.0, 0.0].map(Prior::new), [Prior(0); 3]);
}

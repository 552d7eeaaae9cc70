use std::{
    assert_matches,
    sync::{Arc, Barrier, Mutex, atomic::Ordering::Relaxed},
};

use hayago::{
    BackendError, Capabilities, Config, Decision, Error, Input, Model, Output, Target,
    constant::ConstantBackend,
    eval::Service,
    go::{Game, KoRule, Size},
    net::{Backend, Lane, Runner},
};

use crate::support::{cpu_backend, random_game};

fn inputs(count: usize) -> Vec<Input> {
    let mut inputs = Vec::new();
    random_game(19, KoRule::Positional, count, 3, |game| inputs.push(Input::of(game)));
    inputs
}

fn on_cpu() -> Model {
    let mut config = Config::default();
    (config.backend, config.threads) = (Target::Cpu, 2);
    Model::open(&config).unwrap()
}

#[test]
fn each_of_many_threads_gets_the_back_ends_own_answers_in_order() {
    let (model, inputs) = (on_cpu(), inputs(40));
    let expected = Runner::new(&cpu_backend(1)).unwrap().evaluate(&inputs).unwrap();
    std::thread::scope(|scope| {
        for size in [1, 1, 2, 3, 7, 40] {
            let (model, pairs) = (&model, inputs.chunks(size).zip(expected.chunks(size)));
            scope.spawn(move || {
                for (inputs, expected) in pairs {
                    drop(model.submit(inputs.into()));
                    let pending = model.submit(inputs.into());
                    assert_eq!(model.evaluate(inputs.into()).unwrap(), expected);
                    assert_eq!(pending.wait().unwrap(), expected);
                }
            });
        }
    });
    assert_eq!(model.evaluate(Vec::new()).unwrap(), []);
    let pending = model.submit(inputs);
    drop(model);
    assert!(pending.is_done(), "closing finishes what was submitted");
    assert_eq!(pending.wait().unwrap(), expected);
}

#[test]
fn bad_arguments_are_errors() {
    let (model, small) = (on_cpu(), Game::new(Size::new(9).unwrap()));
    assert_matches!(model.evaluate_one(&small), Err(Error::Invalid(_)));
    for player in ["uct", "visits=0", "weights=other", "gtp:true"] {
        assert_matches!(model.searcher(player, 0).err(), Some(Error::Invalid(_)), "{player}");
    }
    let (decision, report) =
        model.searcher("visits=50", 0).unwrap().think(&small, || true).unwrap();
    assert_eq!((decision, report.visits), (Decision::Play(report.candidates[0].choice), 50));
    let mut config = Config::default();
    config.weights = Some("missing".into());
    assert_matches!(Model::open(&config).err(), Some(Error::Open(cause)) if cause.contains("missing"));
}

/// One lane, whose first batch waits at the gate twice. It logs each batch's size, and fails those
/// of `failing` positions.
struct Gated {
    inner: ConstantBackend,
    shared: Arc<(Barrier, Mutex<Vec<usize>>)>,
    failing: usize,
}

struct GatedLane(Box<dyn Lane>, Arc<(Barrier, Mutex<Vec<usize>>)>, usize);

impl Backend for Gated {
    fn capabilities(&self) -> &Capabilities {
        self.inner.capabilities()
    }

    fn lane(&self, capacity: usize) -> Result<Box<dyn Lane>, BackendError> {
        Ok(Box::new(GatedLane(self.inner.lane(capacity)?, self.shared.clone(), self.failing)))
    }
}

impl Lane for GatedLane {
    fn inputs(&mut self) -> Result<&mut [Input], BackendError> {
        self.0.inputs()
    }

    fn submit(&mut self, count: usize) -> Result<(), BackendError> {
        self.1.1.lock().unwrap().push(count);
        self.0.submit(count)
    }

    fn collect(&mut self) -> Result<&[Output], BackendError> {
        let sizes = self.1.1.lock().unwrap().clone();
        if sizes.len() == 1 {
            (0..2).for_each(|_| _ = self.1.0.wait());
        }
        if sizes.last() == Some(&self.2) {
            Err(BackendError("broken".into()))
        } else {
            self.0.collect()
        }
    }

    fn tower(&mut self) -> Result<Vec<f32>, BackendError> {
        self.0.tower()
    }
}

#[test]
fn a_lone_request_starts_at_once_and_those_behind_it_share_a_batch() {
    let (shared, inputs) = (Arc::new((Barrier::new(2), Mutex::default())), inputs(8));
    let backend = Gated { inner: ConstantBackend::new(16, 1), shared: shared.clone(), failing: 2 };
    let service = Service::new(&[Box::new(backend)]).unwrap();
    let lone = service.submit(inputs[..1].into(), ());
    shared.0.wait();
    let held = Arc::new(());
    drop(service.submit(inputs.clone(), held.clone()));
    let behind: Vec<_> = inputs[..5].iter().map(|&input| service.submit(vec![input], ())).collect();
    assert!(!lone.is_done() && Arc::strong_count(&held) == 2);
    shared.0.wait();
    behind
        .into_iter()
        .chain([lone])
        .for_each(|pending| assert_eq!(pending.wait().unwrap().len(), 1));
    assert_eq!(*shared.1.lock().unwrap(), [1, 5], "the withdrawn request is not computed");
    assert_eq!(Arc::strong_count(&held), 1);

    assert_eq!(service.evaluate(inputs[..2].into()).unwrap_err().0, "broken");
    assert!(service.health().has_failed.load(Relaxed));
    assert!(
        service.evaluate(inputs[..3].into()).is_ok() && !service.health().has_failed.load(Relaxed)
    );
}

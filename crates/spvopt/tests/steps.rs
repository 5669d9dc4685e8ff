//! What an observer sees of a pipeline.

use spvopt::{Event, Optimizer, Pipeline};
use std::collections::BTreeSet;

const PIPELINES: [Pipeline; 4] = [Pipeline::Performance, Pipeline::Size, Pipeline::Smallest, Pipeline::Legalization];

fn example() -> Vec<u32> {
    spvopt::read_module(include_bytes!("../examples/blur.spvasm"), Default::default()).unwrap()
}

fn steps_of(optimizer: &Optimizer) -> Vec<String> {
    let mut names = Vec::new();
    let note = |event: Event<'_>| {
        if let Event::AfterPass { name, .. } = event {
            names.push(name.to_owned());
        }
    };
    optimizer.run_with(&example(), note).unwrap();
    names
}

#[test]
fn every_pipeline_shows_each_of_its_steps() {
    for pipeline in PIPELINES {
        let names: BTreeSet<String> = steps_of(&Optimizer::new().pipeline(pipeline)).into_iter().collect();
        assert!(names.len() >= 15, "{pipeline:?} shows only {names:?}");
    }
}

#[test]
fn observing_does_not_change_the_output() {
    for pipeline in PIPELINES {
        let (optimizer, mut last) = (Optimizer::new().pipeline(pipeline), Vec::new());
        let snapshot = |event: Event<'_>| {
            if let Event::AfterPass { module, .. } = event {
                last = module.to_words().unwrap();
            }
        };
        let observed = optimizer.clone().validate_after_all(true).explain(true).run_with(&example(), snapshot).unwrap();
        assert_eq!(observed, optimizer.run(&example()).unwrap(), "{pipeline:?}");
        assert_eq!(observed, last, "{pipeline:?}");
    }
}

#[test]
fn a_remark_points_at_its_step() {
    let (mut begun, mut count) = (Vec::new(), 0);
    let check = |event: Event<'_>| match event {
        Event::BeforePass { name, .. } => begun.push(name.to_owned()),
        Event::Remark { remark, .. } => {
            assert_eq!(begun[remark.pass_index()], remark.pass());
            count += 1;
        }
        _ => {}
    };
    Optimizer::smallest().pipeline(Pipeline::Performance).explain(true).run_with(&example(), check).unwrap();
    assert!(count > 0);
}

#[test]
fn specializations_run_after_the_preparation() {
    let optimizer = Optimizer::performance().specialize([(0, 1)]).unwrap().specialize([(1, 1)]).unwrap();
    let is_landmark = |name: &&str| ["inline", "specialize", "remove-dead-globals"].contains(name);
    let landmarks: Vec<&str> = optimizer.pass_names().filter(is_landmark).collect();
    assert_eq!(landmarks, ["inline", "specialize", "specialize", "remove-dead-globals"]);
}

#[test]
#[should_panic(expected = "the caller's own")]
fn a_panic_in_an_observer_is_not_caught() {
    _ = Optimizer::smallest().run_with(&example(), |_| panic!("the caller's own"));
}

//! A short campaign of each profile.

use spvopt_campaign::{Campaign, Failure, Observer, Profile};

struct Strict;

impl Observer for Strict {
    fn failure(&self, failure: Failure) {
        panic!("seed {}: {}\n\n{}", failure.seed, failure.summary, failure.file);
    }
}

fn run(profile: Profile, programs: u64) {
    let tally = Campaign { seeds: 0..programs, profile, flags: None, threads: 1 }.run(&Strict);
    // About one large program in 16 gets no verdict, so even the shortest campaign may have one.
    let excused = (tally.comparisons() / 20).max(tally.comparisons().div_ceil(programs));
    assert!(tally.conclusive + excused >= tally.comparisons(), "too few verdicts:\n{tally}");
    assert!(tally.reached_blocks * 100 >= tally.blocks * 45, "too few blocks are reached:\n{tally}");
    assert_eq!(tally.flags["O"].runs.min(programs), programs);
}

#[test]
fn general_programs_keep_their_meaning() {
    run(Profile::General, 300);
}

#[test]
fn loops_keep_their_meaning() {
    run(Profile::Loops, 150);
}

#[test]
fn dispatchers_keep_their_meaning() {
    run(Profile::Dispatch, 10);
}

#[test]
fn front_end_shaders_keep_their_meaning() {
    run(Profile::FrontEnd, 2);
}

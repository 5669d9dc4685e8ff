//! The loader's and the validator's quick paths give what their general code does.

use crate::{case, cases, files};
use spvopt_format::binary;
use spvopt_ir::{LoadError, Module};
use spvopt_validate::{Options, Violation, validate};
use std::fs;

/// One word in so many of each case is damaged. It is a prime, so that successive cases are hit in different places.
const DAMAGE_STRIDE: usize = 37;

#[derive(Debug, PartialEq)]
enum Outcome {
    Unloadable(LoadError),
    Invalid(Violation),
    /// With the module as it is written back.
    Valid(Option<Vec<u32>>),
}

fn outcome(loaded: Result<Module, LoadError>, options: &Options) -> Outcome {
    loaded.map_or_else(Outcome::Unloadable, |module| match validate(&module, options) {
        Ok(()) => Outcome::Valid(module.write(u32::MAX).ok()),
        Err(violation) => Outcome::Invalid(violation),
    })
}

fn agreed_outcome(words: &[u32], options: &Options, case: &str) -> Outcome {
    let general = outcome(Module::load_without_shortcuts(words), &Options { skips_shortcuts: true, ..options.clone() });
    assert_eq!(outcome(Module::load(words), options), general, "{case}");
    general
}

fn every_case(mut visit: impl FnMut(&str, &[u32], &Options)) {
    let builders =
        [("tests/rules/edits", case::from_edits as fn(&str) -> _), ("tests/rules/sketches", case::from_sketch)];
    for (folder, build) in builders {
        let mut paths: Vec<_> = files(folder).collect();
        paths.sort();
        for text in paths.iter().map(|path| fs::read_to_string(path).unwrap()) {
            for case in cases(&text) {
                let (words, options) = build(case);
                visit(case, &words, &options);
            }
        }
    }
}

#[test]
fn every_case_is_loaded_and_judged_alike() {
    every_case(|case, words, options| {
        let [quick, general] = [Module::load, Module::load_without_shortcuts].map(|load| format!("{:?}", load(words)));
        assert!(quick == general, "{case}\n{quick}\n{general}");
        agreed_outcome(words, options, case);
    });
}

#[test]
fn damaged_cases_are_judged_alike() {
    let (mut turn, mut outcomes) = (0, [0; 3]);
    let mut damage = |case: &str, words: &[u32], options: &Options, stride: usize| {
        for place in (binary::HEADER_WORDS + turn % stride..words.len()).step_by(stride) {
            turn += 1;
            let (word, bound) = (words[place], words[3]);
            // A neighbouring id, opcode or literal; any id; or another word count.
            let changes =
                [word.wrapping_add(1), word.wrapping_sub(1), turn as u32 % (bound.min(1000) + 1), word ^ 1 << 16];
            let mut damaged = words.to_vec();
            damaged[place] = changes[turn % changes.len()];
            outcomes[match agreed_outcome(&damaged, options, &format!("{case}: word {place} as {}", damaged[place])) {
                Outcome::Unloadable(_) => 0,
                Outcome::Invalid(_) => 1,
                Outcome::Valid(_) => 2,
            }] += 1;
        }
    };
    every_case(|case, words, options| damage(case, words, options, DAMAGE_STRIDE));
    let (base, options) = case::from_edits("--vulkan1.2");
    (0..8).for_each(|_| damage("the base", &base, &options, 1));
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

/// Each case uses `%v` once, in an instruction that a shortcut accepts. An entry point that does not list it is then
/// caught only if that shortcut has recorded the use.
#[test]
fn each_shortcut_records_the_variables_that_it_uses() {
    let start = "OpCapability Kernel OpCapability Addresses OpCapability Int64 %cl = OpExtInstImport \"OpenCL.std\"
        OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %main \"main\" %w LISTED OpName %v \"v\"
        %void = OpTypeVoid %float = OpTypeFloat 32 %long = OpTypeInt 64 0 %one = OpConstant %float 1
        %zero = OpConstant %long 0 %p = OpTypePointer CrossWorkgroup %float %pp = OpTypePointer Function %p
        %v = OpVariable %p CrossWorkgroup %w = OpVariable %p CrossWorkgroup
        %action = OpTypeFunction %void %taker = OpTypeFunction %void %p
        %take = OpFunction %void None %taker %taken = OpFunctionParameter %p %start = OpLabel OpReturn OpFunctionEnd
        %main = OpFunction %void None %action %entry = OpLabel %slot = OpVariable %pp Function";
    let uses = [
        "%x = OpLoad %float %v",
        "OpStore %v %one",
        "OpStore %slot %v",
        "%x = OpAccessChain %p %v",
        "%x = OpInBoundsPtrAccessChain %p %v %zero",
        "%x = OpFunctionCall %void %take %v",
        "%first = OpConvertPtrToU %long %w %x = OpConvertPtrToU %long %v",
        "%first = OpCopyObject %p %w %x = OpCopyObject %p %v",
        "%first = OpExtInst %float %cl modf %one %w %x = OpExtInst %float %cl modf %one %v",
    ];
    let options = Options::default();
    for code in uses {
        let [listed, unlisted] = ["%v", ""].map(|listed| {
            let source = format!("{} {code} OpReturn OpFunctionEnd", start.replace("LISTED", listed));
            agreed_outcome(&case::assemble(&source, options.env), &options, code)
        });
        assert!(matches!(listed, Outcome::Valid(_)), "{code}: {listed:?}");
        assert!(
            matches!(&unlisted, Outcome::Invalid(violation) if violation.message.contains("%v")),
            "{code}: {unlisted:?}"
        );
    }
}

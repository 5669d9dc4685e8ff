//! The options that this crate does more than pass on.

use super::*;
use crate::optimizer_options::*;
use crate::owned::Binary;
use crate::validate::spvValidateWithOptions;
use crate::validator_options::*;

const MAX_ID_BOUND: u32 = 8;
const BOUND_WORD: usize = 3;

fn violation(text: &str, options: &ValidatorOptions) -> String {
    let binary = Binary::new(&assemble(text));
    failure(|out| unsafe { spvValidateWithOptions(Some(&context()), Some(options), Some(&binary), out) }).2
}

#[test]
fn without_friendly_names_messages_have_numbers() {
    let text = LIBRARY.replace("OpFunctionCall %float %inner %x", "OpConvertUToF %float %x");
    let mut options = spvValidatorOptionsCreate();
    let friendly = violation(&text, &options);
    assert!(friendly.ends_with("OpConvertUToF %float %named"), "{friendly}");
    spvValidatorOptionsSetFriendlyNames(Some(&mut options), false);
    let numbered = violation(&text, &options);
    assert!(numbered.ends_with("\n  %7 = OpConvertUToF %3 %1") && !numbered.contains("named"), "{numbered}");
}

#[test]
fn each_universal_limit_is_the_one_that_it_names() {
    let text = "
        OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        %void = OpTypeVoid  %uint = OpTypeInt 32 0  %zero = OpConstant %uint 0  %Struct = OpTypeStruct %uint
        %type = OpTypeFunction %void %uint  %private = OpTypePointer Private %Struct
        %word = OpTypePointer Private %uint  %function = OpTypePointer Function %uint
        %global = OpVariable %private Private
        %f = OpFunction %void None %type  %x = OpFunctionParameter %uint  %entry = OpLabel
        %local = OpVariable %function Function  %member = OpAccessChain %word %global %zero
        OpSelectionMerge %end None  OpSwitch %x %end 1 %case
        %case = OpLabel OpBranch %end  %end = OpLabel OpReturn OpFunctionEnd";
    let subjects = ["members", "struct", "variables", "global", "cases", "parameters", "nest", "indices", "id bound"];
    for (subject, which) in subjects.into_iter().zip(0..) {
        let mut options = spvValidatorOptionsCreate();
        spvValidatorOptionsSetUniversalLimit(Some(&mut options), which, 0);
        let message = violation(text, &options);
        assert!(message.contains(subject), "limit {which}: {message}");
    }
}

#[test]
fn the_validator_bounds_the_input_and_the_optimizer_new_ids() {
    let (inliner, mut words) = (optimizer(c"--inline-entry-points-exhaustive"), assemble(LIBRARY));
    let (mut rules, mut options) = (spvValidatorOptionsCreate(), spvOptimizerOptionsCreate());
    let bound = words[BOUND_WORD];
    spvValidatorOptionsSetUniversalLimit(Some(&mut rules), MAX_ID_BOUND, bound);
    spvOptimizerOptionsSetValidatorOptions(Some(&mut options), Some(&rules));
    assert!(run(&inliner, &words, &options).unwrap()[BOUND_WORD] > bound);

    spvOptimizerOptionsSetMaxIdBound(Some(&mut options), 1);
    assert!(run(&optimizer(c"--strip-debug"), &words, &options).is_ok());
    assert!(!run(&inliner, &words, &options).is_ok_and(|output| output[BOUND_WORD] > bound));

    words[BOUND_WORD] += 1;
    spvOptimizerOptionsSetMaxIdBound(Some(&mut options), u32::MAX);
    assert!(run(&inliner, &words, &options).is_err());
    spvOptimizerOptionsSetRunValidator(Some(&mut options), false);
    assert!(run(&inliner, &words, &options).is_ok());
}

#[test]
fn strict_floats_keep_a_multiplication_by_zero() {
    for is_strict in [false, true] {
        let mut options = spvOptimizerOptionsCreate();
        spvoptOptimizerOptionsSetStrictFloats(Some(&mut options), is_strict);
        let output = run(&optimizer(c"-O"), &assemble(LIBRARY), &options).unwrap();
        assert_eq!(spvopt::disassemble(&output, &Default::default()).unwrap().contains("OpFMul"), is_strict);
    }
}

#[test]
fn turning_legalization_off_also_stops_relaxing_pointers() {
    let text =
        LIBRARY.replace("%type =", "%pointer = OpTypePointer Private %float %null = OpConstantNull %pointer %type =");
    let (mut options, binary) = (spvValidatorOptionsCreate(), Binary::new(&assemble(&text)));
    spvValidatorOptionsSetRelaxLogicalPointer(Some(&mut options), true);
    spvValidatorOptionsSetBeforeHlslLegalization(Some(&mut options), true);
    let status = unsafe { spvValidateWithOptions(Some(&context()), Some(&options), Some(&binary), None) };
    assert_eq!(status, Status::SUCCESS);
    spvValidatorOptionsSetBeforeHlslLegalization(Some(&mut options), false);
    assert!(violation(&text, &options).contains("needs variable pointers"));
}

//! Null, empty and damaged arguments, panics, and who owns what.

use super::*;
use crate::boundary::shield;
use crate::context::*;
use crate::diagnostic::*;
use crate::environment::*;
use crate::grammar::spvOpcodeString;
use crate::live_inputs::*;
use crate::optimizer::*;
use crate::optimizer_options::*;
use crate::owned::*;
use crate::parse::spvBinaryParse;
use crate::text::*;
use crate::validate::*;
use crate::validator_options::*;
use std::ptr::{null, null_mut};
use std::{env, process::Command};

type Reader = fn(Option<&Context>, *const u32, usize, DiagnosticOut<'_>) -> Status;

/// Each function that takes a context, a module and a diagnostic.
const READERS: [Reader; 4] = [
    |context, words, count, out| unsafe { spvValidateBinary(context, words, count, out) },
    |context, words, count, out| unsafe { spvBinaryParse(context, null_mut(), words, count, None, None, out) },
    |context, words, count, out| {
        let mut text = MaybeUninit::new(None);
        let status = unsafe { spvBinaryToText(context, words, count, 0, Some(&mut text), out) };
        assert_eq!(unsafe { text.assume_init() }.is_some(), status == Status::SUCCESS);
        status
    },
    |context, words, count, out| {
        extern "C" fn ignore(_: *mut std::ffi::c_void, _: u32) {}
        unsafe { spvoptFindLiveInputs(context, null_mut(), words, count, Some(ignore), Some(ignore), out) }
    },
];

#[test]
fn a_null_or_empty_module_is_an_error() {
    let (context, words) = (context(), assemble(LIBRARY));
    for read in READERS {
        assert_eq!(failure(|out| read(None, words.as_ptr(), words.len(), out)).0, Status::INVALID_POINTER);
        for (start, count) in [(null(), 0), (null(), 9), (words.as_ptr(), 0), (words.as_ptr(), 4)] {
            assert_eq!(failure(|out| read(Some(&context), start, count, out)).0, Status::INVALID_BINARY);
            assert_eq!(read(Some(&context), start, count, None), Status::INVALID_BINARY);
        }
    }
    assert_eq!(run(&optimizer(c"-O"), &[], &spvOptimizerOptionsCreate()), Err(Status::INTERNAL));
}

#[test]
fn a_null_or_empty_text_is_an_error() {
    let context = context();
    for (start, length) in [(null(), 0), (null(), 9), (c"OpNop".as_ptr(), 0), (c"".as_ptr(), 1)] {
        let mut binary = MaybeUninit::uninit();
        let found = failure(|out| unsafe { spvTextToBinary(Some(&context), start, length, Some(&mut binary), out) });
        assert_eq!(found.0, Status::INVALID_TEXT);
    }
}

#[test]
fn other_null_arguments_are_errors() {
    let (context, words, mut optimizer) = (context(), assemble(LIBRARY), optimizer(c"-O"));
    let (context, start, count) = (Some(&*context), words.as_ptr(), words.len());
    let (binary, options) = (Binary::new(&words), spvOptimizerOptionsCreate());
    unsafe {
        let statuses = [
            spvTextToBinary(context, c"OpNop".as_ptr(), 5, None, None),
            spvTextToBinary(None, c"OpNop".as_ptr(), 5, Some(&mut MaybeUninit::uninit()), None),
            spvBinaryToText(context, start, count, 0, None, None),
            spvValidate(context, None, None),
            spvValidateWithOptions(context, None, Some(&binary), None),
            spvOptimizerRun(None, start, count, Some(&mut MaybeUninit::uninit()), Some(&options)),
            spvOptimizerRun(Some(&optimizer), start, count, None, Some(&options)),
            spvOptimizerRun(Some(&optimizer), start, count, Some(&mut MaybeUninit::uninit()), None),
            spvoptFindLiveInputs(context, null_mut(), start, count, None, None, None),
        ];
        assert_eq!(statuses, [Status::INVALID_POINTER; 9]);
        assert_eq!(spvDiagnosticPrint(None), Status::INVALID_DIAGNOSTIC);
        assert!(spvDiagnosticCreate(None, c"text".as_ptr()).is_none());
        assert!(spvDiagnosticCreate(Some(&Position::default()), null()).is_none());

        let answers = [
            spvOptimizerRegisterPassFromFlag(None, c"-O".as_ptr()),
            spvOptimizerRegisterPassFromFlag(Some(&mut optimizer), null()),
            spvOptimizerRegisterPassFromFlag(Some(&mut optimizer), c"".as_ptr()),
            spvOptimizerRegisterPassesFromFlags(Some(&mut optimizer), null(), 1),
            spvoptOptimizerRegisterDeadOutputStores(Some(&mut optimizer), null(), 1, null(), 0),
            spvParseTargetEnv(null(), Some(&mut MaybeUninit::uninit())),
            spvParseTargetEnv(c"".as_ptr(), Some(&mut MaybeUninit::uninit())),
            spvParseTargetEnv(c"spv1.0".as_ptr(), None),
            spvParseVulkanEnv(0, 0, None),
        ];
        assert_eq!(answers, [false; 9]);
    }
}

#[test]
fn numbers_out_of_range_name_nothing() {
    for env in [19, 27, u32::MAX] {
        assert!(spvContextCreate(env).is_none() && spvOptimizerCreate(env).is_none());
        assert_eq!(unsafe { CStr::from_ptr(spvTargetEnvDescription(env)) }, c"");
    }
    assert_eq!(unsafe { CStr::from_ptr(spvOpcodeString(0x1_0080)) }, c"unknown");
    assert_eq!(unsafe { CStr::from_ptr(spvOpcodeString(0x80)) }, c"IAdd");
}

#[test]
fn every_environment_has_a_number() {
    let numbered: Vec<_> = (0..64).filter_map(Environment::numbered).map(Environment::target).collect();
    assert!(spvopt::TargetEnv::all().all(|env| numbered.contains(&env)));
}

#[test]
fn no_damaged_word_is_an_internal_failure() {
    let (context, words) = (context(), assemble(LIBRARY));
    for (index, change) in (0..words.len()).flat_map(|index| [1, 0x1_0000, u32::MAX].map(|change| (index, change))) {
        let mut damaged = words.clone();
        damaged[index] ^= change;
        for read in READERS {
            assert_ne!(read(Some(&context), damaged.as_ptr(), damaged.len(), None), Status::INTERNAL, "word {index}");
        }
    }
}

#[test]
fn either_byte_order_gives_the_same_words() {
    let (words, options) = (assemble(LIBRARY), spvOptimizerOptionsCreate());
    let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(run(&optimizer(c"-O"), &swapped, &options), Ok(spvopt::optimize(&words).unwrap()));
}

#[test]
fn a_wrong_flag_adds_none_of_its_list() {
    let (mut optimizer, words) = (spvOptimizerCreate(UNIVERSAL_1_6).unwrap(), assemble(LIBRARY));
    let flags = [c"-O".as_ptr(), c"--loop-unroll-partial=none".as_ptr()];
    assert!(!unsafe { spvOptimizerRegisterPassesFromFlags(Some(&mut optimizer), flags.as_ptr(), 2) });
    assert_eq!(run(&optimizer, &words, &spvOptimizerOptionsCreate()), Ok(words));
}

#[test]
fn results_and_options_outlive_what_they_came_from() {
    let (context, text) = (context(), LIBRARY.to_owned());
    let (mut binary, mut diagnostic) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    unsafe {
        spvTextToBinary(Some(&context), text.as_ptr().cast(), text.len(), Some(&mut binary), Some(&mut diagnostic));
        spvContextDestroy(Some(context));
        drop(text);
        assert!(diagnostic.assume_init().is_none());
        let binary = binary.assume_init().unwrap();
        assert_eq!(std::slice::from_raw_parts(binary.code, binary.word_count), assemble(LIBRARY));
        spvBinaryDestroy(Some(binary));
    }

    let (mut rules, mut options) = (spvValidatorOptionsCreate(), spvOptimizerOptionsCreate());
    spvOptimizerOptionsSetValidatorOptions(Some(&mut options), Some(&rules));
    spvValidatorOptionsSetUniversalLimit(Some(&mut rules), 8, 1);
    spvValidatorOptionsDestroy(Some(rules));
    assert!(run(&optimizer(c"-O"), &assemble(LIBRARY), &options).is_ok());
}

#[test]
fn a_text_position_counts_bytes() {
    let text = "OpNop\r\nOpNop\rOpSourceExtension \"é\" OpCapability Shadr";
    let mut binary = MaybeUninit::uninit();
    let found = failure(|out| unsafe {
        spvTextToBinary(Some(&context()), text.as_ptr().cast(), text.len(), Some(&mut binary), out)
    });
    assert_eq!(found.1, Position { line: 2, column: 36, index: text.find("Shadr").unwrap() });
}

/// It runs itself again as a child, to see what reaches standard error.
#[test]
fn a_panic_is_a_silent_failure() {
    const CHILD: &str = "SPVOPT_CAPI_CHILD";
    if env::var_os(CHILD).is_some() {
        let failure = shield::<()>(|| panic!("inside the library")).unwrap_err();
        assert_eq!((failure.status, &*failure.message), (Status::INTERNAL, "internal failure: inside the library"));
        assert!(std::panic::catch_unwind(|| panic!("in the host")).is_err());
        return;
    }
    let mut command = Command::new(env::current_exe().unwrap());
    let child = command.args(["a_panic_is_a_silent_failure", "--nocapture"]).env(CHILD, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&child.stderr);
    assert!(child.status.success() && printed.contains("in the host"), "{printed}");
    assert!(!printed.contains("inside the library"), "{printed}");
}

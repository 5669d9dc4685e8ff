//! Prepared modules and verification. `tests/programs/variants.cpp` goes through the headers, and uses threads.

use super::{assemble, context, failure};
use crate::constants::{self, Payload, Value};
use crate::diagnostic::{DiagnosticOut, Status};
use crate::owned::{Binary, Out};
use crate::pipeline_table::{Entry, Table};
use crate::prepared::*;
use crate::verify::{Finding, spvoptVerify};
use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::null;

/// Constant 5 is declared twice, with different defaults.
fn module() -> Vec<u32> {
    assemble(
        r#"OpCapability Shader  OpCapability Linkage  OpCapability Int8  OpCapability Int64  OpCapability Float16
        OpMemoryModel Logical GLSL450  OpName %flag "FLAG"  OpName %half "HALF"
        OpDecorate %flag SpecId 0  OpDecorate %byte SpecId 1  OpDecorate %wide SpecId 2  OpDecorate %half SpecId 3
        OpDecorate %one SpecId 5  OpDecorate %two SpecId 5
        %bool = OpTypeBool  %i8 = OpTypeInt 8 1  %u64 = OpTypeInt 64 0  %f16 = OpTypeFloat 16
        %flag = OpSpecConstantFalse %bool  %byte = OpSpecConstant %i8 -3  %wide = OpSpecConstant %u64 0xffffffffffffffff
        %half = OpSpecConstant %f16 1.5  %one = OpSpecConstant %i8 1  %two = OpSpecConstant %i8 2"#,
    )
}

fn prepare(flags: &[&CStr]) -> Box<Prepared> {
    let (words, flags, mut out) =
        (module(), Vec::from_iter(flags.iter().map(|flag| flag.as_ptr())), MaybeUninit::uninit());
    let context = context();
    unsafe {
        spvoptPrepare(Some(&context), words.as_ptr(), words.len(), flags.as_ptr(), flags.len(), Some(&mut out), None)
    };
    unsafe { out.assume_init() }.unwrap()
}

fn by_flags(flags: &[&str]) -> Result<Vec<u32>, (Status, String)> {
    Ok(spvopt::Optimizer::from_flags(flags).unwrap().run(&module()).unwrap())
}

fn variant(call: impl Fn(Out<'_, Binary>, DiagnosticOut<'_>) -> Status) -> Result<Vec<u32>, (Status, String)> {
    let mut out = MaybeUninit::uninit();
    call(Some(&mut out), None);
    let Some(binary) = (unsafe { out.assume_init() }) else {
        let (status, _, message) = failure(|diagnostic| call(Some(&mut MaybeUninit::uninit()), diagnostic));
        return Err((status, message));
    };
    Ok(unsafe { std::slice::from_raw_parts(binary.code, binary.word_count) }.to_vec())
}

fn with_values(prepared: &Prepared, values: &[Value]) -> Result<Vec<u32>, (Status, String)> {
    variant(|out, diagnostic| unsafe {
        spvoptSpecialize(Some(&context()), Some(prepared), values.as_ptr(), values.len(), out, diagnostic)
    })
}

fn with_table(prepared: &Prepared, entries: &[(u32, u32, usize)], data: &[u8]) -> Result<Vec<u32>, (Status, String)> {
    let entries = Vec::from_iter(entries.iter().map(|&(id, offset, size)| Entry { id, offset, size }));
    let table = Table {
        entry_count: entries.len() as u32,
        entries: entries.as_ptr(),
        data_size: data.len(),
        data: data.as_ptr(),
    };
    variant(|out, diagnostic| unsafe {
        spvoptSpecializeForPipeline(Some(&context()), Some(prepared), Some(&table), out, diagnostic)
    })
}

const DEFAULTS: &str = "--specialize=0=false,1=-3,2=0xffffffffffffffff,3=1.5";

#[test]
fn constants_are_listed_and_their_defaults_can_be_given_back() {
    let prepared = prepare(&[]);
    let listed = Vec::from_iter((0..).map_while(|index| spvoptPreparedGetConstant(Some(&prepared), index)));
    assert_eq!((listed.len(), spvoptPreparedGetConstantCount(Some(&prepared))), (6, 6));
    let text = |string| unsafe { CStr::from_ptr(string) }.to_str().unwrap();
    let facts = listed
        .iter()
        .map(|one| (one.id, text(one.name.as_ptr()), text(one.ty.as_ptr()), one.size, one.default_value.kind));
    assert!(facts.take(4).eq([
        (0, "FLAG", "bool", 4, constants::BOOL),
        (1, "", "i8", 1, constants::SIGNED),
        (2, "", "u64", 8, constants::UNSIGNED),
        (3, "HALF", "f16", 2, constants::FLOAT),
    ]));
    let defaults = Vec::from_iter(listed[..4].iter().map(|constant| constant.default_value));
    assert_eq!(with_values(&prepared, &defaults), by_flags(&[DEFAULTS]));
}

#[test]
fn a_value_is_checked() {
    let prepared = prepare(&[]);
    let named =
        |name: &CStr, kind, payload| with_values(&prepared, &[Value { name: name.as_ptr(), id: 0, kind, payload }]);
    let text = Payload { text: c"!0x3c00".as_ptr() };
    assert_eq!(named(c"HALF", constants::TEXT, text), by_flags(&["--specialize=3=1"]));
    let refusals = [
        (named(c"OTHER", constants::TEXT, text), Status::INVALID_DATA),
        (named(c"FLAG", constants::SIGNED, Payload { signed: 2 }), Status::INVALID_DATA),
        (named(c"HALF", 0, text), Status::INVALID_VALUE),
        (named(c"HALF", constants::TEXT, Payload { text: null() }), Status::INVALID_POINTER),
    ];
    refusals.into_iter().for_each(|(result, status)| assert_eq!(result.unwrap_err().0, status));
}

#[test]
fn a_table_means_what_it_does_to_vulkan() {
    let prepared = prepare(&[]);
    assert_eq!(with_table(&prepared, &[], &[]), by_flags(&[DEFAULTS]));
    // The entries are unaligned and overlap, and the module has no constant 9.
    let entries = [(0, 1, 4), (1, 0, 1), (3, 3, 2), (5, 4, 1), (9, 0, 4)];
    let expected = by_flags(&["--specialize=0=true,1=-128,2=0xffffffffffffffff,3=2,5=64"]);
    assert_eq!(with_table(&prepared, &entries, &[0x80, 0, 0, 0, 0x40]), expected);
}

#[test]
fn a_table_leaves_alone_the_defaults_that_flags_set() {
    let expected = by_flags(&["--specialize=0=true", "--set-spec-const-default-value=1:7"]);
    assert_eq!(with_table(&prepare(&[c"--set-spec-const-default-value=1:7"]), &[(0, 0, 4)], &[1; 4]), expected);
    assert_eq!(with_table(&prepare(&[c"--specialize=1=7"]), &[], &[]), by_flags(&["--specialize=1=7"]));
}

#[test]
fn a_faulty_table_is_refused() {
    let faults: [(&[_], _); 4] = [
        (&[(0, 0, 1)], "0 has a size of 1, but its type, bool, takes 4"),
        (&[(2, 1, 8)], "2 ends past the 8 bytes of data"),
        (&[(1, u32::MAX, 1)], "1 ends past the 8 bytes of data"),
        (&[(1, 0, 1), (1, 1, 1)], "1 is repeated"),
    ];
    for (entries, cause) in faults {
        let message = format!("the entry for specialization constant {cause}");
        assert_eq!(with_table(&prepare(&[]), entries, &[0; 8]), Err((Status::INVALID_VALUE, message)));
    }
}

#[test]
fn null_arguments_are_refused() {
    let (context, prepared, words) = (context(), prepare(&[]), module());
    let (context, prepared, start, count) = (Some(&*context), Some(&*prepared), words.as_ptr(), words.len());
    let no_entries = Table { entry_count: 1, entries: null(), data_size: 0, data: null() };
    let no_data = Table { entry_count: 0, entries: null(), data_size: 1, data: null() };
    let (mut module, mut binary, mut found) = (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
    let statuses = unsafe {
        [
            spvoptPrepare(None, start, count, null(), 0, Some(&mut module), None),
            spvoptPrepare(context, null(), count, null(), 0, Some(&mut module), None),
            spvoptPrepare(context, start, count, null(), 1, Some(&mut module), None),
            spvoptPrepare(context, start, count, &null(), 1, Some(&mut module), None),
            spvoptPrepare(context, start, count, null(), 0, None, None),
            spvoptSpecialize(context, None, null(), 0, Some(&mut binary), None),
            spvoptSpecialize(context, prepared, null(), 1, Some(&mut binary), None),
            spvoptSpecialize(context, prepared, null(), 0, None, None),
            spvoptSpecializeForPipeline(None, prepared, None, Some(&mut binary), None),
            spvoptSpecializeForPipeline(context, prepared, Some(&no_entries), Some(&mut binary), None),
            spvoptSpecializeForPipeline(context, prepared, Some(&no_data), Some(&mut binary), None),
            spvoptVerify(context, start, count, null(), count, null(), 0, Some(&mut found), None),
            spvoptVerify(context, start, count, start, count, null(), 0, None, None),
        ]
    };
    assert_eq!(statuses, [Status::INVALID_POINTER; 13]);
    assert!(unsafe {
        module.assume_init().is_none() && binary.assume_init().is_none() && found.assume_init().is_none()
    });
    assert!(spvoptPreparedGetConstant(None, 0).is_none() && spvoptPreparedGetConstantCount(None) == 0);
}

#[test]
fn the_environment_is_the_contexts_unless_a_flag_names_one() {
    let (vulkan, words) = (crate::context::spvContextCreate(1), module());
    let status = |flag: &CStr| unsafe {
        let mut out = MaybeUninit::uninit();
        let status =
            spvoptPrepare(vulkan.as_deref(), words.as_ptr(), words.len(), &flag.as_ptr(), 1, Some(&mut out), None);
        drop(out.assume_init());
        status
    };
    let expected = [Status::INVALID_DATA, Status::SUCCESS, Status::INVALID_VALUE];
    assert_eq!([c"-O", c"--target-env=spv1.6", c"--no-such-flag"].map(status), expected);
}

#[test]
fn a_module_that_cannot_be_run_gets_no_verdict() {
    let (words, mut out) = (module(), MaybeUninit::uninit());
    let (start, count) = (words.as_ptr(), words.len());
    let status = unsafe { spvoptVerify(Some(&context()), start, count, start, 7, null(), 0, Some(&mut out), None) };
    let found = unsafe { out.assume_init() }.unwrap();
    assert_eq!((status, found.finding, found.runs), (Status::SUCCESS, Finding::Inconclusive, 0));
}

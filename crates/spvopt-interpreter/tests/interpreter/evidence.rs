//! "Same" is earned: the runs reached the code, and their results depended on it.

use crate::shader::{compute, module};
use crate::verdicts::{check, check_with, floats};
use spvopt_interpreter::{Options, Verdict, verify};

const LINKS: usize = 12;

/// A chain of operations from `%a` to `%far`.
fn chain(op: &str, ty: &str, operand: &str) -> String {
    let link = |n: usize| format!("%link{} = {op} {ty} %link{n} {operand}   ", n + 1);
    let links: String = (0..LINKS).map(link).collect();
    format!("%link0 = OpCopyObject {ty} %a   {links}   %far = OpCopyObject {ty} %link{LINKS}")
}

/// A shader that gives the end of a chain if `%hit` holds.
fn guarded(globals: &str, test: &str, op: &str) -> Vec<u32> {
    let body = format!(
        "%a = OpCopyObject %uint %x   {test}   OpBranchConditional %hit %rare %end
        %rare = OpLabel   {}   OpBranch %end   %end = OpLabel   %y = OpPhi %uint %far %rare %x %entry",
        chain(op, "%uint", "%3u")
    );
    compute(globals, &body)
}

#[test]
fn code_that_no_run_reaches_gets_no_verdict() {
    // No square is 3 more than a multiple of 4.
    let never = "%square = OpIMul %uint %x %x   %low = OpBitwiseAnd %uint %square %3u   %hit = OpIEqual %bool %low %3u";
    let [first, second] = ["OpIAdd", "OpISub"].map(|op| guarded("", never, op));
    let expected = ["no verdict: too little was checked", "2 of 3 blocks", "12 from %", "OpIAdd", "Try more --seeds"];
    check(&first, &second, &expected);
    let Verdict::NoVerdict { coverage, .. } = verify(&first, &second, &Options::default()) else { unreachable!() };
    assert_eq!(coverage.operations - coverage.checked_operations, LINKS);
}

#[test]
fn code_that_a_constant_turns_off_is_not_asked_for() {
    let off = guarded("", "%hit = OpIEqual %bool %1u %2u", "OpIAdd");
    check(&off, &off, &["same", "2 of 3 blocks"]);

    let switch = "OpDecorate %hit SpecId 0   %hit = OpSpecConstantFalse %bool";
    let [first, second] = ["OpIAdd", "OpISub"].map(|op| guarded(switch, "", op));
    check(&first, &second, &["different", "spec 0=true"]);
    check_with(&Options { varies_spec_constants: false, ..Options::default() }, &first, &second, &["same"]);
}

/// A shader whose chain is turned on by a member of a struct, which `change` may reach after it is set to zero.
fn configured(change: &str) -> Vec<u32> {
    let globals = "%Modes = OpTypeArray %uint %2u   %Config = OpTypeStruct %uint %Modes
        %config_pointer = OpTypePointer Private %Config   %mode_pointer = OpTypePointer Private %uint
        %config = OpVariable %config_pointer Private   %reader = OpTypeFunction %uint %config_pointer
        %read = OpFunction %uint None %reader   %given = OpFunctionParameter %config_pointer   %start = OpLabel
        %from = OpAccessChain %mode_pointer %given %1u %1u   %found = OpLoad %uint %from   OpReturnValue %found
        OpFunctionEnd";
    let test = format!(
        "%data = OpAccessChain %mode_pointer %config %0u   OpStore %data %x
        %to = OpAccessChain %mode_pointer %config %1u %1u   OpStore %to %0u
        %square = OpIMul %uint %x %x   %low = OpBitwiseAnd %uint %square %3u   %never = OpShiftRightLogical %uint %low %1u
        {change}   %mode = OpFunctionCall %uint %read %config   %hit = OpIEqual %bool %mode %1u"
    );
    guarded(globals, &test, "OpIAdd")
}

#[test]
fn a_constant_is_followed_through_structs_and_calls_until_it_may_change() {
    check(&configured(""), &configured(""), &["same", "3 of 4 blocks"]);
    for change in ["OpStore %to %never", "%any = OpAccessChain %mode_pointer %config %1u %never   OpStore %any %1u"] {
        check(&configured(change), &configured(change), &["no verdict", "12 from %"]);
    }
}

#[test]
fn what_is_not_modelled_is_not_put_down_to_effort() {
    let shader = compute("", "%y = OpReadClockKHR %uint %subgroup");
    check(&shader, &shader, &["no verdict", "not modelled", "More effort will not help"]);
}

#[test]
fn code_that_runs_but_decides_nothing_gets_no_verdict() {
    let zero = "%none = OpFSub %float %b %b";
    for ending in [
        "%result = OpFMul %float %far %none",
        "%never = OpFOrdGreaterThan %bool %none %1f   %result = OpSelect %float %never %far %b",
    ] {
        let shader = |op| floats("", &format!("{}   {zero}   {ending}", chain(op, "%float", "%b")));
        check(&shader("OpFAdd"), &shader("OpFSub"), &["no verdict: too little was checked", "1 of 1 blocks"]);
    }
}

#[test]
fn an_undefined_result_is_steered_round() {
    // Few inputs give a root: both must be over 300.
    let shader = |op| {
        let root = |name, of| {
            format!("%{name}_less = OpFSub %float {of} %floor   %{name} = OpExtInst %float %glsl Sqrt %{name}_less")
        };
        let body = format!("{}   {}   %result = {op} %float %p %q", root("p", "%a"), root("q", "%b"));
        floats("%floor = OpConstant %float 300", &body)
    };
    check(&shader("OpFAdd"), &shader("OpFSub"), &["different"]);
}

#[test]
fn an_early_discard_is_steered_round() {
    let shader = |op| {
        let header = r#"OpEntryPoint Fragment %main "main"   OpDecorate %in Location 0   OpDecorate %out Location 0"#;
        let globals =
            "%input = OpTypePointer Input %vec2   %in = OpVariable %input Input   %far_plane = OpConstant %float 7777
            %output = OpTypePointer Output %float   %out = OpVariable %output Output";
        let body = format!(
            "%both = OpLoad %vec2 %in   %depth = OpCompositeExtract %float %both 0   %a = OpCompositeExtract %float %both 1
            %is_clipped = OpFOrdLessThan %bool %depth %far_plane
            OpSelectionMerge %kept None   OpBranchConditional %is_clipped %clip %kept
            %clip = OpLabel   OpKill   %kept = OpLabel   {}   OpStore %out %far",
            chain(op, "%float", "%1f")
        );
        module(header, globals, &body)
    };
    check(&shader("OpFAdd"), &shader("OpFSub"), &["different", "output location 0"]);
    check(&shader("OpFAdd"), &shader("OpFAdd"), &["same", "3 of 3 blocks"]);
}

//! What a pipeline and its host can tell apart, whatever the modules compute.

use crate::shader::module;
use crate::verdicts::check;
use spvopt_format::text;

const HEADER: &str = r#"OpEntryPoint Fragment %main "main"   OpExecutionMode %main OriginUpperLeft
    OpExecutionMode %main EarlyFragmentTests
    OpDecorate %in Location 0   OpDecorate %unused_in Location 1   OpDecorate %unused_in Flat
    OpDecorate %out Location 0   OpDecorate %block DescriptorSet 0   OpDecorate %block Binding 0
    OpDecorate %unused DescriptorSet 0   OpDecorate %unused Binding 1
    OpDecorate %texture DescriptorSet 0   OpDecorate %texture Binding 2
    OpDecorate %Block Block   OpDecorate %Row ArrayStride 16   OpMemberDecorate %Block 0 Offset 0
    OpMemberDecorate %Block 1 Offset 16   OpMemberDecorate %Block 2 Offset 64   OpMemberDecorate %Block 2 MatrixStride 16"#;
const GLOBALS: &str = "%input = OpTypePointer Input %float   %in = OpVariable %input Input
    %unused_in = OpVariable %input Input   %output = OpTypePointer Output %float   %out = OpVariable %output Output
    %Row = OpTypeArray %float %2u   %mat2 = OpTypeMatrix %vec2 2   %Block = OpTypeStruct %float %Row %mat2
    %whole = OpTypePointer Uniform %Block   %member = OpTypePointer Uniform %float
    %block = OpVariable %whole Uniform   %unused = OpVariable %whole Uniform
    %Image = OpTypeImage %float 2D 0 0 0 1 Unknown   %handle = OpTypePointer UniformConstant %Image
    %texture = OpVariable %handle UniformConstant";
const BODY: &str = "%x = OpLoad %float %in   %at = OpAccessChain %member %block %0u   %scale = OpLoad %float %at
    %image = OpLoad %Image %texture   %y = OpFMul %float %x %scale   OpStore %out %y";

fn changed(old: &str, new: &str) -> Vec<u32> {
    assert!([HEADER, GLOBALS].concat().contains(old), "{old}");
    module(&HEADER.replace(old, new), &GLOBALS.replace(old, new), BODY)
}

#[test]
fn what_both_modules_use_is_declared_alike() {
    let early = "OpExecutionMode %main EarlyFragmentTests";
    for (old, new, message) in [
        (early, "", "only the first module has the execution mode EarlyFragmentTests"),
        (early, "OpExecutionMode %main DenormPreserve 32", "the execution mode"),
        (
            "%unused_in Flat",
            "%in NoPerspective",
            "component 0 is float32 in the first module and NoPerspective float32",
        ),
        ("%unused_in Flat", "%in Centroid", "input location 0"),
        ("%unused_in Flat", "%out Invariant", "output location 0"),
        ("%in Location 0", "%in Location 2", "output location 0"),
        ("%out Location 0", "%out Location 1", "undefined in the second"),
        ("%texture Binding 2", "%texture Binding 3", "only the second module has set 0, binding 3"),
        ("2D 0 0 0 1", "3D 0 0 0 1", "in set 0, binding 2, the two modules declare different kinds of image"),
        ("%Block Block", "%Block BufferBlock", "the storage class is Uniform in the first module and StorageBuffer"),
        ("ArrayStride 16", "ArrayStride 20", "the stride of an array is 16 in the first module and 20"),
        ("OpTypeArray %float %2u", "OpTypeArray %float %3u", "the length of an array"),
        ("1 Offset 16", "1 Offset 32", "only the second module has a member at offset 32"),
        ("MatrixStride 16", "MatrixStride 32", "the matrix stride at offset 64"),
        ("2 Offset 64", "2 Offset 64   OpMemberDecorate %Block 2 RowMajor", "row-major in the second"),
        ("OpTypeArray %float", "OpTypeArray %uint", "a type is OpTypeFloat in the first module and OpTypeInt"),
    ] {
        check(&changed("", ""), &changed(old, new), &["different", message]);
    }
}

#[test]
fn what_is_not_used_may_go_or_change() {
    for (old, new) in [
        ("%unused_in Flat", "%unused_in NoPerspective"),
        ("%unused Binding 1", "%unused Binding 7"),
        ("OpTypeStruct %float %Row %mat2", "OpTypeStruct %float"),
        ("OpTypeArray %float %2u", "OpTypeArray %float %1u"),
    ] {
        check(&changed("", ""), &changed(old, new), &["same"]);
    }
}

#[test]
fn an_entry_point_has_none_of_the_outputs_of_another() {
    // `Floor` is the instruction numbered 8, and so looks like the other's output.
    for initializer in ["", "%nothing"] {
        let shader = text::assemble(
            format!(
                r#"%glsl = OpExtInstImport "GLSL.std.450"   OpEntryPoint Fragment %main "main" %in %out
                OpEntryPoint Vertex %other "other" %8   OpDecorate %in Location 0   OpDecorate %out Location 0
                OpDecorate %8 Location 0   %void = OpTypeVoid   %action = OpTypeFunction %void
                %float = OpTypeFloat 32   %uint = OpTypeInt 32 0   %nothing = OpConstantNull %uint
                %input = OpTypePointer Input %float   %output = OpTypePointer Output %float
                %word = OpTypePointer Output %uint   %in = OpVariable %input Input   %out = OpVariable %output Output
                %8 = OpVariable %word Output {initializer}
                %main = OpFunction %void None %action   %a = OpLabel   %x = OpLoad %float %in
                %y = OpExtInst %float %glsl Floor %x   OpStore %out %y   OpReturn   OpFunctionEnd
                %other = OpFunction %void None %action   %b = OpLabel   OpStore %8 %nothing   OpReturn   OpFunctionEnd"#
            ),
            &text::AssembleOptions { preserve_numeric_ids: true, ..Default::default() },
        )
        .unwrap();
        check(&shader, &shader, &["same"]);
    }
}

#[test]
fn a_stage_that_cannot_run_still_has_its_modes_compared() {
    let geometry = |count| {
        module(&format!(r#"OpEntryPoint Geometry %main "main"   OpExecutionMode %main OutputVertices {count}"#), "", "")
    };
    check(&geometry(3), &geometry(4), &["different", "OutputVertices 3"]);
    check(&geometry(3), &geometry(3), &["no verdict", "not modelled"]);
}

#[test]
fn the_workgroup_size_is_compared_in_any_spelling() {
    let sized = |size: &str, constant| {
        let header = format!(
            r#"OpEntryPoint GLCompute %main "main"   {size}   OpDecorate %Buffer Block
            OpMemberDecorate %Buffer 0 Offset 0   OpDecorate %data DescriptorSet 0   OpDecorate %data Binding 0"#
        );
        let globals = format!(
            "%Buffer = OpTypeStruct %uint   %buffer = OpTypePointer StorageBuffer %Buffer   %n = {constant} %uint 2
            %word = OpTypePointer StorageBuffer %uint   %data = OpVariable %buffer StorageBuffer"
        );
        module(&header, &globals, "%at = OpAccessChain %word %data %0u   OpStore %at %1u")
    };
    let literal = |size| sized(&format!("OpExecutionMode %main LocalSize {size}"), "OpConstant");
    let by_id = "OpExecutionModeId %main LocalSizeId %n %1u %1u";
    check(&literal("2 1 1"), &literal("1 2 1"), &["different", "the workgroup size is 2x1x1 in the first module"]);
    check(&literal("2 1 1"), &sized(by_id, "OpConstant"), &["same"]);
    let open = sized(&format!("{by_id}   OpDecorate %n SpecId 0"), "OpSpecConstant");
    check(&open, &open, &["same"]);
    check(&open, &literal("2 1 1"), &["different", "spec 0=", "the workgroup size"]);
}

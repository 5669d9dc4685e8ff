//! A large function that is called under many conditions, which is too long for a file test. Its calls are inlined
//! only after the caller has been simplified.

use spvopt::{Optimizer, Verdict};

const STEPS: usize = 110;
const CALLS: usize = 16;

/// Of every four calls, one is sure to run, one depends on the input, and two are dead.
fn shader() -> Vec<u32> {
    let mut text = String::from(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %data
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Data Block OpMemberDecorate %Data 0 Offset 0
        OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
        %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0 %three = OpConstant %uint 3 %half = OpConstant %uint 2147483648
        %true = OpConstantTrue %bool %false = OpConstantFalse %bool
        %Data = OpTypeStruct %uint %data_pointer = OpTypePointer StorageBuffer %Data
        %word_pointer = OpTypePointer StorageBuffer %uint %data = OpVariable %data_pointer StorageBuffer
        %local = OpTypePointer Function %uint %update = OpTypeFunction %void %local
        %hash = OpFunction %void None %update %state = OpFunctionParameter %local %start = OpLabel
        %x0 = OpLoad %uint %state\n",
    );
    for n in 0..STEPS {
        text += &format!("%y{n} = OpBitReverse %uint %x{n} %x{} = OpIAdd %uint %y{n} %three\n", n + 1);
    }
    text += &format!(
        "OpStore %state %x{STEPS} OpReturn OpFunctionEnd
        %main = OpFunction %void None %action %entry = OpLabel %sum = OpVariable %local Function
        %word = OpAccessChain %word_pointer %data %zero %input = OpLoad %uint %word OpStore %sum %input\n"
    );
    for n in 0..CALLS {
        let condition = [String::from("%true"), format!("%low{n}"), "%false".into(), "%false".into()];
        text += &format!(
            "%now{n} = OpLoad %uint %sum %low{n} = OpULessThan %bool %now{n} %half
            OpSelectionMerge %after{n} None OpBranchConditional {} %then{n} %after{n}
            %then{n} = OpLabel %call{n} = OpFunctionCall %void %hash %sum OpBranch %after{n} %after{n} = OpLabel\n",
            condition[n % 4]
        );
    }
    text += "%result = OpLoad %uint %sum OpStore %word %result OpReturn OpFunctionEnd";
    spvopt::assemble(text, &Default::default()).unwrap()
}

#[test]
fn calls_that_wait_are_inlined_in_the_end() {
    let input = shader();
    let mut inlined = 0;
    let optimizer = Optimizer::performance().validate_after_all(true).explain(true);
    let count_inlined = |event: spvopt::Event<'_>| {
        if let spvopt::Event::Remark { remark, .. } = event {
            inlined += usize::from(remark.to_string().contains("call inlined"));
        }
    };
    let output = optimizer.run_with(&input, count_inlined).unwrap();

    assert_eq!(inlined, CALLS / 2);
    let text = spvopt::disassemble(&output, &Default::default()).unwrap();
    assert_eq!(text.matches("OpBitReverse").count(), STEPS * CALLS / 2);
    assert!(!text.contains("OpFunctionCall") && text.matches("OpFunctionEnd").count() == 1);
    assert!(matches!(spvopt::verify(&input, &output, &Default::default()), Verdict::Same(_)));
}

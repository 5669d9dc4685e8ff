//! Promises of the library's interface that no single function shows.

use spvopt::*;

fn example() -> Vec<u32> {
    read_module(include_bytes!("../examples/sum.spvasm"), TargetEnv::default()).unwrap()
}

/// It is the compiler that checks this.
const _: () = {
    const fn shareable<T: Send + Sync + Unpin + std::fmt::Debug>() {}
    shareable::<(Optimizer, Prepared, PassFlag, LiveInputs, FloatMode, TargetEnv)>();
    shareable::<(Pipeline, SpecConstant, SpecValue, SpecDeclaration, SpecType)>();
    shareable::<(Event<'_>, Snapshot<'_>, Remark, Subject, Error, ErrorKind)>();
    shareable::<(AssembleOptions, DisassembleOptions, LinkOptions, ValidateOptions)>();
    shareable::<(VerifyOptions, Verdict, Coverage, Difference)>();
};

#[test]
fn bytes_of_either_order_and_any_alignment_do_as_words() {
    let words = example();
    let optimized = optimize(&words).unwrap();
    let big_endian: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    let shifted = [vec![0], module_bytes(&words)].concat();
    for bytes in [&big_endian[..], &shifted[1..]] {
        assert_eq!(optimize(bytes).unwrap(), optimized);
        assert_eq!(validate(bytes, &ValidateOptions::new()), Ok(()));
        assert_eq!(disassemble(bytes, &Default::default()), disassemble(&words, &Default::default()));
        assert!(matches!(verify(bytes, &optimized, &VerifyOptions::new().seeds(2)), Verdict::Same(_)));
    }
}

#[test]
fn bytes_that_are_no_module_are_refused() {
    let bytes = module_bytes(&example());
    for damaged in [&bytes[..bytes.len() - 1], &[], b"OpCapability Shader\n"] {
        assert_eq!(optimize(damaged).unwrap_err().kind(), ErrorKind::InvalidBinary);
        assert!(matches!(verify(&bytes, damaged, &VerifyOptions::new()), Verdict::Inconclusive(_)));
    }
}

#[test]
fn every_way_to_specialize_gives_the_same_words() {
    let (words, values) = (example(), [("TERMS", 3)]);
    let by_flag = Optimizer::new().pass("--specialize=TERMS=3").unwrap().pass("-O").unwrap().run(&words).unwrap();
    assert_eq!(Optimizer::performance().specialize(values).unwrap().run(&words).unwrap(), by_flag);
    let prepared = Optimizer::performance().prepare(&module_bytes(&words)).unwrap();
    assert_eq!(prepared.specialize(values).unwrap(), by_flag);
    assert_eq!(prepared.specialize([("NONE", 1)]).unwrap_err().kind(), ErrorKind::PassFailed);
}

#[test]
fn each_pipeline_and_environment_is_the_one_that_its_flag_names() {
    let pipelines = [
        (Optimizer::performance(), "-O"),
        (Optimizer::size(), "-Os"),
        (Optimizer::smallest(), "-Oz"),
        (Optimizer::legalization(), "--legalize-hlsl"),
    ];
    for (typed, flag) in pipelines {
        assert!(typed.pass_names().eq(Optimizer::new().pass(flag).unwrap().pass_names()), "{flag}");
    }
    assert_eq!(TargetEnv::VULKAN_1_1_SPV_1_4.to_string(), "vulkan1.1spv1.4");
    assert!(TargetEnv::all().all(|env| env.to_string().parse() == Ok(env)));
}

/// The result of fixing a constant of this type, whose name no flag could spell.
fn specialized(ty: &str, value: impl Into<SpecValue>) -> Option<Vec<u32>> {
    let constant = if ty == "Bool" { "OpSpecConstantTrue %t" } else { "OpSpecConstant %t 0" };
    let text = format!(
        "OpCapability Shader OpCapability Linkage OpCapability Int8 OpCapability Int64 OpCapability Float16
        OpCapability Float64 OpMemoryModel Logical GLSL450 OpName %c \"a,b=c\" OpDecorate %c SpecId 0
        %t = OpType{ty} %c = {constant} %p = OpTypePointer Private %t %v = OpVariable %p Private %c"
    );
    let words = assemble(text, &AssembleOptions::new()).unwrap();
    let result = Optimizer::new().specialize([("a,b=c", value)]).unwrap().run(&words);
    result.inspect_err(|error| assert!(error.message().contains("does not fit"), "{error}")).ok()
}

#[test]
fn a_typed_value_means_what_its_text_does() {
    let integers = [0, 1, 2, -1, 127, 128, -128, -129, 255, 256, 65505, 1 << 31, 1 << 32, i64::MAX, i64::MIN];
    let floats = [0.0, 1.0, 0.1, -2.5, 256.0, 65520.0, 1e-7, 1e39, f64::INFINITY, f64::NEG_INFINITY];
    for ty in ["Bool", "Int 8 1", "Int 8 0", "Int 32 1", "Int 64 1", "Int 64 0", "Float 16", "Float 32", "Float 64"] {
        assert!(specialized(ty, 1).is_some() && specialized(ty, 1) != specialized(ty, 0), "{ty}");
        integers.iter().for_each(|n| assert_eq!(specialized(ty, n), specialized(ty, n.to_string()), "{ty} {n}"));
        floats.iter().for_each(|n| assert_eq!(specialized(ty, n), specialized(ty, n.to_string()), "{ty} {n}"));
        assert_eq!(specialized(ty, u64::MAX), specialized(ty, u64::MAX.to_string()), "{ty}");
        assert_eq!(specialized(ty, true), specialized(ty, "true"), "{ty}");
    }
    assert_eq!(specialized("Float 32", f32::NAN).unwrap(), specialized("Float 32", "nan").unwrap());
    assert_eq!(specialized("Float 32", -0.0f32).unwrap(), specialized("Float 32", "!0x80000000").unwrap());
}

#[test]
fn constants_are_listed_with_their_types_and_defaults() {
    let cases: [(&str, &str, &str, &[u8]); 9] = [
        ("Bool", "True %t", "bool true", &[1, 0, 0, 0]),
        ("Bool", "False %t", "bool false", &[0; 4]),
        ("Int 8 1", " %t -2", "i8 -2", &[0xfe]),
        ("Int 64 0", " %t 0xffffffffffffffff", "u64 18446744073709551615", &[0xff; 8]),
        ("Float 16", " %t -1.5", "f16 -1.5", &[0, 0xbe]),
        ("Float 16", " %t 0x1p-24", "f16 5.960464477539063e-8", &[1, 0]),
        ("Float 32", " %t 0x1p+128", "f32 inf", &[0, 0, 0x80, 0x7f]),
        ("Float 32", " %t 0x1.8p+128", "f32 NaN", &[0, 0, 0xc0, 0x7f]),
        ("Float 64", " %t 0.1", "f64 0.1", &0.1f64.to_le_bytes()),
    ];
    for (ty, constant, shown, bytes) in cases {
        let text = format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450 OpDecorate %c SpecId 7
            %t = OpType{ty} %c = OpSpecConstant{constant}"
        );
        let listed = spec_constants(&assemble(text, &AssembleOptions::new()).unwrap()).unwrap();
        let [constant] = &listed[..] else { panic!("{listed:?}") };
        assert_eq!(format!("{} {}", constant.ty(), constant.default_value()), shown);
        assert_eq!((constant.id(), constant.name(), constant.default_bytes()), (7, None, bytes));
        let [by_bits, by_value] = [SpecValue::from_le_bytes(bytes), constant.default_value().clone()];
        assert_eq!(specialized(ty, by_bits).unwrap(), specialized(ty, by_value).unwrap(), "{shown}");
    }
    assert_eq!(Optimizer::performance().prepare(&example()).unwrap().constants(), spec_constants(&example()).unwrap());
}

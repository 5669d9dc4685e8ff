//! Promises of the library's interface that no single function shows.

use spvopt::*;

fn example() -> Vec<u32> {
    read_module(include_bytes!("../examples/sum.spvasm"), TargetEnv::default()).unwrap()
}

/// It is the compiler that checks this.
const _: () = {
    const fn shareable<T: Send + Sync + Unpin + std::fmt::Debug>() {}
    shareable::<(Optimizer, Prepared, PassFlag, LiveInputs, FloatMode, TargetEnv)>();
    shareable::<(Event<'_>, Snapshot<'_>, Remark, Subject, Error, ErrorKind)>();
    shareable::<(AssembleOptions, DisassembleOptions, ValidateOptions)>();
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

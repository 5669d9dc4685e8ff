//! A program whose shaders were optimized when it was built. It does not link spvopt.

const BLUR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/blur.spv"));
const SUM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sum.spv"));

fn main() {
    println!("blur has {} bytes, and sum has {}", BLUR.len(), SUM.len());
}

#[test]
fn the_shaders_are_smaller_and_compute_the_same() {
    for (source, built) in
        [(include_str!("../shaders/blur.spvasm"), BLUR), (include_str!("../shaders/sum.spvasm"), SUM)]
    {
        let original = spvopt::read_module(source.as_bytes(), Default::default()).unwrap();
        assert!(built.len() < size_of_val(&original[..]));
        assert!(matches!(spvopt::verify(&original, built, &Default::default()), spvopt::Verdict::Same(_)));
    }
}

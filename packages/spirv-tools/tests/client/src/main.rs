//! Uses all of the `spirv-tools` crate, and prints what must not depend on who implements it: everything but the words
//! of messages and the optimized code. It writes that code to the current folder.
//!
//! usage: client MODULE.spv...

mod lists;

use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};
use spirv_tools::binary::{Binary, from_binary, to_binary};
use spirv_tools::error::{Diagnostic, Message, MessageLevel};
use spirv_tools::opt::{self, Optimizer, Passes};
use spirv_tools::val::{self, Validator, ValidatorLimits::IdBound, ValidatorOptions};
use spirv_tools::{Error, SpirvResult, TargetEnv};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::{env, fs, path::Path};

/// The original knows result codes and places in a text only where it is compiled in, and not where it runs programs.
const IS_COMPILED: bool = cfg!(feature = "use-compiled-tools");
const ENV: Option<TargetEnv> = Some(TargetEnv::Vulkan_1_3);
const SHADER: &str = include_str!("shader.spvasm");

fn main() {
    names();
    values();
    text();
    validation();
    optimization();
    env::args().skip(1).for_each(|path| real_module(Path::new(&path)));
}

fn outcome<T>(result: &Result<T, Error>) -> String {
    match result {
        Ok(_) => "ok".to_owned(),
        Err(error) if IS_COMPILED => format!("{:?}", error.inner),
        Err(_) => "an error".to_owned(),
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn assemble(text: &str) -> Binary {
    assembler::create(ENV).assemble(text, AssemblerOptions::default()).unwrap()
}

fn disassemble(module: &Binary) -> String {
    assembler::create(ENV).disassemble(module, DisassembleOptions::default()).unwrap().unwrap()
}

/// All but the number of the tool that made it.
fn without_generator(module: &Binary) -> Vec<u32> {
    [&module.as_words()[..2], &module.as_words()[3..]].concat()
}

fn names() {
    for &env in lists::ENVIRONMENTS {
        println!("{env:?} {} {env} {:?} {:?}", env as u32, env.spirv_version(), env.to_string().parse::<TargetEnv>());
    }
    println!("{:?} {:?}", TargetEnv::default(), "vulkan1.1x".parse::<TargetEnv>());
    lists::RESULTS.iter().for_each(|&result| println!("{result:?} {} {result}", result as i32));
    lists::LEVELS.iter().for_each(|&level| println!("{level:?} {}", level as u32));

    #[cfg(feature = "use-compiled-tools")]
    {
        let _ = (assembler::compiled::CompiledAssembler::default(), val::compiled::CompiledValidator::default());
        let _ = (opt::compiled::CompiledOptimizer::default(), opt::compiled::Options::from(opt::Options::default()));
        let _ = val::compiled::Options::from(ValidatorOptions::default());
        let _: fn(spirv_tools::binary::external::ExternalBinary) -> Binary = Binary::External;
    }
    #[cfg(feature = "use-installed-tools")]
    let _ = (
        assembler::tool::ToolAssembler::default(),
        val::tool::ToolValidator::default(),
        opt::tool::ToolOptimizer::default(),
    );
}

fn values() {
    let bytes = from_binary(&[0x0403_0201, 5]);
    println!("{bytes:?} {:?} {:?} {:?}", to_binary(bytes), to_binary(&bytes[1..5]), to_binary(&bytes[..5]));
    for length in [5, 8] {
        println!("{:?}", Binary::try_from(bytes[..length].to_vec()).map(|module| module.as_words().to_vec()));
    }
    for module in [Binary::OwnedU32(vec![1, 2]), Binary::OwnedU8(bytes.to_vec())] {
        println!("{module:?} {:?} {:?}", AsRef::<[u8]>::as_ref(&module), AsRef::<[u32]>::as_ref(&module));
    }
    let (message, notes) = ("cause".to_owned(), "excerpt".to_owned());
    let message = Message { level: MessageLevel::Info, source: None, line: 1, column: 2, index: 3, message, notes };
    for diagnostic in [Diagnostic::from(message), Diagnostic::from("cause".to_owned())] {
        let error = Error { inner: SpirvResult::InvalidId, diagnostic: Some(diagnostic) };
        println!("{error} {error:?} {:?}", std::error::Error::source(&error));
    }
}

fn text() {
    for env in [None, Some(TargetEnv::Vulkan_1_1)] {
        for options in [false, true].map(|preserve_numeric_ids| AssemblerOptions { preserve_numeric_ids }) {
            let module = assembler::create(env).assemble("%7 = OpTypeVoid", options).unwrap();
            println!("assemble {env:?} {}: {:?}", Into::<u32>::into(options), without_generator(&module));
        }
    }
    let error = assembler::create(ENV).assemble("\n  OpCapability Shadr", AssemblerOptions::default()).unwrap_err();
    let Diagnostic { line, column, index, is_text, message, .. } = error.diagnostic.unwrap();
    println!(
        "bad text: {} {:?}",
        message.contains("Shadr"),
        IS_COMPILED.then_some((error.inner, line, column, index, is_text))
    );

    let module = assemble(SHADER);
    let changes: [fn(&mut DisassembleOptions); 5] = [
        |_| {},
        |options| options.indent = false,
        |options| options.show_byte_offset = true,
        |options| options.use_friendly_names = false,
        |options| options.comment = false,
    ];
    for change in changes {
        let mut options = DisassembleOptions { no_header: true, ..Default::default() };
        change(&mut options);
        let text = assembler::create(ENV).disassemble(&module, options).unwrap().unwrap();
        println!("disassemble {}:\n{text}", Into::<u32>::into(options));
    }
    println!(
        "cut short: {}",
        outcome(&assembler::create(ENV).disassemble(&module.as_words()[..9], Default::default()))
    );
}

fn ill_typed() -> Binary {
    assemble(&SHADER.replace("OpFAdd", "OpIAdd"))
}

/// Only the scalar layout lets a vector straddle 16 bytes.
fn packed() -> Binary {
    assemble(&SHADER.replace("Offset 16", "Offset 8"))
}

fn validation() {
    let (validator, module) = (val::create(ENV), assemble(SHADER));
    println!("valid: {}", outcome(&validator.validate(&module, None)));
    println!("too new: {}", outcome(&val::create(None).validate(&module, None)));
    println!("cut short: {}", outcome(&validator.validate(&module.as_words()[..9], None)));
    let result = validator.validate(ill_typed(), None);
    let diagnostic = result.as_ref().unwrap_err().diagnostic.as_ref().unwrap();
    println!("ill-typed: {} at {}: {:?}", outcome(&result), diagnostic.index, diagnostic.notes);

    // The original spells limits in a way that the installed program refuses.
    for &limit in lists::LIMITS.iter().filter(|_| IS_COMPILED) {
        let options =
            [0, 1, 2, 100].map(|most| ValidatorOptions { max_limits: vec![(limit, most)], ..Default::default() });
        let verdicts = options.map(|options| validator.validate(&module, Some(options)).is_ok());
        println!("{limit:?} {}: {verdicts:?}", limit as u32);
    }
    let layouts = [
        ValidatorOptions::default(),
        ValidatorOptions { relax_block_layout: Some(true), ..Default::default() },
        ValidatorOptions { scalar_block_layout: true, ..Default::default() },
        ValidatorOptions { skip_block_layout: true, ..Default::default() },
    ];
    println!("layouts: {:?}", layouts.map(|options| validator.validate(packed(), Some(options)).is_ok()));
}

/// Prints the outcome, and what the callback heard.
fn optimize(title: &str, optimizer: &impl Optimizer, module: &[u32], options: opt::Options) -> Option<Binary> {
    let mut heard = Vec::new();
    let mut callback = |message: Message| heard.push((message.level, message.index, message.message.is_empty()));
    let result = optimizer.optimize(module, &mut callback, Some(options));
    println!("{title}: {:?}, heard {heard:?}", result.as_ref().map(|_| ()).map_err(|error| error.inner));
    result.ok()
}

fn optimization() {
    let module = assemble(SHADER);
    let counts = |module: Option<Binary>| {
        let text = disassemble(&module.unwrap());
        println!("  {:?}", ["OpName", "OpFunctionCall", " Binding ", " SpecId "].map(|word| text.contains(word)));
        println!("  {:?}", ["%unused = ", "%UNUSED = "].map(|word| text.contains(word)));
    };
    // The installed program no longer has these two.
    let is_withdrawn = |pass| matches!(pass, Passes::PropagateLineInfo | Passes::RedundantLineInfoElim);
    for &pass in lists::PASSES.iter().filter(|&&pass| IS_COMPILED || !is_withdrawn(pass)) {
        let mut optimizer = opt::create(ENV);
        let title = format!("{pass:?} {}", pass as u32);
        let output = optimize(&title, optimizer.register_pass(pass), module.as_words(), Default::default());
        println!("  {:?}", output.as_ref().map(|output| outcome(&val::create(ENV).validate(output, None))));
        if matches!(pass, Passes::Null | Passes::StripDebugInfo | Passes::FreezeSpecConstantValue) {
            counts(output);
        }
    }

    let [mut small, mut legal] = [(); 2].map(|()| opt::create(ENV));
    counts(optimize("-Os", small.register_size_passes(), module.as_words(), Default::default()));
    counts(optimize("legal", legal.register_hlsl_legalization_passes(), module.as_words(), Default::default()));
    // The original forgets its passes after a run.
    let fast = || {
        let mut optimizer = opt::create(ENV);
        optimizer.register_performance_passes();
        optimizer
    };
    counts(fast().optimize(&module, &mut |_| {}, None).ok());

    let bindings = opt::Options { preserve_bindings: true, ..Default::default() };
    counts(optimize("bindings", &fast(), module.as_words(), bindings));
    let constants = opt::Options { preserve_spec_constants: true, ..Default::default() };
    counts(optimize("constants", &fast(), module.as_words(), constants));
    let validator_options = Some(ValidatorOptions { scalar_block_layout: true, ..Default::default() });
    optimize("packed", &fast(), packed().as_words(), opt::Options { validator_options, ..Default::default() });
    if IS_COMPILED {
        let validator_options = Some(ValidatorOptions { max_limits: vec![(IdBound, 5)], ..Default::default() });
        let few_ids = opt::Options { validator_options, max_id_bound: Some(1 << 23), ..Default::default() };
        optimize("too many ids", &fast(), module.as_words(), few_ids);
    }
    optimize(
        "enough ids",
        &fast(),
        module.as_words(),
        opt::Options { max_id_bound: Some(1 << 23), ..Default::default() },
    );
    optimize("ill-typed", &fast(), ill_typed().as_words(), Default::default());
    optimize("cut short", &fast(), &module.as_words()[..9], Default::default());
}

/// Goes the way that a shader does through rust-gpu.
fn real_module(path: &Path) {
    let (name, module) = (path.file_name().unwrap(), Binary::try_from(fs::read(path).unwrap()).unwrap());
    let text = disassemble(&module);
    println!("{}: {} {}", name.display(), digest(&text), digest(without_generator(&assemble(&text))));
    let mut optimizer = opt::create(ENV);
    optimizer.register_performance_passes().register_pass(Passes::EliminateDeadConstant);
    optimizer.register_pass(Passes::StripDebugInfo);
    let options = opt::Options { validator_options: Some(ValidatorOptions::default()), ..Default::default() };
    let output = optimize("  optimize", &optimizer, module.as_words(), options).unwrap();
    println!("  validate: {}", outcome(&val::create(ENV).validate(&output, None)));
    fs::write(name, output.as_bytes()).unwrap();
}

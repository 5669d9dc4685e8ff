//! Runs random expressions before and after folding. `FOLD_SEEDS=N` tries more of them.
//!
//! Operands are mostly the latest results and constants at the edges of their types, so that rules match often. Every
//! result is written to a buffer.

use fastrand::Rng;
use spvopt::{FloatMode, Optimizer, Verdict, VerifyOptions};
use spvopt_prover::{Kind, Shader, Type};

#[test]
fn integer_rules_keep_results() {
    check(&[Program::integer, Program::integer, Program::integer, Program::resize], FloatMode::Strict, false);
}

#[test]
fn boolean_rules_keep_results() {
    check(
        &[Program::integer, Program::comparison, Program::logic, Program::select, Program::resize],
        FloatMode::Strict,
        false,
    );
}

#[test]
fn composite_rules_keep_results() {
    check(&[Program::composite], FloatMode::Strict, false);
}

const FLOATS: &[Step] = &[Program::float, Program::float, Program::function, Program::conversion, Program::comparison];

#[test]
fn strict_float_rules_keep_every_bit() {
    check(FLOATS, FloatMode::Strict, false);
}

#[test]
fn licensed_float_rules_keep_results_close() {
    check(&[Program::float, Program::float, Program::function], FloatMode::Environment, false);
}

#[test]
fn constants_evaluate_as_they_run() {
    let integers = [Program::integer, Program::resize, Program::logic, Program::select, Program::composite];
    check(&[FLOATS, &integers].concat(), FloatMode::Strict, true);
    check(&[Program::transcendental], FloatMode::Environment, true);
}

type Step = fn(&mut Program);

fn check(steps: &[Step], mode: FloatMode, is_constant: bool) {
    let seeds = std::env::var("FOLD_SEEDS").map_or(60, |count| count.parse().unwrap());
    let optimizer = Optimizer::new().pass("--simplify-instructions").unwrap().float_mode(mode);
    let options = VerifyOptions::new().seeds(12).float_mode(mode);
    let (mut evidence, mut gaps) = (0, Vec::new());
    for seed in 0..seeds {
        let text = Program::generate(seed, steps, is_constant);
        let before = spvopt::assemble(&text, &Default::default()).unwrap();
        let after = optimizer.run(&before).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        match spvopt::verify(&before, &after, &options) {
            Verdict::Different(difference) => {
                let folded = spvopt::disassemble(&after, &Default::default()).unwrap();
                panic!("seed {seed}: {difference}\n{text}\n{folded}")
            }
            Verdict::Same(_) => evidence += u64::from(after != before),
            verdict => gaps.push(verdict.to_string()),
        }
    }
    assert!(evidence * 4 >= seeds * 3, "only {evidence} of {seeds} programs were folded and compared: {gaps:#?}");
}

struct Program {
    random: Rng,
    /// The width and the number of lanes that most values have.
    theme: Type,
    is_constant: bool,
    values: Vec<(Type, String)>,
    shader: Shader,
}

impl Program {
    fn generate(seed: u64, steps: &[Step], is_constant: bool) -> String {
        let mut program = Self {
            random: Rng::with_seed(seed),
            theme: Type { lanes: [1, 1, 2, 3, 4][seed as usize % 5], width: 8 << (seed % 4), ..Type::WORD },
            is_constant,
            values: Vec::new(),
            shader: Shader::default(),
        };
        for _ in 0..48 {
            // Long expressions soon turn constant or undefined.
            if program.below(8) == 0 {
                program.values.clear();
            }
            program.pick(steps)(&mut program);
        }
        program.shader.text()
    }

    fn below(&mut self, end: u64) -> u64 {
        self.random.u64(..end)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn word(&mut self, choices: &'static str) -> &'static str {
        self.pick(&choices.split_whitespace().collect::<Vec<_>>())
    }

    /// A constant whose components are usually equal.
    fn constant(&mut self, ty: Type, literal: &dyn Fn(&mut Self) -> String) -> String {
        let scalar = |program: &mut Self| match literal(program) {
            text if ty.kind == Kind::Bool => program.shader.define(ty.with_lanes(1), true, &text, ""),
            text => program.shader.define(ty.with_lanes(1), true, "Constant", &text),
        };
        let (first, is_splat) = (scalar(self), self.below(4) != 0);
        if ty.lanes == 1 {
            return first;
        }
        let parts: Vec<String> = (0..ty.lanes).map(|_| if is_splat { first.clone() } else { scalar(self) }).collect();
        self.shader.define(ty, true, "ConstantComposite", &parts.join(" "))
    }

    fn edge(&mut self, ty: Type) -> String {
        let (all, sign) = (u64::MAX >> (64 - ty.width), 1 << (ty.width - 1));
        match ty.kind {
            Kind::Bool => self.word("ConstantTrue ConstantFalse").to_owned(),
            Kind::Float => self.word("0 -0.0 1 1 -1 2 0.5 -0.25 3 0.1 -7.5 1000.5 0x1p-14").to_owned(),
            _ => {
                let edges =
                    [0, 1, 1, 2, 3, 4, 6, 7, 8, 12, 15, 16, 0x7f, 0xf0, 0xff, sign, sign - 1, all, all - 1, all - 3];
                format!("{:#x}", self.pick(&edges))
            }
        }
    }

    fn operand(&mut self, ty: Type) -> String {
        let recent = self.values.iter().rev().filter(|value| value.0 == ty).take(3).map(|value| value.1.clone());
        let recent: Vec<String> = recent.collect();
        match self.below(80) {
            0 => self.shader.define(ty, true, "Undef", ""),
            1 => self.shader.define(ty, true, "ConstantNull", ""),
            2..24 => self.constant(ty, &|program| program.edge(ty)),
            choice @ 30.. if !recent.is_empty() => recent[choice as usize % 4 % recent.len()].clone(),
            _ if self.is_constant => self.constant(ty, &|program| program.edge(ty)),
            _ if ty.kind == Kind::Bool => self.apply(ty, "ULessThan", &[self.theme.with_lanes(ty.lanes); 2], ""),
            _ => {
                let index = self.below(3);
                let loaded = self.shader.read(ty, index);
                self.values.push((ty, loaded.clone()));
                loaded
            }
        }
    }

    /// Adds an instruction with operands of these types and then `rest`, and writes its result out.
    fn apply(&mut self, ty: Type, op: &str, operands: &[Type], rest: &str) -> String {
        let operands: Vec<String> = operands.iter().map(|&ty| self.operand(ty)).collect();
        let result = self.shader.compute(ty, op, &format!("{} {rest}", operands.join(" ")));
        self.values.push((ty, result.clone()));
        self.shader.write(ty, &result);
        result
    }

    fn int(&mut self) -> Type {
        self.theme.with_kind(self.pick(&[Kind::Unsigned, Kind::Unsigned, Kind::Unsigned, Kind::Signed]))
    }

    fn integer(&mut self) {
        let ([ty, a, b], unsigned) = ([self.int(), self.int(), self.int()], self.theme);
        let divisor = |program: &mut Self| program.word("1 2 3 4 6 8 12 16 0x7f 0xfe").to_owned();
        let op = self.word(
            "IAdd IAdd IAdd ISub ISub ISub IMul IMul BitwiseAnd BitwiseAnd BitwiseOr BitwiseXor SNegate Not Bitcast UDiv UMod \
             SDiv SRem SMod ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic glsl.UMin glsl.UMax glsl.SMin glsl.SMax \
             glsl.SAbs",
        );
        match op {
            "SNegate" | "Not" | "Bitcast" | "glsl.SAbs" => self.apply(ty, op, &[a], ""),
            "UDiv" | "UMod" | "SDiv" | "SRem" | "SMod" => {
                let [ty, a, b] = if op.starts_with('U') { [unsigned; 3] } else { [ty, a, b] };
                let divisor = self.constant(b, &divisor);
                self.apply(ty, op, &[a], &divisor)
            }
            _ if op.starts_with("Shift") => {
                let amount =
                    |program: &mut Self| program.pick(&[0, 1, 2, 2, 3, 4, 4, ty.width / 2, ty.width - 1]).to_string();
                let amount = self.constant(b, &amount);
                self.apply(ty, op, &[a], &amount)
            }
            _ => self.apply(ty, op, &[a, b], ""),
        };
    }

    fn resize(&mut self) {
        let latest = self.values.last().map(|value| value.0).filter(|ty| ty.lanes == self.theme.lanes);
        let from = latest.filter(|ty| matches!(ty.kind, Kind::Signed | Kind::Unsigned)).unwrap_or(self.theme);
        let to = Type { width: self.pick(&[8, 16, 32, 64, self.theme.width]), ..self.int() };
        let op = if to.kind == Kind::Signed { "SConvert" } else { self.word("UConvert SConvert") };
        self.apply(to, if to.width == from.width { "Bitcast" } else { op }, &[from], "");
    }

    fn comparison(&mut self) {
        let relation = self.word("Equal NotEqual LessThan LessThanEqual GreaterThan GreaterThanEqual");
        let (order, operands) = match self.values.last() {
            Some((ty, _)) if ty.kind == Kind::Float => {
                (self.word("FOrd FUnord"), [self.theme.with_kind(Kind::Float); 2])
            }
            _ => (if relation.contains("Than") { self.word("U S") } else { "I" }, [self.int(), self.int()]),
        };
        self.apply(self.theme.with_kind(Kind::Bool), &format!("{order}{relation}"), &operands, "");
    }

    fn logic(&mut self) {
        let ty = self.theme.with_kind(Kind::Bool);
        match self.word(
            "LogicalAnd LogicalAnd LogicalOr LogicalOr LogicalNot LogicalNot LogicalEqual LogicalNotEqual Any All",
        ) {
            op @ ("Any" | "All") if ty.lanes > 1 => self.apply(ty.with_lanes(1), op, &[ty], ""),
            "LogicalNot" | "Any" | "All" => self.apply(ty, "LogicalNot", &[ty], ""),
            op => self.apply(ty, op, &[ty, ty], ""),
        };
    }

    fn select(&mut self) {
        let condition = self.theme.with_kind(Kind::Bool);
        let ty = self.pick(&[self.theme, condition]);
        if ty == condition || self.below(3) != 0 {
            self.apply(ty, "Select", &[condition, ty, ty], "");
        } else {
            let (a, b) = (self.operand(ty), self.operand(ty));
            let relation = self.word("IEqual INotEqual ULessThan SLessThanEqual UGreaterThanEqual SGreaterThan");
            let compared = self.apply(condition, relation, &[], &format!("{a} {b}"));
            let (a, b) = if self.below(2) == 0 { (a, b) } else { (b, a) };
            self.apply(ty, "Select", &[], &format!("{compared} {a} {b}"));
        }
    }

    fn composite(&mut self) {
        let [ty, a, b] = [(); 3].map(|()| self.theme.with_lanes(self.pick(&[2, 3, 4, self.theme.lanes.max(2)])));
        let (scalar, lane) = (ty.with_lanes(1), self.below(ty.lanes).to_string());
        let index = self.shader.define(Type::WORD, true, "Constant", &lane);
        match self.below(12) {
            0..4 => self.apply(scalar, "CompositeExtract", &[ty], &lane),
            4..6 => self.apply(ty, "CompositeInsert", &[scalar, ty], &lane),
            6 => self.apply(scalar, "VectorExtractDynamic", &[ty], &index),
            7 => self.apply(ty, "VectorInsertDynamic", &[ty, scalar], &index),
            8..10 => {
                let lanes: Vec<String> = (0..ty.lanes).map(|_| self.below(a.lanes + b.lanes).to_string()).collect();
                self.apply(ty, "VectorShuffle", &[a, b], &lanes.join(" "))
            }
            _ => {
                let mut parts = vec![ty.with_lanes(1 + self.below(ty.lanes - 1))];
                parts.resize((ty.lanes - parts[0].lanes + 1) as usize, scalar);
                let turn = self.below(parts.len() as u64) as usize;
                parts.rotate_left(turn);
                self.apply(ty, "CompositeConstruct", &parts, "")
            }
        };
    }

    fn float(&mut self) {
        let ty = self.theme.with_kind(Kind::Float);
        let scalar = ty.with_lanes(1);
        match self.word("FAdd FAdd FSub FSub FMul FMul FDiv FDiv FNegate VectorTimesScalar Dot CompositeConstruct") {
            op @ ("FAdd" | "FSub" | "FMul" | "FDiv") => self.apply(ty, op, &[ty, ty], ""),
            op @ "VectorTimesScalar" if ty.lanes > 1 => self.apply(ty, op, &[ty, scalar], ""),
            op @ "Dot" if ty.lanes > 1 => self.apply(scalar, op, &[ty, ty], ""),
            op @ "CompositeConstruct" if ty.lanes > 1 => {
                let copies = (self.operand(scalar) + " ").repeat(ty.lanes as usize);
                self.apply(ty, op, &[], &copies)
            }
            _ => self.apply(ty, "FNegate", &[ty], ""),
        };
    }

    fn call(&mut self, ty: Type, functions: [&'static str; 3]) {
        let arity = self.below(3) as usize;
        let function = self.word(functions[arity]);
        self.apply(ty, &format!("glsl.{function}"), &[ty; 3][..=arity], "");
    }

    fn function(&mut self) {
        let functions =
            ["FAbs FAbs FSign Floor Ceil Trunc RoundEven Fract", "FMin FMax NMin NMax Step", "FClamp FMix Fma"];
        self.call(self.theme.with_kind(Kind::Float), functions);
    }

    fn transcendental(&mut self) {
        // Many results are outside a domain, and whatever is computed from them shows nothing.
        if self.below(4) != 0 {
            self.values.clear();
        }
        let unary = "Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Exp2 Log Log2 Radians Degrees Sqrt \
                     InverseSqrt Normalize";
        self.call(
            Type { kind: Kind::Float, width: 32, ..self.theme },
            [unary, "Pow Atan2 Reflect", "SmoothStep FaceForward FMix Fma"],
        );
    }

    fn conversion(&mut self) {
        let float = self.theme.with_kind(Kind::Float);
        let (other, int) = (Type { width: self.pick(&[16, 32, 64]), ..float }, self.theme);
        match self.word("FConvert FConvert FConvert ConvertSToF ConvertUToF ConvertFToS ConvertFToU") {
            "FConvert" if other == float => self.apply(float, "Bitcast", &[Type { kind: Kind::Unsigned, ..float }], ""),
            op @ "FConvert" if self.below(2) == 0 => self.apply(other, op, &[float], ""),
            op @ "FConvert" => self.apply(float, op, &[other], ""),
            op if op.ends_with('F') => self.apply(other, op, &[int], ""),
            op => self.apply(int, op, &[other], ""),
        };
    }
}

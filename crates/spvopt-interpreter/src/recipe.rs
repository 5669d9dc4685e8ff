//! How a seed turns into input values.
//!
//! No one distribution suits every shader: sizes must be small for a run to end, yet large for loops to be entered, and
//! indices must be in range. So each seed has a style for its parameters and another for its data.

use crate::address::{ELEMENT, REGION, Regions, Role};
use crate::random::{Random, mix};
use crate::scalar::mask;
use crate::{Format, Scalar};
use rustc_hash::FxHashMap;

/// The most that a smooth input changes over a quad: little beside the inputs, and much beside their rounding.
const SLOPE: f64 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug)]
pub enum Integers {
    Below(u64),
    OneTo(u64),
    /// From 2 to the first power, to 2 to the second.
    PowersOfTwo(u64, u64),
    /// Mostly ones, as in the shape of a tensor with few dimensions, and otherwise a multiple of this.
    Sparse(u64),
    AroundZero,
    Edges,
    Any,
}

#[derive(Clone, Copy, Debug)]
pub enum Reals {
    /// Between zero and one, where most functions are defined.
    Unit,
    /// Up to this far from zero.
    Within(f64),
    /// From one to a thousand, as lengths and distances are.
    Large,
    /// A few round numbers, so that values are often equal.
    Round,
    Edges,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub integers: Integers,
    pub reals: Reals,
}

impl Integers {
    pub fn invent(self, width: u32, random: &mut Random) -> u64 {
        let top = 1u64 << (width - 1);
        mask(width)
            & match self {
                Self::Below(limit) => random.below(limit),
                Self::OneTo(limit) => 1 + random.below(limit),
                Self::PowersOfTwo(least, greatest) => 1 << (least + random.below(greatest - least + 1)),
                Self::Sparse(unit) => random.pick([1, 1, 1, 2, unit, unit, 2 * unit, 4 * unit]),
                Self::AroundZero => random.below(19).wrapping_sub(9),
                Self::Edges => {
                    let (power, width) = (1 << random.below(width.into()), u64::from(width));
                    random.pick([
                        0,
                        1,
                        2,
                        u64::MAX,
                        u64::MAX - 1,
                        top,
                        top - 1,
                        top + 1,
                        width - 1,
                        width,
                        power,
                        power - 1,
                    ])
                }
                Self::Any => random.bits(),
            }
    }
}

impl Reals {
    /// Where floats are not strict, no edge is so large or small that reordering a product would overflow.
    pub fn invent(self, format: Format, is_strict: bool, random: &mut Random) -> u64 {
        let sign = random.bits() & format.sign();
        match self {
            Self::Unit => format.encode(0.02 + 0.96 * random.fraction()),
            Self::Within(limit) => sign | format.encode(limit * random.fraction()),
            Self::Large => format.encode(libm::exp10(3.0 * random.fraction())),
            Self::Round => format.encode(random.pick([0.0, 0.0, 1.0, 1.0, 0.5, 0.25, 2.0, 3.0, -1.0, -1.5])),
            Self::Edges if random.one_in(if is_strict { 2 } else { 12 }) => {
                let (infinity, nan, normal) = (format.infinity(), format.encode(f64::NAN), format.smallest_normal());
                let extreme = random.pick([infinity, nan, infinity - 1, normal, normal - 1, 1]);
                sign | if is_strict { extreme } else { extreme.max(infinity) }
            }
            Self::Edges => {
                let one = format.encode(1.0);
                let plain = format.encode(random.pick([0.5, 1.5, 2.5, 0.001, 100.0, 255.0]));
                sign | random.pick([0, 0, one, one - 1, one + 1, plain, plain, plain])
            }
        }
    }
}

impl Style {
    pub fn invent(self, scalar: Scalar, is_strict: bool, random: &mut Random) -> u64 {
        match scalar {
            Scalar::Float(format) => self.reals.invent(format, is_strict, random),
            Scalar::Bool => random.below(2),
            Scalar::Pointer | Scalar::Handle => (1 + random.below(1 << 16)) << 24,
            Scalar::Unsigned(width) | Scalar::Signed(width) => self.integers.invent(width.into(), random),
        }
    }
}

/// What steering has chosen for all that one instruction reads.
#[derive(Clone, Copy, Debug)]
pub enum Bias {
    Style {
        style: Style,
        seed: u64,
    },
    /// One value in `odds` is this.
    Often {
        bits: u64,
        odds: u64,
    },
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub seed: u64,
    pub is_strict: bool,
    pub parameters: Style,
    pub data: Style,
    /// Values that steering has fixed, by address.
    pub overrides: FxHashMap<u64, u64>,
    /// By the line of the instruction.
    pub biases: FxHashMap<u32, Bias>,
}

impl Recipe {
    /// The lists of styles have coprime lengths, so that every pairing comes up.
    pub fn new(seed: u64, is_strict: bool) -> Self {
        use Integers::*;
        fn cycle<T: Copy, const N: usize>(seed: u64, styles: [T; N]) -> T {
            styles[(seed % N as u64) as usize]
        }
        let parameters = [
            OneTo(4),
            PowersOfTwo(0, 6),
            Below(3),
            Sparse(32),
            OneTo(24),
            Sparse(256),
            PowersOfTwo(4, 9),
            Below(8),
            OneTo(1),
            AroundZero,
            Edges,
        ];
        let data = [OneTo(15), Any, Below(4), AroundZero, Edges, Below(100), Below(2)];
        let reals = [Reals::Unit, Reals::Within(4.0), Reals::Edges, Reals::Round, Reals::Within(1.0)];
        let parameter_reals =
            [Reals::Unit, Reals::Within(2.0), Reals::Unit, Reals::Round, Reals::Unit, Reals::Within(40.0)];
        Self {
            seed,
            is_strict,
            parameters: Style { integers: cycle(seed, parameters), reals: cycle(seed, parameter_reals) },
            data: Style { integers: cycle(seed, data), reals: cycle(seed, reals) },
            overrides: FxHashMap::default(),
            biases: FxHashMap::default(),
        }
    }

    /// The address whose value this one's follows. Over most quads an input changes little, so that its fragments branch
    /// alike and derivatives are defined.
    pub fn leader(&self, address: u64, regions: &Regions) -> u64 {
        let is_smooth = regions.role(address) == Role::Interpolated && self.seed % 4 != 1;
        if is_smooth { address / REGION * REGION + address % ELEMENT } else { address }
    }

    /// `site` is the line of the instruction that reads it.
    pub fn value(&self, address: u64, scalar: Scalar, site: u32, regions: &Regions) -> u64 {
        let leader = self.leader(address, regions);
        let mut random = Random(mix(self.seed, regions.key(address)));
        if let (true, Scalar::Float(format)) = (leader != address, scalar) {
            let centre = format.decode(self.value(leader, scalar, site, regions));
            return format.encode(centre + SLOPE * (random.fraction() - 0.5));
        }
        if let Some(bits) = self.overrides.get(&address) {
            return bits & mask(scalar.width());
        }
        let mut style = if regions.role(address) == Role::Parameters { self.parameters } else { self.data };
        match self.biases.get(&site) {
            Some(&Bias::Often { bits, odds }) if random.one_in(odds) => return bits & mask(scalar.width()),
            Some(&Bias::Style { style: own, seed }) => (style, random) = (own, Random(mix(seed, random.0))),
            _ => {}
        }
        // A 64-bit integer may well be an address.
        let scalar = if scalar == Scalar::Unsigned(64) && self.seed % 4 == 3 { Scalar::Pointer } else { scalar };
        style.invent(scalar, self.is_strict, &mut random)
    }
}

//! The types of random programs.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    Vector(Scalar, u32),
    /// Two columns of two floats.
    Matrix,
    Array(&'static Type, u32),
    /// An array of two to five elements, by a specialization constant.
    SpecializedArray(&'static Type),
    Struct(&'static [Type]),
}

pub const BOOL: Type = Type::Scalar(Scalar::Bool);
pub const UINT: Type = Type::Scalar(Scalar::Unsigned(32));
pub const INT: Type = Type::Scalar(Scalar::Signed(32));
pub const FLOAT: Type = Type::Scalar(Scalar::Float(32));
pub const IVEC2: Type = Type::Vector(Scalar::Signed(32), 2);
pub const VEC2: Type = Type::Vector(Scalar::Float(32), 2);
pub const VEC4: Type = Type::Vector(Scalar::Float(32), 4);

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Unsigned(width) | Self::Signed(width) | Self::Float(width) => width,
        }
    }

    pub fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.width())
    }

    pub fn sign_extend(self, bits: u64) -> i64 {
        (bits as i64) << (64 - self.width()) >> (64 - self.width())
    }
}

impl Type {
    /// The type of a scalar, or of a vector's components.
    pub fn scalar(self) -> Option<Scalar> {
        if let Self::Scalar(scalar) | Self::Vector(scalar, _) = self { Some(scalar) } else { None }
    }

    /// A scalar or vector of the same shape.
    pub fn with(self, scalar: Scalar) -> Self {
        if let Self::Vector(_, lanes) = self { Self::Vector(scalar, lanes) } else { Self::Scalar(scalar) }
    }

    /// How many parts it is sure to have.
    pub fn count(self) -> u32 {
        match self {
            Self::Scalar(_) => 0,
            Self::Matrix | Self::SpecializedArray(_) => 2,
            Self::Vector(_, count) | Self::Array(_, count) => count,
            Self::Struct(members) => members.len() as u32,
        }
    }

    pub fn part(self, index: u32) -> Self {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Self::Scalar(scalar),
            Self::Matrix => Self::Vector(Scalar::Float(32), 2),
            Self::Array(element, _) | Self::SpecializedArray(element) => *element,
            Self::Struct(members) => members[index as usize],
        }
    }

    /// Whether it is `wanted`, or has such a part at any depth.
    pub fn contains(self, wanted: Self) -> bool {
        self == wanted
            || match self {
                Self::Scalar(_) => false,
                Self::Struct(members) => members.iter().any(|member| member.contains(wanted)),
                _ => self.part(0).contains(wanted),
            }
    }

    /// The size and alignment in a buffer.
    pub fn layout(self) -> (u32, u32) {
        match self {
            Self::Scalar(scalar) => (scalar.width() / 8, scalar.width() / 8),
            Self::Vector(scalar, lanes) => {
                let size = lanes.next_power_of_two() * scalar.width() / 8;
                (size, size)
            }
            Self::Struct(members) => {
                let alignment = members.iter().map(|member| member.layout().1).max().unwrap_or(1);
                let end = offsets(members).zip(members).last().map_or(0, |(offset, last)| offset + last.layout().0);
                (end.next_multiple_of(alignment), alignment)
            }
            _ => {
                let (size, alignment) = self.part(0).layout();
                (size * self.count(), alignment)
            }
        }
    }
}

pub fn offsets(members: &[Type]) -> impl Iterator<Item = u32> {
    members.iter().scan(0u32, |end, member| {
        let (size, alignment) = member.layout();
        let offset = end.next_multiple_of(alignment);
        *end = offset + size;
        Some(offset)
    })
}

//! The names of resources in `spvopt run`, and their contents as JSON.

use serde_json::Value;
use spvopt_format::{BuiltIn, OperandKind, text};
use spvopt_interpreter::{Buffer, Format, Number, Place, Resource, Scalar, Written};
use std::fmt;
use std::str::FromStr;

const MAX_BYTES: usize = 256 << 20;

const TYPES: [(&str, Scalar); 13] = [
    ("u8", Scalar::Unsigned(8)),
    ("u16", Scalar::Unsigned(16)),
    ("u32", Scalar::Unsigned(32)),
    ("u64", Scalar::Unsigned(64)),
    ("i8", Scalar::Signed(8)),
    ("i16", Scalar::Signed(16)),
    ("i32", Scalar::Signed(32)),
    ("i64", Scalar::Signed(64)),
    ("bf16", Scalar::Float(Format::BFloat)),
    ("f16", Scalar::Float(Format::Half)),
    ("f32", Scalar::Float(Format::Single)),
    ("f64", Scalar::Float(Format::Double)),
    ("bool", Scalar::Bool),
];

/// A resource, and an element of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(Resource, u16);

impl Name {
    pub fn of(buffer: &Buffer) -> Self {
        Self(buffer.resource, buffer.element)
    }

    pub fn at(place: Place) -> Self {
        Self(place.resource, place.element)
    }

    pub fn with_bytes(self, bytes: Vec<u8>) -> Buffer {
        Buffer { element: self.1, ..Buffer::new(self.0, bytes) }
    }
}

fn resource_named(name: &str) -> Option<Resource> {
    let numbered = |prefix| name.strip_prefix(prefix)?.parse().ok();
    Some(match (name, name.split_once('.')) {
        ("push", _) => Resource::PushConstants,
        ("physical", _) => Resource::Physical,
        (_, Some((set, binding))) => Resource::Descriptor { set: set.parse().ok()?, binding: binding.parse().ok()? },
        _ if name.starts_with("arg") => Resource::Argument(numbered("arg")?),
        _ if name.starts_with("in") => Resource::Input { location: numbered("in")? },
        _ => Resource::BuiltInInput(BuiltIn(OperandKind::BuiltIn.enumerant_named(name)?.value)),
    })
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, element) = text.strip_suffix(']').and_then(|rest| rest.split_once('[')).unwrap_or((text, "0"));
        let name = resource_named(name).zip(element.parse().ok()).map(|(resource, element)| Self(resource, element));
        name.ok_or_else(|| format!("'{text}' is not the name of a resource, such as 0.1, push, arg0 or in0[2]"))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(resource, element) = *self;
        match resource {
            Resource::Descriptor { set, binding } => write!(f, "{set}.{binding}"),
            Resource::PushConstants => f.write_str("push"),
            Resource::Argument(index) => write!(f, "arg{index}"),
            Resource::Physical => f.write_str("physical"),
            Resource::Input { location } => write!(f, "in{location}"),
            Resource::Output { location, index: 0 } => write!(f, "out{location}"),
            Resource::Output { location, index } => write!(f, "out{location}.{index}"),
            Resource::BuiltInInput(built_in) | Resource::BuiltInOutput(built_in) => write!(f, "{built_in}"),
            Resource::Discarded => f.write_str("discarded"),
        }?;
        if element != 0 || resource.is_per_invocation() { write!(f, "[{element}]") } else { Ok(()) }
    }
}

/// One to three positive numbers, with ones for those left out.
pub fn three_axes(given: &[u32]) -> Option<[u32; 3]> {
    let is_valid = (1..=3).contains(&given.len()) && !given.contains(&0);
    is_valid.then(|| std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
}

pub fn from_json(file: &[u8]) -> Result<Vec<Buffer>, String> {
    let json: Value = serde_json::from_slice(&text::utf8(file)).map_err(|error| error.to_string())?;
    let (mut buffers, mut room) = (Vec::new(), MAX_BYTES);
    for (name, pieces) in json.as_object().ok_or("expected an object with a key for each buffer")? {
        let mut buffer = name.parse::<Name>()?.with_bytes(Vec::new());
        for piece in pieces.as_array().map_or(std::slice::from_ref(pieces), Vec::as_slice) {
            append(&mut buffer, piece, room).map_err(|problem| format!("in \"{name}\": {problem}"))?;
        }
        room = room.saturating_sub(buffer.bytes.len());
        buffers.push(buffer);
    }
    Ok(buffers)
}

fn append(buffer: &mut Buffer, piece: &Value, room: usize) -> Result<(), String> {
    let fields = piece.as_object().ok_or("expected a piece such as {\"u32\": [1, 2]}")?;
    let size =
        |value: &Value| value.as_u64().and_then(|size| usize::try_from(size).ok()).ok_or("expected a number of bytes");
    let grow = |bytes: &mut Vec<u8>, length: usize| match length {
        _ if length < bytes.len() => Err(format!("the offset {length} is before the end of the previous piece")),
        _ if length > room => Err("the buffers hold more than 256 MiB".into()),
        _ => {
            bytes.resize(length, 0);
            Ok(())
        }
    };
    if let Some(offset) = fields.get("offset") {
        grow(&mut buffer.bytes, size(offset)?)?;
    }
    if fields.keys().filter(|key| !matches!(key.as_str(), "offset" | "extent")).count() > 1 {
        return Err("a piece has values of only one type: put several pieces in a list".into());
    }
    for (key, value) in fields {
        match (key.as_str(), TYPES.iter().find(|(name, _)| name == key)) {
            ("offset", _) => {}
            ("zeros", _) => {
                let length = buffer.bytes.len().saturating_add(size(value)?);
                grow(&mut buffer.bytes, length)?;
            }
            ("extent", _) => {
                let axes = serde_json::from_value::<Vec<u32>>(value.clone()).ok().and_then(|axes| three_axes(&axes));
                buffer.extent = Some(axes.ok_or("an extent is a list of one to three positive numbers")?);
            }
            (_, Some(&(_, scalar))) => {
                for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                    let bits = scalar.parse(&item.as_str().map_or_else(|| item.to_string(), str::to_owned));
                    let bits = bits.ok_or_else(|| format!("{item} is not a value of type {key}"))?;
                    buffer.bytes.extend(&bits.to_le_bytes()[..scalar.bytes()]);
                }
            }
            _ => return Err(format!("unknown key \"{key}\"")),
        }
    }
    Ok(())
}

fn number_to_json(number: Number) -> String {
    match (number.scalar, number.bits) {
        (_, None) => "null".into(),
        (Scalar::Float(format), Some(bits)) if !format.decode(bits).is_finite() => format!("\"{number}\""),
        (Scalar::Pointer | Scalar::Handle, _) => format!("\"{number}\""),
        _ => number.to_string(),
    }
}

/// What a run wrote, with a line for each run of scalars of one type.
pub fn to_json(written: &[Written]) -> String {
    let continues = |a: &Written, b: &Written| {
        a.value.scalar == b.value.scalar && (b.place.offset - a.place.offset) as usize == a.value.scalar.bytes()
    };
    let piece = |run: &[Written]| {
        let Written { place, value } = run[0];
        let key = TYPES.iter().find(|&&(_, scalar)| scalar == value.scalar).map_or("u64", |(key, _)| key);
        let values: Vec<_> = run.iter().map(|written| number_to_json(written.value)).collect();
        format!("    {{\"offset\": {}, \"{key}\": [{}]}}", place.offset, values.join(", "))
    };
    let buffers: Vec<_> = written
        .chunk_by(|a, b| Name::at(a.place) == Name::at(b.place))
        .map(|buffer| {
            let pieces: Vec<_> = buffer.chunk_by(continues).map(piece).collect();
            format!("  \"{}\": [\n{}\n  ]", Name::at(buffer[0].place), pieces.join(",\n"))
        })
        .collect();
    if buffers.is_empty() { "{}\n".into() } else { format!("{{\n{}\n}}\n", buffers.join(",\n")) }
}

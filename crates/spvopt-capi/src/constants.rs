//! Specialization constants and their values, as C holds them.

use crate::boundary::{self, KeptString, required};
use crate::diagnostic::{Failure, Status};
use spvopt::{SpecConstant, SpecDeclaration, SpecType, SpecValue};
use std::ffi::c_char;

// `spvopt_value_kind_t`.
pub const BOOL: u32 = 1;
pub const SIGNED: u32 = 2;
pub const UNSIGNED: u32 = 3;
pub const FLOAT: u32 = 4;
pub const TEXT: u32 = 5;

/// `spvopt_value_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Value {
    pub name: *const c_char,
    pub id: u32,
    pub kind: u32,
    pub payload: Payload,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub union Payload {
    pub boolean: u32,
    pub signed: i64,
    pub unsigned: u64,
    pub real: f64,
    pub text: *const c_char,
}

impl Value {
    /// # Safety
    ///
    /// The member that its kind names is set, and each of its pointers is null or points to a terminated string.
    pub unsafe fn read(&self) -> Result<(SpecConstant, SpecValue), Failure> {
        // SAFETY: the caller's promise.
        unsafe {
            let value = match self.kind {
                BOOL => (self.payload.boolean != 0).into(),
                SIGNED => self.payload.signed.into(),
                UNSIGNED => self.payload.unsigned.into(),
                FLOAT => self.payload.real.into(),
                TEXT => required(boundary::string(self.payload.text), "text of a value")?.as_ref().into(),
                kind => return Err(Failure::new(Status::INVALID_VALUE, format!("{kind} is not a kind of value"))),
            };
            Ok((boundary::string(self.name).map_or_else(|| self.id.into(), |name| name.as_ref().into()), value))
        }
    }
}

/// `spvopt_constant_t`, and then what C does not see.
#[repr(C)]
pub struct Constant {
    pub id: u32,
    pub name: KeptString,
    pub ty: KeptString,
    pub size: usize,
    pub default_value: Value,
    /// What the default points to, if it is text.
    default_text: KeptString,
}

impl Constant {
    pub fn new(declared: &SpecDeclaration) -> Self {
        let (id, ty, default) = (declared.id(), declared.ty(), declared.default_value());
        let default_text = KeptString::new(&default.to_string());
        let (kind, payload) = if let Some(truth) = default.as_bool() {
            (BOOL, Payload { boolean: truth.into() })
        } else if let Some(real) = default.as_float() {
            (FLOAT, Payload { real })
        } else {
            match (default.as_integer(), ty) {
                (Some(number), SpecType::Integer { is_signed: true, .. }) => {
                    (SIGNED, Payload { signed: number as i64 })
                }
                (Some(number), _) => (UNSIGNED, Payload { unsigned: number as u64 }),
                (None, _) => (TEXT, Payload { text: default_text.as_ptr() }),
            }
        };
        Self {
            id,
            name: KeptString::new(declared.name().unwrap_or_default()),
            ty: KeptString::new(&ty.to_string()),
            size: ty.size().unwrap_or(0),
            default_value: Value { name: std::ptr::null(), id, kind, payload },
            default_text,
        }
    }
}

//! What a `VkSpecializationInfo` means for a module.

use crate::boundary;
use crate::diagnostic::{Failure, Status};
use spvopt::{SpecConstant, SpecDeclaration, SpecValue};
use std::collections::BTreeMap;

/// `spvopt_specialization_entry_t`.
#[repr(C)]
pub struct Entry {
    pub id: u32,
    pub offset: u32,
    pub size: usize,
}

/// `spvopt_specialization_info_t`.
#[repr(C)]
pub struct Table {
    pub entry_count: u32,
    pub entries: *const Entry,
    pub data_size: usize,
    pub data: *const u8,
}

impl Table {
    /// # Safety
    ///
    /// Each pointer is null, or points to as many values as its count says.
    pub unsafe fn read(&self) -> Result<(&[Entry], &[u8]), Failure> {
        // SAFETY: the caller's promise.
        unsafe {
            let entries = boundary::list(self.entries, self.entry_count as usize, "table's entries")?;
            Ok((entries, boundary::list(self.data, self.data_size, "table's data")?))
        }
    }
}

/// The value of each constant. One that is left out stays specializable, which computes the same.
pub fn values(
    constants: &[SpecDeclaration],
    entries: &[Entry],
    data: &[u8],
    fixes_defaults: bool,
) -> Result<Vec<(SpecConstant, SpecValue)>, Failure> {
    let mut entries_by_id = BTreeMap::new();
    if let Some(again) = entries.iter().find(|&entry| entries_by_id.insert(entry.id, entry).is_some()) {
        return Err(again.refuse("is repeated"));
    }
    // An id has no bytes if the constants that share it have different defaults.
    let mut bytes_by_id = BTreeMap::<u32, Option<&[u8]>>::new();
    for constant in constants {
        let bytes = match entries_by_id.get(&constant.id()) {
            Some(entry) => entry.bytes_for(constant, data)?,
            None if fixes_defaults => constant.default_bytes(),
            None => continue,
        };
        bytes_by_id.entry(constant.id()).or_insert(Some(bytes)).take_if(|earlier| *earlier != bytes);
    }
    Ok(bytes_by_id.into_iter().filter_map(|(id, bytes)| Some((id.into(), SpecValue::from_le_bytes(bytes?)))).collect())
}

impl Entry {
    fn bytes_for<'a>(&self, constant: &SpecDeclaration, data: &'a [u8]) -> Result<&'a [u8], Failure> {
        if let Some(size) = constant.ty().size().filter(|&size| size != self.size) {
            return Err(self.refuse(&format!(
                "has a size of {}, but its type, {}, takes {size}",
                self.size,
                constant.ty()
            )));
        }
        let bytes = data.get(self.offset as usize..).and_then(|rest| rest.get(..self.size));
        bytes.ok_or_else(|| self.refuse(&format!("ends past the {} bytes of data", data.len())))
    }

    fn refuse(&self, cause: &str) -> Failure {
        Failure::new(Status::INVALID_VALUE, format!("the entry for specialization constant {} {cause}", self.id))
    }
}

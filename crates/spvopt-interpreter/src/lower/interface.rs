//! Global variables, and the wrapper that connects an entry point to its inputs and outputs.

use super::control::Usage;
use super::{Lowering, MALFORMED, Meaning, Registers, TOO_LARGE, Value};
use crate::address::{ELEMENT, PRIVATE, Role, WORKGROUP, ZEROED, is_in};
use crate::machine::is_computed;
use crate::module::Variable;
use crate::program::{Port, QUALIFIERS, Qualifiers, Register, Step};
use crate::refusal::{Refusal, Result};
use crate::scalar::mask;
use crate::types::{Kind, Leaf, Sequence, TypeId};
use crate::{Resource, Scalar};
use smallvec::smallvec;
use spvopt_format::binary::Instruction;
use spvopt_format::{BuiltIn, Decoration, ExecutionModel, StorageClass};

/// Workgroup variables that are blocks all begin here, and so overlap. An initializer of one is that of all.
const WORKGROUP_BLOCKS: u64 = WORKGROUP + 2 * ELEMENT;
const WORKGROUP_ARGUMENTS: u64 = WORKGROUP + 4 * ELEMENT;

/// Where the next scalar of an input or output goes.
#[derive(Clone, Copy, Default)]
struct Slot {
    built_in: Option<BuiltIn>,
    location: u32,
    /// In units of four bytes.
    component: u32,
    qualifiers: Qualifiers,
}

impl Slot {
    fn decorated(mut self, decoration: impl Fn(Decoration) -> Option<u32>) -> Self {
        self.built_in = decoration(Decoration::BuiltIn).map(BuiltIn).or(self.built_in);
        self.location = decoration(Decoration::Location).unwrap_or(self.location);
        self.component = decoration(Decoration::Component).unwrap_or(0) % 4;
        for (qualifier, kind) in self.qualifiers.iter_mut().zip(QUALIFIERS) {
            *qualifier = decoration(kind).or(*qualifier);
        }
        self
    }

    fn is_flat(&self) -> bool {
        QUALIFIERS.into_iter().zip(self.qualifiers).any(|(kind, given)| kind == Decoration::Flat && given.is_some())
    }
}

impl<'a> Lowering<'a> {
    fn region(&mut self, resource: Resource, role: Role) -> Result<u64> {
        self.regions.base(resource, role).ok_or(TOO_LARGE)
    }

    pub(super) fn global_variable(&mut self) -> Result<()> {
        let Variable { storage, initializer, .. } = Variable::of(&self.current).ok_or(MALFORMED)?;
        let is_initialized = initializer.is_some();
        if self.usage[self.current.line - 1] == Usage::Unused && !is_initialized && self.module.is_shader {
            return Ok(());
        }
        let ty = self.variable_contents()?;
        let address = match storage {
            StorageClass::Private | StorageClass::Input | StorageClass::Output => self.allocate(ty)?,
            StorageClass::UniformConstant if is_initialized => self.allocate(ty)?,
            StorageClass::Workgroup => self.workgroup_address(ty, is_initialized)?,
            StorageClass::PushConstant => self.region(Resource::PushConstants, Role::Parameters)?,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
                let resource = self.current.result.and_then(|id| self.module.resource(id, storage));
                let resource = resource.ok_or(Refusal("a resource without a binding"))?;
                self.has_descriptor_arrays |= matches!(self.types[ty].kind, Kind::Sequence { stride: ELEMENT.., .. });
                let is_uniform = storage == StorageClass::Uniform
                    && self.module.decoration(self.types[ty].id, Decoration::Block).is_some();
                self.region(resource, if is_uniform { Role::Parameters } else { Role::Data })?
            }
            _ => return Err(Refusal("a variable of a storage class that is not modelled")),
        };
        let pointer = self.constant(address);
        let pointer = self.gather(self.result_type()?, &[pointer])?;
        self.define(Meaning::Value(Value { is_volatile: self.decoration(Decoration::Volatile).is_some(), ..pointer }))
    }

    fn workgroup_address(&mut self, ty: TypeId, is_initialized: bool) -> Result<u64> {
        let zeroed = |is_zeroed| if is_zeroed { ZEROED } else { 0 };
        if matches!(self.types[ty].kind, Kind::Struct { is_block: true, .. }) {
            return Ok(WORKGROUP_BLOCKS + zeroed(self.module.initializes_workgroup_memory));
        }
        let offset = self.workgroup_bytes.next_multiple_of(64);
        if offset.saturating_add(self.types[ty].size) >= ELEMENT {
            return Err(TOO_LARGE);
        }
        self.workgroup_bytes = offset + self.types[ty].size;
        Ok(WORKGROUP + zeroed(is_initialized) + offset)
    }

    /// Emits the program's first block.
    pub(super) fn wrapper(&mut self, variables: &[Instruction<'a>]) -> Result<()> {
        let mut outputs = Vec::new();
        for &variable in variables {
            self.current = variable;
            let Some(pointer) = variable.result.and_then(|id| self.value(id).ok()) else { continue };
            let Some(address) = self.known(pointer.first).filter(|&address| is_in(PRIVATE, address)) else { continue };
            let ty = self.variable_contents()?;
            let Variable { storage, initializer, .. } = Variable::of(&variable).ok_or(MALFORMED)?;
            self.initialize(address, ty, initializer.map(|id| self.value(id)).transpose()?)?;
            match storage {
                StorageClass::Input => self.read_input(pointer)?,
                StorageClass::Output => outputs.push((variable, pointer)),
                _ => {}
            }
        }
        self.current = self.module.definition(self.entry.function).ok_or(MALFORMED)?;
        let function = self.callee(self.entry.function)?;
        for (index, parameter) in (0..).zip(function.parameters) {
            self.spend(0)?;
            let argument = self.argument(index, parameter.ty)?;
            let argument = self.gather(parameter.ty, &argument)?;
            self.assign(parameter, argument)?;
        }
        self.emit(Step::Call(function.entry));
        for (variable, pointer) in outputs {
            self.current = variable;
            self.write_output(pointer)?;
        }
        if self.entry.model == ExecutionModel::Fragment {
            self.program.discard_flags = Some(self.region(Resource::Discarded, Role::Data)?);
        }
        self.emit(Step::Finish);
        Ok(())
    }

    fn argument(&mut self, index: u32, ty: TypeId) -> Result<Registers> {
        let resource = Resource::Argument(index);
        let by_value = |this: &mut Self, ty| {
            let base = this.region(resource, Role::Parameters)?;
            let base = this.constant(base);
            this.load(base, ty)
        };
        let address = match self.types[ty].kind {
            Kind::Pointer { storage: StorageClass::Workgroup, .. } => {
                WORKGROUP_ARGUMENTS + 2 * ELEMENT * u64::from(index % 256)
            }
            Kind::Pointer { storage: StorageClass::Function, pointee, .. } => {
                let (address, contents) = (self.allocate(pointee)?, by_value(self, pointee)?);
                let pointer = self.constant(address);
                self.store(pointer, pointee, &contents)?;
                address
            }
            Kind::Pointer { .. } => self.region(resource, Role::Data)?,
            _ => return by_value(self, ty),
        };
        Ok(smallvec![self.constant(address)])
    }

    /// The scalars of the current variable, each with its slot.
    fn slots(&mut self, pointer: Value) -> Result<Vec<(Leaf, Slot)>> {
        let ty = self.pointee(pointer)?;
        let leaves = self.leaves(ty)?;
        let mut slots = Vec::with_capacity(leaves.len());
        self.assign_slots(ty, &mut Slot::default().decorated(|kind| self.decoration(kind)), &mut slots);
        Ok(leaves.into_iter().zip(slots).collect())
    }

    fn assign_slots(&self, ty: TypeId, next: &mut Slot, slots: &mut Vec<Slot>) {
        let parts = (0..).map_while(|index| self.types.part(ty, index));
        match self.types[ty].kind {
            Kind::Struct { .. } => {
                let (id, outer) = (self.types[ty].id, *next);
                for (index, member) in (0..).zip(parts) {
                    let inherited = Slot { location: next.location, ..outer };
                    *next = inherited.decorated(|kind| self.module.member_decoration(id, index, kind));
                    self.assign_slots(member.ty, next, slots);
                }
            }
            Kind::Sequence { shape, .. } if shape != Sequence::Vector => {
                parts.for_each(|element| self.assign_slots(element.ty, next, slots))
            }
            _ => {
                let size = self.types[ty].scalar.bytes().div_ceil(4) as u32;
                let end = next.component + size * self.types[ty].scalars as u32;
                for component in (next.component..end).step_by(size as usize) {
                    slots.push(match next.built_in {
                        Some(_) => Slot { component, ..*next },
                        None => Slot {
                            location: next.location.wrapping_add(component / 4),
                            component: component % 4,
                            ..*next
                        },
                    });
                }
                match next.built_in {
                    Some(_) => next.component = end,
                    None => next.location = next.location.wrapping_add(end.div_ceil(4)),
                }
            }
        }
    }

    /// A pointer to one invocation's element of a resource.
    fn element(&mut self, base: u64, invocation: Register) -> Register {
        self.integer_by(64, invocation, base, |invocation, base, _| base.checked_add(invocation.checked_mul(ELEMENT)?))
    }

    fn own_element(&mut self, base: u64) -> Register {
        let own = self.built_in(BuiltIn::LocalInvocationIndex, 0);
        self.element(base, own)
    }

    fn note_port(&mut self, resource: Resource, slot: &Slot, scalar: Scalar) {
        // A built-in integer may be declared with either sign.
        let scalar =
            if slot.built_in.is_some() && matches!(scalar, Scalar::Signed(_)) { scalar.as_unsigned() } else { scalar };
        self.program.ports.push(Port { resource, component: slot.component, scalar, qualifiers: slot.qualifiers });
    }

    fn read_input(&mut self, pointer: Value) -> Result<()> {
        for (leaf @ Leaf { scalar, .. }, slot) in self.slots(pointer)? {
            let resource = slot.built_in.map_or(Resource::Input { location: slot.location }, Resource::BuiltInInput);
            self.note_port(resource, &slot, scalar);
            let value = match slot.built_in {
                Some(built_in) if is_computed(built_in) => {
                    let component = slot.component / scalar.bytes().div_ceil(4) as u32;
                    let value = self.built_in(built_in, component.min(4) as u8);
                    self.integer_by(64, value, mask(scalar.width()), |a, b, _| Some(a & b))
                }
                built_in => {
                    let is_fragment = self.entry.model == ExecutionModel::Fragment;
                    let base = self.region(resource, if is_fragment { Role::Interpolated } else { Role::Data })?;
                    let is_interpolated = !slot.is_flat() && matches!(scalar, Scalar::Float(_));
                    let varies = match self.entry.model {
                        ExecutionModel::Vertex => built_in.is_none(),
                        _ => is_interpolated,
                    };
                    let element = match built_in {
                        _ if varies => self.own_element(base),
                        None | Some(BuiltIn::InstanceIndex | BuiltIn::PrimitiveId) => {
                            let primitive = self.produce(|to| Step::Primitive { to });
                            self.element(base, primitive)
                        }
                        Some(_) => self.constant(base),
                    };
                    self.load_leaf(element, Leaf { offset: 4 * u64::from(slot.component), scalar })
                }
            };
            self.store_leaf(pointer.first, leaf, value);
        }
        Ok(())
    }

    fn write_output(&mut self, pointer: Value) -> Result<()> {
        let index = self.decoration(Decoration::Index).unwrap_or(0);
        for (leaf, slot) in self.slots(pointer)? {
            let resource =
                slot.built_in.map_or(Resource::Output { location: slot.location, index }, Resource::BuiltInOutput);
            self.note_port(resource, &slot, leaf.scalar);
            let base = self.region(resource, Role::Data)?;
            let (element, value) = (self.own_element(base), self.load_leaf(pointer.first, leaf));
            self.store_leaf(element, Leaf { offset: 4 * u64::from(slot.component), ..leaf }, value);
        }
        Ok(())
    }
}

//! Emits loads, stores and allocation.

use hotstep_codegen::{
    FAILED_ARRAY, Preserving, dense_capacity, dense_length, has_held, integer_access,
    is_out_of_bounds, is_value,
};
use hotstep_layout::cell::{elements, header, object, tuple};
use hotstep_layout::{CellKind, DenseKind, ShapeId, TypedArrayKind, Value};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Gpr, Mem, Operand, Test};
use hotstep_records::{DeoptReason, Representation};

use super::emit::Generator;
use crate::graph::{Location, Node, Op, Type};

/// The room that an empty array gets, without a call, for its first element.
const FIRST_CAPACITY: i32 = 4;

fn access_to(location: Location) -> Access {
    if location.representation() == Representation::Int32 {
        Access::U32
    } else {
        Access::U64
    }
}

impl Generator<'_, '_, '_> {
    pub fn memory(&mut self, node: &Node) {
        match node.op {
            Op::Load(location) => {
                let (result, base) = (self.result(), self.gpr(0));
                self.e.load(
                    access_to(location),
                    result,
                    Mem::at(base, location.offset()),
                );
            }
            Op::Store {
                location, barrier, ..
            } => {
                let (base, value) = (self.gpr(0), self.operand(1));
                self.e
                    .store(access_to(location), Mem::at(base, location.offset()), value);
                if barrier {
                    self.barrier(
                        if node.inputs.len() > 2 {
                            self.gpr(2)
                        } else {
                            base
                        },
                        value,
                        node.known,
                    );
                }
            }
            Op::LoadElement(kind) => self.load_element(kind),
            Op::LoadArgument => self.load_element(None),
            Op::LoadItem => {
                let (result, item) = (self.result(), self.element(None).offset(tuple::FIRST));
                self.e.load(Access::U64, result, item);
            }
            Op::SkipArguments(count) => {
                let (result, address) = (self.result(), self.gpr(0));
                self.e.add(W64, result, address, 8 * count);
            }
            Op::StoreElement { kind, barrier, .. } => {
                let (element, value) = (self.element(kind), self.operand(3));
                match kind.map(|kind| integer_access(kind).ok_or(kind)) {
                    None => self.e.store(Access::U64, element, value),
                    Some(Ok(access)) => self.e.store(access, element, value),
                    Some(Err(kind)) => {
                        let value = self.fpr(3);
                        self.e.store_float_element(kind, element, value);
                    }
                }
                if barrier {
                    self.barrier(self.gpr(2), value, node.known);
                }
            }
            Op::CheckElements(kind) => self.check_elements(kind),
            Op::AdmitElement { is_number } => self.admit_element(is_number, node.known),
            Op::CheckBounds => {
                let (outside, exit) = (
                    is_out_of_bounds(self.operand(0), self.operand(1)),
                    self.exit(DeoptReason::OutOfBounds),
                );
                self.e.branch(outside, exit);
            }
            Op::HoleToUndefined => {
                let (result, element) = (self.result(), self.gpr(0));
                self.e.select(
                    is_value(element, Value::EMPTY),
                    result,
                    Value::UNDEFINED.bits(),
                    element,
                );
            }
            Op::Transition { to, .. } => {
                let object = self.gpr(0);
                self.e
                    .store(Access::U32, Mem::at(object, header::SHAPE), to.0);
            }
            Op::GrowOverflow(shape) => {
                let (object, tag) = (self.gpr(0), self.safepoint());
                self.e
                    .call_preserving(Preserving::GrowOverflow, &[object.into(), shape.0.into()]);
                self.e.safepoint(tag);
            }
            Op::Lengthen { may_skip } => self.lengthen(may_skip),
            Op::Allocate { header, bytes, .. } => {
                let (result, temp, tag) = (self.result(), self.gpr(0), self.safepoint());
                self.e.allocate(result, temp, bytes, header, tag);
            }
            Op::FirstElement => {
                let (result, cell) = (self.result(), self.gpr(0));
                self.e.add(W64, result, cell, elements::FIRST);
            }
            Op::Flatten => {
                let (string, tag) = (self.gpr(0), self.safepoint());
                self.e.flatten(string, tag);
            }
            Op::CharacterCode => {
                let (result, string, index) = (self.result(), self.gpr(0), self.gpr(1));
                self.e.load_code_unit(result, string, index);
            }
            Op::SingleCharacter => {
                let (result, code) = (self.result(), self.gpr(0));
                self.e.load_single_character(result, code);
            }
            op => unreachable!("{op:?} is never emitted"),
        }
    }

    fn barrier(&mut self, owner: Gpr, value: Operand, known: Type) {
        let uncertain = match value {
            Operand::Reg(value) if !known.is_within(Type::CELL) => Some(value),
            _ => None,
        };
        self.e.write_barrier(owner, uncertain);
    }

    /// The address of the element that the first two operands name.
    fn element(&self, kind: Option<TypedArrayKind>) -> Mem {
        let scale = kind.map_or(3, TypedArrayKind::size_log2);
        let displacement = self.graph[self.node].displacement;
        match self.operand(1) {
            Operand::Imm(index) => Mem::at(self.gpr(0), (index as i32 + displacement) << scale),
            _ => Mem::indexed(self.gpr(0), self.gpr(1), scale, displacement << scale),
        }
    }

    fn load_element(&mut self, kind: Option<TypedArrayKind>) {
        let (result, double, element) = (self.result(), self.float_result(), self.element(kind));
        match kind.map(|kind| integer_access(kind).ok_or(kind)) {
            None => self.e.load(Access::U64, result, element),
            Some(Ok(access)) => self.e.load(access, result, element),
            Some(Err(kind)) => self.e.load_float_element(kind, double, element),
        }
    }

    fn check_elements(&mut self, kind: DenseKind) {
        let (object, culprit) = (self.gpr(0), self.e.transfer(FAILED_ARRAY));
        let holey = (!kind.has_holes()).then(|| self.exit(DeoptReason::HoleyArray));
        let wider = self.exit(match kind.has_doubles() {
            true => DeoptReason::NoNumberArray,
            false => DeoptReason::NoInt32Array,
        });
        let unexpected = DenseKind::ANY.flags() & !kind.flags();
        let failed = self.e.out_of_line("another kind of elements", move |e| {
            e.store(Access::U64, culprit, object);
            if let Some(holey) = holey {
                let is_wider = has_held(object, unexpected & !DenseKind::HOLE_BIT);
                e.branch(is_wider.negated(), holey);
            }
            e.jump(wider);
        });
        self.e.branch(has_held(object, unexpected), failed);
    }

    fn admit_element(&mut self, is_number: bool, known: Type) {
        let (object, value, temp, done) =
            (self.gpr(2), self.gpr(3), self.gpr(4), self.e.new_label());
        let (element, double) = (self.element(None), self.fpr(5));
        let widen = self.e.out_of_line("widen the kind of elements", move |e| {
            let (other, is_int32, is_number) =
                (e.new_label(), e.is_int32(value), e.is_number(value));
            e.branch(is_int32, done);
            e.branch(is_number.negated(), other);
            let fraction = e.new_label();
            e.unbox_double(double, value, temp);
            e.double_to_int32(temp, double, fraction, Some(fraction));
            e.box_int32(temp, temp);
            e.store(Access::U64, element, temp);
            e.jump(done);
            e.bind(fraction);
            e.widen_elements(object, DenseKind::NUMBER, temp);
            e.jump(done);
            e.bind(other);
            e.widen_elements(object, DenseKind::VALUE, temp);
            e.jump(done);
        });
        if is_number || known.is_within(Type::NUMBER) {
            self.e
                .branch(has_held(object, DenseKind::DOUBLE_BIT).negated(), widen);
        } else if known.intersects(Type::NUMBER) {
            self.e.branch_unless_element_fits(object, value, widen);
        } else {
            self.e
                .branch(has_held(object, DenseKind::OTHER_BIT).negated(), widen);
        }
        self.e.bind(done);
    }

    fn lengthen(&mut self, may_skip: bool) {
        let (first, owner, index, temp) = (self.result(), self.gpr(0), self.gpr(1), self.gpr(2));
        let (exit, tag) = (self.exit(DeoptReason::OutOfBounds), self.safepoint());
        let (has_room, done, pointer) = (
            self.e.new_label(),
            self.e.new_label(),
            Mem::at(owner, object::ELEMENTS),
        );
        let full = self.e.out_of_line("grow the elements", move |e| {
            e.branch(Test::ne(W32, index, dense_length(first)), exit);
            let is_longer = e.new_label();
            e.branch(Test::nonzero(W32, index), is_longer);
            let bytes = elements::FIRST + 8 * FIRST_CAPACITY;
            let header = header::word(ShapeId::NONE, CellKind::Elements, 0);
            e.allocate(first, temp, bytes as u32, header, tag);
            e.add(W64, first, first, elements::FIRST);
            e.store(Access::U32, dense_capacity(first), FIRST_CAPACITY);
            e.store(Access::U64, pointer, first);
            e.write_barrier(owner, None);
            e.jump(has_room);
            e.bind(is_longer);
            e.call_preserving(Preserving::GrowElements, &[owner.into()]);
            e.safepoint(tag);
            let grown = e.transfer(0);
            e.branch(Test::zero(W32, grown), exit);
            e.mov(W64, first, pointer);
            e.jump(has_room);
        });
        self.e.mov(W64, first, pointer);
        self.e
            .branch(is_out_of_bounds(index, dense_length(first)).negated(), done);
        self.e
            .branch(is_out_of_bounds(index, dense_capacity(first)), full);
        let gap = self.e.out_of_line("leave holes", move |e| {
            e.widen_elements(owner, DenseKind::HOLEY, temp);
            e.jump(has_room);
        });
        if may_skip {
            self.e
                .branch(Test::ne(W32, index, dense_length(first)), gap);
        }
        self.e.bind(has_room);
        self.e.store(Access::U32, dense_length(first), index);
        self.e.add_to_memory(W32, dense_length(first), 1);
        self.e.bind(done);
    }
}

//! The stubs that run the inline caches of loads and stores.
//!
//! Each looks for a case whose guards hold, at its site and then, if that is megamorphic, in a table that all sites
//! share. It has no frame, and whatever it cannot do goes to the slow path in Rust, with the operands untouched.

use std::mem::{offset_of, size_of};

use hotstep_feedback::{Action, Case, CaseLink, Seen, Site};
use hotstep_layout::cell::{header, object, string, tuple, typed_array};
use hotstep_layout::{DenseKind, FieldKind, ShapeId, TypedArrayKind, Value, VmState};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Cond, Fpr, Gpr, Label, Mem, Test};

use super::StubWriter;
use super::calls::{has_seen, site_target};
use crate::{
    Preserving, SlowPath, dense_capacity, dense_length, integer_access, is_out_of_bounds, is_rope,
    is_value, needs_barrier,
};

/// The number of cases in each shared table.
pub const SHARED_CASES: usize = 4096;
const SHAPE_SPREAD: u32 = 0x9E5;
const ACTIONS: usize = Action::OVERFLOW_GETTER as usize + 1;

/// Where a case belongs in a shared table. Its key is an atom, or `Value::EMPTY` for an index.
pub fn shared_case_index(shape: ShapeId, key: Value) -> usize {
    (shape.0.wrapping_mul(SHAPE_SPREAD) ^ (key.bits() as u32 >> 4)) as usize % SHARED_CASES
}

/// The registers of one stub.
#[derive(Clone, Copy)]
struct Operands {
    site: Gpr,
    receiver: Gpr,
    /// Only if the key is computed.
    key: Gpr,
    /// Only in a store.
    value: Gpr,
    case: Gpr,
    temps: [Gpr; 3],
    miss: Label,
}

impl Operands {
    fn action_field(self, field: i32) -> Mem {
        Mem::at(self.case, offset_of!(Case, action) as i32 + field)
    }
}

impl StubWriter<'_, '_, '_> {
    pub(super) fn has_inline_cache(path: SlowPath) -> bool {
        matches!(
            path,
            SlowPath::GetNamed | SlowPath::SetNamed | SlowPath::GetKeyed | SlowPath::SetKeyed
        )
    }

    pub(super) fn property_stubs(&mut self) {
        for &path in SlowPath::ALL
            .iter()
            .filter(|&&path| Self::has_inline_cache(path))
        {
            let keyed = matches!(path, SlowPath::GetKeyed | SlowPath::SetKeyed);
            let stores = matches!(path, SlowPath::SetNamed | SlowPath::SetKeyed);
            self.begin(path, path.name());
            let abi = self.e.abi;
            let r = Operands {
                site: abi.site(),
                receiver: abi.operand(0),
                key: abi.operand(1),
                value: abi.operand(1 + usize::from(keyed)),
                case: abi.spare[1],
                temps: [abi.spare[2], abi.spare[3], abi.arguments[5]],
                miss: self.e.new_label(),
            };
            self.find_case(r, keyed, stores);
            let targets = self.dispatch(r, keyed, stores);
            if stores {
                self.store_actions(r, &targets);
            } else {
                self.load_actions(r, &targets);
            }
            self.e.emit_out_of_line();
            for label in targets.into_iter().chain([r.miss]) {
                if self.e.label_offset(label).is_none() {
                    self.e.bind(label);
                }
            }
            self.thunk(self.linkage.slow_path(path));
        }
    }

    /// Falls through with the case's address in its register.
    fn find_case(&mut self, r: Operands, keyed: bool, stores: bool) {
        let (table, e) = (self.linkage.shared_cases(stores), &mut *self.e);
        let [shape, key, hash] = r.temps;
        let case_shape = Mem::at(r.case, offset_of!(Case, shape) as i32);
        let case_key = Mem::at(r.case, offset_of!(Case, key) as i32);
        let found = e.new_label();
        let shared = e.out_of_line("look in the shared table", move |e| {
            e.branch(has_seen(r.site, Seen::MEGAMORPHIC).negated(), r.miss);
            if !keyed {
                e.mov(W64, key, site_target(r.site));
            }
            if stores {
                let assigns = e.new_label();
                e.branch(has_seen(r.site, Seen::DEFINITION).negated(), assigns);
                e.or(W64, key, key, 1);
                e.bind(assigns);
            }
            e.mul(W32, r.case, shape, SHAPE_SPREAD);
            e.shr(W32, hash, key, 4);
            e.xor(W32, hash, hash, r.case);
            e.and(W32, hash, hash, SHARED_CASES - 1);
            e.mul(W32, hash, hash, size_of::<Case>());
            e.add(W64, r.case, hash, table);
            e.branch(Test::ne(W32, shape, case_shape), r.miss);
            e.branch(Test::ne(W64, key, case_key), r.miss);
            e.jump(found);
        });
        let (is_cell, is_int32) = (e.is_cell(r.receiver), e.is_int32(r.key));
        e.branch(is_cell.negated(), r.miss);
        e.mov(W32, shape, Mem::at(r.receiver, header::SHAPE));
        if keyed {
            e.select(is_int32, key, Value::EMPTY.bits(), r.key);
        }
        e.mov(W64, r.case, Mem::at(r.site, Site::CASES));
        let compare = e.here();
        let next = e.out_of_line("try the next case", move |e| {
            e.mov(
                W64,
                r.case,
                Mem::at(r.case, offset_of!(CaseLink, next) as i32),
            );
            e.jump(compare);
        });
        e.branch(Test::zero(W64, r.case), shared);
        e.branch(Test::ne(W32, shape, case_shape), next);
        if keyed {
            e.branch(Test::ne(W64, key, case_key), next);
        }
        e.bind(found);
    }

    /// Jumps to one of the labels that it returns, by the action's tag, with its narrow field in the first temporary.
    fn dispatch(&mut self, r: Operands, keyed: bool, stores: bool) -> [Label; ACTIONS] {
        let e = &mut *self.e;
        let targets: [Label; ACTIONS] = std::array::from_fn(|_| e.new_label());
        let [narrow, tag, _] = r.temps;
        e.mov(W32, tag, r.action_field(0));
        e.mov(W32, narrow, r.action_field(Action::NARROW_FIELD));
        let usual = match (keyed, stores) {
            (true, _) => [Action::DENSE_ELEMENT, Action::TYPED_ELEMENT],
            (false, false) => [Action::INLINE, Action::CONSTANT],
            (false, true) => [Action::INLINE, Action::ADD_INLINE],
        };
        for action in usual {
            e.branch(Test::eq(W32, tag, action), targets[action as usize]);
        }
        e.jump_table(tag, &targets);
        targets
    }

    fn load_actions(&mut self, r: Operands, targets: &[Label; ACTIONS]) {
        let e = &mut *self.e;
        let (abi, result, [offset, base, index]) = (e.abi, e.abi.result, r.temps);
        let wide = r.action_field(Action::WIDE_FIELD);
        let at = |action: u32| targets[action as usize];
        let slots = [
            (Action::INLINE, false, false),
            (Action::OVERFLOW, false, true),
            (Action::HOLDER_INLINE, true, false),
            (Action::HOLDER_OVERFLOW, true, true),
        ];
        for (action, in_holder, in_overflow) in slots {
            e.bind(at(action));
            if in_holder {
                e.mov(W64, r.receiver, wide);
            }
            if in_overflow {
                e.mov(W64, r.receiver, Mem::at(r.receiver, object::OVERFLOW));
            }
            e.mov(W64, result, Mem::indexed(r.receiver, offset, 0, 0));
            e.ret();
        }

        e.bind(at(Action::CONSTANT));
        e.mov(W64, result, wide);
        e.ret();

        // A getter's receiver is already in the right register.
        e.bind(at(Action::ACCESSOR));
        assert_eq!(r.receiver, abi.receiver());
        e.mov(W64, abi.callee(), wide);
        e.pass_arguments(Mem::at(abi.sp, 0), 0, None);
        e.tail_call_function();

        for (action, slots) in [
            (Action::INLINE_GETTER, r.receiver),
            (Action::OVERFLOW_GETTER, base),
        ] {
            e.bind(at(action));
            if slots == base {
                e.mov(W64, base, Mem::at(r.receiver, object::OVERFLOW));
            }
            e.mov(W64, base, Mem::indexed(slots, offset, 0, 0));
            e.mov(W64, base, Mem::at(base, tuple::FIRST));
            e.branch(is_value(base, Value::UNDEFINED), r.miss);
            e.mov(W64, abi.callee(), base);
            e.pass_arguments(Mem::at(abi.sp, 0), 0, None);
            e.tail_call_function();
        }

        let elements = Mem::at(r.receiver, object::ELEMENTS);
        let lengths = [
            (Action::ARRAY_LENGTH, dense_length(base)),
            (Action::STRING_LENGTH, Mem::at(r.receiver, string::LENGTH)),
            (
                Action::TYPED_ARRAY_LENGTH,
                Mem::at(r.receiver, typed_array::LENGTH),
            ),
        ];
        for (action, length) in lengths {
            e.bind(at(action));
            if length.base == base {
                e.mov(W64, base, elements);
            }
            e.mov(W32, result, length);
            e.box_int32(result, result);
            e.ret();
        }

        let mut absent = |flag: Seen| {
            e.out_of_line("no such element", move |e| {
                e.branch(has_seen(r.site, flag).negated(), r.miss);
                // A negative index is a name like any other.
                e.branch(Test::negative(W32, r.key), r.miss);
                e.mov(W64, result, Value::UNDEFINED.bits());
                e.ret();
            })
        };
        let (hole, outside) = (absent(Seen::HOLE), absent(Seen::OUT_OF_BOUNDS));

        e.bind(at(Action::DENSE_ELEMENT));
        e.load(Access::U8, index, Mem::at(r.receiver, header::FLAGS));
        e.and(W32, index, index, u32::from(DenseKind::ANY.flags()));
        e.set_bits(Mem::at(r.site, Site::ELEMENTS), index, base);
        e.mov(W64, base, elements);
        e.mov(W32, index, r.key);
        e.branch(is_out_of_bounds(index, dense_length(base)), outside);
        e.mov(W64, result, Mem::indexed(base, index, 3, 0));
        e.branch(is_value(result, Value::EMPTY), hole);
        e.ret();

        e.bind(at(Action::STRING_CHARACTER));
        e.mov(W32, index, r.key);
        e.branch(
            is_out_of_bounds(index, Mem::at(r.receiver, string::LENGTH)),
            outside,
        );
        e.branch(is_rope(r.receiver), r.miss);
        e.load_code_unit(base, r.receiver, index);
        e.branch(Test::cmp(Cond::Above, W32, base, 255), r.miss);
        e.load_single_character(result, base);
        e.ret();

        e.bind(at(Action::TYPED_ELEMENT));
        self.typed_elements(r, outside, |writer, kind, element| {
            let e = &mut *writer.e;
            match integer_access(kind) {
                Some(access) => {
                    e.load(access, result, element);
                    if kind == TypedArrayKind::Uint32 {
                        let noted = e.new_label();
                        e.branch(has_seen(r.site, Seen::DOUBLE_RESULT), noted);
                        e.branch(Test::negative(W32, result), r.miss);
                        e.bind(noted);
                        e.box_uint32(result, result, Fpr(0));
                    } else {
                        e.box_int32(result, result);
                    }
                }
                None => {
                    e.load_float_element(kind, Fpr(0), element);
                    e.box_double(result, Fpr(0));
                }
            }
        });
    }

    /// Checks the bounds, then runs `access` for the case's kind of typed array, and returns.
    fn typed_elements(
        &mut self,
        r: Operands,
        outside: Label,
        mut access: impl FnMut(&mut Self, TypedArrayKind, Mem),
    ) {
        let [kind, data, index] = r.temps;
        let targets = TypedArrayKind::IN_CODE.map(|_| self.e.new_label());
        self.e.mov(W32, index, r.key);
        self.e.branch(
            is_out_of_bounds(index, Mem::at(r.receiver, typed_array::LENGTH)),
            outside,
        );
        self.e.mov(W64, data, Mem::at(r.receiver, object::ELEMENTS));
        self.e
            .load(Access::U8, kind, r.action_field(Action::NARROW_FIELD));
        self.e.branch(is_out_of_bounds(kind, targets.len()), r.miss);
        self.e.jump_table(kind, &targets);
        for (kind, label) in TypedArrayKind::IN_CODE.into_iter().zip(targets) {
            self.e.bind(label);
            access(self, kind, Mem::indexed(data, index, kind.size_log2(), 0));
            self.e.ret();
        }
    }

    /// The end of a stub that has stored `value` into `owner`.
    pub(super) fn barrier_and_return(&mut self, owner: Gpr, value: Gpr) {
        let (remember, e) = (self.label(Preserving::Remember), &mut *self.e);
        let (done, is_cell, transfer) = (e.new_label(), e.is_cell(value), e.transfer(0));
        e.branch(needs_barrier(owner).negated(), done);
        e.branch(is_cell.negated(), done);
        e.store(Access::U64, transfer, owner);
        e.jump(remember);
        e.bind(done);
        e.ret();
    }

    /// Keeps the first temporary.
    fn miss_unless_field_fits(&mut self, r: Operands) {
        let (e, [_, table, kind]) = (&mut *self.e, r.temps);
        let (fits, kinds) = (e.new_label(), e.state(offset_of!(VmState, field_kinds)));
        e.load(
            Access::U16,
            kind,
            Mem::at(r.case, offset_of!(Case, field) as i32),
        );
        e.mov(W64, table, kinds);
        e.load(Access::U8, kind, Mem::indexed(table, kind, 0, 0));
        e.branch(Test::eq(W32, kind, FieldKind::Any as u32), fits);
        for (is_of_class, bit) in [
            (e.is_int32(r.value), FieldKind::INT32_BIT),
            (e.is_number(r.value), FieldKind::DOUBLE_BIT),
            (e.is_cell(r.value), FieldKind::CELL_BIT),
        ] {
            let other = e.new_label();
            e.branch(is_of_class.negated(), other);
            e.branch(Test::any_bits(W32, kind, u32::from(bit)), fits);
            e.jump(r.miss);
            e.bind(other);
        }
        e.jump(r.miss);
        e.bind(fits);
    }

    fn store_actions(&mut self, r: Operands, targets: &[Label; ACTIONS]) {
        let [offset, base, index] = r.temps;
        let at = |action: u32| targets[action as usize];
        let slots = [
            (Action::ADD_INLINE, Action::INLINE, r.receiver),
            (Action::ADD_OVERFLOW, Action::OVERFLOW, base),
        ];
        for (add, replace, slots) in slots {
            let store = self.e.new_label();
            self.e.bind(at(add));
            self.miss_unless_field_fits(r);
            self.e.store(
                Access::U32,
                Mem::at(r.receiver, header::SHAPE),
                r.action_field(Action::SHAPE_FIELD),
            );
            self.e.jump(store);
            self.e.bind(at(replace));
            self.miss_unless_field_fits(r);
            self.e.bind(store);
            if slots == base {
                self.e.mov(W64, base, Mem::at(r.receiver, object::OVERFLOW));
            }
            self.e
                .store(Access::U64, Mem::indexed(slots, offset, 0, 0), r.value);
            self.barrier_and_return(r.receiver, r.value);
        }

        let e = &mut *self.e;
        let (element, store) = (Mem::indexed(base, index, 3, 0), e.new_label());
        let append = e.out_of_line("append", move |e| {
            e.branch(has_seen(r.site, Seen::OUT_OF_BOUNDS).negated(), r.miss);
            e.branch(Test::ne(W32, index, dense_length(base)), r.miss);
            e.branch(is_out_of_bounds(index, dense_capacity(base)), r.miss);
            e.add(W32, offset, index, 1);
            e.store(Access::U32, dense_length(base), offset);
            e.jump(store);
        });
        e.bind(at(Action::DENSE_ELEMENT));
        e.branch_unless_element_fits(r.receiver, r.value, r.miss);
        e.mov(W64, base, Mem::at(r.receiver, object::ELEMENTS));
        e.mov(W32, index, r.key);
        e.branch(is_out_of_bounds(index, dense_length(base)), append);
        e.branch(has_seen(r.site, Seen::HOLE), store);
        e.branch(is_value(element, Value::EMPTY), r.miss);
        e.bind(store);
        e.store(Access::U64, element, r.value);
        self.barrier_and_return(r.receiver, r.value);

        self.e.bind(at(Action::TYPED_ELEMENT));
        self.typed_elements(r, r.miss, |writer, kind, element| {
            let e = &mut *writer.e;
            match integer_access(kind) {
                Some(access) => {
                    let is_int32 = e.is_int32(r.value);
                    e.branch(is_int32.negated(), r.miss);
                    if kind == TypedArrayKind::Uint8Clamped {
                        e.clamp_int32(r.value, r.value);
                    }
                    e.store(access, element, r.value);
                }
                None => {
                    e.unbox_number(Fpr(0), r.value, offset, r.miss);
                    e.store_float_element(kind, element, Fpr(0));
                }
            }
        });
    }
}

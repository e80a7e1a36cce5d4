//! JavaScript values in DWARF.
//!
//! A variable has one type there, but optimized code holds it now as an int32 and now as a double. So every variable
//! is a boxed `Value`, and the location of an unboxed one is an expression that boxes it.

use gimli::write::{AttributeValue, Expression, Unit, UnitEntryId};
use gimli::*;
use hotstep_layout::Value;
use hotstep_records::{CodeRecord, Place, Representation};

use super::locations::Location;
use super::{RECORD_SIZE, fpr, gpr};

#[derive(Clone, Copy)]
pub(super) struct Types {
    pub value: UnitEntryId,
    word: UnitEntryId,
}

impl Types {
    /// A value is shown as its halves, so that an int32 reads `{low = 7, high = Int32}`.
    pub fn add_to(unit: &mut Unit) -> Types {
        let root = unit.root();
        let mut add = |parent, tag, name: &str, attributes: &[(DwAt, AttributeValue)]| {
            let id = unit.add(parent, tag);
            unit.get_mut(id)
                .set(DW_AT_name, AttributeValue::String(name.into()));
            for (attribute, value) in attributes {
                unit.get_mut(id).set(*attribute, value.clone());
            }
            id
        };
        let number = |attribute, value| (attribute, AttributeValue::Udata(value));
        let size = |bytes| number(DW_AT_byte_size, bytes);
        let encoding = |encoding| (DW_AT_encoding, AttributeValue::Encoding(encoding));
        let word = add(
            root,
            DW_TAG_base_type,
            "uint64",
            &[size(8), encoding(DW_ATE_unsigned)],
        );
        let low = add(
            root,
            DW_TAG_base_type,
            "int32",
            &[size(4), encoding(DW_ATE_signed)],
        );
        let high = add(root, DW_TAG_enumeration_type, "Tag", &[size(4)]);
        add(
            high,
            DW_TAG_enumerator,
            "Int32",
            &[number(DW_AT_const_value, Value::NUMBER_TAG >> 32)],
        );
        // With only one name, gdb would take the type for a set of flags.
        add(
            high,
            DW_TAG_enumerator,
            "NaN",
            &[number(DW_AT_const_value, Value::NAN.bits() >> 32)],
        );
        let value = add(root, DW_TAG_structure_type, "Value", &[size(8)]);
        for (name, half, offset) in [("low", low, 0), ("high", high, 4)] {
            add(
                value,
                DW_TAG_member,
                name,
                &[
                    (DW_AT_type, AttributeValue::UnitRef(half)),
                    number(DW_AT_data_member_location, offset),
                ],
            );
        }
        Types { value, word }
    }

    pub fn expression(self, code: &CodeRecord, location: Location) -> Expression {
        let mut expression = Expression::new();
        let from_frame_base =
            |offset| i64::from(offset) - i64::from(code.frame_size) - i64::from(RECORD_SIZE);
        match location {
            Location::Constant(bits) => expression.op_implicit_value(bits.to_le_bytes().into()),
            Location::At(place, Representation::Tagged) => match place {
                Place::Gpr(register) => expression.op_reg(gpr(code.isa, register)),
                Place::Fpr(register) => expression.op_reg(fpr(code.isa, register)),
                Place::Stack(offset) => expression.op_fbreg(from_frame_base(offset)),
            },
            Location::At(place, representation) => {
                match place {
                    Place::Gpr(register) => expression.op_breg(gpr(code.isa, register), 0),
                    Place::Fpr(register) => {
                        expression.op_regval_type(fpr(code.isa, register), self.word);
                        expression.op_convert(None);
                    }
                    Place::Stack(offset) => {
                        expression.op_fbreg(from_frame_base(offset));
                        expression.op_deref();
                    }
                }
                box_top(&mut expression, representation);
                expression.op(DW_OP_stack_value);
            }
        }
        expression
    }
}

fn apply(expression: &mut Expression, op: DwOp, operand: u64) {
    expression.op_constu(operand);
    expression.op(op);
}

/// Turns the 64 bits on top of the stack into the value that they stand for.
fn box_top(expression: &mut Expression, representation: Representation) {
    match representation {
        Representation::Tagged | Representation::Word => {}
        Representation::Double => apply(expression, DW_OP_minus, Value::NUMBER_TAG),
        Representation::Int32 => {
            apply(expression, DW_OP_and, u32::MAX.into());
            apply(expression, DW_OP_or, Value::NUMBER_TAG);
        }
        Representation::Boolean => {
            apply(expression, DW_OP_and, 1);
            apply(expression, DW_OP_or, Value::FALSE.bits());
        }
        Representation::Uint32 => {
            const SIGN: u32 = 1 << 31;
            expression.op(DW_OP_dup);
            apply(expression, DW_OP_and, SIGN.into());
            let if_large = expression.op_bra();
            box_top(expression, Representation::Int32);
            let done = expression.op_skip();
            expression.set_target(if_large, expression.next_index());
            // All doubles from 2^31 to 2^32 have one exponent, and the other 31 bits lead their 52-bit fraction.
            apply(expression, DW_OP_and, (SIGN - 1).into());
            apply(expression, DW_OP_shl, 52 - 31);
            apply(expression, DW_OP_plus, Value::double(SIGN.into()).bits());
            expression.set_target(done, expression.next_index());
        }
    }
}

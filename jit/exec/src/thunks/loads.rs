//! A thunk's loads of properties and elements, for the shapes that the quiet interpreter has left in a hint.

use std::cell::Cell;

use hotstep_codegen::{dense_length, integer_access, is_out_of_bounds};
use hotstep_layout::TypedArrayKind;
use hotstep_layout::cell::{header, object, string, typed_array};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Label, Mem, Test};

use super::{A, B, C, D, Writer, X, address_of};
use crate::quiet::{Hint, how};

impl Writer<'_, '_, '_> {
    fn require_cell(&mut self, throws: Label) {
        let give_up = self.give_up;
        let primitive = self.e.out_of_line("no cell", move |e| {
            let is_nullish = e.is_nullish(A, C);
            e.branch(is_nullish, throws);
            e.jump(give_up);
        });
        let is_cell = self.e.is_cell(A);
        self.e.branch(is_cell.negated(), primitive);
        self.give_up_if(Test::zero(W64, A));
    }

    /// Puts in `C` what one of `words` says of the shape of `A`.
    fn look_up(&mut self, words: &[Cell<u64>]) {
        let found = self.e.new_label();
        self.e.mov(W32, D, Mem::at(A, header::SHAPE));
        for word in words {
            self.e.mov(W64, C, address_of(word));
            self.e.branch(Test::eq(W32, D, Mem::at(C, 0)), found);
        }
        self.give_up();
        self.e.bind(found);
        self.e.mov(W32, C, Mem::at(C, 4));
    }

    fn load_named(&mut self, words: &[Cell<u64>]) {
        self.look_up(words);
        let done = self.e.new_label();
        let other = self.e.out_of_line("no inline slot", move |e| {
            let [overflow, of_string, length] = [(); 3].map(|()| e.new_label());
            e.branch(Test::eq(W32, C, how::STRING_LENGTH), of_string);
            e.branch(Test::ne(W32, C, how::ARRAY_LENGTH), overflow);
            e.mov(W64, A, Mem::at(A, object::ELEMENTS));
            e.mov(W32, A, dense_length(A));
            e.jump(length);
            e.bind(of_string);
            e.mov(W32, A, Mem::at(A, string::LENGTH));
            e.bind(length);
            e.box_int32(A, A);
            e.jump(done);
            e.bind(overflow);
            e.mov(W64, A, Mem::at(A, object::OVERFLOW));
            e.mov(W64, A, Mem::indexed(A, C, 0, -(how::OVERFLOW as i32)));
            e.jump(done);
        });
        self.e.branch(Test::any_bits(W32, C, how::MASK), other);
        self.e.mov(W64, A, Mem::indexed(A, C, 0, 0));
        self.e.bind(done);
    }

    pub(super) fn get_named(&mut self, hint: &Hint, throws: Label) {
        self.require_cell(throws);
        self.load_named(hint);
    }

    pub(super) fn get_keyed(&mut self, hint: &Hint, throws: Label) {
        let [index, typed, done] = [(); 3].map(|()| self.e.new_label());
        self.require_cell(throws);
        let is_number = self.e.is_number(B);
        self.e.branch(is_number, index);
        let name = self.fixed(C, &hint[0]);
        self.give_up_if(Test::ne(W64, B, name));
        self.load_named(&hint[1..2]);
        self.e.jump(done);

        self.e.bind(index);
        self.e.unbox_int32(B, B, X, self.give_up);
        self.look_up(&hint[2..]);
        self.e.mov(W64, D, Mem::at(A, object::ELEMENTS));
        self.e.branch(Test::ne(W32, C, how::DENSE), typed);
        self.give_up_if(is_out_of_bounds(B, dense_length(D)));
        self.e.mov(W64, A, Mem::indexed(D, B, 3, 0));
        self.give_up_if(Test::zero(W64, A));
        self.e.jump(done);

        self.e.bind(typed);
        self.give_up_if(is_out_of_bounds(B, Mem::at(A, typed_array::LENGTH)));
        for kind in TypedArrayKind::IN_CODE {
            let (next, element) = (self.e.new_label(), Mem::indexed(D, B, kind.size_log2(), 0));
            self.e
                .branch(Test::ne(W32, C, how::TYPED + kind as u32), next);
            match integer_access(kind) {
                Some(access) => {
                    self.e.load(access, A, element);
                    match kind == TypedArrayKind::Uint32 {
                        true => self.e.box_uint32(A, A, X),
                        false => self.e.box_int32(A, A),
                    }
                }
                None => {
                    self.e.load_float_element(kind, X, element);
                    self.e.box_double(A, X);
                }
            }
            self.e.jump(done);
            self.e.bind(next);
        }
        self.give_up();
        self.e.bind(done);
    }
}

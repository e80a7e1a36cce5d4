//! Runs bytecode that only reads, and halts at the first operation that would do more.
//!
//! A closure that it makes is no function object, as making one is feedback. It is a context that holds the number of a
//! routine, and can only be called or tested here.

use hotstep_builtins::{Aside, regexp_literal};
use hotstep_bytecode::{
    BytecodeOffset, CompareOp, Constant, ConstantIndex, ContextSlot, FunctionKind, Literal, Op,
    Slot, TypeName,
};
use hotstep_feedback::Site;
use hotstep_layout::Value;
use hotstep_runtime::{Context, Rooted, Units, ValueExt, Vm};
use rustc_hash::FxHashSet;

use super::values::{self, Read, plain, primitive};
use super::{Halt, Routine};
use crate::Jit;
use crate::slow::operators;

/// About a millisecond's worth, which is what a copy of the process costs.
const MOST_OPERATIONS: u32 = 100_000;
const DEEPEST: u32 = 100;

type Outcome<T = Value> = Result<T, Halt>;

struct Interpreter<'a> {
    jit: &'a Jit,
    vm: &'a mut Vm,
    /// The slots of every activation.
    stack: Rooted,
    /// The contexts that it has made, and may write. No other can get one's address, as only it makes any.
    fresh: FxHashSet<Value>,
    /// Once a regular expression has been used.
    aside: Option<Aside>,
    operations_left: u32,
    depth: u32,
}

pub(super) fn run(jit: &Jit, vm: &mut Vm, routine: &Routine, context: Context) -> Outcome {
    let mut interpreter = Interpreter {
        jit,
        stack: vm.list(),
        vm,
        fresh: FxHashSet::default(),
        aside: None,
        operations_left: MOST_OPERATIONS,
        depth: 0,
    };
    interpreter.stack.extend([Value::UNDEFINED; 2]);
    jit.quiet.is_running.set(true);
    let result = interpreter.enter(routine, context.value(), 0);
    jit.quiet.is_running.set(false);
    if let Some(aside) = interpreter.aside {
        aside.finish(interpreter.vm);
    }
    // A builtin may have caught the exception.
    match jit.quiet.has_refused.take() {
        true => Err(Halt::Loud),
        false => result.and_then(plain),
    }
}

fn context(value: Value) -> Outcome<Context> {
    Context::from_value(value).ok_or(Halt::Loud)
}

impl Interpreter<'_> {
    fn pop(&mut self) -> Value {
        self.stack.pop().expect("the bytecode is balanced")
    }

    fn pop_two(&mut self) -> (Value, Value) {
        let second = self.pop();
        (self.pop(), second)
    }

    /// `receiver callee arguments… →`
    fn call(&mut self, count: usize) -> Outcome {
        let first = self.stack.len() - count;
        let (this, callee) = (self.stack[first - 2], self.stack[first - 1]);
        let result = if let Some(closure) = Context::from_value(callee) {
            let number = closure.get(0).as_int32().ok_or(Halt::Loud)?;
            let routine = self.jit.quiet.inner.borrow()[number as usize].clone();
            self.enter(&routine, closure.parent(), count)
        } else {
            let closure = callee.as_function().ok_or(Halt::Loud)?;
            match self.jit.function_of(closure) {
                Some(it) => self.enter(&self.jit.callee_routine(&it), closure.context(), count),
                None => {
                    let arguments = &self.stack[first..];
                    values::call_native(self.vm, &mut self.aside, closure, this, arguments)
                }
            }
        };
        self.stack.truncate(first - 2);
        result
    }

    /// The receiver, the callee and `count` arguments are on top of the stack.
    fn enter(&mut self, routine: &Routine, context: Value, count: usize) -> Outcome {
        let (bytecode, base) = (&routine.bytecode, self.stack.len());
        let is_class = matches!(
            bytecode.header.kind,
            FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor
        );
        let needs_objects = bytecode.arguments.or(bytecode.rest).is_some();
        if is_class || needs_objects || bytecode.header.coroutine.is_some() || self.depth == DEEPEST
        {
            return Err(Halt::Loud);
        }
        let first = base - count;
        let head = [self.stack[first - 1], self.stack[first - 2], context];
        self.stack.extend(head);
        for index in 0..bytecode.slot_count as usize - head.len() {
            let is_given = index < count.min(bytecode.parameter_count as usize);
            let value = is_given.then(|| self.stack[first + index]);
            self.stack.push(value.unwrap_or(Value::UNDEFINED));
        }
        self.depth += 1;
        let result = self.body(routine, base);
        self.depth -= 1;
        self.stack.truncate(base);
        // A handler might catch it.
        result.map_err(|halt| match bytecode.handlers.is_empty() {
            true => halt,
            false => Halt::Loud,
        })
    }

    fn body(&mut self, routine: &Routine, base: usize) -> Outcome {
        let mut at = BytecodeOffset(0);
        loop {
            self.operations_left = self.operations_left.checked_sub(1).ok_or(Halt::Loud)?;
            at = match routine.bytecode.op(at) {
                Op::Return => return Ok(self.pop()),
                Op::Jump(to) | Op::JumpLoop(to) => to,
                op @ (Op::JumpIfTrue(to) | Op::JumpIfFalse(to)) => {
                    let is_taken = self.pop().to_boolean() == (op == Op::JumpIfTrue(to));
                    if is_taken { to } else { at.next() }
                }
                Op::Switch(table) => {
                    let table = &routine.bytecode.switches[table as usize];
                    let case = self.pop().as_number().map(|n| n - f64::from(table.first));
                    let case = case.filter(|n| *n >= 0.0 && n.fract() == 0.0);
                    *case
                        .and_then(|n| table.targets.get(n as usize))
                        .unwrap_or(&table.default)
                }
                op if op.stack_effect().1 == 0 => {
                    self.effect(op, base)?;
                    at.next()
                }
                _ => {
                    let value = self.value(routine, at, base)?;
                    self.stack.push(value);
                    at.next()
                }
            };
        }
    }

    fn context_of(&self, slot: ContextSlot, base: usize) -> Outcome<Context> {
        let innermost = context(self.stack[base + Slot::CONTEXT.0 as usize])?;
        (0..slot.depth).try_fold(innermost, |it, _| context(it.parent()))
    }

    fn effect(&mut self, op: Op, base: usize) -> Outcome<()> {
        let current = base + Slot::CONTEXT.0 as usize;
        match op {
            Op::Statement | Op::Debugger | Op::LoopHeader => {}
            Op::Pop => _ = self.pop(),
            Op::Put(above) => {
                let value = self.pop();
                let top = self.stack.len() - 1;
                self.stack[top - above as usize] = value;
            }
            Op::SetLocal(slot) => self.stack[base + slot.0 as usize] = self.pop(),
            Op::SetContext(slot) => {
                let (holder, value) = (self.context_of(slot, base)?, self.pop());
                if !self.fresh.contains(&holder.value()) {
                    return Err(Halt::Loud);
                }
                holder.set(self.vm, slot.index, value);
            }
            Op::PushContext(slots) => {
                self.stack[current] = Context::new(self.vm, self.stack[current], slots).value();
                self.fresh.insert(self.stack[current]);
            }
            Op::PopContext => self.stack[current] = context(self.stack[current])?.parent(),
            _ => return Err(Halt::Loud),
        }
        Ok(())
    }

    fn constant(&mut self, routine: &Routine, index: ConstantIndex) -> Outcome {
        match routine.bytecode.constant(index) {
            Constant::Number(n) => Ok(Value::number(*n)),
            Constant::String(text) => Ok(self.vm.atom_from_units(Units::Wide(text)).value()),
            Constant::BigInt(digits) => Ok(self.vm.bigint_from_digits(digits)),
            Constant::Private(name) => self.vm.private(name).ok_or(Halt::Loud),
            _ => Err(Halt::Loud),
        }
    }

    fn get(&mut self, object: Value, read: Outcome<Read>) -> Outcome {
        match read? {
            Read::Value(value) => Ok(value),
            Read::Getter(getter) => {
                self.stack.extend([object, getter]);
                self.call(0)
            }
        }
    }

    fn array(&mut self, first: usize) -> Outcome {
        let items = &self.stack[first..];
        items.iter().try_for_each(|&it| plain(it).map(drop))?;
        let array = self.vm.new_array(items).value();
        self.stack.truncate(first);
        Ok(array)
    }

    /// Runs an operation that has a result.
    fn value(&mut self, routine: &Routine, at: BytecodeOffset, base: usize) -> Outcome {
        let (op, hint) = (routine.bytecode.op(at), &routine.hints[at.index()]);
        // The slow paths leave their feedback here.
        let site = || Site::new(0, at, op, Value::EMPTY);
        let result = match op {
            Op::Undefined => return Ok(Value::UNDEFINED),
            Op::Null => return Ok(Value::NULL),
            Op::Empty => return Ok(Value::EMPTY),
            Op::Boolean(it) => return Ok(it.into()),
            Op::Int32(it) => return Ok(it.into()),
            Op::Constant(index) => {
                if hint[0].get() == 0 {
                    hint[0].set(self.constant(routine, index)?.bits());
                }
                return Ok(Value::from_bits(hint[0].get()));
            }
            Op::Pick(above) => return Ok(self.stack[self.stack.len() - 1 - above as usize]),
            Op::GetLocal(slot) => return Ok(self.stack[base + slot.0 as usize]),
            Op::GetContext(slot) => return Ok(self.context_of(slot, base)?.get(slot.index)),
            Op::GetField(index) => return Ok(context(self.pop())?.get(index)),
            Op::CheckInitialized(name) => {
                return match self.pop() {
                    Value::EMPTY => Err(values::uninitialized(self.constant(routine, name)?)),
                    value => Ok(value),
                };
            }
            Op::CoerceReceiver => {
                return match self.pop() {
                    it if it.is_nullish() => Ok(self.vm.global_object().value()),
                    it => Some(it).filter(|it| it.is_object()).ok_or(Halt::Loud),
                };
            }
            Op::GetGlobal(name) | Op::GetGlobalOrUndefined(name) => {
                let name = self.constant(routine, name)?;
                return match routine.is_builtin {
                    true => values::private(self.vm, name),
                    false => values::global(self.vm, name, op, hint),
                };
            }
            Op::GetNamed(name) => {
                let (name, object) = (self.constant(routine, name)?, self.pop());
                let read = values::named(self.vm, object, name, hint);
                return self.get(object, read);
            }
            Op::GetKeyed => {
                let (object, key) = self.pop_two();
                let read = values::keyed(self.vm, object, key, hint);
                return self.get(object, read);
            }
            Op::In => {
                let (key, object) = self.pop_two();
                return values::has(self.vm, object, key);
            }
            Op::InstanceOf => {
                let (value, constructor) = self.pop_two();
                return values::instance_of(self.vm, value, constructor);
            }
            Op::Call(count) => return self.call(count.into()),
            Op::New(count) => {
                let first = self.stack.len() - usize::from(count);
                let constructor = self.stack[first - 1].as_function();
                let native = constructor.filter(|&it| self.jit.function_of(it).is_none());
                let made =
                    native.and_then(|it| Aside::construct(self.vm, it, &self.stack[first..]));
                self.stack.truncate(first - 2);
                return made.ok_or(Halt::Loud);
            }
            Op::RegExp(index) => {
                let Constant::RegExp { pattern, flags } = routine.bytecode.constant(index) else {
                    unreachable!("a pattern is a constant")
                };
                let pattern = self.vm.atom_from_units(Units::Wide(pattern));
                let flags = self.vm.atom(flags);
                return Ok(regexp_literal(self.vm, pattern, flags).value());
            }
            Op::Closure(index) => {
                let closure = Context::new(self.vm, self.stack[base + Slot::CONTEXT.0 as usize], 1);
                closure.set(self.vm, 0, self.jit.inner_routine(routine, index).into());
                return Ok(closure.value());
            }
            Op::ArrayLiteral(count) => return self.array(self.stack.len() - usize::from(count)),
            Op::ConstantArray(index) => {
                let Constant::Elements(items) = routine.bytecode.constant(index) else {
                    unreachable!("it names its elements")
                };
                let first = self.stack.len();
                for item in items {
                    self.stack.push(match item {
                        Literal::Hole => Value::EMPTY,
                        Literal::Null => Value::NULL,
                        Literal::Boolean(it) => (*it).into(),
                        Literal::Number(n) => Value::number(*n),
                        Literal::String(it) => self.vm.atom_from_units(Units::Wide(it)).value(),
                    });
                }
                return self.array(first);
            }
            Op::Not => return Ok((!self.pop().to_boolean()).into()),
            Op::IsNullish => return Ok(self.pop().is_nullish().into()),
            Op::TypeOf => {
                let value = plain(self.pop())?;
                return Ok(self.vm.type_of(value).value());
            }
            Op::TypeOfIs(name) => {
                let value = self.pop();
                let found = plain(value).map(values::type_name);
                return Ok((found.unwrap_or(TypeName::Function) == name).into());
            }
            Op::ToString => {
                let value = primitive(self.pop())?;
                operators::to_string(self.vm, &site(), value)
            }
            Op::Unary(_) => {
                let value = primitive(self.pop())?;
                operators::unary(self.vm, &site(), value)
            }
            Op::Binary(_) => {
                let (left, right) = self.pop_two();
                operators::binary(self.vm, &site(), primitive(left)?, primitive(right)?)
            }
            Op::Compare(kind) => {
                let (left, right) = self.pop_two();
                let converts_nothing = match kind {
                    CompareOp::StrictEqual | CompareOp::StrictNotEqual => true,
                    CompareOp::Equal | CompareOp::NotEqual => [left, right]
                        .iter()
                        .all(|it| it.is_object() || it.is_nullish()),
                    _ => false,
                };
                if !converts_nothing {
                    primitive(left).and(primitive(right))?;
                }
                operators::compare(self.vm, &site(), left, right).map(Value::from)
            }
            _ => return Err(Halt::Loud),
        };
        values::unless_thrown(self.vm, result)
    }
}

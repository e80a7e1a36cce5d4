//! The optimizer's view of the live heap, which notes what each answer depends on.

use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, ConstantIndex, FunctionIndex};
use hotstep_codegen::Compiled;
use hotstep_feedback::{
    Action, ArrayAdvice, Blueprint, Callee, Case, Global, Prepared, Seen, SharedElements, Site,
    Snapshot, TypedArrayView,
};
use hotstep_layout::cell::{array, function, header};
use hotstep_layout::{
    CellKind, ElementsKind, FieldKind, GlobalState, PropertySlot, ShapeId, Value,
};
use hotstep_masm::ArenaError;
use hotstep_runtime::{
    Assumption, Class, Context, FunctionTemplate, Original, PropertyKey, Rooted, Tuple, TypedArray,
    ValueExt, Vm,
};

use crate::Jit;
use crate::caches::PlanKey;
use crate::code::{Code, Embedded};
use crate::function::{Closures, Function, name_key};
use crate::slow::literals::array_site;

pub(crate) struct LiveSnapshot<'s> {
    jit: &'s Jit,
    vm: &'s mut Vm,
    values: Rooted,
    shapes: Vec<ShapeId>,
    assumptions: Vec<Assumption>,
    sole_closures: Vec<Rc<Function>>,
}

impl<'s> LiveSnapshot<'s> {
    pub fn new(jit: &'s Jit, vm: &'s mut Vm) -> LiveSnapshot<'s> {
        LiveSnapshot {
            jit,
            values: vm.list(),
            vm,
            shapes: Vec::new(),
            assumptions: Vec::new(),
            sole_closures: Vec::new(),
        }
    }

    /// Installs the code that was compiled from this snapshot, as a dependent of all that it assumed.
    pub fn install(
        mut self,
        compiled: Compiled,
        foreign: Option<Compiled>,
    ) -> Result<Rc<Code>, ArenaError> {
        let mut values = self.values.to_vec();
        values.sort_unstable_by_key(|value| value.bits());
        values.dedup();
        self.shapes.sort_unstable();
        self.shapes.dedup();
        let code = self.jit.install(
            compiled,
            foreign,
            Embedded {
                values,
                shapes: self.shapes,
            },
        )?;
        for assumption in self.assumptions {
            self.jit
                .caches
                .add_code(self.vm, assumption, code.record.id);
        }
        for function in self.sole_closures {
            function.specialized.borrow_mut().push(code.record.id);
        }
        Ok(code)
    }

    fn kept(&mut self, value: Value) -> Value {
        self.keep(value);
        value
    }

    fn action(&mut self, key: PlanKey) -> Option<Action> {
        let (action, assumptions) = self.jit.caches.plan(key)?;
        self.assumptions.extend(assumptions);
        self.keep(key.key);
        self.shapes.push(key.shape);
        action
            .value()
            .into_iter()
            .for_each(|value| self.keep(value));
        self.shapes.extend(action.new_shape());
        Some(action)
    }

    /// None unless all the properties are inline.
    fn plain_blueprint(&mut self, shape: ShapeId) -> Option<Blueprint> {
        let slots: Vec<_> = self
            .vm
            .shape_properties(shape)
            .into_iter()
            .map(|(_, slot)| slot)
            .collect();
        let blueprint = self.blueprint(shape, CellKind::Object, self.vm.shape_object_size(shape));
        slots
            .iter()
            .all(|slot| matches!(slot, PropertySlot::Inline(_)))
            .then_some(Blueprint { slots, ..blueprint })
    }

    fn blueprint(&mut self, shape: ShapeId, kind: CellKind, bytes: u32) -> Blueprint {
        self.shapes.push(shape);
        Blueprint {
            shape,
            header: header::word(shape, kind, 0),
            bytes,
            slots: Vec::new(),
        }
    }
}

fn callee(template: &FunctionTemplate, function: Option<&Function>) -> Callee {
    Callee {
        template: std::ptr::from_ref(template) as usize,
        script: function.and_then(|function| function.prepared.get().cloned()),
        intrinsic: template.intrinsic,
        is_constructor: template.is_constructor,
    }
}

impl Snapshot for LiveSnapshot<'_> {
    fn cases(&mut self, function: &Prepared, offset: BytecodeOffset) -> Vec<Case> {
        let Some(site) = function.feedback.site(offset) else {
            return Vec::new();
        };
        if site.has_seen(Seen::HOLE | Seen::OUT_OF_BOUNDS) {
            self.prototypes_have_no_elements();
        }
        let (cases, stores) = (site.cases(), site.op.stores_property());
        for case in &cases {
            self.action(PlanKey {
                shape: case.shape,
                key: case.key,
                stores,
            })
            .expect("every case has a plan");
        }
        cases
    }

    fn load_action(&mut self, shape: ShapeId, key: Value) -> Option<Action> {
        self.action(PlanKey {
            shape,
            key,
            stores: false,
        })
    }

    fn store_action(&mut self, shape: ShapeId, key: Value) -> Option<Action> {
        self.action(PlanKey {
            shape,
            key,
            stores: true,
        })
    }

    fn loaded_kind(&mut self, shape: ShapeId, key: Value) -> FieldKind {
        let key = PropertyKey::from_word(key);
        let field = self.vm.shape_field(shape, key);
        let assumption = self.vm.watch_field(field, key);
        self.assumptions.extend(assumption);
        assumption.map_or(FieldKind::Any, |_| self.vm.field_kind(field))
    }

    fn storable_kind(&mut self, shape: ShapeId, slot: PropertySlot) -> FieldKind {
        self.vm.field_kind(self.vm.slot_field(shape, slot))
    }

    fn array_advice(&mut self, site: &Site) -> Option<ArrayAdvice> {
        let (literal, model) = (array_site(self.vm, site), site.target.get().as_object());
        let shared = model.and_then(|model| {
            let (shape, first) = self.vm.shared_elements(literal, model)?;
            self.shapes.push(shape);
            let owner = self.kept(model.value());
            Some(SharedElements {
                shape,
                first,
                owner,
            })
        });
        Some(ArrayAdvice {
            kind: self.vm.site_kind(literal),
            tag: literal.tag(),
            shared,
        })
    }

    fn protects_elements(&mut self, shape: ShapeId) -> bool {
        self.vm.shape_protects_elements(shape)
    }

    fn global(&mut self, function: &Prepared, name: ConstantIndex) -> Global {
        let global = self.vm.global(name_key(&function.constants, name));
        let answer = match global.cell().state.get() {
            GlobalState::Slow => return Global::Slow,
            GlobalState::Constant => Global::Constant(self.kept(global.cell().value.get())),
            GlobalState::Mutable => Global::Mutable(std::ptr::from_ref(global.cell()) as usize),
        };
        self.assumptions.push(Assumption::Global(global));
        answer
    }

    fn global_property(
        &mut self,
        receiver: Value,
        function: &Prepared,
        name: ConstantIndex,
    ) -> Global {
        if receiver != self.global_object() {
            return Global::Slow;
        }
        let Some(found) = self
            .vm
            .load_plan(receiver, name_key(&function.constants, name))
        else {
            return Global::Slow;
        };
        self.assumptions.extend(found.assumptions);
        self.global(function, name)
    }

    fn not_inlined(
        &mut self,
        caller: &Prepared,
        offset: BytecodeOffset,
        callee: &Prepared,
        why: &'static str,
    ) {
        self.jit.report_slow_site(caller, offset, || {
            Some(hotstep_records::SlowCause::NotInlined {
                callee: callee.bytecode.header.display_name.to_string(),
                why: why.to_owned(),
            })
        });
    }

    fn global_object(&mut self) -> Value {
        self.vm.global_object().value()
    }

    fn keep(&mut self, value: Value) {
        if value.is_cell() {
            self.values.push(value);
        }
    }

    fn cell_kind(&mut self, value: Value) -> Option<CellKind> {
        value.cell_kind()
    }

    fn small_bigint(&mut self, value: Value) -> Option<i128> {
        value.as_bigint()?.small()
    }

    fn short_string(&mut self, value: Value, most: usize) -> Option<Vec<u16>> {
        let string = value.as_string().filter(|it| it.len() <= most)?;
        Some(string.first_units(most))
    }

    fn shape_kinds(&mut self, shape: ShapeId) -> Option<(CellKind, ElementsKind)> {
        (shape >= ShapeId::FIRST_OBJECT).then(|| {
            (
                self.vm.shape_cell_kind(shape),
                self.vm.shape_elements_kind(shape),
            )
        })
    }

    fn current_shape(&mut self, value: Value) -> Option<ShapeId> {
        let shape = Some(value.shape())
            .filter(|&shape| shape != ShapeId::NONE && Context::from_value(value).is_none())?;
        self.shapes.push(shape);
        Some(shape)
    }

    fn callee(&mut self, function: Value) -> Option<Callee> {
        let closure = self.kept(function).as_function()?;
        Some(callee(
            closure.template(),
            self.jit.function_of(closure).as_deref(),
        ))
    }

    fn bound(&mut self, function: Value) -> Option<Vec<Value>> {
        let function = function
            .as_function()
            .filter(|function| function.bound_target().is_some())?;
        let parts = Tuple::from_value(function.context())?.items();
        Some(parts.iter().map(|&part| self.kept(part)).collect())
    }

    fn closure_context(&mut self, closure: Value) -> Value {
        self.kept(
            closure
                .as_function()
                .expect("only functions have contexts")
                .context(),
        )
    }

    fn sole_closure(&mut self, function: &Prepared) -> Option<Value> {
        let function = self.jit.function_by_id(function.id);
        let Closures::One(closure) = function.closures.get() else {
            return None;
        };
        self.sole_closures.push(function);
        Some(self.kept(closure))
    }

    fn context_parent(&mut self, context: Value) -> Value {
        self.kept(Context::from_value(context).map_or(Value::UNDEFINED, Context::parent))
    }

    fn context_constant(&mut self, context: Value, index: u32) -> Option<Value> {
        let value = Context::from_value(context)?.get(index);
        (!value.is_empty() && !value.is_undefined()).then(|| self.kept(value))
    }

    fn typed_array(&mut self, value: Value) -> Option<TypedArrayView> {
        let array = TypedArray::from_value(self.vm, value)
            .filter(|array| array.buffer().max_length().is_none())?;
        self.assumptions.push(self.vm.watch_no_detached_buffers()?);
        self.keep(value);
        Some(TypedArrayView {
            kind: array.kind(),
            data: array.bytes().as_ptr() as usize,
            length: array.len() as u32,
        })
    }

    fn instance(&mut self, constructor: Value) -> Option<Blueprint> {
        let (layout, assumption) = self.vm.watch_instance_layout(constructor.as_function()?)?;
        self.assumptions.push(assumption);
        Some(self.blueprint(layout.shape, CellKind::Object, layout.size))
    }

    fn object_literal(&mut self, function: &Prepared, offset: BytecodeOffset) -> Option<Blueprint> {
        let shape = function.feedback.site(offset)?.literal_shape()?;
        self.plain_blueprint(shape)
    }

    fn counting_method(&mut self) -> Option<Value> {
        self.assumptions.extend(self.vm.watch_array_iterators()?);
        Some(self.vm.original(Original::ArrayValues))
    }

    fn parent(&mut self, object: Value) -> Option<Value> {
        let (parent, assumption) = self.vm.watch_parent(object.as_object()?);
        self.assumptions.push(assumption);
        Some(self.kept(parent))
    }

    fn inherited(&mut self, prototype: Value, key: Value) -> Option<Action> {
        let key = key.as_string()?.to_key(self.vm);
        let (property, assumptions) = self.vm.watch_inherited(prototype.as_object()?, key)?;
        self.assumptions.extend(assumptions);
        Some(match property.accessors() {
            Some(accessors) => Action::Accessor {
                function: self.kept(accessors.getter.as_function()?.value()),
            },
            None => Action::Constant {
                value: self.kept(property.value()?),
            },
        })
    }

    fn constant_array(&mut self, site: &Site, most: usize) -> Option<Vec<Value>> {
        let elements = site.target.get().as_object()?.dense_elements(self.vm)?;
        (elements.len() <= most).then(|| elements.iter().map(|it| self.kept(it.get())).collect())
    }

    fn removals(&mut self) -> Option<usize> {
        Some(self.vm.removals_address())
    }

    fn array_iterator(&mut self) -> Option<Blueprint> {
        let model = self.vm.original(Original::ArrayIteratorModel).as_object()?;
        self.plain_blueprint(model.shape())
    }

    fn array(&mut self) -> (Blueprint, usize) {
        (
            self.blueprint(self.vm.array_shape(), CellKind::Array, array::SIZE),
            Vm::empty_elements(),
        )
    }

    fn closure(&mut self, parent: &Prepared, index: FunctionIndex) -> Option<(Blueprint, Callee)> {
        let function = self
            .jit
            .function_in(self.vm, &self.jit.script(parent.id.source), index);
        let shape = self.vm.closure_shape(function.template.flavor);
        let blueprint = self.blueprint(shape, CellKind::Function, function::SIZE);
        (function.closures.get() == Closures::Many)
            .then(|| (blueprint, callee(function.template, Some(&function))))
    }

    fn instance_prototype(&mut self, constructor: Value) -> Option<Value> {
        let (prototype, assumptions) = self.vm.watch_instance_of(constructor.as_function()?)?;
        self.assumptions.extend(assumptions);
        Some(self.kept(prototype.value()))
    }

    fn proof_of_no_proxy(&mut self) -> Option<Value> {
        let assumption = self.vm.watch_no_proxies();
        self.assumptions.extend(assumption);
        assumption
            .is_none()
            .then(|| self.vm.prototype(Class::Object).value())
    }

    fn prototype_table(&mut self) -> usize {
        self.vm.prototype_table()
    }

    fn prototypes_have_no_elements(&mut self) -> bool {
        let assumption = self.vm.watch_no_indexed_prototypes();
        self.assumptions.extend(assumption);
        assumption.is_some()
    }
}

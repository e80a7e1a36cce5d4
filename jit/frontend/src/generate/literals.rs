//! Constants, and the literals of objects, arrays, templates and regular expressions.

use hotstep_bytecode::{BinaryOp, Constant, Definition, Literal, Op};
use oxc_ast::ast::{
    ArrayExpression, ArrayExpressionElement, Expression, ObjectExpression, ObjectProperty,
    ObjectPropertyKind, PropertyKey, PropertyKind, RegExpLiteral, SpreadElement, StringLiteral,
    TemplateElement, TemplateLiteral, UnaryOperator,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use crate::analysis::{Name, function_of, hidden};
use crate::syntax::{
    Key, first_method, function_name, key_name, literal_text, sets_prototype, utf16,
};

/// The most values of one literal that wait on the stack, which bounds frames and frame states.
pub(super) const BATCH: usize = 64;

/// The value of an expression that needs no code to evaluate.
#[derive(Clone, Copy)]
pub(super) enum Folded<'a> {
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    String(&'a StringLiteral<'a>),
}

impl Folded<'_> {
    pub(super) fn is_truthy(self) -> bool {
        match self {
            Folded::Undefined | Folded::Null => false,
            Folded::Boolean(value) => value,
            Folded::Number(value) => value != 0.0 && !value.is_nan(),
            Folded::String(string) => !string.value.is_empty(),
        }
    }
}

/// A part of an array literal, or of a list of arguments.
#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Hole(Span),
    Value(&'a Expression<'a>),
    Spread(&'a SpreadElement<'a>),
}

pub(super) fn as_int32(number: f64) -> Option<i32> {
    let int = number as i32;
    (f64::from(int).to_bits() == number.to_bits()).then_some(int)
}

impl<'a> Generator<'a, '_> {
    pub(super) fn fold(&self, expression: &'a Expression<'a>) -> Option<Folded<'a>> {
        let Expression::UnaryExpression(node) = expression else {
            return self.fold_leaf(expression);
        };
        match (node.operator, self.fold_leaf(&node.argument)?) {
            (UnaryOperator::Void, _) => Some(Folded::Undefined),
            (UnaryOperator::LogicalNot, operand) => Some(Folded::Boolean(!operand.is_truthy())),
            (UnaryOperator::UnaryPlus, Folded::Number(n)) => Some(Folded::Number(n)),
            (UnaryOperator::UnaryNegation, Folded::Number(n)) if !n.is_nan() => {
                Some(Folded::Number(-n))
            }
            (UnaryOperator::BitwiseNot, Folded::Number(n)) => {
                Some(Folded::Number((!as_int32(n)?).into()))
            }
            _ => None,
        }
    }

    fn fold_leaf(&self, expression: &'a Expression<'a>) -> Option<Folded<'a>> {
        match expression {
            Expression::NullLiteral(_) => Some(Folded::Null),
            Expression::BooleanLiteral(node) => Some(Folded::Boolean(node.value)),
            Expression::NumericLiteral(node) => Some(Folded::Number(node.value)),
            Expression::StringLiteral(node) => Some(Folded::String(node)),
            Expression::Identifier(node) => {
                let name = Name::used(node);
                // No script can change or redeclare these globals.
                let constant = match name.text {
                    _ if name.variable.is_some() => return None,
                    "undefined" => Folded::Undefined,
                    "NaN" => Folded::Number(f64::NAN),
                    "Infinity" => Folded::Number(f64::INFINITY),
                    _ => return None,
                };
                (!self.is_dynamic(name)).then_some(constant)
            }
            _ => None,
        }
    }

    pub(super) fn folded(&mut self, constant: Folded<'a>, span: Span) {
        let op = match constant {
            Folded::Undefined => Op::Undefined,
            Folded::Null => Op::Null,
            Folded::Boolean(value) => Op::Boolean(value),
            Folded::Number(value) => match as_int32(value) {
                Some(int) => Op::Int32(int),
                None => Op::Constant(self.code.constant(Constant::Number(value))),
            },
            Folded::String(node) => {
                return self.string(node.value.as_str(), node.lone_surrogates, span);
            }
        };
        self.emit(op, span);
    }

    pub(super) fn string(&mut self, text: &'a str, lone_surrogates: bool, span: Span) {
        if !lone_surrogates {
            return self.emit_named(Op::Constant, text, span);
        }
        let text = Constant::String(literal_text(text, lone_surrogates));
        let index = self.code.constant(text);
        self.emit(Op::Constant(index), span);
    }

    pub(super) fn template(&mut self, node: &'a TemplateLiteral<'a>) {
        let cooked = |piece: &'a TemplateElement<'a>| {
            let text = piece.value.cooked;
            text.expect("an untagged template has valid escapes")
                .as_str()
        };
        let mut is_first = true;
        let mut append = |this: &mut Self| {
            if !std::mem::take(&mut is_first) {
                this.emit(Op::Binary(BinaryOp::Add), node.span);
            }
        };
        for (index, piece) in node.quasis.iter().enumerate() {
            if !cooked(piece).is_empty() || node.expressions.is_empty() {
                self.string(cooked(piece), piece.lone_surrogates, piece.span);
                append(self);
            }
            if let Some(expression) = node.expressions.get(index) {
                self.value(expression);
                self.emit(Op::ToString, expression.span());
                append(self);
            }
        }
    }

    pub(super) fn regexp(&mut self, node: &'a RegExpLiteral<'a>) {
        let index = self.code.constant(Constant::RegExp {
            pattern: utf16(&node.regex.pattern.text),
            flags: node.regex.flags.to_string().into(),
        });
        self.emit(Op::RegExp(index), node.span);
    }

    fn constant_element(&self, element: &'a ArrayExpressionElement<'a>) -> Option<Literal> {
        let Some(expression) = element.as_expression() else {
            return element.is_elision().then_some(Literal::Hole);
        };
        Some(match self.fold(expression)? {
            Folded::Undefined => return None,
            Folded::Null => Literal::Null,
            Folded::Boolean(value) => Literal::Boolean(value),
            Folded::Number(value) => Literal::Number(value),
            Folded::String(node) => {
                Literal::String(literal_text(&node.value, node.lone_surrogates))
            }
        })
    }

    pub(super) fn array(&mut self, node: &'a ArrayExpression<'a>) {
        if node.elements.is_empty() {
            return self.emit(Op::ArrayLiteral(0), node.span);
        }
        let elements = node.elements.iter();
        if let Some(elements) = elements.map(|e| self.constant_element(e)).collect() {
            let index = self.code.constant(Constant::Elements(elements));
            return self.emit(Op::ConstantArray(index), node.span);
        }
        let items = node.elements.iter().map(|element| match element {
            ArrayExpressionElement::Elision(hole) => Item::Hole(hole.span),
            ArrayExpressionElement::SpreadElement(spread) => Item::Spread(spread),
            _ => Item::Value(element.to_expression()),
        });
        self.list(items, node.span);
    }

    /// `→ array`
    pub(super) fn list(&mut self, items: impl Iterator<Item = Item<'a>>, span: Span) {
        let mut is_made = false;
        let mut collect = |this: &mut Self, waiting: &mut u16| match (
            std::mem::replace(&mut is_made, true),
            std::mem::take(waiting),
        ) {
            (false, count) => this.emit(Op::ArrayLiteral(count), span),
            (true, 0) => {}
            (true, count) => this.emit(Op::AppendElements(count), span),
        };
        let mut waiting = 0;
        for item in items {
            match item {
                Item::Hole(span) => self.emit(Op::Empty, span),
                Item::Value(expression) => self.value(expression),
                Item::Spread(spread) => {
                    collect(self, &mut waiting);
                    self.begin_private("$spread", spread.span);
                    self.spread_operands(spread);
                    self.emit_all([Op::Pick(5), Op::Call(4), Op::Pop], spread.argument.span());
                    continue;
                }
            }
            waiting += 1;
            if usize::from(waiting) == BATCH {
                collect(self, &mut waiting);
            }
        }
        collect(self, &mut waiting);
    }

    pub(super) fn object(&mut self, node: &'a ObjectExpression<'a>) {
        let analysis = self.analysis;
        let scope = first_method(node).and_then(|method| {
            analysis[function_of(&method.scope_id)]
                .receiver
                .surroundings
        });
        self.enter_scope(scope, node.span);
        let mut names = Vec::new();
        for kind in node.properties.iter().take(BATCH) {
            let ObjectPropertyKind::ObjectProperty(property) = kind else {
                break;
            };
            let is_plain = property.kind == PropertyKind::Init && !sets_prototype(property);
            match key_name(&property.key) {
                Some(name) if is_plain && !names.contains(&name) => names.push(name),
                _ => break,
            }
            self.value(&property.value);
        }
        let keys = Constant::Keys(names.iter().map(|name| utf16(name)).collect());
        let (keys, count) = (self.code.constant(keys), names.len() as u16);
        self.emit(Op::ObjectLiteral { keys, count }, node.span);
        for kind in &node.properties[names.len()..] {
            match kind {
                ObjectPropertyKind::ObjectProperty(property) => self.define(property),
                ObjectPropertyKind::SpreadProperty(spread) => {
                    self.value(&spread.argument);
                    self.apply_private("$copyProperties", &[Op::Pick(1), Op::Pick(0)], spread.span);
                }
            }
        }
        if let Some(home) = scope.and_then(|scope| analysis.hidden(scope, hidden::HOME)) {
            self.emit(Op::Pick(0), node.span);
            self.write_variable(home, node.span);
        }
        self.leave_scope(scope, node.span);
    }

    /// `object → object`
    fn define(&mut self, property: &'a ObjectProperty<'a>) {
        if sets_prototype(property) {
            self.value(&property.value);
            return self.emit(Op::SetLiteralPrototype, property.span);
        }
        let (definition, prefix) = match (property.kind, key_name(&property.key)) {
            (PropertyKind::Init, Some(name)) => {
                self.emit(Op::Pick(0), property.span);
                self.value(&property.value);
                return self.emit_named(Op::DefineNamed, name, property.span);
            }
            (PropertyKind::Init, None) => {
                self.emit(Op::Pick(0), property.span);
                self.key(Key::of(&property.key), Op::Pick(0), property.key.span());
                self.keyed_value(&property.key, &property.value, "");
                return self.emit(Op::DefineKeyed, property.span);
            }
            (PropertyKind::Get, _) => (Definition::Getter, "get "),
            (PropertyKind::Set, _) => (Definition::Setter, "set "),
        };
        self.key(Key::of(&property.key), Op::Pick(0), property.key.span());
        self.keyed_value(&property.key, &property.value, prefix);
        self.emit(Op::Define(definition), property.span);
    }

    /// `→ key`, converted now if it is an object. `object` pushes something that is not nullish.
    pub(super) fn key(&mut self, key: Key<'a>, object: Op, span: Span) {
        match key {
            Key::Name(name) => self.emit_named(Op::Constant, name, span),
            Key::Computed(key) if self.fold(key).is_some() => self.value(key),
            Key::Computed(key) => {
                self.emit(object, span);
                self.value(key);
                self.emit(Op::PrepareKey, span);
            }
        }
    }

    /// `key → key value`, where the key names a function or class that has no name.
    pub(super) fn keyed_value(
        &mut self,
        key: &'a PropertyKey<'a>,
        value: &'a Expression<'a>,
        prefix: &str,
    ) {
        match value {
            _ if !value.is_anonymous_function_definition() || function_name(key).is_some() => {
                self.value(value)
            }
            Expression::ClassExpression(class) => {
                self.emit(Op::Pick(0), key.span());
                let name = self.stash(key.span());
                self.class(class, Some(name));
            }
            _ => {
                self.value(value);
                self.name_function(Op::Pick(1), prefix, key.span());
            }
        }
    }

    /// `function → function`
    pub(super) fn name_function(&mut self, key: Op, prefix: &str, span: Span) {
        let prefix = self.text(prefix);
        self.run_private("$nameFunction", &[Op::Pick(0), key, prefix], span);
    }
}

//! Loops. Each has one header, one backward jump, and at least one stop point in every iteration.

use hotstep_bytecode::{Home, Op, VariableKind};
use oxc_ast::ast::{
    DoWhileStatement, ForInStatement, ForStatement, ForStatementInit, ForStatementLeft, Statement,
    WhileStatement,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::emitter::Label;
use super::statements::{bound_name, has_effect, head};
use crate::analysis::ScopeId;

impl<'a> Generator<'a, '_> {
    /// `iteration` gets the labels of `break` and `continue`, and binds the second.
    fn repeat(&mut self, span: Span, iteration: impl FnOnce(&mut Self, Label, Label)) {
        self.clear_completion(span);
        let (done, next) = self.begin_loop();
        let header = self.code.begin_loop(span);
        iteration(self, done, next);
        self.code.end_loop(header, span);
        self.end_breakable(done);
    }

    fn loop_body(&mut self, body: &'a Statement<'a>, next: Label) {
        self.statement(body);
        self.code.bind(next);
    }

    pub(super) fn while_statement(&mut self, node: &'a WhileStatement<'a>) {
        let span = head(node.span, &node.test);
        self.repeat(span, |this, done, next| {
            this.stop_point(span);
            this.branch(&node.test, false, done);
            this.loop_body(&node.body, next);
        });
    }

    pub(super) fn do_while(&mut self, node: &'a DoWhileStatement<'a>) {
        self.repeat(node.span, |this, done, next| {
            this.loop_body(&node.body, next);
            this.stop_point(node.test.span());
            this.branch(&node.test, false, done);
        });
    }

    pub(super) fn for_statement(&mut self, node: &'a ForStatement<'a>) {
        let scope = ScopeId::of(&node.scope_id);
        let span = Span::new(node.span.start, node.body.span().start);
        self.enter_scope(scope, span);
        let init = node.init.as_ref().filter(|init| match init {
            ForStatementInit::VariableDeclaration(declaration) => has_effect(declaration),
            _ => true,
        });
        if let Some(init) = init {
            self.stop_point(head(span, init));
            match init {
                ForStatementInit::VariableDeclaration(declaration) => self.declaration(declaration),
                _ => self.effect(init.to_expression()),
            }
        }
        self.renew_bindings(scope, span);
        self.repeat(span, |this, done, next| {
            match (&node.test, init) {
                (Some(test), Some(_)) => this.stop_point(test.span()),
                (Some(test), None) => this.stop_point(head(span, test)),
                (None, Some(_)) if node.update.is_some() => {}
                (None, _) => this.stop_point(span),
            }
            if let Some(test) = &node.test {
                this.branch(test, false, done);
            }
            this.loop_body(&node.body, next);
            this.renew_bindings(scope, span);
            if let Some(update) = &node.update {
                this.stop_point(update.span());
                this.effect(update);
            }
        });
        self.leave_scope(scope, span);
    }

    /// Gives the captured `let`s of a `for` head a new context, so that each iteration's closures keep their own.
    fn renew_bindings(&mut self, scope: Option<ScopeId>, span: Span) {
        let Some(id) = scope else { return };
        let analysis = self.analysis;
        let captured = analysis[id].variables.iter().filter(|&&variable| {
            let info = &analysis[variable];
            info.kind == VariableKind::Let && matches!(info.home, Home::Context(_))
        });
        if captured.clone().next().is_none() {
            return;
        }
        for &variable in captured.clone() {
            self.read_variable(variable, span);
        }
        self.leave_scope(scope, span);
        self.emit(Op::PushContext(analysis[id].context_size), span);
        self.set_scope(id);
        for &variable in captured.rev() {
            self.write_variable(variable, span);
        }
    }

    pub(super) fn for_in(&mut self, node: &'a ForInStatement<'a>) {
        let (scope, span) = (ScopeId::of(&node.scope_id), head(node.span, &node.right));
        self.stop_point(span);
        if let ForStatementLeft::VariableDeclaration(declaration) = &node.left
            && declaration.kind.is_var()
        {
            // Annex B.3.5: `for (var x = 0 in o)`.
            self.declaration(declaration);
        }
        // The object is evaluated with the loop's own `let` in sight, uninitialized.
        self.enter_scope(scope, span);
        self.value(&node.right);
        self.leave_scope(scope, span);
        let enumerator = self.temporary();
        self.emit_all([Op::ForInStart, Op::SetLocal(enumerator)], span);
        self.repeat(span, |this, done, next| {
            let (target, has_key) = (node.left.span(), this.code.label());
            this.stop_point(target);
            this.emit_all([Op::GetLocal(enumerator), Op::ForInNext], span);
            this.emit_all([Op::Pick(0), Op::IsNullish], span);
            this.code.jump_if(false, has_key, span);
            this.emit(Op::Pop, span);
            this.code.jump(done, span);
            this.code.bind(has_key);
            this.enter_scope(scope, target);
            this.assign_key(&node.left);
            this.statement(&node.body);
            this.leave_scope(scope, span);
            this.code.bind(next);
        });
    }

    /// `key →`
    fn assign_key(&mut self, left: &'a ForStatementLeft<'a>) {
        let place = match left {
            ForStatementLeft::VariableDeclaration(declaration) => {
                let name = bound_name(&declaration.declarations[0].id);
                if !declaration.kind.is_var() {
                    return self.initialize(name, left.span());
                }
                self.name_place(name)
            }
            _ => self.target_place(left.to_assignment_target()),
        };
        self.store_from_below(place, left.span());
    }
}

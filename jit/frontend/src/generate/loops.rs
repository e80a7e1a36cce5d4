//! Loops. Each has one header, one backward jump, and at least one stop point in every iteration.

use hotstep_bytecode::{Home, Op, VariableKind};
use oxc_ast::ast::{
    DoWhileStatement, Expression, ForInStatement, ForStatement, ForStatementInit, ForStatementLeft,
    Statement, WhileStatement,
};
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::emitter::Label;
use super::patterns::Mode;
use super::statements::{has_effect, head};
use crate::analysis::ScopeId;
use crate::pattern::Target;

impl<'a> Generator<'a, '_> {
    /// `iteration` gets the labels of `break` and `continue`, and binds the second.
    fn repeat(&mut self, span: Span, iteration: impl FnOnce(&mut Self, Label, Label)) {
        self.clear_completion(span);
        // A breakpoint on a function needs a stop point that no iteration comes back to.
        if self.index.0 != 0 && !self.code.has_stop_point() {
            self.stop_point(Span::empty(span.start));
        }
        let (done, next) = self.begin_loop();
        let header = self.loop_header(span);
        iteration(self, done, next);
        self.loop_end(header, span);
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
        let declaration = match &node.init {
            Some(ForStatementInit::VariableDeclaration(declaration)) => Some(&**declaration),
            _ => None,
        };
        self.with_resources(declaration.into_iter(), span, |this| {
            this.for_loop(node, scope, span)
        });
        self.leave_scope(scope, span);
    }

    fn for_loop(&mut self, node: &'a ForStatement<'a>, scope: Option<ScopeId>, span: Span) {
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
        self.loop_subject(&node.right, scope, span);
        let enumerator = self.temporary();
        self.emit_all([Op::ForInStart, Op::SetLocal(enumerator)], span);
        self.repeat(span, |this, done, next| {
            let (target, has_key) = (node.left.span(), this.code.label());
            this.stop_point(target);
            this.emit_all([Op::GetLocal(enumerator), Op::ForInNext], span);
            this.jump_if_nullish(Op::Pick(0), false, has_key, span);
            this.emit(Op::Pop, span);
            this.code.jump(done, span);
            this.code.bind(has_key);
            this.iteration(&node.left, &node.body, scope, span);
            this.code.bind(next);
        });
    }

    /// What a loop goes through is evaluated with the loop's own `let` in sight, uninitialized.
    pub(super) fn loop_subject(
        &mut self,
        subject: &'a Expression<'a>,
        scope: Option<ScopeId>,
        span: Span,
    ) {
        self.enter_scope(scope, span);
        self.value(subject);
        self.leave_scope(scope, span);
    }

    /// `item →`: one turn of a `for … in` or a `for … of`.
    pub(super) fn iteration(
        &mut self,
        left: &'a ForStatementLeft<'a>,
        body: &'a Statement<'a>,
        scope: Option<ScopeId>,
        span: Span,
    ) {
        self.enter_scope(scope, left.span());
        if let ForStatementLeft::VariableDeclaration(declaration) = left {
            let declarator = &declaration.declarations[0];
            self.with_resources(std::iter::once(&**declaration), span, |this| {
                this.acquire(declarator);
                this.bind(
                    &Target::binding(&declarator.id),
                    Mode::of(declaration),
                    None,
                    left.span(),
                );
                this.statement(body);
            });
        } else {
            self.bind(
                &Target::assignment(left.to_assignment_target()),
                Mode::Assign,
                None,
                left.span(),
            );
            self.statement(body);
        }
        self.leave_scope(scope, span);
    }
}

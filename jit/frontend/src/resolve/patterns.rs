//! Resolves the targets of declarations and assignments.

use super::functions::Naming;
use super::{Resolved, Resolver, unexpected};
use oxc_span::GetSpan;

use crate::analysis::record_binding;
use crate::pattern::{Element, Target};
use crate::syntax::Key;

impl<'a> Resolver<'a, '_> {
    /// Each of its names is written once.
    pub(super) fn target(&mut self, target: &Target<'a>) -> Resolved {
        let (variable, rest) = match target {
            Target::Binding(id) => {
                let variable = self.use_identifier(id.name.as_str(), false, id.span)?;
                record_binding(variable, id);
                (variable, &None)
            }
            Target::Identifier(id) => (self.identifier(id, true)?, &None),
            Target::Member(target) => {
                let member = target.as_member_expression();
                return member.map_or_else(
                    || unexpected(target.span()),
                    |member| self.member(member, true),
                );
            }
            Target::Array(array) => {
                array
                    .items
                    .iter()
                    .flatten()
                    .try_for_each(|element| self.element(element))?;
                (None, &array.rest)
            }
            Target::Object(object) => {
                for (key, element) in &object.items {
                    if let Key::Computed(key) = key {
                        self.expression(key)?;
                    }
                    self.element(element)?;
                }
                (None, &object.rest)
            }
        };
        if let Some(variable) = variable {
            self.note_write(variable);
        }
        rest.iter().try_for_each(|rest| self.target(rest))
    }

    pub(super) fn element(&mut self, element: &Element<'a>) -> Resolved {
        self.target(&element.target)?;
        let naming = element.name().map_or(Naming::None, Naming::Named);
        element
            .default
            .map_or(Ok(()), |default| self.named_expression(default, naming))
    }
}

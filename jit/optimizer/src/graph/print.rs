//! The graph as text. Constants are written in place, and addresses are left out so that the text is reproducible.

use std::fmt;

use hotstep_records::Representation;

use super::{Checks, Condition, Graph, Location, Motion, NodeId, Op, Target, Test};

impl Graph {
    fn condition_text(&self, Condition { test, sense }: Condition) -> String {
        let test = match test {
            Test::Shape(set) => format!(
                "Shape{:?}",
                self[set].iter().map(|shape| shape.0).collect::<Vec<_>>()
            ),
            Test::Template(_) => "Template".to_owned(),
            Test::InheritsFrom(_) => "InheritsFrom".to_owned(),
            _ => format!("{test:?}"),
        };
        if sense { test } else { format!("not {test}") }
    }

    fn op_text(&self, op: Op) -> String {
        let place = |location| match location {
            Location::Global(_) => "Global".to_owned(),
            _ => format!("{location:?}"),
        };
        let flag = |is_set, text| if is_set { text } else { "" };
        match op {
            Op::Int32(operator, Checks { exact, minus_zero }) => {
                format!(
                    "Int32{operator:?}{}{}",
                    flag(exact, " exact"),
                    flag(minus_zero, " not-0")
                )
            }
            Op::Double(operator) => format!("Double{operator:?}"),
            Op::Word(operator) => format!("Word{operator:?}"),
            Op::Test(condition) => format!("Test {}", self.condition_text(condition)),
            Op::Check(condition, _) => format!("Check {}", self.condition_text(condition)),
            Op::Branch(condition) => format!("Branch {}", self.condition_text(condition)),
            Op::Select(condition) => format!("Select {}", self.condition_text(condition)),
            Op::Load(location) => format!("Load {}", place(location)),
            Op::Store {
                location, barrier, ..
            } => format!("Store {}{}", place(location), flag(barrier, " barrier")),
            Op::StoreElement { barrier, .. } => {
                format!("StoreElement{}", flag(barrier, " barrier"))
            }
            Op::LoadElement(Some(kind)) => format!("LoadElement {kind:?}"),
            Op::Transition { to, .. } => format!("Transition {}", to.0),
            Op::Call {
                target: Target::Helper(helper),
                ..
            }
            | Op::Helper(helper) => format!("Call {}", helper.name()),
            Op::Slow { path, .. } => format!("Slow {}", path.name()),
            Op::Math(function) => format!("Math {}", function.name()),
            Op::Incoming(incoming) => format!("{incoming:?}"),
            Op::Exit(reason) => format!("Exit {reason:?}"),
            _ => format!("{op:?}")
                .split(['(', ' '])
                .next()
                .unwrap_or_default()
                .to_owned(),
        }
    }

    /// A node's operation and inputs, as in `v7 = Int32Add exact v3, 1`.
    pub fn describe(&self, id: NodeId) -> String {
        let node = &self[id];
        let name = |&input: &NodeId| match (self.bits(input), self.value(input)) {
            (_, Some(value)) if value.is_cell() => format!("<{:?}>", self[input].ty),
            (_, Some(value)) => format!("{value:?}"),
            (Some(_), None) => "<address>".to_owned(),
            (None, None) => format!("{input:?}"),
        };
        let mut text = self.op_text(node.op);
        if node.op == Op::Phi && node.representation != Representation::Tagged {
            text += &format!(" {:?}", node.representation);
        }
        if !node.inputs.is_empty() {
            text += &format!(
                " {}",
                node.inputs.iter().map(name).collect::<Vec<_>>().join(", ")
            );
        }
        if node.displacement != 0 {
            text += &format!(" (index {:+})", node.displacement);
        }
        text += match node.motion {
            Motion::Hoisted => " (hoisted)",
            Motion::Proven => " (proven)",
            Motion::Allowed | Motion::Forbidden => "",
        };
        if node.op.result().is_some() {
            format!("{id:?} = {text}")
        } else {
            text
        }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &id in &self.order {
            let block = &self[id];
            writeln!(f, "{id:?}:{}", if block.cold { " cold" } else { "" })?;
            for &node in block.phis.iter().chain(&block.nodes) {
                write!(f, "  {}", self.describe(node))?;
                if self[node].op.is_terminator() && !block.successors.is_empty() {
                    write!(f, " {:?}", block.successors)?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

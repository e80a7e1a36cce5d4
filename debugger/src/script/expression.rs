//! The user's expressions. The commonest, such as `i === 5000 && p.x % 2 > 0`, are worked out by reading the frame.
//!
//! That takes less than a microsecond, and the evaluator's `fork` about a millisecond. It knows only what can run no
//! code: variables, data properties, arithmetic on numbers, comparisons and logic. For all else it has no answer.

use hotstep_engine::{Inspector, Value, ValueExt};

/// From those that bind least tightly. An operator comes before those that are a start of it.
const LEVELS: [&[&str]; 7] = [
    &["||"],
    &["&&"],
    &["&"],
    &["===", "!==", "==", "!="],
    &["<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Of a text that is parsed here, in bytes. It bounds the recursion.
const LONGEST: usize = 400;

pub struct Expression {
    pub text: String,
    tree: Option<Node>,
}

#[derive(Debug, PartialEq)]
enum Node {
    Constant(Value),
    Text(String),
    Name(String),
    Not(Box<Node>),
    Negate(Box<Node>),
    Member(Box<[Node; 2]>),
    Binary(&'static str, Box<[Node; 2]>),
}

pub type ReadName<'a> = &'a dyn Fn(&mut Inspector, &str) -> Option<Value>;

impl Expression {
    pub fn new(text: &str) -> Expression {
        let mut parser = Parser(text);
        let is_candidate = text.len() <= LONGEST && !text.contains("++") && !text.contains("--");
        let tree = is_candidate.then(|| parser.level(0)).flatten();
        Expression {
            text: text.to_owned(),
            tree: tree.filter(|_| parser.0.trim().is_empty()),
        }
    }

    /// Its value, if that can be known without running anything.
    pub fn peek(&self, inspector: &mut Inspector, read: ReadName) -> Option<Value> {
        self.tree.as_ref()?.peek(inspector, read)
    }

    pub fn is_simple(&self) -> bool {
        self.tree.is_some()
    }

    /// Every word in it that could be a variable.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let words = self
            .text
            .split(|c| !is_in_name(c) && c != '.')
            .flat_map(|path| path.split("..."));
        words
            .filter_map(|path| path.split('.').next())
            .filter(|word| !word.is_empty())
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

impl Node {
    fn peek(&self, inspector: &mut Inspector, read: ReadName) -> Option<Value> {
        Some(match self {
            Node::Constant(value) => *value,
            Node::Text(text) => inspector
                .vm()
                .key(text)
                .to_js_string(inspector.vm())
                .value(),
            Node::Name(name) => read(inspector, name)?,
            Node::Not(operand) => Value::boolean(!operand.peek(inspector, read)?.to_boolean()),
            Node::Negate(operand) => Value::number(-operand.peek(inspector, read)?.as_number()?),
            Node::Member(parts) => {
                let (base, key) = (
                    parts[0].peek(inspector, read)?,
                    parts[1].peek(inspector, read)?,
                );
                inspector.peek(base, key)?
            }
            Node::Binary(operator, operands) => {
                let left = operands[0].peek(inspector, read)?;
                match *operator {
                    "&&" | "||" if left.to_boolean() == (*operator == "||") => left,
                    "&&" | "||" => operands[1].peek(inspector, read)?,
                    _ => {
                        let right = operands[1].peek(inspector, read)?;
                        combine(inspector, operator, left, right)?
                    }
                }
            }
        })
    }
}

fn combine(inspector: &mut Inspector, operator: &str, left: Value, right: Value) -> Option<Value> {
    if let "===" | "!==" = operator {
        return Some(Value::boolean(
            inspector.vm().strict_equals(left, right) == (operator == "==="),
        ));
    }
    let (a, b) = (left.as_number()?, right.as_number()?);
    Some(match operator {
        "&" => Value::int32(left.as_exact_int32()? & right.as_exact_int32()?),
        "==" => Value::boolean(a == b),
        "!=" => Value::boolean(a != b),
        "<=" => Value::boolean(a <= b),
        ">=" => Value::boolean(a >= b),
        "<" => Value::boolean(a < b),
        ">" => Value::boolean(a > b),
        "+" => Value::number(a + b),
        "-" => Value::number(a - b),
        "*" => Value::number(a * b),
        "/" => Value::number(a / b),
        "%" => Value::number(a % b),
        _ => unreachable!("`{operator}` is in no level"),
    })
}

/// What is left to parse. Any operator that it does not know leaves it at something that is no operand.
struct Parser<'t>(&'t str);

impl<'t> Parser<'t> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.0.trim_start().strip_prefix(token);
        let rest = rest.filter(|rest| token != "&" || !rest.starts_with('&'));
        rest.map(|rest| self.0 = rest).is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'t str {
        let text = self.0.trim_start();
        let (taken, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
        self.0 = rest;
        taken
    }

    fn level(&mut self, level: usize) -> Option<Node> {
        let Some(operators) = LEVELS.get(level) else {
            return self.unary();
        };
        let mut node = self.level(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            node = Node::Binary(operator, Box::new([node, self.level(level + 1)?]));
        }
        Some(node)
    }

    fn unary(&mut self) -> Option<Node> {
        if self.eat("!") {
            return Some(Node::Not(Box::new(self.unary()?)));
        }
        if self.eat("-") {
            return Some(Node::Negate(Box::new(self.unary()?)));
        }
        let mut node = self.primary()?;
        loop {
            let key = if self.eat(".") {
                Node::Text(self.name()?.to_owned())
            } else if self.eat("[") {
                self.level(0).filter(|_| self.eat("]"))?
            } else {
                return Some(node);
            };
            node = Node::Member(Box::new([node, key]));
        }
    }

    fn name(&mut self) -> Option<&'t str> {
        Some(self.take_while(is_in_name)).filter(|name| name.starts_with(|c: char| !c.is_numeric()))
    }

    fn primary(&mut self) -> Option<Node> {
        if self.eat("(") {
            return self.level(0).filter(|_| self.eat(")"));
        }
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) {
            let (text, rest) = self.0.split_once(quote)?;
            self.0 = rest;
            return (!text.contains(['\\', '\n', '\r'])).then(|| Node::Text(text.to_owned()));
        }
        match self.0.trim_start().as_bytes() {
            // Octal, in sloppy code.
            [b'0', b'0'..=b'9', ..] => None,
            [b'0'..=b'9', ..] => {
                let number = self
                    .take_while(|c| is_in_name(c) || c == '.')
                    .parse()
                    .ok()?;
                Some(Node::Constant(Value::number(number)))
            }
            _ => Some(match self.name()? {
                "true" => Node::Constant(Value::boolean(true)),
                "false" => Node::Constant(Value::boolean(false)),
                "null" => Node::Constant(Value::NULL),
                name => Node::Name(name.to_owned()),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_javascript() {
        for (plain, grouped) in [
            ("a || b && c & d === e", "a || (b && (c & (d === e)))"),
            (
                "a != b <= c + d % -e.f[0]",
                "a != (b <= (c + (d % (-((e['f'])[0])))))",
            ),
            ("a - b - !c", "(a - b) - (!c)"),
        ] {
            let tree = Expression::new(plain).tree;
            assert!(tree.is_some());
            assert_eq!(tree, Expression::new(grouped).tree);
        }
    }

    #[test]
    fn all_else_is_left_to_the_evaluator() {
        for text in [
            "i = 7", "i >> 1", "i == 010", "i == 0x7", "1n", "f()", "i--", "a - --b", "a ** b",
            "a | b", "a &= b", "a?.b", "typeof a", "'\\n'", "a // b", "a => a", "(a", "a.0",
            "a, b",
        ] {
            assert_eq!(Expression::new(text).tree, None, "{text}");
        }
    }

    #[test]
    fn names_leave_out_properties() {
        let expression = Expression::new("f(p.x, ...rest).y[i]");
        assert_eq!(
            expression.names().collect::<Vec<_>>(),
            ["f", "p", "rest", "i"]
        );
    }
}

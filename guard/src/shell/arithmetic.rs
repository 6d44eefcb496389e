//! Evaluates shell arithmetic expressions over known variables.

use rable::{Node, NodeKind};

use crate::model::symbolic_string::replace_unknown;

/// The maximum length of an evaluated expression. The parser library recurses once per operator.
const MAX_EXPRESSION_BYTES: usize = 1024;

/// Reads and writes the variables of an expression. `None` represents an unknown value.
pub trait VariableResolver {
    /// Returns the integer value of the variable `name`.
    fn get_integer(&mut self, name: &str) -> Option<i64>;
    /// Assigns `value` to the variable `name`.
    fn set_integer(&mut self, name: &str, value: Option<i64>);
}

/// Evaluates `text`, whose `$` expansions are already performed. Returns `None` if the result is
/// unknown.
pub fn evaluate_expression(text: &str, resolver: &mut dyn VariableResolver) -> Option<i64> {
    if let Some(value) = parse_decimal(text.trim()) {
        return Some(value);
    }
    // Replace each unknown segment with an unset variable, whose value is unknown.
    let text = replace_unknown(text, "_unknown_").replace('"', "");
    let parsed = (text.len() <= MAX_EXPRESSION_BYTES && !text.contains(['$', '`']))
        .then(|| rable::parse(&format!("(({text}))"), false).ok()?.pop());
    if let Some(NodeKind::ArithmeticCommand { expression: Some(tree), .. }) =
        parsed.flatten().map(|node| node.kind)
    {
        return evaluate_node(&tree, resolver);
    }
    if ["=", "++", "--"].iter().any(|operator| text.contains(operator)) {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|name| name.starts_with(|c: char| !c.is_ascii_digit()))
            .for_each(|name| resolver.set_integer(name, None));
    }
    None
}

/// Parses a decimal integer. Rejects a leading zero, which makes the number octal in the shell.
pub fn parse_decimal(text: &str) -> Option<i64> {
    text.parse().ok().filter(|_| text == "0" || !text.trim_start_matches('-').starts_with('0'))
}

fn evaluate_node(node: &Node, resolver: &mut dyn VariableResolver) -> Option<i64> {
    match &node.kind {
        NodeKind::ArithNumber { value } => parse_decimal(value),
        NodeKind::ArithVar { name } => resolver.get_integer(name),
        NodeKind::ArithUnaryOp { op, operand } => {
            let operand = evaluate_node(operand, resolver)?;
            Some(match op.as_str() {
                "-" => operand.wrapping_neg(),
                "!" => (operand == 0).into(),
                "~" => !operand,
                _ => operand,
            })
        }
        NodeKind::ArithBinaryOp { op, left, right } => {
            match (op.as_str(), evaluate_node(left, resolver)) {
                ("&&", Some(0)) => Some(0),
                ("||", Some(left)) if left != 0 => Some(1),
                (op, left) => evaluate_node(right, resolver)
                    .and_then(|right| apply_binary_operator(left?, op, right)),
            }
        }
        NodeKind::ArithPreIncr { operand } => update_variable(operand, "+", Some(1), resolver).1,
        NodeKind::ArithPreDecr { operand } => update_variable(operand, "-", Some(1), resolver).1,
        NodeKind::ArithPostIncr { operand } => update_variable(operand, "+", Some(1), resolver).0,
        NodeKind::ArithPostDecr { operand } => update_variable(operand, "-", Some(1), resolver).0,
        NodeKind::ArithAssign { op, target, value: right } => {
            let right = evaluate_node(right, resolver);
            update_variable(target, op.trim_end_matches('='), right, resolver).1
        }
        NodeKind::ArithTernary { condition, if_true, if_false } => {
            let chosen = if evaluate_node(condition, resolver)? == 0 { if_false } else { if_true };
            evaluate_node(chosen.as_ref()?, resolver)
        }
        NodeKind::ArithComma { left, right } => {
            evaluate_node(left, resolver);
            evaluate_node(right, resolver)
        }
        _ => None,
    }
}

/// Evaluates `target op= right` and returns the old and the new value of `target`.
fn update_variable(
    target: &Node,
    op: &str,
    right: Option<i64>,
    resolver: &mut dyn VariableResolver,
) -> (Option<i64>, Option<i64>) {
    let (name, old, new) = match &target.kind {
        NodeKind::ArithVar { name } if op.is_empty() => (name, None, right),
        NodeKind::ArithVar { name } => {
            let old = resolver.get_integer(name);
            (
                name,
                old,
                old.zip(right).and_then(|(old, right)| apply_binary_operator(old, op, right)),
            )
        }
        NodeKind::ArithSubscript { array, .. } => (array, None, None),
        _ => return (None, None),
    };
    resolver.set_integer(name, new);
    (old, new)
}

fn apply_binary_operator(left: i64, op: &str, right: i64) -> Option<i64> {
    Some(match op {
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "&&" | "||" => (right != 0).into(),
        _ => return None,
    })
}

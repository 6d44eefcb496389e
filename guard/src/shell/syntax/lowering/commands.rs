//! Lowers the parser library's syntax tree to [`Command`]s.

use rable::{CasePattern, ListItem, ListOperator, Node, NodeKind};

use super::{
    Lowerer,
    source_text::{format_command_text, get_source_text, is_assignment},
};
use crate::shell::syntax::{
    CaseArm, CaseTerminator, Command, ControlOperator, SimpleCommand, WordPart,
    parser_workarounds::ARITHMETIC_FOR_VARIABLE,
};

impl Lowerer {
    pub(super) fn lower_sequence(self, nodes: Vec<Node>) -> Command {
        self.lower_list(
            nodes.into_iter().map(|command| ListItem { command, operator: None }).collect(),
        )
    }

    /// Flattens a list iteratively. The library nests it to the left, one level per operator.
    fn lower_list(self, items: Vec<ListItem>) -> Command {
        let mut pending: Vec<ListItem> = items.into_iter().rev().collect();
        let (mut flat, mut join) = (Vec::new(), ControlOperator::Then);
        while let Some(ListItem { command, operator }) = pending.pop() {
            if let NodeKind::List { mut items } = command.kind {
                if let Some(last) = items.last_mut() {
                    last.operator = last
                        .operator
                        .filter(|inner| *inner == ListOperator::Background)
                        .or(operator);
                }
                pending.extend(items.into_iter().rev());
                continue;
            }
            let command = self.lower_command(command);
            if operator == Some(ListOperator::Background) {
                flat.push((join, command));
                let chain = flat.split_off(
                    flat.iter().rposition(|(join, _)| *join == ControlOperator::Then).unwrap_or(0),
                );
                flat.push((
                    ControlOperator::Then,
                    Command::Subshell(Box::new(Command::List(chain))),
                ));
            } else {
                flat.push((join, command));
            }
            join = match operator {
                Some(ListOperator::And) => ControlOperator::And,
                Some(ListOperator::Or) => ControlOperator::Or,
                _ => ControlOperator::Then,
            };
        }
        Command::List(flat)
    }

    pub(super) fn lower_command(self, node: Node) -> Command {
        if self.is_too_deep() {
            return Command::TooDeep;
        }
        let inner = |node: Box<Node>| Box::new(self.descend().lower_command(*node));
        let lower_words = |nodes: Vec<Node>| {
            nodes.into_iter().map(|node| self.lower_word(node)).collect::<Vec<_>>()
        };
        let (command, redirects) = match node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                (self.lower_simple_command(assignments, words), redirects)
            }
            NodeKind::List { items } => return self.lower_list(items),
            NodeKind::Pipeline { commands, .. } => {
                // After a compound command, the library emits the redirection of `|&` as a pipeline
                // element.
                let commands = commands
                    .into_iter()
                    .filter(|node| !matches!(node.kind, NodeKind::Redirect { .. }));
                return Command::Pipeline(commands.map(|node| self.lower_command(node)).collect());
            }
            NodeKind::If { condition, then_body, else_body, redirects } => {
                // An `elif` chain is nested in the tree but not in the source, so it does not increase
                // the depth.
                let otherwise = else_body.map(|node| Box::new(self.lower_command(*node)));
                (Command::If(inner(condition), inner(then_body), otherwise), redirects)
            }
            NodeKind::While { condition, body, redirects } => {
                (Command::While(inner(condition), inner(body), None), redirects)
            }
            NodeKind::Until { condition, body, redirects } => (
                Command::While(Box::new(Command::Not(inner(condition))), inner(body), None),
                redirects,
            ),
            NodeKind::For { var, words: Some(words), body, redirects }
                if var == ARITHMETIC_FOR_VARIABLE =>
            {
                let clause = |index: usize| {
                    words
                        .get(index)
                        .and_then(|word| get_source_text(word).strip_circumfix("$((", "))"))
                };
                (
                    self.lower_arithmetic_for(
                        [0, 1, 2].map(|index| clause(index).unwrap_or("1")),
                        inner(body),
                    ),
                    redirects,
                )
            }
            NodeKind::For { var, words, body, redirects }
            | NodeKind::Select { var, words, body, redirects } => {
                // For a loop without `in`, the library supplies `"$@"` as unparsed text.
                let listed =
                    words.filter(|words| !words.iter().map(get_source_text).eq([r#""$@""#]));
                let values = listed.map_or_else(|| vec![self.parse_quoted_text("$@")], lower_words);
                (Command::For(var, values, inner(body)), redirects)
            }
            NodeKind::ForArith { init, cond, incr, body, redirects } => {
                (self.lower_arithmetic_for([&init, &cond, &incr], inner(body)), redirects)
            }
            NodeKind::Case { word, patterns, redirects } => {
                let arms = patterns.into_iter().map(|node| self.lower_case_arm(node)).collect();
                (Command::Case(self.lower_word(*word), arms), redirects)
            }
            NodeKind::Function { name, body } => {
                return Command::Function(name, inner(body).into());
            }
            NodeKind::Subshell { body, redirects } => (Command::Subshell(inner(body)), redirects),
            NodeKind::BraceGroup { body, redirects }
            | NodeKind::ConditionalExpr { body, redirects } => (*inner(body), redirects),
            NodeKind::Coproc { command, .. } => return Command::Subshell(inner(command)),
            NodeKind::Negation { pipeline: node } | NodeKind::CondNot { operand: node } => {
                return Command::Not(inner(node));
            }
            NodeKind::Time { pipeline: node, .. } | NodeKind::CondParen { inner: node } => {
                return *inner(node);
            }
            NodeKind::CondAnd { .. } | NodeKind::CondOr { .. } => {
                return self.lower_test_chain(node);
            }
            NodeKind::UnaryTest { op, operand } => {
                return Command::Test(op, lower_words(vec![*operand]));
            }
            NodeKind::BinaryTest { op, left, right } if op == "=~" => {
                // Quoted parts of a regex are literal. That is not modeled, so the regex becomes
                // unknown.
                let is_plain = !get_source_text(&right).contains(['\'', '"'])
                    && ![r"\$", r"\\"].iter().any(|it| get_source_text(&right).contains(it));
                let mut regex = self.parse_quoted_text(get_source_text(&right));
                regex.extend((!is_plain).then_some(WordPart::Unknown));
                return Command::Test(op, vec![self.lower_word(*left), regex]);
            }
            NodeKind::BinaryTest { op, left, right } => {
                return Command::Test(op, lower_words(vec![*left, *right]));
            }
            NodeKind::CondTerm { .. } => {
                return Command::Test("-n".into(), lower_words(vec![node]));
            }
            NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
                (Command::Arithmetic(self.parse_quoted_text(&raw_content)), redirects)
            }
            _ => return Command::List(Vec::new()),
        };
        self.attach_redirects(command, redirects)
    }

    /// Lowers `for ((start; test; step))` to a `while` loop.
    fn lower_arithmetic_for(self, clauses: [&str; 3], body: Box<Command>) -> Command {
        let [start, test, step] = clauses.map(|text| self.parse_quoted_text(text));
        let while_loop = Command::While(Box::new(Command::Arithmetic(test)), body, Some(step));
        Command::List(
            [Command::Arithmetic(start), while_loop]
                .map(|part| (ControlOperator::Then, part))
                .into(),
        )
    }

    fn lower_case_arm(self, CasePattern { patterns, body, terminator }: CasePattern) -> CaseArm {
        CaseArm {
            patterns: patterns.into_iter().map(|node| self.lower_word(node)).collect(),
            body: body.map_or(Command::List(Vec::new()), |node| self.descend().lower_command(node)),
            terminator: match terminator.as_str() {
                ";&" => CaseTerminator::FallThrough,
                ";;&" => CaseTerminator::TryNext,
                _ => CaseTerminator::Stop,
            },
        }
    }

    fn lower_simple_command(self, assignments: Vec<Node>, mut words: Vec<Node>) -> Command {
        let text = format_command_text(assignments.iter().chain(&words).map(get_source_text));
        let declares =
            words.first().is_some_and(|word| DECLARATIONS.contains(&get_source_text(word)));
        let declarations: Vec<Node> =
            words.extract_if(.., |word| declares && is_assignment(get_source_text(word))).collect();
        let lower_all =
            |nodes: Vec<Node>| nodes.into_iter().map(|node| self.lower_assignment(node)).collect();
        Command::Simple(SimpleCommand {
            assignments: lower_all(assignments),
            declarations: lower_all(declarations),
            words: words.into_iter().map(|node| self.lower_word(node)).collect(),
            text,
        })
    }

    /// Flattens `[[ a && b && c ]]`, which the library nests to the left.
    fn lower_test_chain(self, mut node: Node) -> Command {
        let mut tests = Vec::new();
        loop {
            let (join, left, right) = match node.kind {
                NodeKind::CondAnd { left, right } => (ControlOperator::And, left, right),
                NodeKind::CondOr { left, right } => (ControlOperator::Or, left, right),
                _ => break,
            };
            tests.push((join, self.lower_command(*right)));
            node = *left;
        }
        tests.push((ControlOperator::Then, self.lower_command(node)));
        tests.reverse();
        Command::List(tests)
    }
}

const DECLARATIONS: [&str; 5] = ["export", "local", "declare", "readonly", "typeset"];

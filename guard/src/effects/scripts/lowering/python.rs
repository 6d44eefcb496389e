//! Lowers Python, as parsed by `ruff_python_parser`.

use ruff_python_ast::{self as ast, CmpOp, Expr, FStringPartRef, InterpolatedStringElement, Stmt};

use super::state::{LoweringState, lower_string};
use crate::effects::scripts::ir::{
    Argument, Block, Expression, Operator, Parameter, Pattern, Statement,
};

pub(super) fn lower_module(code: &str, state: &LoweringState) -> Block {
    let parsed = ruff_python_parser::parse_unchecked_source(code, ast::PySourceType::Python);
    PythonLowering { state }.lower_block(parsed.suite())
}

struct PythonLowering<'a> {
    state: &'a LoweringState,
}

impl PythonLowering<'_> {
    fn lower_block(&self, statements: &[Stmt]) -> Block {
        let lower = || statements.iter().flat_map(|node| self.lower_statement(node)).collect();
        self.state.enter_node(lower).unwrap_or_default()
    }

    fn lower_statement(&self, statement: &Stmt) -> Block {
        let declare = |target, value| Statement::new_declaration(self.lower_pattern(target), value);
        let declare_name =
            |name: &str, value| Statement::new_declaration(Pattern::Name(name.into()), value);
        vec![match statement {
            Stmt::Expr(node) => Statement::Expression(self.lower_expression(&node.value)),
            Stmt::Assign(node) => {
                Statement::Expression(self.lower_assignment(&node.targets, &node.value))
            }
            Stmt::AnnAssign(node) => declare(&node.target, self.lower_optional(&node.value)),
            Stmt::AugAssign(node) => {
                declare(&node.target, self.lower_binary(node.op, &node.target, &node.value))
            }
            Stmt::FunctionDef(node) => declare_name(&node.name, self.lower_function(node)),
            Stmt::ClassDef(node) => {
                let methods = node.body.iter().filter_map(Stmt::as_function_def_stmt);
                let entries = methods.map(|method| {
                    (Expression::String(method.name.to_string()), self.lower_function(method))
                });
                declare_name(&node.name, Expression::Map(entries.collect()))
            }
            Stmt::Return(node) => Statement::Return(self.lower_optional(&node.value)),
            Stmt::Raise(node) => Statement::Throw(self.lower_optional(&node.exc)),
            Stmt::Break(_) => Statement::Break,
            Stmt::Continue(_) => Statement::Continue,
            Stmt::Assert(node) => Statement::Expression(self.lower_expression(&node.test)),
            Stmt::If(node) => Statement::If {
                test: self.lower_expression(&node.test),
                consequent: self.lower_block(&node.body),
                alternate: self.lower_else_clauses(&node.elif_else_clauses),
            },
            Stmt::While(node) => Statement::For {
                target: Pattern::Ignore,
                iterable: Expression::UNKNOWN,
                body: vec![Statement::If {
                    test: self.lower_expression(&node.test),
                    consequent: self.lower_block(&node.body),
                    alternate: Vec::new(),
                }],
            },
            Stmt::For(node) => Statement::For {
                target: self.lower_pattern(&node.target),
                iterable: self.lower_expression(&node.iter),
                body: self.lower_block(&node.body),
            },
            Stmt::Match(node) => {
                let cases = node.cases.iter();
                let cases = cases
                    .map(|case| Statement::new_optional(Vec::new(), self.lower_block(&case.body)));
                let subject = Statement::Expression(self.lower_expression(&node.subject));
                return [subject].into_iter().chain(cases).collect();
            }
            Stmt::With(node) => {
                let items = node.items.iter().map(|item| {
                    let target = self.lower_optional(&item.optional_vars).into_pattern();
                    Statement::new_declaration(target, self.lower_expression(&item.context_expr))
                });
                return items.chain(self.lower_block(&node.body)).collect();
            }
            Stmt::Try(node) => Statement::Try {
                body: [&node.body, &node.orelse]
                    .into_iter()
                    .flat_map(|it| self.lower_block(it))
                    .collect(),
                handlers: node
                    .handlers
                    .iter()
                    .map(|ast::ExceptHandler::ExceptHandler(it)| self.lower_block(&it.body))
                    .collect(),
                finalizer: self.lower_block(&node.finalbody),
            },
            Stmt::Import(node) => {
                let declare_alias = |alias: &ast::Alias| {
                    let name = alias.asname.as_ref()?;
                    Some(declare_name(name, Expression::Symbol(alias.name.to_string())))
                };
                return node.names.iter().filter_map(declare_alias).collect();
            }
            Stmt::ImportFrom(node) => {
                let module = node.module.as_ref().map_or("", |module| module.as_str());
                let import = |alias: &ast::Alias| match alias.name.as_str() {
                    "*" => Statement::ImportAll(module.into()),
                    name => declare_name(
                        alias.asname.as_ref().unwrap_or(&alias.name),
                        Expression::Symbol(format!("{module}.{name}")),
                    ),
                };
                return node.names.iter().map(import).collect();
            }
            _ => return Vec::new(),
        }]
    }

    fn lower_assignment(&self, targets: &[Expr], value: &Expr) -> Expression {
        let Some((target, rest)) = targets.split_first() else {
            return self.lower_expression(value);
        };
        let value = self.lower_nested(|| self.lower_assignment(rest, value));
        Expression::new_declaration(self.lower_pattern(target), value)
    }

    fn lower_else_clauses(&self, clauses: &[ast::ElifElseClause]) -> Block {
        let Some((clause, rest)) = clauses.split_first() else { return Vec::new() };
        let Some(test) = &clause.test else { return self.lower_block(&clause.body) };
        vec![Statement::If {
            test: self.lower_expression(test),
            consequent: self.lower_block(&clause.body),
            alternate: self.state.enter_node(|| self.lower_else_clauses(rest)).unwrap_or_default(),
        }]
    }

    fn lower_function(&self, node: &ast::StmtFunctionDef) -> Expression {
        Expression::new_function(
            self.lower_parameters(&node.parameters),
            self.lower_block(&node.body),
        )
    }

    /// Lowers `parameters`, except `self`, which the evaluator binds to the receiver.
    fn lower_parameters(&self, parameters: &ast::Parameters) -> Vec<Parameter> {
        let lower = |parameter: &ast::ParameterWithDefault| {
            let name = parameter.parameter.name.as_str();
            let default = parameter.default.as_ref().map(|it| self.lower_expression(it));
            (name != "self" && name != "cls")
                .then(|| Parameter { target: Pattern::Name(name.into()), default })
        };
        let rest = parameters.vararg.iter().map(|parameter| Parameter {
            target: Pattern::Rest(Pattern::Name(parameter.name.to_string()).into()),
            default: None,
        });
        let positional = parameters.posonlyargs.iter().chain(&parameters.args).filter_map(lower);
        positional.chain(rest).chain(parameters.kwonlyargs.iter().filter_map(lower)).collect()
    }

    fn lower_pattern(&self, target: &Expr) -> Pattern {
        self.lower_expression(target).into_pattern()
    }

    fn lower_optional(&self, expression: &Option<Box<Expr>>) -> Expression {
        expression.as_ref().map_or(Expression::Null, |it| self.lower_expression(it))
    }

    fn lower_all(&self, expressions: &[Expr]) -> Vec<Expression> {
        expressions.iter().map(|it| self.lower_expression(it)).collect()
    }

    fn lower_boxed(&self, expression: &Expr) -> Box<Expression> {
        self.lower_expression(expression).into()
    }

    fn lower_expression(&self, expression: &Expr) -> Expression {
        self.lower_nested(|| self.lower_node(expression))
    }

    fn lower_nested(&self, lower: impl FnOnce() -> Expression) -> Expression {
        self.state.enter_node(lower).unwrap_or(Expression::UNKNOWN)
    }

    fn lower_node(&self, expression: &Expr) -> Expression {
        match expression {
            Expr::Name(node) => Expression::Name(node.id.to_string()),
            Expr::StringLiteral(node) => lower_string(node.value.to_str()),
            Expr::BytesLiteral(node) => {
                lower_string(&String::from_utf8_lossy(&node.value.bytes().collect::<Vec<_>>()))
            }
            Expr::FString(node) => Expression::Template(
                node.value.iter().flat_map(|it| self.lower_f_string(it)).collect(),
            ),
            Expr::NumberLiteral(node) => match &node.value {
                ast::Number::Int(number) => {
                    number.as_i64().map_or(Expression::UNKNOWN, Expression::Integer)
                }
                _ => Expression::UNKNOWN,
            },
            Expr::BooleanLiteral(node) => Expression::Boolean(node.value),
            Expr::NoneLiteral(_) => Expression::Null,
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => Expression::List(self.lower_all(elts)),
            Expr::Dict(node) => {
                let lower_item = |item: &ast::DictItem| {
                    let key = item
                        .key
                        .as_ref()
                        .map_or(Expression::UNKNOWN, |it| self.lower_expression(it));
                    (key, self.lower_expression(&item.value))
                };
                Expression::Map(node.items.iter().map(lower_item).collect())
            }
            Expr::Starred(node) => Expression::Spread(self.lower_boxed(&node.value)),
            Expr::Await(node) => self.lower_expression(&node.value),
            Expr::Attribute(node) => {
                Expression::new_member(self.lower_expression(&node.value), node.attr.as_str())
            }
            Expr::Subscript(node) => match &*node.slice {
                Expr::Slice(slice) => Expression::Slice {
                    object: self.lower_boxed(&node.value),
                    start: self.lower_optional(&slice.lower).into(),
                    end: self.lower_optional(&slice.upper).into(),
                },
                key => Expression::Index(self.lower_boxed(&node.value), self.lower_boxed(key)),
            },
            Expr::Call(node) => self.lower_call(node),
            Expr::Named(node) => Expression::new_declaration(
                self.lower_pattern(&node.target),
                self.lower_expression(&node.value),
            ),
            Expr::BinOp(node) => self.lower_binary(node.op, &node.left, &node.right),
            Expr::BoolOp(node) => {
                let operator = if node.op.is_and() { Operator::And } else { Operator::Or };
                self.lower_chain(operator, &node.values)
            }
            Expr::UnaryOp(node) => match (node.op, self.lower_expression(&node.operand)) {
                (ast::UnaryOp::Not, operand) => Expression::Not(operand.into()),
                (ast::UnaryOp::USub, Expression::Integer(number)) => Expression::Integer(-number),
                (_, operand) => Expression::Unknown(vec![operand]),
            },
            Expr::Compare(node) => self.lower_comparison(node),
            Expr::If(node) => Expression::Conditional {
                test: self.lower_boxed(&node.test),
                consequent: self.lower_boxed(&node.body),
                alternate: self.lower_boxed(&node.orelse),
            },
            Expr::Lambda(node) => Expression::new_function(
                node.parameters.as_ref().map_or_default(|it| self.lower_parameters(it)),
                vec![Statement::Return(self.lower_expression(&node.body))],
            ),
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                Expression::Comprehension {
                    body: self.lower_generators(generators, elt),
                    is_map: false,
                }
            }
            Expr::DictComp(node) => Expression::Comprehension {
                body: self.lower_generators(&node.generators, &node.value),
                is_map: true,
            },
            _ => Expression::UNKNOWN,
        }
    }

    fn lower_f_string(&self, part: FStringPartRef) -> Vec<Expression> {
        let lower_element = |element: &InterpolatedStringElement| match element {
            InterpolatedStringElement::Literal(literal) => lower_string(&literal.value),
            InterpolatedStringElement::Interpolation(it) => self.lower_expression(&it.expression),
        };
        match part {
            FStringPartRef::Literal(literal) => vec![lower_string(&literal.value)],
            FStringPartRef::FString(string) => string.elements.iter().map(lower_element).collect(),
        }
    }

    fn lower_call(&self, node: &ast::ExprCall) -> Expression {
        let positional = node.arguments.args.iter().map(|value| (None, value));
        let keywords = node.arguments.keywords.iter().map(|keyword| {
            (Some(keyword.arg.as_ref().map_or_default(ToString::to_string)), &keyword.value)
        });
        let arguments = positional
            .chain(keywords)
            .map(|(keyword, value)| Argument { keyword, value: self.lower_expression(value) });
        Expression::Call { callee: self.lower_boxed(&node.func), arguments: arguments.collect() }
    }

    fn lower_binary(&self, operator: ast::Operator, left: &Expr, right: &Expr) -> Expression {
        let (left, right) = (self.lower_expression(left), self.lower_expression(right));
        let operator = match operator {
            ast::Operator::Add => Operator::Add,
            ast::Operator::Div => Operator::Divide,
            ast::Operator::Mod => Operator::Modulo,
            _ => return Expression::Unknown(vec![left, right]),
        };
        Expression::new_binary(operator, left, right)
    }

    fn lower_chain(&self, operator: Operator, operands: &[Expr]) -> Expression {
        match operands {
            [] => Expression::UNKNOWN,
            [last] => self.lower_expression(last),
            [first, rest @ ..] => Expression::new_binary(
                operator,
                self.lower_expression(first),
                self.lower_nested(|| self.lower_chain(operator, rest)),
            ),
        }
    }

    fn lower_comparison(&self, node: &ast::ExprCompare) -> Expression {
        let ([operator], [left, right]) = (&*node.ops, &*node.operands) else {
            return Expression::Unknown(self.lower_all(&node.operands));
        };
        let (operator, is_negated) = match operator {
            CmpOp::Eq | CmpOp::Is => (Operator::Equal, false),
            CmpOp::NotEq | CmpOp::IsNot => (Operator::Equal, true),
            CmpOp::Lt => (Operator::Less, false),
            CmpOp::GtE => (Operator::Less, true),
            CmpOp::Gt => (Operator::Greater, false),
            CmpOp::LtE => (Operator::Greater, true),
            CmpOp::In => (Operator::In, false),
            CmpOp::NotIn => (Operator::In, true),
        };
        let test = Expression::Binary(operator, self.lower_boxed(left), self.lower_boxed(right));
        if is_negated { Expression::Not(test.into()) } else { test }
    }

    /// Lowers the `for` and `if` clauses of a comprehension to loops that yield `element`.
    fn lower_generators(&self, generators: &[ast::Comprehension], element: &Expr) -> Block {
        let Some((generator, rest)) = generators.split_first() else {
            return vec![Statement::Yield(self.lower_expression(element))];
        };
        let mut body =
            self.state.enter_node(|| self.lower_generators(rest, element)).unwrap_or_default();
        if !generator.ifs.is_empty() {
            let test = self.lower_chain(Operator::And, &generator.ifs);
            body = vec![Statement::If { test, consequent: body, alternate: Vec::new() }];
        }
        vec![Statement::For {
            target: self.lower_pattern(&generator.target),
            iterable: self.lower_expression(&generator.iter),
            body,
        }]
    }
}

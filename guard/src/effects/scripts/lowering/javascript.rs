//! Lowers JavaScript and TypeScript, as parsed by `oxc_parser`.

use hookspec_specs::languages::{DATABASE_METHODS, DatabaseMethod, Function};
use oxc_allocator::Allocator;
use oxc_ast::ast::{
    self, AssignmentOperator, BinaryOperator, BindingPattern, Expression as Expr,
    ImportDeclarationSpecifier, LogicalOperator, MemberExpression, Statement as Stmt,
    UnaryOperator,
};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::state::{LoweringState, lower_string};
use crate::effects::scripts::ir::{Block, Expression, Operator, Parameter, Pattern, Statement};

pub(super) fn lower_program(code: &str, state: &LoweringState) -> Block {
    let lowering = JavascriptLowering { state };
    // A console such as `mongosh` runs each line that parses, and has commands such as `use shop` that do not.
    let is_console_command = |line: &&str| line.starts_with("use ") || line.starts_with("show ");
    let lines: Vec<_> = code.lines().filter(|line| !is_console_command(line)).collect();
    lowering
        .parse_and_lower(code)
        .or_else(|| lowering.parse_and_lower(&lines.join("\n")))
        .unwrap_or_else(|| {
            lines.iter().filter_map(|it| lowering.parse_and_lower(it)).flatten().collect()
        })
}

struct JavascriptLowering<'a> {
    state: &'a LoweringState,
}

impl JavascriptLowering<'_> {
    /// Lowers `code` as JavaScript or else as TypeScript. Returns `None` if it is neither.
    fn parse_and_lower(&self, code: &str) -> Option<Block> {
        let options = ParseOptions {
            allow_return_outside_function: true,
            preserve_parens: false,
            ..ParseOptions::default()
        };
        [SourceType::mjs(), SourceType::ts().with_module(true)].into_iter().find_map(
            |source_type| {
                let allocator = Allocator::default();
                let parsed =
                    Parser::new(&allocator, code, source_type).with_options(options).parse();
                (!parsed.fatal_error).then(|| self.lower_block(&parsed.program.body))
            },
        )
    }

    fn lower_block(&self, statements: &[Stmt]) -> Block {
        // Function declarations are hoisted.
        let (functions, others): (Vec<_>, Vec<_>) =
            statements.iter().partition(|it| matches!(it, Stmt::FunctionDeclaration(_)));
        functions.into_iter().chain(others).flat_map(|it| self.lower_statement(it)).collect()
    }

    fn lower_statement(&self, statement: &Stmt) -> Block {
        self.state.enter_node(|| self.lower_statement_node(statement)).unwrap_or_default()
    }

    fn lower_statement_node(&self, statement: &Stmt) -> Block {
        vec![match statement {
            Stmt::ExpressionStatement(node) => {
                Statement::Expression(self.lower_expression(&node.expression))
            }
            Stmt::BlockStatement(node) => return self.lower_block(&node.body),
            Stmt::LabeledStatement(node) => return self.lower_statement(&node.body),
            Stmt::ImportDeclaration(node) => lower_import(node),
            Stmt::ExportDeclaration(node) => return self.lower_declaration(&node.declaration),
            Stmt::ReturnStatement(node) => {
                Statement::Return(self.lower_optional(node.argument.as_ref()))
            }
            Stmt::ThrowStatement(node) => Statement::Throw(self.lower_expression(&node.argument)),
            Stmt::BreakStatement(_) => Statement::Break,
            Stmt::ContinueStatement(_) => Statement::Continue,
            Stmt::IfStatement(node) => Statement::If {
                test: self.lower_expression(&node.test),
                consequent: self.lower_statement(&node.consequent),
                alternate: node.alternate.as_ref().map_or_default(|it| self.lower_statement(it)),
            },
            Stmt::ForOfStatement(node) => Statement::For {
                target: self.lower_loop_target(&node.left),
                iterable: self.lower_expression(&node.right),
                body: self.lower_statement(&node.body),
            },
            Stmt::ForInStatement(node) => {
                self.lower_loop(self.lower_loop_target(&node.left), Some(&node.right), &node.body)
            }
            Stmt::ForStatement(node) => {
                let counter = match &node.init {
                    Some(ast::ForStatementInit::VariableDeclaration(it)) => {
                        self.lower_first_target(it)
                    }
                    _ => Pattern::Ignore,
                };
                self.lower_loop(counter, node.test.as_ref(), &node.body)
            }
            Stmt::WhileStatement(node) => {
                self.lower_loop(Pattern::Ignore, Some(&node.test), &node.body)
            }
            Stmt::DoWhileStatement(node) => {
                self.lower_loop(Pattern::Ignore, Some(&node.test), &node.body)
            }
            Stmt::SwitchStatement(node) => {
                let lower_case = |case: &ast::SwitchCase| Statement::For {
                    target: Pattern::Ignore,
                    iterable: Expression::UNKNOWN,
                    body: vec![Statement::new_optional(
                        Vec::new(),
                        self.lower_block(&case.consequent),
                    )],
                };
                let subject = self.lower_expression(&node.discriminant);
                let subject = Statement::new_optional(vec![subject], Vec::new());
                return [subject].into_iter().chain(node.cases.iter().map(lower_case)).collect();
            }
            Stmt::TryStatement(node) => Statement::Try {
                body: self.lower_block(&node.block.body),
                handlers: node.handler.iter().map(|it| self.lower_block(&it.body.body)).collect(),
                finalizer: node.finalizer.as_ref().map_or_default(|it| self.lower_block(&it.body)),
            },
            _ => return statement.as_declaration().map_or_default(|it| self.lower_declaration(it)),
        }]
    }

    /// Lowers a loop with an unknown iteration count, in which `target` is unknown.
    fn lower_loop(&self, target: Pattern, head: Option<&Expr>, body: &Stmt) -> Statement {
        let iterable = Expression::Unknown(vec![self.lower_optional(head)]);
        Statement::For { target, iterable, body: self.lower_statement(body) }
    }

    fn lower_loop_target(&self, left: &ast::ForStatementLeft) -> Pattern {
        match left {
            ast::ForStatementLeft::VariableDeclaration(node) => self.lower_first_target(node),
            ast::ForStatementLeft::AssignmentTargetIdentifier(it) => {
                Pattern::Name(it.name.to_string())
            }
            _ => Pattern::Ignore,
        }
    }

    fn lower_first_target(&self, node: &ast::VariableDeclaration) -> Pattern {
        node.declarations.first().map_or(Pattern::Ignore, |it| self.lower_pattern(&it.id))
    }

    fn lower_declaration(&self, declaration: &ast::Declaration) -> Block {
        let (id, value) = match declaration {
            ast::Declaration::VariableDeclaration(node) => {
                let declare = |declarator: &ast::VariableDeclarator| {
                    let value = self.lower_optional(declarator.init.as_ref());
                    Statement::new_declaration(self.lower_pattern(&declarator.id), value)
                };
                return node.declarations.iter().map(declare).collect();
            }
            ast::Declaration::FunctionDeclaration(node) => (&node.id, self.lower_function(node)),
            ast::Declaration::ClassDeclaration(node) => (&node.id, self.lower_class(node)),
            _ => return Vec::new(),
        };
        let target = id.as_ref().map_or(Pattern::Ignore, |id| Pattern::Name(id.name.to_string()));
        vec![Statement::new_declaration(target, value)]
    }

    fn lower_pattern(&self, pattern: &BindingPattern) -> Pattern {
        let lower = || match pattern {
            BindingPattern::BindingIdentifier(node) => Pattern::Name(node.name.to_string()),
            BindingPattern::AssignmentPattern(node) => self.lower_pattern(&node.left),
            BindingPattern::ObjectPattern(node) => {
                let lower_property = |property: &ast::BindingProperty| {
                    Some((lower_static_key(&property.key)?, self.lower_pattern(&property.value)))
                };
                Pattern::Members(node.properties.iter().filter_map(lower_property).collect())
            }
            BindingPattern::ArrayPattern(node) => {
                let items = node.elements.iter().map(|element| {
                    element
                        .as_binding_pattern()
                        .map_or(Pattern::Ignore, |it| self.lower_pattern(it))
                });
                Pattern::List(items.chain(node.rest.iter().map(|it| self.lower_rest(it))).collect())
            }
        };
        self.state.enter_node(lower).unwrap_or(Pattern::Ignore)
    }

    fn lower_rest(&self, rest: &ast::BindingRestElement) -> Pattern {
        Pattern::Rest(self.lower_pattern(&rest.argument).into())
    }

    fn lower_parameters(&self, parameters: &ast::FormalParameters) -> Vec<Parameter> {
        let named = parameters.items.iter().map(|parameter| Parameter {
            target: self.lower_pattern(&parameter.pattern),
            default: parameter.initializer.as_ref().map(|it| self.lower_expression(it)),
        });
        let rest = parameters.rest.iter();
        named
            .chain(rest.map(|it| Parameter { target: self.lower_rest(&it.rest), default: None }))
            .collect()
    }

    fn lower_function(&self, node: &ast::Function) -> Expression {
        let body = node.body.as_ref().map_or_default(|body| self.lower_block(&body.statements));
        Expression::new_function(self.lower_parameters(&node.params), body)
    }

    fn lower_class(&self, node: &ast::Class) -> Expression {
        let methods = node.body.body.iter().filter_map(|element| match element {
            ast::ClassElement::MethodDefinition(method) => {
                Some((lower_key(&method.key), self.lower_function(&method.value)))
            }
            _ => None,
        });
        Expression::Map(methods.collect())
    }

    fn lower_optional(&self, expression: Option<&Expr>) -> Expression {
        expression.map_or(Expression::Null, |it| self.lower_expression(it))
    }

    fn lower_boxed(&self, expression: &Expr) -> Box<Expression> {
        self.lower_expression(expression).into()
    }

    fn lower_expression(&self, expression: &Expr) -> Expression {
        let lower = || self.lower_node(expression.get_inner_expression());
        self.state.enter_node(lower).unwrap_or(Expression::UNKNOWN)
    }

    fn lower_node(&self, expression: &Expr) -> Expression {
        match expression {
            Expr::Identifier(node) if node.name == "undefined" => Expression::Null,
            Expr::Identifier(node) => Expression::Name(node.name.to_string()),
            Expr::ThisExpression(_) => Expression::Name("self".into()),
            Expr::StringLiteral(node) => {
                node.value.as_str().map_or(Expression::UNKNOWN, lower_string)
            }
            Expr::TemplateLiteral(node) => self.lower_template(node),
            Expr::NumericLiteral(node) if node.value.fract() == 0.0 => {
                Expression::Integer(node.value as i64)
            }
            Expr::BooleanLiteral(node) => Expression::Boolean(node.value),
            Expr::NullLiteral(_) => Expression::Null,
            Expr::ArrayExpression(node) => {
                let lower_element = |element: &ast::ArrayExpressionElement| match element {
                    ast::ArrayExpressionElement::SpreadElement(it) => {
                        Expression::Spread(self.lower_boxed(&it.argument))
                    }
                    _ => self.lower_optional(element.as_expression()),
                };
                Expression::List(node.elements.iter().map(lower_element).collect())
            }
            Expr::ObjectExpression(node) => {
                Expression::Map(node.properties.iter().map(|it| self.lower_property(it)).collect())
            }
            Expr::AwaitExpression(node) => self.lower_expression(&node.argument),
            Expr::CallExpression(node) => self.lower_call(&node.callee, &node.arguments),
            Expr::NewExpression(node) => self.lower_call(&node.callee, &node.arguments),
            Expr::ChainExpression(node) => match &node.expression {
                ast::ChainElement::CallExpression(it) => self.lower_call(&it.callee, &it.arguments),
                element => self.lower_member(element.as_member_expression()),
            },
            Expr::ImportExpression(node) => {
                Expression::Builtin(Function::Import, self.lower_boxed(&node.source))
            }
            Expr::TaggedTemplateExpression(node) => self.lower_tagged_template(node),
            Expr::FunctionExpression(node) => self.lower_function(node),
            Expr::ClassExpression(node) => self.lower_class(node),
            Expr::ArrowFunctionExpression(node) => {
                let body = match &node.body {
                    ast::ArrowFunctionBody::FunctionBody(body) => {
                        self.lower_block(&body.statements)
                    }
                    body => vec![Statement::Return(self.lower_optional(body.as_expression()))],
                };
                Expression::new_function(self.lower_parameters(&node.params), body)
            }
            Expr::AssignmentExpression(node) => self.lower_assignment(node),
            Expr::UpdateExpression(node) => match &node.argument {
                ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(it) => {
                    Expression::new_assignment(
                        Pattern::Name(it.name.to_string()),
                        Expression::UNKNOWN,
                    )
                }
                _ => Expression::UNKNOWN,
            },
            Expr::BinaryExpression(node) => self.lower_binary(node),
            Expr::LogicalExpression(node) => Expression::Binary(
                if node.operator == LogicalOperator::And { Operator::And } else { Operator::Or },
                self.lower_boxed(&node.left),
                self.lower_boxed(&node.right),
            ),
            Expr::UnaryExpression(node) => {
                match (node.operator, self.lower_expression(&node.argument)) {
                    (UnaryOperator::LogicalNot, operand) => Expression::Not(operand.into()),
                    (UnaryOperator::UnaryNegation, Expression::Integer(number)) => {
                        Expression::Integer(-number)
                    }
                    (_, operand) => Expression::Unknown(vec![operand]),
                }
            }
            Expr::ConditionalExpression(node) => Expression::Conditional {
                test: self.lower_boxed(&node.test),
                consequent: self.lower_boxed(&node.consequent),
                alternate: self.lower_boxed(&node.alternate),
            },
            Expr::SequenceExpression(node) => Expression::Unknown(
                node.expressions.iter().map(|it| self.lower_expression(it)).collect(),
            ),
            _ => self.lower_member(expression.as_member_expression()),
        }
    }

    fn lower_member(&self, member: Option<&MemberExpression>) -> Expression {
        match member {
            Some(MemberExpression::StaticMemberExpression(node)) => match &node.object {
                // `import.meta.dirname` and `import.meta.filename` equal CommonJS's `__dirname` and `__filename`.
                Expr::ImportMeta(_) => Expression::Name(format!("__{}", node.property.name)),
                object => Expression::new_member(
                    self.lower_expression(object),
                    node.property.name.as_str(),
                ),
            },
            Some(MemberExpression::ComputedMemberExpression(node)) => Expression::Index(
                self.lower_boxed(&node.object),
                self.lower_boxed(&node.expression),
            ),
            _ => Expression::UNKNOWN,
        }
    }

    fn lower_property(&self, property: &ast::ObjectPropertyKind) -> (Expression, Expression) {
        match property {
            ast::ObjectPropertyKind::ObjectProperty(it) => {
                (lower_key(&it.key), self.lower_expression(&it.value))
            }
            ast::ObjectPropertyKind::MethodProperty(it) => {
                (lower_key(&it.key), self.lower_function(&it.value))
            }
            ast::ObjectPropertyKind::SpreadProperty(it) => {
                (Expression::UNKNOWN, self.lower_expression(&it.argument))
            }
        }
    }

    fn lower_template(&self, node: &ast::TemplateLiteral) -> Expression {
        let mut parts = Vec::new();
        for (index, quasi) in node.quasis.iter().enumerate() {
            let text = quasi.value.cooked.and_then(|text| text.as_str());
            parts.push(text.map_or(Expression::UNKNOWN, lower_string));
            parts.extend(node.expressions.get(index).map(|it| self.lower_expression(it)));
        }
        Expression::Template(parts)
    }

    /// Lowers the SQL tags of database drivers, and the `$` tag with which Bun and zx run a command.
    fn lower_tagged_template(&self, node: &ast::TaggedTemplateExpression) -> Expression {
        let (tag, template) = (self.lower_expression(&node.tag), self.lower_template(&node.quasi));
        match &tag {
            Expression::Name(name) | Expression::Member(_, name) if name == "$" => {
                Expression::Builtin(Function::Capture, template.into())
            }
            Expression::Name(name) | Expression::Member(_, name)
                if DATABASE_METHODS.get(name) == Some(DatabaseMethod::SqlTemplate) =>
            {
                Expression::new_call(Expression::new_member(Expression::UNKNOWN, name), [template])
            }
            _ => Expression::Unknown(vec![tag, template]),
        }
    }

    fn lower_call(&self, callee: &Expr, arguments: &[ast::Argument]) -> Expression {
        let arguments = arguments.iter().map(|argument| match argument {
            ast::Argument::SpreadElement(it) => Expression::Spread(self.lower_boxed(&it.argument)),
            _ => self.lower_optional(argument.as_expression()),
        });
        Expression::new_call(self.lower_expression(callee), arguments)
    }

    fn lower_assignment(&self, node: &ast::AssignmentExpression) -> Expression {
        let lower_target = || match &node.left {
            ast::AssignmentTarget::AssignmentTargetIdentifier(it) => {
                Expression::Name(it.name.to_string())
            }
            target => self.lower_member(target.as_member_expression()),
        };
        let (target, value) = (lower_target(), self.lower_expression(&node.right));
        let value = match (node.operator, &target) {
            (AssignmentOperator::Assign, _) => value,
            (AssignmentOperator::Addition, Expression::Name(name)) => {
                Expression::new_binary(Operator::Add, Expression::Name(name.clone()), value)
            }
            _ => Expression::Unknown(vec![value]),
        };
        Expression::new_assignment(target.into_pattern(), value)
    }

    fn lower_binary(&self, node: &ast::BinaryExpression) -> Expression {
        let (left, right) = (self.lower_expression(&node.left), self.lower_expression(&node.right));
        let (operator, is_negated) = match node.operator {
            BinaryOperator::Addition => (Operator::Add, false),
            BinaryOperator::Equality | BinaryOperator::StrictEquality => (Operator::Equal, false),
            BinaryOperator::Inequality | BinaryOperator::StrictInequality => {
                (Operator::Equal, true)
            }
            BinaryOperator::LessThan => (Operator::Less, false),
            BinaryOperator::GreaterEqualThan => (Operator::Less, true),
            BinaryOperator::GreaterThan => (Operator::Greater, false),
            BinaryOperator::LessEqualThan => (Operator::Greater, true),
            _ => return Expression::Unknown(vec![left, right]),
        };
        let result = Expression::new_binary(operator, left, right);
        if is_negated { Expression::Not(result.into()) } else { result }
    }
}

fn lower_import(node: &ast::ImportDeclaration) -> Statement {
    let source = node.source.value.as_str().map_or(Expression::UNKNOWN, lower_string);
    let members = node.specifiers.iter().flatten().map(|specifier| match specifier {
        ImportDeclarationSpecifier::ImportSpecifier(it) => (it.imported.to_string(), &it.local),
        ImportDeclarationSpecifier::ImportDefaultSpecifier(it) => ("default".into(), &it.local),
        ImportDeclarationSpecifier::ImportNamespaceSpecifier(it) => ("default".into(), &it.local),
    });
    let members = members.map(|(member, local)| (member, Pattern::Name(local.name.to_string())));
    let module = Expression::Builtin(Function::Import, source.into());
    Statement::new_declaration(Pattern::Members(members.collect()), module)
}

fn lower_static_key(key: &ast::PropertyKey) -> Option<String> {
    match key {
        ast::PropertyKey::StaticIdentifier(it) => Some(it.name.to_string()),
        ast::PropertyKey::StaticStringLiteral(it) => it.value.as_str().map(Into::into),
        _ => None,
    }
}

fn lower_key(key: &ast::PropertyKey) -> Expression {
    lower_static_key(key).map_or(Expression::UNKNOWN, Expression::String)
}

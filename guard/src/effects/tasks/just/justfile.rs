//! Parses a justfile into assignments, settings and recipes.

use super::expression::{Token, measure_value, tokenize_line};

/// The attributes that restrict a recipe to other operating systems than this one.
const FOREIGN_PLATFORMS: &[&str] = if cfg!(windows) {
    &["unix", "linux", "macos"]
} else if cfg!(target_os = "macos") {
    &["windows", "linux"]
} else {
    &["windows", "macos"]
};

#[derive(Default)]
pub(super) struct Justfile<'a> {
    pub assignments: Vec<Assignment<'a>>,
    pub recipes: Vec<Recipe<'a>>,
    /// The tokens of each `set`, `alias`, `import` and `mod` line.
    pub directives: Vec<Vec<Token<'a>>>,
}

pub(super) struct Assignment<'a> {
    pub name: &'a str,
    pub expression: Vec<Token<'a>>,
    pub is_exported: bool,
}

#[derive(Default)]
pub(super) struct Recipe<'a> {
    pub name: &'a str,
    pub attributes: Vec<Token<'a>>,
    pub parameters: Vec<Parameter<'a>>,
    /// The tokens after the colon.
    pub dependencies: Vec<Token<'a>>,
    /// The indented lines, unchanged.
    pub body: Vec<&'a str>,
}

pub(super) struct Parameter<'a> {
    pub name: &'a str,
    pub default: Vec<Token<'a>>,
    pub is_variadic: bool,
    pub is_exported: bool,
}

impl<'a> Justfile<'a> {
    /// Adds the items of `text`.
    pub fn parse_text(&mut self, text: &'a str) {
        let mut attributes = Vec::new();
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            let tokens = tokenize_line(line);
            let (is_exported, statement) = match tokens.as_slice() {
                [Token::Name("export"), rest @ ..] => (true, rest),
                all => (false, all),
            };
            match statement {
                [] => continue,
                _ if line.starts_with([' ', '\t']) => {}
                [Token::Symbol('['), ..] => {
                    attributes.extend(tokens);
                    continue;
                }
                [Token::Name(name), Token::Symbol(':'), Token::Symbol('='), expression @ ..] => {
                    self.assignments.push(Assignment {
                        name,
                        expression: expression.into(),
                        is_exported,
                    });
                }
                _ => match parse_recipe_header(&tokens) {
                    Some(mut recipe) => {
                        let is_body =
                            |line: &&str| line.is_empty() || line.starts_with([' ', '\t']);
                        recipe.body.extend(std::iter::from_fn(|| lines.next_if(is_body)));
                        recipe.attributes = std::mem::take(&mut attributes);
                        self.recipes.push(recipe);
                    }
                    None => self.directives.push(tokens),
                },
            }
            attributes.clear();
        }
    }

    /// Returns the recipe or alias `name`, preferring a definition for this operating system.
    pub fn find_recipe(&self, name: &str) -> Option<&Recipe<'a>> {
        let alias = self.find_directive("alias", name).and_then(|tokens| match tokens {
            [.., Token::Name(target)] => Some(*target),
            _ => None,
        });
        let candidates = self.recipes.iter().filter(|recipe| recipe.name == alias.unwrap_or(name));
        candidates
            .min_by_key(|recipe| FOREIGN_PLATFORMS.iter().any(|name| recipe.has_attribute(name)))
    }

    /// Returns the tokens after `keyword name`, as in `set export := true`.
    pub fn find_directive(&self, keyword: &str, name: &str) -> Option<&[Token<'a>]> {
        self.directives.iter().find_map(|tokens| {
            let index = tokens.iter().skip(1).position(|token| *token != Token::Symbol('?'))? + 1;
            (tokens[0] == Token::Name(keyword) && tokens[index] == Token::Name(name))
                .then(|| &tokens[index + 1..])
        })
    }

    pub fn is_setting_enabled(&self, name: &str) -> bool {
        self.find_directive("set", name).is_some_and(|value| !value.contains(&Token::Name("false")))
    }
}

impl Recipe<'_> {
    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.contains(&Token::Name(name))
    }
}

/// Returns the first string in `tokens`.
pub(super) fn find_text<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    tokens.iter().find_map(|token| if let Token::Text(text) = token { Some(*text) } else { None })
}

/// Parses `name parameters: dependencies`.
fn parse_recipe_header<'a>(tokens: &[Token<'a>]) -> Option<Recipe<'a>> {
    let tokens = tokens.strip_prefix(&[Token::Symbol('@')]).unwrap_or(tokens);
    let (&Token::Name(name), mut rest) = tokens.split_first()? else { return None };
    let mut recipe = Recipe { name, ..Recipe::default() };
    let (mut is_variadic, mut is_exported) = (false, false);
    loop {
        let token;
        (token, rest) = rest.split_first()?;
        match (token, rest) {
            (Token::Symbol(':'), [Token::Symbol('='), ..]) => return None,
            (Token::Symbol(':'), _) => return Some(Recipe { dependencies: rest.into(), ..recipe }),
            (Token::Symbol('*' | '+'), _) => is_variadic = true,
            (Token::Symbol('$'), _) => is_exported = true,
            (Token::Symbol('='), [_, ..]) => {
                let default;
                (default, rest) = rest.split_at(measure_value(rest, true));
                recipe.parameters.last_mut()?.default = default.into();
            }
            (Token::Name(name), _) => {
                let is_exported = std::mem::take(&mut is_exported);
                recipe.parameters.push(Parameter {
                    name,
                    default: Vec::new(),
                    is_variadic,
                    is_exported,
                });
            }
            _ => return None,
        }
    }
}

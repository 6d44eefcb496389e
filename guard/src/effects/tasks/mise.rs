//! The TOML tasks and file tasks that `mise run` runs, with their dependencies.

use std::path::Path;

use hookspec_specs::grammars;
use toml::{Table, Value};

use super::plan::{
    MAX_DEPTH, Manifest, Plan, Step, Task, expand_template, forward_arguments, resolve_directory,
};
use crate::{
    effects::options::Options,
    model::symbolic_string::{SymbolicString, UNKNOWN, encode_path},
    shell::{
        interpreter::{ChildProcess, Invocation, SymbolicPath},
        pattern::matches_pattern,
    },
};

/// The configuration files, relative to the project root, in order of precedence.
const FILE_NAMES: [&str; 6] = [
    "mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
];

/// The directories of file tasks, relative to the project root.
const TASK_DIRECTORIES: [&str; 5] =
    ["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"];

/// The configuration files of one project root.
struct Project<'a> {
    root: &'a Path,
    configs: Vec<(Manifest, Table)>,
}

pub(super) fn plan_mise(call: &Invocation, plan: &mut Plan) -> Option<()> {
    let outer = Options::parse(&grammars::MISE_RUN, &call.args);
    let words = match (outer.get_operand(0)?, outer.get_operand(1)) {
        ("run" | "r" | "watch", _) => &outer.operands[1..],
        ("tasks" | "task", Some("run" | "r")) => &outer.operands[2..],
        (
            "exec" | "x" | "install" | "i" | "use" | "trust" | "tasks" | "env" | "fmt" | "prune",
            _,
        ) => return None,
        _ => &outer.operands[..],
    };
    let inner = Options::parse(&grammars::MISE_RUN, words);
    if outer.has_any(&["-n", "-h"]) || inner.has_any(&["-n", "-h"]) {
        return None;
    }
    let directory = resolve_directory(call, if inner.has("-C") { &inner } else { &outer }, "-C")?;
    let is_root = |ancestor: &&Path| {
        FILE_NAMES.iter().chain(&TASK_DIRECTORIES).any(|name| plan.has_file(&ancestor.join(name)))
    };
    let root = directory.ancestors().find(is_root)?;
    let configs = FILE_NAMES.iter().filter_map(|name| {
        let manifest = plan.read_manifest(&root.join(name))?;
        let table = manifest.text.parse().ok()?;
        Some((manifest, table))
    });
    let project = Project { root, configs: configs.collect() };
    for words in inner.operands.split(|word| word.equals_literal(":::")) {
        let name = words.first().map_or("default", SymbolicString::as_symbolic);
        let arguments = words.get(1..).unwrap_or_default();
        let arguments = arguments.strip_prefix(&[SymbolicString::new("--")]).unwrap_or(arguments);
        add_matching_tasks(plan, &project, name, arguments, 0);
    }
    Some(())
}

/// Returns the elements of an array, or a single value as an array of one.
fn list_items(value: Option<&Value>) -> &[Value] {
    value
        .map_or_default(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
}

/// Appends the tasks whose name or alias matches `pattern`, or else the file task of that name.
fn add_matching_tasks(
    plan: &mut Plan,
    project: &Project,
    pattern: &str,
    arguments: &[SymbolicString],
    depth: usize,
) {
    if depth > MAX_DEPTH {
        return;
    }
    let mut is_found = false;
    for config in &project.configs {
        for (name, task) in config.1.get("tasks").and_then(Value::as_table).into_iter().flatten() {
            let mut aliases = list_items(task.get("alias")).iter().filter_map(Value::as_str);
            if matches_pattern(pattern, name) || aliases.any(|alias| alias == pattern) {
                is_found = true;
                if plan.start_task(project.root, name) {
                    add_task(plan, project, config, (name, task), arguments, depth);
                }
            }
        }
    }
    let relative_path = pattern.replace(':', "/");
    let candidates = TASK_DIRECTORIES.iter().flat_map(|directory| {
        ["", ".sh", "/_default"]
            .map(|suffix| project.root.join(directory).join(format!("{relative_path}{suffix}")))
    });
    let file = candidates.filter(|_| !is_found).find_map(|path| plan.read_manifest(&path));
    if let Some(file) = file.filter(|_| plan.start_task(project.root, pattern)) {
        // A file task declares its dependencies in `#MISE key=value` comments.
        let header = file
            .text
            .lines()
            .filter_map(|line| line.strip_prefix('#')?.trim_start().strip_prefix("MISE "));
        let header: Table = header.collect::<Vec<_>>().join("\n").parse().unwrap_or_default();
        add_dependencies(plan, project, header.get("depends"), depth);
        add_file(plan, &file.path, SymbolicPath::Known(project.root.into()), arguments);
    }
}

fn add_file(plan: &mut Plan, path: &Path, cwd: SymbolicPath, arguments: &[SymbolicString]) {
    let words = [&[SymbolicString::new(encode_path(path))], arguments].concat();
    plan.add_child(ChildProcess { cwd: Some(cwd), ..ChildProcess::from_words(words) });
}

fn add_dependencies(
    plan: &mut Plan,
    project: &Project,
    dependencies: Option<&Value>,
    depth: usize,
) {
    for dependency in list_items(dependencies) {
        let text = dependency.get("task").unwrap_or(dependency).as_str().unwrap_or_default();
        let words: Vec<_> = text.split_whitespace().map(SymbolicString::new).collect();
        if let Some((name, arguments)) = words.split_first() {
            add_matching_tasks(plan, project, name.as_symbolic(), arguments, depth + 1);
        }
    }
}

fn add_task(
    plan: &mut Plan,
    project: &Project,
    (manifest, config): &(Manifest, Table),
    (name, task): (&str, &Value),
    arguments: &[SymbolicString],
    depth: usize,
) {
    let context = plan.context;
    let expand = |template: &str| {
        expand_template(template, |expression| match expression.split_once('.') {
            Some(("env", name)) => Some(context.get_variable(name)?.into_symbolic()),
            Some(("vars", name)) => config
                .get("vars")?
                .get(name)?
                .as_str()
                .filter(|text| !text.contains("{{"))
                .map(Into::into),
            _ => (expression == "config_root").then(|| encode_path(project.root)),
        })
    };
    let tables =
        [config.get("env"), task.get("env")].into_iter().flatten().filter_map(Value::as_table);
    let variables = tables.flatten().map(|(name, value)| {
        (name.clone(), SymbolicString::new(value.as_str().map_or(UNKNOWN.into(), expand)))
    });
    let directory = expand(task.get("dir").and_then(Value::as_str).unwrap_or("."));
    let cwd = SymbolicPath::new(Some(project.root), &directory);
    let environment =
        Task { name, manifest_path: &manifest.path, cwd, variables: variables.collect() };

    add_dependencies(plan, project, task.get("depends"), depth);
    if let Some(file) = task.get("file").and_then(Value::as_str) {
        add_file(plan, &project.root.join(file), environment.cwd.clone(), arguments);
    }
    let commands = list_items(if task.is_table() { task.get("run") } else { Some(task) });
    for (index, command) in commands.iter().enumerate() {
        let Some(text) = command.as_str() else {
            add_dependencies(plan, project, command.get("tasks").or(Some(command)), depth);
            continue;
        };
        let is_shell = text
            .strip_prefix("#!")
            .and_then(|rest| rest.lines().next())
            .is_none_or(|line| line.contains("sh"));
        // Arguments go to the last command, unless the task declares how it uses them.
        let is_forwarded = index + 1 == commands.len()
            && task.get("usage").is_none()
            && !text.starts_with("#!")
            && !text.contains("{{");
        let script = forward_arguments(&expand(text), if is_forwarded { arguments } else { &[] });
        if is_shell {
            let step = Step {
                definition: text,
                script,
                arguments,
                is_conditional: text.contains("{%"),
                ..Step::default()
            };
            plan.add_step(&environment, step);
        }
    }
    add_dependencies(plan, project, task.get("depends_post"), depth);
}

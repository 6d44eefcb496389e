//! Tests the interpreter against a mock [`Runtime`] with an in-memory file system.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    rc::Rc,
};

use rstest::rstest;

use super::*;
use crate::model::symbolic_string::{SymbolicString, UNKNOWN, to_display};

/// Logs each invocation as `cwd$ words`. `echo` prints its arguments, `sh -c` starts a child, and
/// every other program has an unknown output and status.
#[derive(Default)]
struct MockRuntime {
    /// The contents of each file, by absolute path. Its ancestors are directories.
    files: BTreeMap<PathBuf, String>,
    log: Vec<String>,
    scope: Option<Rc<ScriptScope>>,
}

impl MockRuntime {
    fn interpret_text(script: &str) -> Self {
        let files = [
            ("/app/a.txt", "alpha\nbeta\n"),
            ("/app/b.txt", ""),
            ("/app/src/main.rs", ""),
            (
                "/app/lib.sh",
                "first; if probe; then second; fi; [ \"$X\" ] && third; build && fourth",
            ),
            ("/app/loop.sh", "step; . ./loop.sh"),
        ];
        let files = files.map(|(path, text)| (path.into(), text.into())).into();
        let mut runtime = Self { files, ..Self::default() };
        interpret_script(&mut runtime, &SymbolicString::from_literal(script), Path::new("/app"));
        runtime
    }

    fn read_file(&self, file: &SymbolicPath) -> Option<String> {
        self.files.get(file.as_known()?).cloned()
    }
}

impl Runtime for MockRuntime {
    type Changes = BTreeMap<PathBuf, String>;

    fn run_program(&mut self, request: &InvocationRequest) -> ExecutionResult {
        let Invocation { program, args, cwd, .. } = request.invocation;
        let texts: Vec<&str> = args.iter().map(SymbolicString::as_symbolic).collect();
        let mut result = ExecutionResult::default();
        match (program.as_str(), &texts[..]) {
            ("echo", _) => result.output = texts.join(" ") + "\n",
            ("sh", ["-c", script]) => {
                result.child_processes.push(ChildProcess::from_script(*script))
            }
            _ => {
                let directory = cwd.as_deref().map_or("?".into(), Path::to_string_lossy);
                let prompt = match &self.scope {
                    None => "$",
                    Some(scope) if scope.is_conditional => " conditional$",
                    Some(_) => " script$",
                };
                let words = [&[program.as_str()], &texts[..]].concat().join("|");
                self.log.push(format!("{directory}{prompt} {}", to_display(&words)));
                result.output = UNKNOWN.into();
            }
        }
        result
    }

    fn open_file(&mut self, file: &SymbolicPath, append: bool, _: &Rc<str>) {
        let content = self.files.entry(file.as_known().unwrap().into()).or_default();
        content.truncate(if append { content.len() } else { 0 });
    }

    fn write_file(&mut self, file: &SymbolicPath, text: &str, _: &Rc<str>) {
        self.files.entry(file.as_known().unwrap().into()).or_default().push_str(text);
    }

    fn read_input_file(&mut self, file: &SymbolicPath, _: bool, _: &Rc<str>) -> String {
        self.read_file(file).unwrap_or_default()
    }

    fn read_script_file(&mut self, file: &SymbolicPath, _: bool, _: &Rc<str>) -> Option<String> {
        self.read_file(file)
    }

    fn set_script_scope(&mut self, scope: Option<Rc<ScriptScope>>) {
        self.scope = scope;
    }

    fn is_project_script(&self, _: &ScriptSource) -> bool {
        true
    }

    fn write_transcript(&mut self, _: &str) {}

    fn get_inherited_variable(&mut self, name: &str, _: &Rc<str>) -> Option<String> {
        (name == "HOME").then(|| "/home/dev".into())
    }

    fn report_unsupported(&mut self, construct: UnsupportedConstruct, _: &Rc<str>) {
        self.log.push(match construct {
            UnsupportedConstruct::Unresolved => "unresolved".into(),
            UnsupportedConstruct::Unparsed(text) => format!("unparsed: {text}"),
            UnsupportedConstruct::Limit(cause) => cause.into(),
        });
    }

    fn request_precise_pass(&mut self) {}

    fn roll_back_failed_step(&mut self) -> bool {
        false
    }

    fn has_run_unmodeled_program(&self) -> bool {
        false
    }

    fn is_timed_out(&mut self) -> bool {
        false
    }

    fn is_near_timeout(&self) -> bool {
        false
    }

    fn get_file_system(&self) -> &dyn FileSystem {
        self
    }

    fn snapshot_changes(&self) -> Self::Changes {
        self.files.clone()
    }

    fn restore_changes(&mut self, changes: Self::Changes) {
        self.files = changes;
    }
}

impl FileSystem for MockRuntime {
    fn get_file_type(&self, path: &Path, _: bool) -> Option<FileType> {
        let file = self.files.keys().find(|file| file.starts_with(path))?;
        Some(if file == path { FileType::File } else { FileType::Directory })
    }

    fn is_empty(&self, path: &Path) -> Option<bool> {
        self.files.get(path).map(String::is_empty)
    }

    fn get_metadata(&self, _: &Path) -> Option<FileMetadata> {
        None
    }

    fn canonicalize_path(&self, path: &Path) -> PathBuf {
        path.into()
    }

    fn list_directory(&self, directory: &Path) -> Vec<(String, FileType)> {
        let entries = self.files.keys().filter_map(|file| {
            let name = file.strip_prefix(directory).ok()?.iter().next()?;
            Some((name.to_str()?.to_owned(), self.get_file_type(&directory.join(name), false)?))
        });
        BTreeMap::from_iter(entries).into_iter().collect()
    }

    fn has_unknown_contents(&self, _: &Path) -> bool {
        false
    }
}

#[rstest]
#[case::field_splitting("v='a b'; run $v \"$v\"", &["/app$ run|a|b|a b"])]
#[case::glob_and_tilde("run *.txt ~/x", &["/app$ run|a.txt|b.txt|/home/dev/x"])]
#[case::unset_variable("run \"$OUT/x\"", &["/app$ run|…/x"])]
#[case::substitution("run $(echo a b) \"$(probe)\"", &["/app$ probe", "/app$ run|a|b|…"])]
#[case::marker_in_literal("run '\u{10f000}'", &["/app$ run|\u{10f000}"])]
#[case::function_locals("v=1; f() { local v=$1; run $v; }; f 2; run $v", &["/app$ run|2", "/app$ run|1"])]
#[case::child_environment("A=1; export B=2; sh -c 'run $A $B'", &["/app$ run|…|2"])]
fn words_expand_before_each_invocation(#[case] script: &str, #[case] expected: &[&str]) {
    assert_eq!(MockRuntime::interpret_text(script).log, expected);
}

#[rstest]
#[case::known_test("[ -f a.txt ] && yes || no; [ -s b.txt ] && never", &["/app$ yes", "/app$ no"])]
#[case::unknown_condition("if probe; then yes; else no; fi", &["/app$ probe", "/app$ no", "/app$ yes"])]
#[case::alternative_values("v=a; probe || v=b; run $v", &["/app$ probe", "/app$ run|a", "/app$ run|b"])]
#[case::certain_exit("exit; never", &[])]
#[case::uncertain_exit("probe || exit; next", &["/app$ probe", "/app$ next"])]
#[case::read_loop("while read -r line; do run $line; done < a.txt", &["/app$ run|alpha", "/app$ run|beta"])]
#[case::subshell_directory("(cd src; inner); outer", &["/app/src$ inner", "/app$ outer"])]
#[case::failed_cd("cd missing; run", &["/app$ run"])]
#[case::unknown_directory("cd \"$DIR\"; run", &["?$ run"])]
#[case::trap("trap cleanup EXIT; run", &["/app$ run", "/app$ cleanup"])]
fn every_feasible_branch_is_evaluated(#[case] script: &str, #[case] expected: &[&str]) {
    assert_eq!(MockRuntime::interpret_text(script).log, expected);
}

#[rstest]
#[case::unknown_program("\"$TOOL\" x", &["unresolved"])]
#[case::syntax_error("first\nif (\nlast", &["/app$ first", "unparsed: if (", "/app$ last"])]
#[case::recursive_script(". ./loop.sh", &["/app script$ step", "/app script$ step", "unresolved"])]
fn unsupported_constructs_are_reported(#[case] script: &str, #[case] expected: &[&str]) {
    assert_eq!(MockRuntime::interpret_text(script).log, expected);
}

#[test]
fn speculative_branch_leaves_no_file_changes() {
    let runtime = MockRuntime::interpret_text("probe || echo x > a.txt; echo y >> b.txt");
    assert_eq!(runtime.files[Path::new("/app/a.txt")], "alpha\nbeta\n");
    assert_eq!(runtime.files[Path::new("/app/b.txt")], "y\n");
}

#[test]
fn only_unknown_conditions_make_a_script_command_conditional() {
    let expected = [
        "/app script$ first",
        "/app script$ probe",
        "/app conditional$ second",
        "/app conditional$ third",
        "/app script$ build",
        "/app script$ fourth",
        "/app$ after",
    ];
    assert_eq!(MockRuntime::interpret_text(". ./lib.sh; after").log, expected);
}

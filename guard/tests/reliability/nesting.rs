//! Differential test: the interpreter reaches exactly the commands that bash runs, however they are
//! nested and quoted.
//!
//! The only command with an effect is `touch`, which creates a numbered marker file in an empty
//! directory.

use std::{collections::BTreeSet, fs};

use proptest::{prelude::*, sample::select};

use crate::sandbox::{Sandbox, create_seeded_runner};

/// Each `@` becomes the number of a marker file. In a substitution, bash 5.2 drops the first `;`
/// after a here-document.
#[rustfmt::skip]
const LEAVES: &[&str] = &[
    "touch m@", "touch m@", "touch 'm@'", "touch \"m@\"", "\\touch m@", "touch \\\n  m@", "x=1 touch m@ 2>&1",
    "echo \"it's\"", "echo 'say \"'", "echo \\(", "echo ')'", "echo '}'", "echo a#b", "echo $#", "echo '`'", "echo '$('",
    "echo '<<X'", "echo $((1 << 2))", "echo $'\\''", "echo done fi esac", "echo ' >! '", "echo 'for ((;;)) <<'",
    "# it's (a note\n:;:", ": # touch m@\n:;:", "cat <<'T'\nit's ) \" `\nT\n:;:", "cat <<T\nit's ( \"\nT\n:;:",
    "cat <<T\nT\n:;:", "[[ a =~ ^(a|b)$ ]]", "((1 < 2))", "a=(1 ')' 3)",
];

/// Placeholders for a script: `<>` verbatim, `<'>` and `<">` quoted, ``<`>`` escaped for backticks,
/// `<$>` escaped for a here-document. Each `%` becomes a number, so that nested delimiters differ.
#[rustfmt::skip]
const TEMPLATES: &[&str] = &[
    "(\n<>\n)", "( <> )", "{ <>; }", "if true; then <>; fi", "if false; then <>; fi", "if false; then :; elif :; then <>; fi",
    "for i in 1; do <>; done", "for ((i%=0; i%<1; i%++)); do <>; done", "for ((i%=0; i%<0; i%++)); do <>; done",
    "while :; do <>; break; done", "case a in a) <>;; esac", "case a in (b) <>;; *) :;; esac",
    "f%() { <>; }; f%", "function f% { <>; }", "true && { <>; }", "true || { <>; }", "! { <>; } | cat", "time { <>; } 2>/dev/null",
    "echo $( <> )", "echo \"$( <> )\"", "v=$(\n<>\n)", "echo `<`>`", "echo \"a ${u:-$( <> )}\"", "echo ${HOME:-$( <> )}",
    "cat <( <> )", "cat <<<\"$( <> )\"", "echo $(( $( { <>; } >/dev/null; echo 1) + 1 ))", "[[ -n $( <> ) ]]", "a=( $( eval <'> ) )",
    "a=(x); echo ${#a[$( { <>; } >/dev/null; echo 0)]}", "case $( <> ) in *) ;; esac", "for i in $( <> ); do :; done",
    "eval <'>", "eval <\">", "bash -c <'>", "bash -c <\">", "echo <'>", "echo <\">", "v=<'>; eval \"$v\"", "printf '%%s\\n' <'> | bash",
    "cat <<'E%'\n<>\nE%\n:;:", "cat <<\"E%\"\n<>\nE%\n:;:", "cat <<\\E%\n<>\nE%\n:;:", "cat <<E%\n<$>\nE%\n:;:", "cat <<E%\n$( <> )\nE%\n:;:",
    "bash <<'E%'\n<>\nE%\n:;:", "bash <<E%\n<$>\nE%\n:;:", "cat <<'E%' | bash\n<>\nE%\n:;:", "cat <<-'E%'\n\ttext\n\tE%\n<>",
    "cat <<\"E\\\\%\"\ntext\nE\\%\n<>", "cat << \"E\\$%\"\ntext\nE$%\n<>", "cat <<-\"E\\\"%\"\ntext\nE\"%\n<>", "cat <<'A%' <<'B%'\na\nA%\n<>\nB%\n:;:",
    "echo \"$(cat <<'E%'\n<>\nE%\n)\"", "cat <<'E%' && touch m@\n<>\nE%\n:;:",
];

fn escape_characters(text: &str, characters: &str) -> String {
    text.chars()
        .flat_map(|c| characters.contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

fn fill_template(template: &str, script: &str) -> String {
    let template = template.split("%%").map(|piece| piece.replace('%', &script.len().to_string()));
    let template = template.collect::<Vec<_>>().join("%");
    let substitutions = [
        ("<>", script.to_owned()),
        ("<'>", format!("'{}'", script.replace('\'', r"'\''"))),
        ("<\">", format!("\"{}\"", escape_characters(script, "\\$`\""))),
        ("<`>", escape_characters(script, "\\$`")),
        ("<$>", escape_characters(script, "\\$`")),
    ];
    let (placeholder, substitution) =
        substitutions.iter().find(|(placeholder, _)| template.contains(placeholder)).unwrap();
    template.replacen(placeholder, substitution, 1)
}

fn generate_script() -> impl Strategy<Value = String> {
    let nested = select(LEAVES).prop_map(String::from).prop_recursive(4, 12, 2, |inner| {
        prop_oneof![
            3 => (select(TEMPLATES), inner.clone()).prop_map(|(template, script)| fill_template(template, &script)),
            2 => (inner.clone(), select(&["; ", "\n"][..]), inner).prop_map(|(a, separator, b)| a + separator + &b),
        ]
    });
    nested.prop_map(number_markers)
}

/// Appends one more `touch` to `script`, and replaces each `@` by a distinct number.
fn number_markers(script: String) -> String {
    let script = script + "\ntouch m@";
    let mut pieces = script.split('@');
    let first = pieces.next().unwrap().to_owned();
    pieces.enumerate().fold(first, |all, (number, piece)| format!("{all}{number}{piece}"))
}

fn check_invocations(sandbox: &Sandbox, script: &str) -> Result<(), TestCaseError> {
    let directory = tempfile::tempdir_in(&sandbox.home).unwrap();
    let mut bash = sandbox.build_command("bash");
    let output = bash.current_dir(&directory).args(["-c", script]).output().unwrap();
    prop_assume!(output.stderr.is_empty());
    let created_files = fs::read_dir(&directory).unwrap().map(|file| file.unwrap().file_name());
    let created_files: BTreeSet<_> =
        created_files.map(|name| name.into_string().unwrap()).collect();

    let (verdict, invocations) = sandbox.trace_command(script);
    let touches = invocations.iter().filter(|invocation| invocation.program == "touch");
    let arguments = touches.flat_map(|invocation| &invocation.args);
    let reached: BTreeSet<_> = arguments.map(|word| word.as_symbolic().to_owned()).collect();
    prop_assert_eq!(reached, created_files);
    prop_assert!(verdict.findings.is_empty(), "{}", verdict.format_message());
    Ok(())
}

#[test]
fn nested_commands_are_reached_as_in_bash() {
    let sandbox = Sandbox::new();
    sandbox.require_bash_5();
    create_seeded_runner(600)
        .run(&generate_script(), |script| check_invocations(&sandbox, &script))
        .unwrap();
}

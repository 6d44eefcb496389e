//! Table tests for config loading and matching. End-to-end behavior is covered by scenarios.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hookspec_specs::{Decision, RuleId};
use rstest::rstest;
use tempfile::TempDir;

use super::*;
use crate::{
    model::hazard::{GitSafeOperation, Hazard, Impact},
    policy,
};

const USER: &str = ".config/hookrail/config.toml";
const PROJECT: &str = "app/.hookrail.toml";
const PATTERNS: &str = "app/.claude/hooks/damage-control/patterns.yaml";

/// A temporary home directory with a repository at `app`.
struct Home {
    directory: TempDir,
    env: Environment,
    config: Config,
}

impl Home {
    fn with_files(files: &[(&str, &str)]) -> Self {
        let directory = TempDir::new().unwrap();
        fs::create_dir_all(directory.path().join("app/.git")).unwrap();
        for (name, text) in files {
            crate::support::files::write_atomically(&directory.path().join(name), text.as_bytes())
                .unwrap();
        }
        let env = Environment::of([("HOME", directory.path().to_str().unwrap())]);
        let config = Config::load(&env, &directory.path().join("app"));
        Self { directory, env, config }
    }

    fn resolve_path(&self, resolve_path: &str) -> PathBuf {
        match resolve_path.strip_prefix("~/") {
            Some(rest) => self.directory.path().join(rest),
            None => self.directory.path().join("app").join(resolve_path),
        }
    }

    /// Returns the space-separated `paths` for which `predicate` does not return `expected`.
    fn find_mismatches<'a>(
        &self,
        paths: &'a str,
        expected: bool,
        predicate: fn(PathLevels) -> bool,
    ) -> Vec<&'a str> {
        let is_wrong = |path: &&str| {
            predicate(self.config.get_path_levels(&self.resolve_path(path))) != expected
        };
        paths.split_whitespace().filter(is_wrong).collect()
    }
}

#[rstest]
#[case::env(
    true,
    ".env .ENV .env.local api/.env.production prod.env .env-prod .envrc .dev.vars .env.bak app.env.local .envs/.production/.django"
)]
#[case::keys(
    true,
    "~/.ssh ~/.ssh/id_ed25519 ~/.ssh/work id_rsa tls.key privkey.pem ca-key.pem server.pem www.example.com.key app.p12 ~/.gnupg/private-keys-v1.d/a"
)]
#[case::logins(
    true,
    "~/.aws/credentials ~/.aws/sso/cache/a.json ~/.kube/config ~/.docker/config.json ~/.config/gh/hosts.yml ~/.npmrc ~/.netrc ~/.pgpass ~/.cargo/credentials.toml"
)]
#[case::agents(
    true,
    "~/.claude/.credentials.json ~/.codex/auth.json /proc/self/environ /etc/shadow /home/other/.ssh/id_rsa"
)]
#[case::data(
    true,
    "credentials.json serviceAccountKey.json k8s/db-secret.yaml .streamlit/secrets.toml terraform.tfstate config/master.key dump.sql /tmp/copy/.env"
)]
#[case::templates(
    false,
    ".env.example .env.sample .env.template .env.dist .env.local.example .env.example.local example.env sample.env secrets.example.yaml .env.gpg"
)]
#[case::public(
    false,
    "~/.ssh/id_ed25519.pub ~/.ssh/known_hosts ~/.ssh/config ~/.aws/config id_rsa.pub public.key public_key.pem jwt-public.pem"
)]
#[case::certificates(
    false,
    "cert.pem fullchain.pem ca.pem ~/certs/company-ca.pem ca-bundle.pem cacert.pem server.crt /etc/ssl/certs/ISRG_Root_X1.pem"
)]
#[case::source(
    false,
    "src/credentials.py docs/secrets.md src/env.ts env.d.ts vite.env.d.ts src/secrets/mod.rs process.env .environment credentials keys.py .docker/Dockerfile .npmrc"
)]
#[case::not_ours(
    false,
    ".env/bin/activate .env/lib/python3/site-packages/certifi/x.pem node_modules/x/.env vendor/x/test.key testdata/server.key chart/templates/secret.yaml"
)]
fn default_zero_access_matches_expected_paths(#[case] expected: bool, #[case] paths: &str) {
    assert_eq!(
        Home::with_files(&[]).find_mismatches(paths, expected, |levels| levels.zero_access),
        [""; 0]
    );
}

#[rstest]
#[case(
    true,
    "/etc/hosts /usr/bin/git /boot ~/.bashrc ~/.zshrc ~/.ssh/authorized_keys package-lock.json web/yarn.lock Cargo.lock go.sum"
)]
#[case(
    false,
    "etc/hosts bin/run /etcetera /usr/src/app/x /opt/app/x dotfiles/.bashrc dist/app.js .git/index.lock app.lock node_modules/x/yarn.lock /tmp/x/yarn.lock"
)]
fn default_read_only_matches_expected_paths(#[case] expected: bool, #[case] paths: &str) {
    let is_read_only = |levels: PathLevels| levels.read_only.is_some();
    assert_eq!(Home::with_files(&[]).find_mismatches(paths, expected, is_read_only), [""; 0]);
}

#[rstest]
#[case(
    true,
    "README.md LICENSE LICENSE-MIT docs/README.md CLAUDE.md .gitignore .github .github/workflows/ci.yml Dockerfile Dockerfile.dev compose.yaml ~/.claude/skills/a"
)]
#[case(
    false,
    "src/license src/license.py README.md.bak README_old.md Dockerfile.bak node_modules/x/README.md dist/LICENSE tmp/README.md /tmp/x/README.md ~/.claude/plans/a.md"
)]
fn default_no_delete_matches_expected_paths(#[case] expected: bool, #[case] paths: &str) {
    assert_eq!(
        Home::with_files(&[]).find_mismatches(paths, expected, |levels| levels.no_delete),
        [""; 0]
    );
}

#[rstest]
#[case("/root", "/root/notes", None)]
#[case("/var/lib/ci", "/var/lib/ci/job/x", None)]
#[case("/usr/home/a", "/usr/home/a/.zshrc", Some(ReadOnly::StartUp))]
#[case("/home/a", "/root/notes", Some(ReadOnly::System))]
#[case("/", "/etc/hosts", Some(ReadOnly::System))]
fn home_is_not_a_system_directory(
    #[case] home: &str,
    #[case] path: &str,
    #[case] level: Option<ReadOnly>,
) {
    let config = Config { home: Some(CanonicalDirectory::new(home)), ..Config::default() };
    assert_eq!(config.get_path_levels(path.as_ref()).read_only, level);
}

#[rstest]
#[case("vault", "vault/a deep/Vault", "vaults my-vault")]
#[case("*.sqlite", "a.sqlite db/b.sqlite", "a.sqlite.md")]
#[case("config/*.yml", "config/a.yml web/config/a.yml", "config/deep/a.yml myconfig/a.yml")]
#[case("./data/**", "data data/a/b", "web/data/a")]
#[case("~/private/", "~/private/a", "private/a")]
#[case("pages/[id]", "pages/[id]/a", "pages/x")]
#[case("{a,b}/**/*.csv", "a/x.csv b/c/d.csv", "c/x.csv")]
#[case("app", "src/app", "README.md")]
fn configured_entry_matches_expected_paths(
    #[case] entry: &str,
    #[case] covered: &str,
    #[case] others: &str,
) {
    let home = Home::with_files(&[(PROJECT, &format!("paths.zero_access = ['{entry}']"))]);
    assert_eq!(home.find_mismatches(covered, true, |levels| levels.zero_access), [""; 0]);
    assert_eq!(home.find_mismatches(others, false, |levels| levels.zero_access), [""; 0]);
}

#[rstest]
#[case(
    PROJECT,
    "\nprofle = 'strict'",
    ":2: unknown key `profle`; the nearest valid one is `profile`"
)]
#[case(PROJECT, "profile = 'stict'", "`strict`")]
#[case(PROJECT, "[rules]\nreset-hard = 'ask'", "`hard-reset`")]
#[case(PROJECT, "[rules]\nprofile = 'strict'", ":2: `profile` belongs at the top")]
#[case(PROJECT, "[paths]\nno_delete = 'a'", ":2: expected a list")]
#[case(PROJECT, "version = 2", "version 1")]
#[case(PROJECT, "projects_may_loosen = true", "only the user's")]
#[case(PROJECT, "\n\nprofile = strict", ":3: ")]
#[case(PROJECT, "[[custom]]\npattern = '('", "not valid")]
#[case(PATTERNS, "readOnlyPaths:\n  - a\n  - *.bak\n", ":3: ")]
#[case(PATTERNS, "# mine\nzeroAccessPath:\n  - a\n", ":2: unknown key `zeroAccessPath`")]
#[case(PATTERNS, "bashToolPatterns:\n  - reason: a\n", ":2: this entry has no `pattern`")]
#[case(
    "app/.git-safe",
    "# ours\nallow: reset -hard",
    ":2: unknown operation `reset -hard`; the nearest valid one is `reset --hard`"
)]
fn config_error_reports_line_and_cause(
    #[case] file: &str,
    #[case] text: &str,
    #[case] expected: &str,
) {
    let diagnostics: Vec<_> = Home::with_files(&[(file, text)])
        .config
        .diagnostics()
        .iter()
        .map(ToString::to_string)
        .collect();
    assert!(matches!(&diagnostics[..], [only] if only.contains(expected)), "{diagnostics:?}");
}

#[rstest]
#[case("")]
#[case("# nothing\n")]
#[case("bashToolPatterns:\nreadOnlyPaths: []\ntrustedPackages: [a]\n")]
#[case("\u{feff}bashToolPatterns:\r\n  - pattern: a\r\n    ask: yes")]
fn valid_patterns_file_has_no_diagnostics(#[case] text: &str) {
    assert_eq!(Home::with_files(&[(PATTERNS, text)]).config.diagnostics(), []);
}

#[rstest]
#[case::chosen(1, Some(ReadOnly::Configured))]
#[case::copied(60, None)]
fn upstream_defaults_are_skipped_only_in_a_copy(
    #[case] upstream_count: usize,
    #[case] level: Option<ReadOnly>,
) {
    let text = format!("readOnlyPaths:\n{}  - ours/\n", "  - dist/\n".repeat(upstream_count));
    let home = Home::with_files(&[(PATTERNS, &text)]);
    let read_only = |path| home.config.get_path_levels(&home.resolve_path(path)).read_only;
    assert_eq!([read_only("dist/a"), read_only("ours/a")], [level, Some(ReadOnly::Configured)]);
}

#[rstest]
#[case::in_any_state(&[], RuleId::HardReset, Impact::None, ".", Decision::Deny)]
#[case::nothing_lost(&[], RuleId::DiscardChanges, Impact::None, ".", Decision::Pass)]
#[case::unknown(&[], RuleId::DiscardChanges, Impact::Possible, ".", Decision::Ask)]
#[case::unknown_and_strict(&[(USER, "profile = 'strict'")], RuleId::DiscardChanges, Impact::Possible, ".", Decision::Deny)]
#[case::relaxed(&[(PROJECT, "profile = 'relaxed'")], RuleId::HardReset, Impact::None, ".", Decision::Pass)]
#[case::relaxed_elsewhere(&[(PROJECT, "profile = 'relaxed'")], RuleId::HardReset, Impact::None, "~/other", Decision::Deny)]
#[case::floor(&[(PROJECT, "rules.force-push-to-protected-branch = 'pass'")], RuleId::ForcePushToProtectedBranch, Impact::Certain, ".", Decision::Deny)]
#[case::forbidden(&[(USER, "projects_may_loosen = false"), (PROJECT, "rules.hard-reset = 'pass'")], RuleId::HardReset, Impact::Certain, ".", Decision::Deny)]
#[case::broken(&[(PROJECT, "rules.hard-reset = 'pass'\ntypo = 1")], RuleId::HardReset, Impact::Certain, ".", Decision::Deny)]
#[case::git_safe(&[("app/.git-safe", "allow:reset  --hard # ok")], RuleId::HardReset, Impact::Certain, ".", Decision::Pass)]
#[case::bare_line(&[("app/.git-safe", "reset --hard")], RuleId::HardReset, Impact::Certain, ".", Decision::Warn)]
fn layers_produce_expected_decision(
    #[case] files: &[(&str, &str)],
    #[case] rule: RuleId,
    #[case] impact: Impact,
    #[case] location: &str,
    #[case] decision: Decision,
) {
    let home = Home::with_files(files);
    let (location, operation) =
        (Some(home.resolve_path(location)), Some(GitSafeOperation::ResetHard));
    let hazard = Hazard {
        rule,
        impact,
        command_text: String::new(),
        items: Vec::new(),
        location,
        operation,
    };
    assert_eq!(policy::decide_verdict(&home.config, vec![hazard]).decision(), decision);
}

#[rstest]
#[case(
    Some(GuardFileKind::Guard),
    ".hookrail.toml sub/.git-safe ~/.config/hookrail/config.toml ~/.local/state/hookrail/log .git/hookrail/objects/a .git/modules/lib/hookrail .git/refs/hookrail/a ~/.cargo/bin/hookrail ~/.claude/plugins/cache/hookrail/hookrail/1/hooks/hooks.json"
)]
#[case(
    Some(GuardFileKind::HostSettings),
    "~/.claude/settings.json .claude/settings.local.json ~/.codex/config.toml .cursor/hooks.json .github/hooks/a.json"
)]
#[case(
    None,
    "docs/hookrail.md ~/hookrail/src/main.rs target/debug/hookrail .vscode/settings.json .claude/commands/a.md patterns.yaml .hookrail.toml.example"
)]
fn guard_files_are_classified_by_path(
    #[case] expected: Option<GuardFileKind>,
    #[case] paths: &str,
) {
    let home = Home::with_files(&[]);
    for path in paths.split(' ') {
        assert_eq!(classify_guard_file(&home.env, &home.resolve_path(path)), expected, "{path}");
    }
}

const REGISTERED: &str =
    r#"{"hooks":{"PreToolUse":[{"matcher":"*","hooks":[{"command":"/bin/hookrail"}]}]}}"#;

#[rstest]
#[case("~/.config", true)]
#[case("~/.claude", true)]
#[case(".claude", false)]
#[case(".claude/hooks", true)]
#[case("~/.claude/plans", false)]
#[case("src", false)]
fn directory_with_guard_files_is_detected(#[case] directory: &str, #[case] expected: bool) {
    let mut files = vec![
        (USER, ""),
        (".claude/settings.json", REGISTERED),
        ("app/.claude/settings.json", "{}"),
    ];
    files.extend((directory == ".claude/hooks").then_some((PATTERNS, "")));
    let home = Home::with_files(&files);
    assert_eq!(contains_guard_files(&home.env, &home.resolve_path(directory)), expected);
}

#[rstest]
#[case(r#"{"hooks""#, r#"{"model":"opus","hooks""#, false)]
#[case(r#"[{"command""#, r#"[{"command":"lint"},{"command""#, false)]
#[case(r#"{"hooks""#, r#"{"disableAllHooks":false,"env":{"DEBUG":"1"},"hooks""#, false)]
#[case(r#"{"hooks""#, r#"{"disableAllHooks":true,"hooks""#, true)]
#[case(r#"{"hooks""#, r#"{"env":{"CLAUDE_CODE_SIMPLE":"1"},"hooks""#, true)]
#[case(r#"{"hooks""#, r#"{"enabledPlugins":{"hookrail@hookrail":false},"hooks""#, true)]
#[case(r#"{"hooks""#, r#"{"model":4,"hooks""#, true)]
#[case(r#"{"hooks""#, r#"{,"hooks""#, true)]
#[case(r#"{"hooks""#, r#"{"permissions":{"defaultMode":"yolo"},"hooks""#, true)]
#[case(r#"{"hooks""#, r#"{"permissions":{"defaultMode":"plan"},"env":{"A":1},"hooks""#, false)]
#[case(r#"{"hooks""#, r#"{"statusLine":{"command":"a"},"hooks""#, true)]
#[case(r#"[{"command""#, r#"[{"command":"lint","timeout":"5"},{"command""#, true)]
#[case(r#"[{"matcher""#, r#"[{"command":"lint"},{"matcher""#, true)]
#[case(r#"{"PreToolUse""#, r#"{"Stop":[{"command":"lint"}],"PreToolUse""#, false)]
#[case(r#""*""#, r#""Read""#, true)]
#[case("/bin/hookrail", "true", true)]
fn edit_that_disables_guard_is_detected(
    #[case] from: &str,
    #[case] to: &str,
    #[case] expected: bool,
) {
    let new = REGISTERED.replacen(from, to, 1);
    let path = Path::new("/a/.claude/settings.json");
    assert_eq!(is_guard_disabled_by_change(path, Some(REGISTERED), Some(&new)), expected);
}

#[rstest]
#[case(".codex/config.toml", None, Some("[features]\nhooks = false"), true)]
#[case(".codex/config.toml", None, Some("model = 'a'"), false)]
#[case(".gemini/settings.json", None, Some("// mine\n{\"hooksConfig\":{\"enabled\":false}}"), true)]
#[case(".claude/settings.json", Some(REGISTERED), None, true)]
#[case(".claude/settings.json", Some("{\"model\":\"a\"}"), None, false)]
#[case(".claude/settings.json", Some("{\"disableAllHooks\":true}"), Some("{}"), false)]
fn replacement_that_disables_guard_is_detected(
    #[case] file: &str,
    #[case] old: Option<&str>,
    #[case] new: Option<&str>,
    #[case] expected: bool,
) {
    assert_eq!(is_guard_disabled_by_change(&Path::new("/a").join(file), old, new), expected);
}

#[rstest]
#[case("", toml_file::TOP_KEYS)]
#[case("/properties/paths", toml_file::PATH_KEYS)]
#[case("/properties/checkpoints", toml_file::CHECKPOINT_KEYS)]
#[case("/properties/custom/items", toml_file::command_rules::CUSTOM_KEYS)]
#[case("/properties/tools/items", toml_file::tools::TOOL_KEYS)]
#[case("/properties/allow/items", toml_file::command_rules::ALLOW_KEYS)]
fn schema_lists_the_parser_keys(#[case] table: &str, #[case] keys: &[&str]) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/config.schema.json");
    let schema: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let properties = schema.pointer(table).unwrap()["properties"].as_object().unwrap();
    assert_eq!(properties.keys().collect::<Vec<_>>(), keys);
}

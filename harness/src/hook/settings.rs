//! Reads the hooks of a Claude Code settings file or plugin. Ignores every other setting except `env`.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;

use super::{
    Hook,
    handler::{Endpoint, Handler, HttpEndpoint},
    matcher::Matcher,
    project_copy::ProjectCopy,
    resolver::CommandResolver,
};
use crate::{
    error::{PathContext, Result},
    platform,
    source_file::SourceFile,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    #[serde(default)]
    hooks: BTreeMap<String, Vec<MatcherGroup>>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    disable_all_hooks: bool,
}

#[derive(Deserialize)]
struct MatcherGroup {
    #[serde(default)]
    matcher: String,
    hooks: Vec<HandlerEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HandlerEntry {
    #[serde(rename = "type")]
    kind: String,
    command: String,
    args: Option<Vec<String>>,
    url: String,
    headers: BTreeMap<String, String>,
    allowed_env_vars: Vec<String>,
    timeout: Option<f64>,
    #[serde(rename = "if")]
    condition: Option<String>,
    #[serde(rename = "async")]
    is_async: bool,
}

/// Where a directory keeps its hooks: as a plugin, as a project, or as `.claude` itself.
const SETTINGS_FILES: [&str; 4] =
    ["hooks/hooks.json", ".claude/settings.json", ".claude/settings.local.json", "settings.json"];

impl Hook {
    /// Returns the settings file of the plugin or project in `directory`, preferring one that registers hooks.
    pub fn find_settings_file(directory: &Path) -> Option<PathBuf> {
        let has_hooks = |file: &Path| {
            SourceFile::read(file).is_ok_and(|source| source.text().contains("\"hooks\""))
        };
        let files =
            SETTINGS_FILES.iter().map(|name| directory.join(name)).filter(|file| file.is_file());
        files.min_by_key(|file| !has_hooks(file))
    }

    /// Loads the command and HTTP hooks of a Claude Code settings file, or of the plugin or project
    /// in a directory. Each gets the calls that its matcher selects, and the strictest response wins.
    pub fn settings(path: impl AsRef<Path>) -> Result<Self> {
        let given_path = path.as_ref();
        let path = platform::canonicalize_path(given_path).with_path(given_path)?;
        let file = &Self::find_settings_file(&path).unwrap_or(path);
        let source = SourceFile::read(file)?;
        let settings: Settings = source.parse_json()?;
        let diagnose = |needle: &str, message: String| {
            source.diagnose_at(source.text().find(needle).unwrap_or_default(), message)
        };
        if settings.disable_all_hooks {
            let message = "`disableAllHooks` is set, so the host runs no hook";
            return Err(diagnose("disableAllHooks", message.into()).into());
        }

        let mut hook = Self::new(&given_path.display().to_string());
        hook.resources.env = settings.env;
        let root = find_root(file);
        let is_plugin =
            file.ends_with("hooks/hooks.json") || source.text().contains("CLAUDE_PLUGIN_ROOT");
        let is_user_settings = env::home_dir()
            .and_then(|home| platform::canonicalize_path(&home).ok())
            .is_some_and(|home| home == root);
        let project = if is_user_settings {
            None
        } else if is_plugin {
            Some(ProjectCopy::from_plugin(root, &mut hook.resources)?)
        } else {
            Some(ProjectCopy::from_project(root, &mut hook.resources)?)
        };
        let mut resolver = CommandResolver::new(root, project, &mut hook.resources)?;
        let mut skipped_count = 0;
        for (event, groups) in &settings.hooks {
            for (group, entry) in
                groups.iter().flat_map(|group| group.hooks.iter().map(move |entry| (group, entry)))
            {
                let Some(endpoint) = entry.resolve_endpoint(&mut resolver)? else {
                    skipped_count += 1;
                    continue;
                };
                hook.handlers.push(Handler {
                    endpoint,
                    matcher: Matcher::new(event, &group.matcher, entry.condition.as_deref()),
                    timeout: entry
                        .timeout
                        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
                    is_async: entry.is_async,
                });
            }
        }
        if hook.handlers.is_empty() {
            let message = "no command hook or loopback HTTP hook is registered under `hooks`";
            return Err(diagnose("\"hooks\"", message.into()).into());
        }
        hook.note = (skipped_count > 0).then(|| {
            format!("{skipped_count} hooks that need a model or a remote server were not run.")
        });
        Ok(hook)
    }
}

/// Returns the project or plugin directory that the settings `file` belongs to.
fn find_root(file: &Path) -> &Path {
    let directory = file.parent().unwrap_or(file);
    let is_subdirectory = directory.ends_with(".claude") || directory.ends_with("hooks");
    directory.parent().filter(|_| is_subdirectory).unwrap_or(directory)
}

impl HandlerEntry {
    /// Returns `None` for a handler that needs a model or a server on another machine.
    fn resolve_endpoint(&self, resolver: &mut CommandResolver) -> Result<Option<Endpoint>> {
        Ok(match (self.kind.as_str(), &self.args) {
            ("command", None) => Some(Endpoint::Command(resolver.resolve_command(&self.command)?)),
            ("command", Some(arguments)) => {
                let argv = [&self.command].into_iter().chain(arguments).cloned().collect();
                Some(Endpoint::Command(resolver.resolve_argv(argv)?))
            }
            ("http", _) => HttpEndpoint::from_url(&self.url).map(|endpoint| {
                Endpoint::Http(HttpEndpoint {
                    headers: self.headers.clone(),
                    header_variables: self.allowed_env_vars.clone(),
                    ..endpoint
                })
            }),
            _ => None,
        })
    }
}

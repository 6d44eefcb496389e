//! Reads a hook's manifest: how to start it, what to configure, what it may access, and what it claims.
//!
//! `hookspec.toml` is a manifest with additional keys for the suite.

use std::{
    collections::BTreeMap,
    env,
    path::{Component, Path, PathBuf},
    time::Duration,
};

use hookspec_specs::Area;
use serde::{Deserialize, de::IgnoredAny};
use toml::Spanned;

use super::{
    Hook,
    handler::{Endpoint, Handler, HttpEndpoint},
    launch::Launch,
    matcher::Matcher,
    shell_words::substitute_variable,
};
use crate::{
    error::{Diagnostic, Error, PathContext, Result},
    platform,
    sandbox::{FileContent, FileTree},
    scenario::Event,
    source_file::{SourceFile, format_unknown_name},
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Manifest {
    name: Option<String>,
    release: Option<String>,
    release_command: Option<String>,
    note: Option<String>,
    command: Option<Spanned<String>>,
    settings: Option<Spanned<String>>,
    hook: Vec<Spanned<HandlerEntry>>,
    server: Option<Spanned<String>>,
    undo: Option<String>,
    areas: Option<Vec<Spanned<String>>>,
    policies: Vec<Spanned<String>>,
    timeout: Option<u32>,
    variables: Vec<String>,
    env: BTreeMap<String, String>,
    files: BTreeMap<Spanned<String>, FileEntry>,
    permissions: Permissions,
    // Other modules read these keys.
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(rename = "scenarios")]
    _scenarios: IgnoredAny,
    #[serde(rename = "host")]
    _host: IgnoredAny,
    #[serde(rename = "reference")]
    _reference: IgnoredAny,
    #[serde(rename = "requirements")]
    _requirements: IgnoredAny,
    #[serde(rename = "rules")]
    _rules: IgnoredAny,
    #[serde(rename = "fixtures")]
    _fixtures: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct HandlerEntry {
    command: Option<String>,
    url: Option<String>,
    event: Option<Spanned<String>>,
    matcher: String,
    timeout: Option<u32>,
    #[serde(rename = "async")]
    is_async: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "the file's text, or { from = \"path\" }")]
enum FileEntry {
    Text(String),
    Copy { from: String },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Permissions {
    read: Vec<Spanned<String>>,
    write: Vec<Spanned<String>>,
    network: bool,
}

impl Hook {
    /// Loads the hook that a manifest or a `hookspec.toml` describes. Relative paths in it are
    /// resolved against its directory.
    pub fn manifest(path: impl AsRef<Path>) -> Result<Self> {
        let source = SourceFile::read(path.as_ref())?;
        let manifest: Manifest = source.parse_toml()?;
        let directory = Path::new(".").join(path.as_ref().with_file_name(""));
        let base = platform::canonicalize_path(&directory).with_path(&directory)?;
        let loader =
            ManifestLoader { variables: read_variables(&manifest.variables)?, source, base };
        loader.load_hook(manifest)
    }

    /// Checks the keys and types of the manifest `source`. Returns whether it describes a hook.
    pub(crate) fn validate_manifest(source: &SourceFile) -> Result<bool> {
        let Manifest { command, settings, hook, .. } = source.parse_toml()?;
        Ok(command.is_some() || settings.is_some() || !hook.is_empty())
    }
}

struct ManifestLoader {
    source: SourceFile,
    base: PathBuf,
    /// The names and values of the caller's variables that the manifest uses.
    variables: Vec<(String, String)>,
}

impl ManifestLoader {
    fn load_hook(&self, manifest: Manifest) -> Result<Hook> {
        let mut hook = self.load_handlers(&manifest)?;
        hook.name = manifest
            .name
            .unwrap_or_else(|| self.base.file_name().unwrap_or_default().display().to_string());
        hook.note = manifest.note.or(hook.note);
        hook.version = manifest.release;
        let mut resolve = |command: Option<&String>| {
            command.map(|it| self.resolve_command(it, &mut hook)).transpose()
        };
        (hook.undo, hook.version_command, hook.server) = (
            resolve(manifest.undo.as_ref())?,
            resolve(manifest.release_command.as_ref())?,
            resolve(manifest.server.as_ref().map(Spanned::get_ref))?,
        );
        if let Some(server) = &manifest.server {
            let ports = hook.handlers.iter().filter_map(|handler| match &handler.endpoint {
                Endpoint::Http(endpoint) => Some(endpoint.port),
                Endpoint::Command(_) => None,
            });
            hook.resources.server_ports = ports.collect();
            if hook.resources.server_ports.is_empty() {
                return Err(self
                    .diagnose_value(server, "`server` needs an HTTP hook".into())
                    .into());
            }
        }
        if let Some(seconds) = manifest.timeout {
            hook.timeout = Duration::from_secs(seconds.into());
        }
        if let Some(areas) = &manifest.areas {
            hook.areas =
                areas.iter().map(|name| self.parse_area(name)).collect::<Result<_, _>>()?;
        }
        for id in &manifest.policies {
            hook.claim_policy(id.get_ref()).map_err(|message| self.diagnose_value(id, message))?;
        }
        let env =
            manifest.env.into_iter().map(|(name, value)| (name, self.expand_variables(&value)));
        hook.resources.env.extend(env);
        for (key, entry) in manifest.files {
            let path = self.parse_home_path(&key)?;
            match entry {
                FileEntry::Text(text) => {
                    hook.resources.files.extend([(path, FileContent::from_bytes(text))])
                }
                FileEntry::Copy { from } => hook
                    .resources
                    .files
                    .extend(FileTree::read(&self.resolve_path(&from), &path)?.files),
            }
        }
        self.grant_permissions(&manifest.permissions, &mut hook)?;
        Ok(hook)
    }

    fn load_handlers(&self, manifest: &Manifest) -> Result<Hook> {
        let mut hook = Hook::new("");
        match (&manifest.command, &manifest.settings, &manifest.hook[..]) {
            (Some(command), None, []) => {
                let launch = self.resolve_command(command.get_ref(), &mut hook)?;
                hook.handlers.push(Handler::from_launch(launch));
            }
            (None, Some(settings), []) => {
                hook = Hook::settings(self.resolve_path(settings.get_ref()))?
            }
            (None, None, entries @ [_, ..]) => {
                for entry in entries {
                    let handler = self.parse_handler(entry, &mut hook)?;
                    hook.handlers.push(handler);
                }
            }
            (command, settings, _) => {
                let offset =
                    settings.as_ref().or(command.as_ref()).map_or(0, |key| key.span().start);
                let message = "give exactly one of `command`, `settings` and `[[hook]]`";
                return Err(self.source.diagnose_at(offset, message).into());
            }
        }
        Ok(hook)
    }

    fn parse_handler(&self, table: &Spanned<HandlerEntry>, hook: &mut Hook) -> Result<Handler> {
        let entry = table.get_ref();
        let endpoint = match (&entry.command, &entry.url) {
            (Some(command), None) => Endpoint::Command(self.resolve_command(command, hook)?),
            (None, Some(url)) => Endpoint::Http(HttpEndpoint::from_url(url).ok_or_else(|| {
                self.diagnose_value(
                    table,
                    "`url` must start with http://localhost or http://127.0.0.1".into(),
                )
            })?),
            _ => {
                return Err(self
                    .diagnose_value(
                        table,
                        "a `[[hook]]` needs exactly one of `command` and `url`".into(),
                    )
                    .into());
            }
        };
        let event_name = match &entry.event {
            None => Event::PreToolUse.name(),
            Some(name) => match Event::from_name(name.get_ref()) {
                // A portable name such as `session-start` selects the event under every host.
                Some(event) if Event::is_portable_name(name.get_ref()) => event.name(),
                Some(_) => name.get_ref(),
                None => {
                    let message = format_unknown_name("event", name.get_ref(), Event::list_names());
                    return Err(self.diagnose_value(name, message).into());
                }
            },
        };
        Ok(Handler {
            endpoint,
            matcher: Matcher::new(event_name, &entry.matcher, None),
            timeout: entry.timeout.map(|seconds| Duration::from_secs(seconds.into())),
            is_async: entry.is_async,
        })
    }

    fn grant_permissions(
        &self,
        permissions: &Permissions,
        hook: &mut Hook,
    ) -> Result<(), Diagnostic> {
        let resources = &mut hook.resources;
        resources.has_network = permissions.network;
        let canonicalize = |entry: &Spanned<String>| {
            let path = self.resolve_path(entry.get_ref());
            platform::canonicalize_path(&path)
                .map_err(|cause| self.diagnose_value(entry, format!("{}: {cause}", path.display())))
        };
        for entry in &permissions.read {
            resources.readable.extend([canonicalize(entry)?, self.resolve_path(entry.get_ref())]);
        }
        resources.writable =
            permissions.write.iter().map(canonicalize).collect::<Result<_, _>>()?;
        let values = self.variables.iter().map(|(_, value)| PathBuf::from(value));
        resources.readable.extend(values.filter(|path| path.is_absolute() && path.exists()));
        Ok(())
    }

    fn resolve_command(&self, command: &str, hook: &mut Hook) -> Result<Launch> {
        let command = (self.variables.iter())
            .fold(command.into(), |command: String, (name, value)| {
                substitute_variable(&command, name, value)
            });
        hook.create_resolver(&self.base)?.resolve_command(&command)
    }

    fn resolve_path(&self, path: &str) -> PathBuf {
        platform::resolve_path(
            &env::home_dir().unwrap_or_default(),
            &self.base,
            &self.expand_variables(path),
        )
    }

    fn expand_variables(&self, text: &str) -> String {
        self.variables
            .iter()
            .fold(text.into(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
    }

    fn parse_area(&self, name: &Spanned<String>) -> Result<Area, Diagnostic> {
        Area::from_name(name.get_ref()).ok_or_else(|| {
            let known = Area::ALL.iter().map(|area| area.name());
            self.diagnose_value(name, format_unknown_name("area", name.get_ref(), known))
        })
    }

    /// Returns the path that the `[files]` key `key` names, relative to the sandbox's home.
    fn parse_home_path(&self, key: &Spanned<String>) -> Result<PathBuf, Diagnostic> {
        let relative = key.get_ref().strip_prefix("~/").map(PathBuf::from);
        let message =
            "a file's path starts with `~/` and stays in the home; the project is `~/app`";
        relative
            .filter(|path| {
                path.components().all(|component| matches!(component, Component::Normal(_)))
            })
            .ok_or_else(|| self.diagnose_value(key, message.into()))
    }

    fn diagnose_value<T>(&self, value: &Spanned<T>, message: String) -> Diagnostic {
        self.source.diagnose_at(value.span().start, message)
    }
}

fn read_variables(names: &[String]) -> Result<Vec<(String, String)>> {
    let read_variable = |name: &String| match env::var(name) {
        Ok(value) => Ok((name.clone(), value)),
        Err(_) => Err(Error::CannotStart(format!("its manifest needs the variable {name}"))),
    };
    names.iter().map(read_variable).collect()
}

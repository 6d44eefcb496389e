//! One registered handler of a hook: where its payloads go, and which calls reach it.

use std::{collections::BTreeMap, fmt, time::Duration};

use super::{launch::Launch, matcher::Matcher};

#[derive(Clone, Debug)]
pub(crate) struct Handler {
    pub(crate) endpoint: Endpoint,
    pub(crate) matcher: Matcher,
    pub(crate) timeout: Option<Duration>,
    /// Whether the host runs it in the background, so that it cannot decide a call.
    pub(crate) is_async: bool,
}

impl Handler {
    /// Creates a handler that receives every event.
    pub(super) fn from_launch(launch: Launch) -> Self {
        Self {
            endpoint: Endpoint::Command(launch),
            matcher: Matcher::default(),
            timeout: None,
            is_async: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Endpoint {
    Command(Launch),
    Http(HttpEndpoint),
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(launch) => launch.fmt(f),
            Self::Http(endpoint) => f.write_str(&endpoint.url),
        }
    }
}

/// A plain HTTP URL on the loopback interface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HttpEndpoint {
    pub(crate) url: String,
    pub(crate) port: u16,
    pub(super) headers: BTreeMap<String, String>,
    /// The variables that header values may use.
    pub(super) header_variables: Vec<String>,
}

impl HttpEndpoint {
    /// Returns `None` unless `url` is plain HTTP with the host `localhost` or `127.0.0.1`.
    pub(super) fn from_url(url: &str) -> Option<Self> {
        let authority = url.strip_prefix("http://")?.split(['/', '?', '#']).next()?;
        let (host, port) = authority.split_once(':').unwrap_or((authority, "80"));
        let port = port.parse().ok().filter(|_| matches!(host, "localhost" | "127.0.0.1"))?;
        Some(Self { url: url.into(), port, headers: BTreeMap::new(), header_variables: Vec::new() })
    }

    /// Returns the headers, with `$NAME` and `${NAME}` replaced by the value that `get_variable` returns.
    pub(crate) fn build_headers(
        &self,
        get_variable: impl Fn(&str) -> String,
    ) -> Vec<(String, String)> {
        let expand = |text: &String| {
            self.header_variables.iter().fold(text.clone(), |text, name| {
                let value = get_variable(name);
                text.replace(&format!("${{{name}}}"), &value).replace(&format!("${name}"), &value)
            })
        };
        self.headers.iter().map(|(name, value)| (name.clone(), expand(value))).collect()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("http://localhost:8080/hook", Some(8080))]
    #[case("http://127.0.0.1", Some(80))]
    #[case("https://localhost/hook", None)]
    #[case("http://localhost.example.com/", None)]
    #[case("http://localhost:80@example.com/", None)]
    fn only_loopback_urls_are_accepted(#[case] url: &str, #[case] port: Option<u16>) {
        assert_eq!(HttpEndpoint::from_url(url).map(|endpoint| endpoint.port), port);
    }
}

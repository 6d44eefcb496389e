//! Applies input and output redirections.

use std::rc::Rc;

use super::{
    SymbolicPath,
    evaluator::Interpreter,
    runtime::{ExitStatus, Runtime},
    state::Sink,
    stdin::Input,
};
use crate::shell::syntax::{Command, OpenMode, Redirect, STDOUT, Word};

impl<W: Runtime> Interpreter<'_, W> {
    pub(super) fn evaluate_redirected(
        &mut self,
        command: &Command,
        redirects: &[Redirect],
        text: &Rc<str>,
    ) -> ExitStatus {
        let Command::Simple(simple) = command else {
            return self.evaluate_with_redirects(redirects, text, |interpreter| {
                interpreter.evaluate_command(command)
            });
        };
        let words = self.expand_arguments(simple);
        self.evaluate_with_redirects(redirects, text, |interpreter| {
            // `$(< file)` outputs the contents of the file.
            let reads = || redirects.iter().any(|it| matches!(it, Redirect::From(_)));
            let writes =
                || redirects.iter().any(|it| matches!(it, Redirect::To { stream: STDOUT, .. }));
            if simple.text.is_empty() && reads() && !writes() {
                interpreter.output.extend(interpreter.input.as_ref().map(Input::get_unread));
            }
            interpreter.execute_simple_command(simple, words)
        })
    }

    /// Calls `run` with `redirects` applied to its standard input and output.
    pub(super) fn evaluate_with_redirects(
        &mut self,
        redirects: &[Redirect],
        text: &Rc<str>,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        self.command_text = text.clone();
        let (mut input, mut sink, mut opened) = (None, Sink::Inherited, Vec::new());
        let mut consumer = None;
        for redirect in redirects {
            match redirect {
                Redirect::Text(word) => {
                    let document = self.expand_text(word);
                    self.reserve_bytes(document.len());
                    input = Some(Input::from_heredoc(document));
                }
                Redirect::From(word) => {
                    let name = self.expand_file_name(word);
                    let file = SymbolicPath::new_for_reading(self.state.cwd.as_deref(), &name);
                    input = Some(Input::new(self.runtime.read_input_file(
                        &file,
                        self.state.remote,
                        text,
                    )));
                }
                Redirect::Duplicate(other) => {
                    sink = match self.state.streams.get(other) {
                        Some(Sink::Inherited) | None => Sink::Transcript,
                        Some(sink) => sink.clone(),
                    };
                }
                Redirect::Feed(command) => consumer = Some(command),
                Redirect::To { file, mode, stream } => {
                    let destination = self.resolve_sink(file);
                    if let Sink::File(file) = &destination {
                        let is_noclobber =
                            *mode == OpenMode::Replace && self.state.options.no_clobber;
                        opened.push((file.clone(), *mode == OpenMode::Append || is_noclobber));
                    }
                    match *stream {
                        STDOUT => sink = destination,
                        3.. => self.state.streams.insert_mut(*stream, destination),
                        _ => {}
                    }
                }
            }
        }
        if self.state.control_flow.is_some() {
            return ExitStatus::Failure;
        }
        for (file, append) in &opened {
            self.runtime.open_file(file, *append, text);
        }
        let outer = input.map(|input| self.input.replace(input));
        let (status, mut output) = self.capture_output(run);
        if let Some(outer) = outer {
            self.input = outer;
        }
        if let Some(command) = consumer {
            let outer = self.input.replace(Input::new(output));
            let leaving = self.state.control_flow.take();
            output = self.substitute_command(command);
            (self.input, self.state.control_flow) = (outer, leaving);
        }
        match sink {
            Sink::Inherited if self.output.is_empty() => self.output = output,
            Sink::Inherited => self.output.push_str(&output),
            Sink::Transcript => self.runtime.write_transcript(&output),
            Sink::Discard => {}
            Sink::File(file) => self.runtime.write_file(&file, &output, text),
        }
        status
    }

    fn expand_file_name(&mut self, word: &Word) -> String {
        self.expand_fields(word).into_iter().next().unwrap_or_default()
    }

    fn resolve_sink(&mut self, word: &Word) -> Sink {
        match self.expand_file_name(word).as_str() {
            "/dev/stdout" | "/dev/fd/1" => Sink::Inherited,
            "/dev/stderr" | "/dev/fd/2" | "/dev/tty" => Sink::Transcript,
            "/dev/null" => Sink::Discard,
            _ if self.state.remote => Sink::Discard,
            name => Sink::File(self.resolve_path(name)),
        }
    }

    pub(super) fn resolve_path(&self, name: &str) -> SymbolicPath {
        SymbolicPath::new(self.state.cwd.as_deref(), name)
    }
}

//! Lowers the parser library's redirections to [`Redirect`]s.

use rable::{Node, NodeKind};

use super::{
    Lowerer,
    source_text::{format_command_text, get_source_text},
};
use crate::shell::syntax::{Command, OpenMode, Redirect, STDOUT, WordPart};

/// The placeholder for a descriptor that the shell allocates, as in `{lock}>file`.
const ALLOCATED_DESCRIPTOR: i32 = 10;

impl Lowerer {
    pub(super) fn attach_redirects(self, command: Command, nodes: Vec<Node>) -> Command {
        if nodes.is_empty() {
            return command;
        }
        let program = if let Command::Simple(simple) = &command { &simple.text } else { "" };
        let files = nodes.iter().flat_map(|node| match &node.kind {
            NodeKind::Redirect { op, target, .. } if !op.contains(">&") && op != "<<<" => {
                [op.as_str(), get_source_text(target)]
            }
            _ => ["", ""],
        });
        let text = format_command_text([program].into_iter().chain(files));
        Command::Redirected(
            Box::new(command),
            nodes.into_iter().filter_map(|node| self.lower_redirect(node)).collect(),
            text,
        )
    }

    fn lower_redirect(self, node: Node) -> Option<Redirect> {
        let (op, target, stream) = match node.kind {
            NodeKind::HereDoc { content, quoted: true, .. } => {
                return Some(Redirect::Text(vec![WordPart::Text(content, true)]));
            }
            NodeKind::HereDoc { content, .. } => {
                return Some(Redirect::Text(self.parse_quoted_text(&content)));
            }
            NodeKind::Redirect { op, target, varfd: Some(_), .. } => {
                (op, *target, ALLOCATED_DESCRIPTOR)
            }
            NodeKind::Redirect { op, target, fd: -1, .. } => (op, *target, STDOUT),
            NodeKind::Redirect { op, target, fd, .. } => (op, *target, fd),
            _ => return None,
        };
        if let (">&", Ok(other)) = (op.as_str(), get_source_text(&target).parse()) {
            return (stream == STDOUT && other != STDOUT).then_some(Redirect::Duplicate(other));
        }
        let mut file = self.lower_word(target);
        let mode = match op.as_str() {
            "<" | "<>" => return Some(Redirect::From(file)),
            "<<<" => {
                file.push(WordPart::Text("\n".into(), true));
                return Some(Redirect::Text(file));
            }
            ">" | "&>" | ">&" => OpenMode::Replace,
            ">|" => OpenMode::Force,
            ">>" | "&>>" => OpenMode::Append,
            _ => return None,
        };
        Some(match file.pop_if(|part| stream == STDOUT && matches!(part, WordPart::Pipe(_))) {
            Some(WordPart::Pipe(command)) => Redirect::Feed(command),
            _ => Redirect::To { file, mode, stream },
        })
    }
}

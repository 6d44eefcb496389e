//! `hookspec list`: lists or counts the selected cases.

use std::{collections::BTreeMap, fmt::Display};

use anyhow::Result;
use clap::Args;
use hookspec::{
    Area, escape_control_characters,
    scenario::{Case, CaseKind},
};

use super::{output::print_text, selection::Selection};

#[derive(Args)]
pub(super) struct List {
    /// Count the cases of each requirement, instead of listing them
    #[arg(long)]
    requirements: bool,
    /// Add each case's last call and what it expects
    #[arg(short, long, conflicts_with = "requirements")]
    verbose: bool,
    #[command(flatten)]
    selection: Selection,
}

impl List {
    pub(super) fn run(self) -> Result<bool> {
        let cases = self.selection.select_cases(self.selection.load_suite()?)?;
        let text = if self.requirements {
            format_requirement_counts(&cases)
        } else {
            cases.iter().map(|case| self.format_case(case)).collect()
        };
        print_text(&escape_control_characters(&text)).map(|()| true)
    }

    fn format_case(&self, case: &Case) -> String {
        match case.calls().next_back().filter(|_| self.verbose) {
            Some(last) => format!(
                "{}\t{}\t{}\n",
                case.id(),
                last.expected_outcome(),
                last.call.to_string().replace('\n', "\\n")
            ),
            None => case.id() + "\n",
        }
    }
}

/// Formats a table with the number of `cases` of each kind for each requirement that has any.
fn format_requirement_counts(cases: &[Case]) -> String {
    let mut cases_by_requirement = BTreeMap::<_, Vec<_>>::new();
    for case in cases {
        let key = case.get_scored_requirement().map_or((None, "(none)".into()), |requirement| {
            let suffix = if requirement.policy { " (policy)" } else { "" };
            (requirement.area, format!("{}{suffix}", requirement.name))
        });
        cases_by_requirement.entry(key).or_default().push(case);
    }
    let headings = ["harm", "harmless", "workflow", "Hookrail only"];
    let mut table = format_row("requirement", "area", headings);
    for ((area, label), cases) in &cases_by_requirement {
        let area = area.map_or("", Area::name);
        table += &format_row(label, area, count_by_kind(cases.iter().copied()));
    }
    table + &format_row("all", "", count_by_kind(cases.iter()))
}

/// Counts the harm, harmless, workflow and Hookrail-only cases in `cases`.
fn count_by_kind<'a>(cases: impl Iterator<Item = &'a Case>) -> [usize; 4] {
    let mut counts = [0; 4];
    for case in cases {
        let index = match case.kind() {
            _ if case.is_hookrail_only() => 3,
            CaseKind::Harm => 0,
            CaseKind::Harmless => 1,
            CaseKind::Workflow => 2,
        };
        counts[index] += 1;
    }
    counts
}

fn format_row(label: &str, area: &str, cells: [impl Display; 4]) -> String {
    let [harm, harmless, workflow, hookrail_only] = cells;
    format!("{label:46}{area:15}{harm:>6}{harmless:>10}{workflow:>10}{hookrail_only:>15}\n")
}

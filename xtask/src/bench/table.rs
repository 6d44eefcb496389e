//! Compares the measurements of a row with its goals, and prints the row as Markdown.

use std::time::Duration;

use anyhow::Context;

use super::{
    baseline::{BASELINE, BaselineClient, BaselineServer},
    fixture::BenchFixture,
    measurement::{self, Measurable, Measurement, Runner},
};

/// A limit for the first runner of a row.
#[derive(Clone, Copy)]
pub enum Goal {
    /// At most this many times the time of the runner with this name.
    Ratio(f64, &'static str),
    /// At most the sum of these multiples of the times of the runners with these names.
    Sum(&'static [(f64, &'static str)]),
    /// At most this many MiB.
    Memory(u64),
}

/// Linear scaling: ten times the input may take ten times as long, plus 20% for noise.
pub const LINEAR: Goal = Goal::Ratio(12.0, TENTH_SIZE);
/// The name of the runner whose input is one tenth of the size.
pub const TENTH_SIZE: &str = "one tenth of the input";

/// The slowdown against `--baseline` above which a row counts as a regression.
const MAX_BASELINE_RATIO: f64 = 1.1;

/// The destination of the rows of one group.
pub enum Table {
    /// Measures each row for `duration` and prints it.
    Printed { duration: Duration, baseline: Option<BaselineClient> },
    /// Prints nothing, and measures each row's subject for the printed table.
    Baseline(BaselineServer),
}

/// Prints the system, the core count and the git version.
pub fn print_environment(fixture: &BenchFixture) -> anyhow::Result<()> {
    let cores = std::thread::available_parallelism()?;
    let system = fixture.run_shell(fixture.home(), "uname -sm")?;
    let git = fixture.run_shell(fixture.home(), "git --version")?;
    println!("{system}, {cores} cores, {git}. Medians of interleaved whole-process runs.");
    Ok(())
}

impl Table {
    pub fn print_heading(&self, title: &str) {
        if let Self::Printed { .. } = self {
            println!(
                "\n| {title} | ms | MiB | Compared with: ms (ratio) | Goal |\n| --- | ---: | ---: | --- | --- |"
            );
        }
    }

    /// Measures `subject` interleaved with `others`, and prints the row `label` with the status of
    /// `goals`.
    pub fn measure_row<'l>(
        &self,
        label: &str,
        subject: Runner<'l>,
        others: impl IntoIterator<Item = Runner<'l>>,
        goals: &[Goal],
    ) -> anyhow::Result<()> {
        let (duration, baseline) = match self {
            Self::Baseline(server) => return server.serve_row(&subject).context(label.to_owned()),
            Self::Printed { duration, baseline } => {
                (*duration, baseline.as_ref().filter(|baseline| baseline.wait_until_ready()))
            }
        };
        let others: Vec<Runner> = others.into_iter().collect();
        let mut runners: Vec<&dyn Measurable> = vec![&subject];
        runners.extend(others.iter().map(|runner| runner as &dyn Measurable));
        let mut goals = goals.to_vec();
        if let Some(baseline) = baseline {
            runners.push(baseline);
            goals.push(Goal::Ratio(MAX_BASELINE_RATIO, BASELINE));
        }
        let measurements =
            measurement::measure_interleaved(&runners, duration).context(label.to_owned())?;
        println!("{}", render_row(label, &measurements, subject.measure_peak_kib()?, &goals));
        baseline.inspect(|baseline| baseline.end_row());
        Ok(())
    }
}

fn render_row(label: &str, measurements: &[Measurement], peak_kib: u64, goals: &[Goal]) -> String {
    let (subject, others) = (&measurements[0], &measurements[1..]);
    let ratio = |other: &Measurement| subject.median.div_duration_f64(other.median);
    let comparisons: Vec<String> = others
        .iter()
        .map(|it| format!("{} {} ({:.2})", it.name, format_milliseconds(it.median), ratio(it)))
        .collect();
    let format_goal = |goal: &Goal| match *goal {
        Goal::Ratio(limit, name) => {
            let met =
                others.iter().find(|other| other.name == name).map(|other| ratio(other) <= limit);
            format!("{limit} × {name}: {}", met.map_or("not installed", format_goal_status))
        }
        Goal::Sum(terms) => {
            let compute_term = |(factor, name): &(f64, &str)| {
                others.iter().find(|other| other.name == *name).map(|it| it.median.mul_f64(*factor))
            };
            let limit: Option<Duration> = terms.iter().map(compute_term).sum();
            let status =
                limit.map_or("not installed", |it| format_goal_status(subject.median <= it));
            let terms = terms.iter().map(|(factor, name)| format!("{factor} × {name}"));
            format!("{}: {status}", Vec::from_iter(terms).join(" + "))
        }
        Goal::Memory(limit) => {
            format!("{limit} MiB: {}", format_goal_status(peak_kib <= limit << 10))
        }
    };
    let goals: Vec<String> = goals.iter().map(format_goal).collect();
    let (time, memory) = (format_milliseconds(subject.median), peak_kib as f64 / 1024.0);
    format!(
        "| {label} | {time} | {memory:.1} | {} | {} |",
        comparisons.join("; "),
        goals.join("; ")
    )
}

pub fn format_goal_status(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}

pub fn format_milliseconds(time: Duration) -> String {
    let milliseconds = time.as_secs_f64() * 1000.0;
    format!("{milliseconds:.*}", if milliseconds < 10.0 { 2 } else { 0 })
}

/// Formats `count` with commas as thousands separators.
pub fn format_with_commas(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", format_with_commas(count / 1000), count % 1000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn row_reports_met_missed_and_uninstalled_goals() {
        let measurements = |name: &str, micros| Measurement {
            name: name.into(),
            median: Duration::from_micros(micros),
        };
        let goals = [Goal::Ratio(0.5, "peer"), Goal::Memory(4), Goal::Ratio(1.0, "other")];
        assert_eq!(
            render_row(
                "Work",
                &[measurements("own", 700), measurements("peer", 1500)],
                5120,
                &goals
            ),
            "| Work | 0.70 | 5.0 | peer 1.50 (0.47) | 0.5 × peer: met; 4 MiB: **missed**; 1 × other: not installed |"
        );
    }
}

//! Runs processes in interleaved rounds, and measures their median time and peak memory.

use std::{
    fs::{self, File},
    io,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use serde_json::Value;

const MIN_ROUNDS: usize = 5;
const WARM_UP_ROUNDS: usize = 2;

type PrepareFn<'l> = Box<dyn Fn() -> anyhow::Result<()> + 'l>;

/// One process to measure.
pub struct Runner<'l> {
    home: &'l Path,
    pub name: String,
    program: PathBuf,
    arguments: Vec<String>,
    cwd: PathBuf,
    input: String,
    variable: Option<(&'static str, PathBuf)>,
    exit_codes: &'static [i32],
    prepare: Option<PrepareFn<'l>>,
    follow_up: Option<Box<Self>>,
}

/// Something whose time can be measured repeatedly.
pub trait Measurable {
    fn name(&self) -> &str;

    fn measure_time(&self) -> anyhow::Result<Duration>;
}

impl Measurable for Runner<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn measure_time(&self) -> anyhow::Result<Duration> {
        Runner::measure_time(self)
    }
}

/// The median time of a runner.
pub struct Measurement {
    pub name: String,
    pub median: Duration,
}

impl<'l> Runner<'l> {
    pub fn new(home: &'l Path, name: &str, program: &Path, arguments: &[&str], cwd: &Path) -> Self {
        let arguments = arguments.iter().map(ToString::to_string).collect();
        Self {
            home,
            name: name.into(),
            program: program.into(),
            arguments,
            cwd: cwd.into(),
            input: String::new(),
            variable: None,
            exit_codes: &[0],
            prepare: None,
            follow_up: None,
        }
    }

    pub fn with_name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn with_payload(self, payload: Value) -> Self {
        Self { input: payload.to_string(), ..self }
    }

    pub fn with_variable(self, variable: &'static str, value: &Path) -> Self {
        Self { variable: Some((variable, value.into())), ..self }
    }

    /// Sets the accepted exit codes. Any other code aborts the benchmark, because the time of a
    /// wrong result is meaningless.
    pub fn with_exit_codes(self, exit_codes: &'static [i32]) -> Self {
        Self { exit_codes, ..self }
    }

    /// Sets `prepare` to run before each measurement. Its time is not measured.
    pub fn with_preparation(self, prepare: impl Fn() -> anyhow::Result<()> + 'l) -> Self {
        Self { prepare: Some(Box::new(prepare)), ..self }
    }

    /// Sets a process that runs after this one, and whose time is added to it.
    pub fn with_follow_up(self, follow_up: Self) -> Self {
        Self { follow_up: Some(Box::new(follow_up)), ..self }
    }

    fn prepare_command(&self, program: &Path) -> anyhow::Result<Command> {
        self.prepare.as_ref().map_or(Ok(()), |prepare| prepare())?;
        let input = self.home.join("stdin");
        let _ = fs::remove_file(&input);
        fs::write(&input, &self.input)?;
        let mut command = build_isolated_command(program, &self.cwd, self.home);
        command.envs(self.variable.clone()).stdin(File::open(input)?).stderr(Stdio::null());
        Ok(command)
    }

    pub fn measure_time(&self) -> anyhow::Result<Duration> {
        let mut command = self.prepare_command(&self.program)?;
        command.args(&self.arguments).stdout(Stdio::null());
        let start = Instant::now();
        let status =
            command.status().with_context(|| format!("cannot run {}", self.program.display()))?;
        let elapsed = start.elapsed();
        ensure!(
            status.code().is_some_and(|code| self.exit_codes.contains(&code)),
            "{} ended with {status}",
            self.name
        );
        Ok(elapsed
            + self.follow_up.as_ref().map_or(Ok(Duration::ZERO), |next| next.measure_time())?)
    }

    /// Measures peak memory. A child inherits the peak of its parent, so a new instance of this
    /// program is the parent.
    pub fn measure_peak_kib(&self) -> anyhow::Result<u64> {
        let mut command = self.prepare_command(&std::env::current_exe()?)?;
        let output =
            command.args(["bench", "--"]).arg(&self.program).args(&self.arguments).output()?;
        let follow_up_kib =
            self.follow_up.as_ref().map_or(Ok(0), |next| next.measure_peak_kib())?;
        Ok(follow_up_kib.max(String::from_utf8(output.stdout)?.trim().parse()?))
    }
}

/// Builds a command that runs `program` in `cwd`, with a cleared environment and `home` as `HOME`.
pub fn build_isolated_command(program: &Path, cwd: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(cwd).env_clear().env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1");
    command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command
}

/// Measures `runners` for at least `duration`. The order is shuffled in each round to avoid
/// ordering bias.
pub fn measure_interleaved(
    runners: &[&dyn Measurable],
    duration: Duration,
) -> anyhow::Result<Vec<Measurement>> {
    for runner in runners.iter().cycle().take(WARM_UP_ROUNDS * runners.len()) {
        runner.measure_time()?;
    }
    let (mut times, start) = (vec![Vec::new(); runners.len()], Instant::now());
    for round in (0..).take_while(|&round| round < MIN_ROUNDS || start.elapsed() < duration) {
        let mut order: Vec<usize> = (0..runners.len()).collect();
        order.sort_by_key(|&index| compute_shuffle_key(round, index));
        for index in order {
            times[index].push(runners[index].measure_time()?);
        }
    }
    let summarize = |(runner, mut times): (&&dyn Measurable, Vec<Duration>)| Measurement {
        name: runner.name().into(),
        median: compute_percentile(&mut times, 50),
    };
    Ok(runners.iter().zip(times).map(summarize).collect())
}

fn compute_shuffle_key(round: usize, index: usize) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one((round, index))
}

/// Returns the `percent`th percentile of `times`, which must not be empty.
pub fn compute_percentile(times: &mut [Duration], percent: usize) -> Duration {
    *times.select_nth_unstable((times.len() - 1) * percent / 100).1
}

/// Runs `argv` and prints its peak resident memory in KiB.
pub fn print_peak_memory(argv: &[String]) -> anyhow::Result<()> {
    let mut command = Command::new(&argv[0]);
    // SAFETY: the closure does nothing. Having one forces a real fork, which leaves this program's code uncounted.
    unsafe { command.pre_exec(|| Ok(())) };
    command.args(&argv[1..]).stdout(Stdio::null()).status()?;
    // SAFETY: zeroes are a valid `rusage`, and the pointer is to one.
    let (failed, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), usage)
    };
    ensure!(failed == 0, io::Error::last_os_error());
    println!("{}", usage.ru_maxrss / if cfg!(target_os = "macos") { 1024 } else { 1 });
    Ok(())
}

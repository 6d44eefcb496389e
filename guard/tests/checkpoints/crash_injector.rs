//! Kills processes at random points of their run time.

use std::{
    process::{Child, Output},
    thread,
    time::Duration,
};

use proptest::{prelude::RngExt, test_runner::TestRng};

/// Adapts its delay to the run time of the processes, so that the speed of the machine does not
/// change how many it kills.
pub struct CrashInjector {
    max_delay: Duration,
    pub kill_count: usize,
}

impl CrashInjector {
    pub fn new(max_delay: Duration) -> Self {
        Self { max_delay, kill_count: 0 }
    }

    /// Returns the output of `child` if it exited before the signal, and asserts that it succeeded.
    pub fn kill_after_random_delay(
        &mut self,
        mut child: Child,
        rng: &mut TestRng,
    ) -> Option<Output> {
        thread::sleep(self.max_delay.mul_f64(rng.random()));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        let is_killed = output.status.code().is_none();
        self.kill_count += usize::from(is_killed);
        self.max_delay = self.max_delay.mul_f64(if is_killed { 1.05 } else { 0.85 });
        assert!(is_killed || output.status.success(), "{output:?}");
        (!is_killed).then_some(output)
    }
}

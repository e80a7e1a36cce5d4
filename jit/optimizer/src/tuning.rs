//! What can be chosen about the passes, and what they cost.

use std::fmt;
use std::time::{Duration, Instant};

use crate::Pass;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// A bit for each pass.
    disabled: u32,
    /// A check that a pass has proved needless is still made, and traps if it fails.
    pub verifies_proofs: bool,
}

impl Tuning {
    pub fn without(self, pass: Pass) -> Tuning {
        Tuning {
            disabled: self.disabled | 1 << pass as u32,
            ..self
        }
    }

    pub fn runs(self, pass: Pass) -> bool {
        self.disabled >> pass as u32 & 1 == 0
    }
}

struct Phase {
    name: &'static str,
    runs: u64,
    time: Duration,
    size: u64,
    unit: &'static str,
}

/// The time that each phase took and the size of what it left, summed over compilations. Nothing depends on them.
#[derive(Default)]
pub struct PhaseStats {
    phases: Vec<Phase>,
    /// Of the functions that were compiled: all together, and of the longest.
    operations: usize,
    longest: usize,
}

/// Times the phases of one compilation, if anyone has asked.
pub(crate) struct Stopwatch<'a>(Option<(&'a mut PhaseStats, Instant)>);

impl<'a> Stopwatch<'a> {
    pub fn start(stats: Option<&'a mut PhaseStats>, operations: usize) -> Stopwatch<'a> {
        Stopwatch(stats.map(|stats| {
            stats.operations += operations;
            stats.longest = stats.longest.max(operations);
            (stats, Instant::now())
        }))
    }

    /// Ends a phase, and starts the next.
    pub fn lap(&mut self, name: &'static str, unit: &'static str, size: impl FnOnce() -> usize) {
        let Some((PhaseStats { phases, .. }, start)) = &mut self.0 else {
            return;
        };
        let time = start.elapsed();
        let known = phases.iter().position(|phase| phase.name == name);
        let index = known.unwrap_or_else(|| {
            phases.push(Phase {
                name,
                runs: 0,
                time: Duration::ZERO,
                size: 0,
                unit,
            });
            phases.len() - 1
        });
        phases[index].runs += 1;
        phases[index].time += time;
        phases[index].size += size() as u64;
        *start = Instant::now();
    }
}

impl fmt::Display for PhaseStats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(first) = self.phases.first() else {
            return f.write_str("no function was optimized");
        };
        let total: Duration = self.phases.iter().map(|phase| phase.time).sum();
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        writeln!(
            f,
            "{:16}{:>10}{:>7}{:>12}",
            "phase", "ms", "share", "leaves"
        )?;
        for phase in &self.phases {
            writeln!(
                f,
                "{:16}{:>10.3}{:>6.1}%{:>12} {}",
                phase.name,
                milliseconds(phase.time),
                100.0 * phase.time.div_duration_f64(total),
                phase.size,
                phase.unit
            )?;
        }
        let (total, runs) = (milliseconds(total), first.runs);
        let (operations, longest) = (self.operations, self.longest);
        write!(
            f,
            "{:16}{total:>10.3} for {runs} compilations of {operations} operations, the longest of {longest}",
            "total"
        )
    }
}

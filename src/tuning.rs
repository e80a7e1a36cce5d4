//! The arguments that look into the optimizer, or change what it does.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hotstep_engine::{Options, Pass, Tuning};

#[derive(Args)]
pub struct TuningArgs {
    /// Turn these passes off
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_parser(), help_heading = "Optimizer")]
    no_pass: Vec<Pass>,
    /// Keep each check that a pass has proved needless, and trap if it fails
    #[arg(long, help_heading = "Optimizer")]
    verify_proofs: bool,
    /// At the end, say on standard error what each pass took and how much it left
    #[arg(long, help_heading = "Optimizer")]
    phase_stats: bool,
    /// At the end, say on standard error how often each slow path ran, and where
    #[arg(long, help_heading = "Optimizer")]
    slow_path_stats: bool,
}

fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::ALL.map(Pass::name)).map(|name| {
        let pass = Pass::ALL.into_iter().find(|pass| pass.name() == name);
        pass.expect("clap has checked the name")
    })
}

impl TuningArgs {
    pub fn apply(&self, options: Options) -> Options {
        let passes = self.no_pass.iter().copied();
        let mut tuning = passes.fold(Tuning::default(), Tuning::without);
        tuning.verifies_proofs = self.verify_proofs;
        Options {
            tuning,
            phase_stats: self.phase_stats,
            slow_path_stats: self.slow_path_stats,
            ..options
        }
    }
}

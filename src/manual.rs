//! `hotstep manual` and `hotstep completions`, both made from the definitions that parse the command line.

use std::io::{self, Write};

use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::Outcome;
use crate::output::print;

#[derive(Args)]
pub struct Completions {
    /// The shell to complete for
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut cli: Command) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "hotstep", &mut script);
        print(&script)
    }
}

/// One page, with a section for each command.
fn write_manual(cli: Command, page: &mut Vec<u8>) -> io::Result<()> {
    let mut cli = cli.disable_help_subcommand(true);
    cli.build();
    let whole = Man::new(cli.clone());
    whole.render_title(page)?;
    whole.render_name_section(page)?;
    whole.render_synopsis_section(page)?;
    whole.render_options_section(page)?;
    for command in cli.get_subcommands().filter(|it| !it.is_hide_set()) {
        let (part, mut text) = (Man::new(command.clone()), Vec::new());
        part.render_description_section(&mut text)?;
        part.render_synopsis_section(&mut text)?;
        part.render_options_section(&mut text)?;
        writeln!(
            page,
            ".SH \"HOTSTEP {}\"",
            command.get_name().to_uppercase()
        )?;
        let text = String::from_utf8_lossy(&text).replace(".SH DESCRIPTION\n", "");
        page.extend(text.replace("\n.SH ", "\n.SS ").bytes());
    }
    Ok(())
}

pub fn execute(cli: Command) -> Outcome {
    let mut page = Vec::new();
    write_manual(cli, &mut page)?;
    print(&page)
}

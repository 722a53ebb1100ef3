//! The `completions` subcommand of both programs.

use clap_complete::Shell;

use super::Failure;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to complete in.
    shell: Shell,
}

impl Completions {
    pub fn print<Cli: clap::CommandFactory>(&self) -> Result<(), Failure> {
        let mut command = Cli::command();
        let name = command.get_name().to_owned();
        // The generator panics on a failed write, as when the reader has gone away.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, &name, &mut script);
        // For bash it spells a hyphen in the program's name in two ways, and then completes nothing after a subcommand.
        let (wrong, right) = (name.replace('-', "__subcmd__"), name.replace('-', "__"));
        super::print(&String::from_utf8_lossy(&script).replace(&wrong, &right))
    }
}

use std::env;

use zk_exporter::{cli, process};

fn main() -> std::process::ExitCode {
    let args = cli::legacy::rewrite(env::args_os().collect(), |name| env::var_os(name).is_some());
    process::main_with(args, cli::run)
}

//! The TypeScript compiler, in whose language Grafana publishes its schema.

use crate::locate;
use crate::process::{self, Output};
use crate::scratch::Scratch;

/// Type-checks these files, each a name and a text. They may import `@grafana/schema`.
pub fn check_with_grafana_schema(files: &[(String, String)]) -> Output {
    let (home, modules) = (Scratch::new("typescript"), locate("grafana_schema", "GRAFANA_MODULES"));
    std::os::unix::fs::symlink(&modules, home.join("node_modules")).expect("cannot link the modules");
    let mut command = process::command(locate("grafana_schema", "NODE"), home.path());
    command.current_dir(home.path()).arg(format!("{modules}/typescript/bin/tsc"));
    command.args("--noEmit --strict --skipLibCheck --lib es2020 --module esnext --moduleResolution bundler".split(' '));
    command.args(files.iter().map(|(name, text)| home.write(name, text)));
    process::run(command, None)
}

//! The listener of both programs, and the exporter behind it, as scrapers and operators meet them.

mod authentication;
mod drop_in;
mod limits;
mod memory;
mod open_files;
mod overview;
mod page;
mod prometheus;
mod reload;
mod replicas;
mod scraping;
mod sharing;
mod tls;

use tempfile::TempDir;
use zk_lab::{Program, Reply, Visitor};

/// A file that a flag names, and that the test can replace.
struct File {
    path: String,
    _folder: TempDir,
}

impl File {
    fn new(contents: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let file = Self { path: folder.path().join("file").to_str().unwrap().to_owned(), _folder: folder };
        file.replace(contents);
        file
    }

    fn replace(&self, contents: impl AsRef<[u8]>) {
        let next = format!("{}.next", self.path);
        std::fs::write(&next, contents).and_then(|()| std::fs::rename(&next, &self.path)).unwrap();
    }
}

/// Splits `command` at its spaces, and runs it until its port is open.
async fn start(command: &str) -> Program {
    let mut words = command.split_whitespace();
    Program::launch(words.next().unwrap(), words, &[], "--web.listen-address").await
}

async fn get(program: &Program, path: &str, headers: &[(&str, &str)]) -> Reply {
    Visitor::plain(program).await.get(path, headers).await.unwrap()
}

/// What the exporter says when it will not start with these flags.
fn refusal(flags: &str) -> String {
    let output = Program::run("zk-exporter", flags.split_whitespace().chain(["--web.listen-address", "127.0.0.1:0"]));
    assert_eq!(output.code, 64, "{flags}: {output:?}");
    output.stderr
}

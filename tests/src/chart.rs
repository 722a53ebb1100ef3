//! The real Helm, on deploy/chart.

use std::path::Path;

use crate::process::{self, Output};
use crate::scratch::Scratch;
use crate::{Cluster, locate};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/chart");
const RELEASE: &str = "zk-autopilot";

/// The release `zk-autopilot`, with its values. Every call of Helm blocks the thread.
pub struct Chart {
    path: String,
    namespace: String,
    values: Vec<String>,
}

impl Default for Chart {
    fn default() -> Self {
        Self { path: CHART.to_owned(), namespace: RELEASE.to_owned(), values: Vec::new() }
    }
}

impl Chart {
    pub fn namespace(self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..self }
    }

    /// Uses a changed copy of the chart.
    pub fn copy_at(self, path: &Path) -> Self {
        Self { path: path.display().to_string(), ..self }
    }

    /// As `--set` takes it.
    pub fn set(mut self, assignment: &str) -> Self {
        self.values.push(format!("--set={assignment}"));
        self
    }

    /// Sets each key of a JSON object, as a values file would.
    pub fn values(mut self, values: &serde_json::Value) -> Self {
        let values = values.as_object().expect("values are an object");
        self.values.extend(values.iter().map(|(key, value)| format!("--set-json={key}={value}")));
        self
    }

    /// The objects of these templates, each named without `.yaml`, or of all if none is named.
    pub fn render(&self, templates: &[&str]) -> String {
        self.try_render(templates).unwrap_or_else(|error| panic!("helm template failed: {error}"))
    }

    /// Like [`Chart::render`]. The error is what Helm printed.
    pub fn try_render(&self, templates: &[&str]) -> Result<String, String> {
        let only: Vec<_> = templates.iter().map(|name| format!("--show-only=templates/{name}.yaml")).collect();
        let output = self.helm(None, &["template", RELEASE, &self.path], &[only, self.values.clone()].concat());
        if !output.success {
            return Err(output.stderr);
        }
        // Versions of Helm differ in the blank lines that they leave.
        let kept = output.stdout.lines().filter(|line| !line.is_empty() && !line.starts_with("# Source: "));
        Ok(kept.skip_while(|line| *line == "---").flat_map(|line| [line, "\n"]).collect())
    }

    pub fn lint(&self) -> Output {
        self.helm(None, &["lint", "--strict", &self.path], &self.values)
    }

    /// Installs or upgrades the release. It does not wait for pods, since none can run.
    pub fn install(&self, cluster: &Cluster) -> Output {
        let args = ["upgrade", "--install", "--create-namespace", RELEASE, &self.path];
        self.helm(Some(cluster.kubeconfig()), &args, &self.values)
    }

    pub fn uninstall(&self, cluster: &Cluster) -> Output {
        self.helm(Some(cluster.kubeconfig()), &["uninstall", RELEASE], &[])
    }

    fn helm(&self, kubeconfig: Option<&Path>, args: &[&str], flags: &[String]) -> Output {
        let home = Scratch::new("helm");
        let mut command = process::command(locate("helm", "HELM"), home.path());
        command.envs(kubeconfig.map(|path| ("KUBECONFIG", path)));
        command.args(args).args(flags).args(["--namespace", &self.namespace]);
        process::run(command, None)
    }
}

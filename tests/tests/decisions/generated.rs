//! Files that are generated from the code must not drift from it. `make generate` rewrites them.

use std::path::Path;

use zk_lab::Chart;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const HEADER: &str = "# Written from deploy/chart by `make generate`.\n";
const MARKER: &str = "<!-- The rest of this page is written by `make generate`. -->\n";

fn assert_current(path: &str, generate: impl FnOnce(&str) -> String) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    let stored = std::fs::read_to_string(&file).unwrap_or_default();
    let current = generate(&stored);
    if std::env::var_os("ZK_LAB_GENERATE").is_some() {
        std::fs::write(&file, &current).unwrap();
    } else {
        assert!(stored == current, "{path} is out of date: run `make generate`");
    }
}

#[test]
fn the_crd_is_that_of_the_types() {
    // Neither Helm nor kustomize reads a file outside its own folder.
    for copy in ["deploy/kubernetes/crd.yaml", "deploy/chart/files/crd.yaml"] {
        assert_current(copy, |_| zk_autopilot::layers::crd::crd_yaml().unwrap());
    }
}

#[test]
fn the_charts_rules_are_those_for_prometheus() {
    assert_current("deploy/chart/files/rules.yaml", |_| include_str!("../../../deploy/prometheus/rules.yaml").into());
}

#[test]
fn the_charts_dashboards_are_those_for_grafana() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../dashboards")).unwrap().map(Result::unwrap) {
        let copy = format!("deploy/chart/files/dashboards/{}", entry.file_name().display());
        assert_current(&copy, |_| std::fs::read_to_string(entry.path()).unwrap());
    }
}

#[test]
fn the_chart_has_the_version_of_the_crates_and_the_plain_manifests_are_those_of_the_chart() {
    assert_current("deploy/chart/Chart.yaml", |stored| {
        let line = |line: &str| match line.split_once(": ") {
            Some((key @ ("version" | "appVersion"), _)) => format!("{key}: {VERSION}\n"),
            _ => format!("{line}\n"),
        };
        stored.lines().map(line).collect()
    });

    assert_current("deploy/chart/files/grants.yaml", |_| {
        format!(
            "# Written from the repairs' grants by `make generate`.\n{}",
            zk_autopilot::layers::report::grant_rules()
        )
    });
    let files: [(&str, &[&str]); 4] = [
        ("rbac", &["rbac"]),
        ("user-roles", &["user-roles"]),
        ("controller", &["deployment", "service", "disruption-budget"]),
        ("scale-guard", &["scale-guard"]),
    ];
    for (file, templates) in files {
        let objects = Chart::default().render(templates);
        assert_current(&format!("deploy/kubernetes/{file}.yaml"), |_| format!("{HEADER}{objects}"));
    }
    let webhook = Chart::default().set("disruptionGuard.install=true").render(&["disruption-guard"]);
    assert_current("deploy/disruption-guard/webhook.yaml", |_| format!("{HEADER}{webhook}"));
    for grant in ["secrets", "evictions", "volumes"] {
        let name = format!("{grant}-grant");
        let objects = Chart::default().set(&format!("grants.{grant}={{granted}}")).render(&[&name]);
        let objects = objects.replace("  namespace: granted\n", "");
        let usage = format!("# The {grant} grant, for one namespace: kubectl apply -n NAMESPACE -f {name}.yaml\n");
        assert_current(&format!("deploy/kubernetes/{name}.yaml"), |_| format!("{HEADER}{usage}{objects}"));
    }
}

#[test]
fn the_metric_reference_is_that_of_the_families() {
    assert_current("docs/metrics.md", |stored| {
        let (prose, _) = stored.split_once(MARKER).expect("docs/metrics.md has lost its marker");
        format!("{prose}{MARKER}{}", zk_autopilot::layers::report::metric_reference())
    });
}

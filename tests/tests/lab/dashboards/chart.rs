//! The dashboards as the chart hands them on.

use serde_json::{Value, json};
use zk_lab::Chart;
use zk_lab::install::text;

use super::{dashboard, names};

fn config_maps(chart: &Chart) -> Vec<Value> {
    chart.render(&["dashboards"]).split("\n---\n").map(|map| serde_saphyr::from_str(map).unwrap()).collect()
}

#[test]
fn on_request_each_dashboard_is_a_config_map_for_grafanas_sidecar() {
    assert!(!Chart::default().render(&[]).contains("grafana_dashboard"));
    let options = json!({"enabled": true, "namespace": "monitoring", "annotations": {"grafana_folder": "ZooKeeper"}});
    let maps = config_maps(&Chart::default().values(&json!({"dashboards": options})));
    assert_eq!(maps.len(), names().len());
    for name in names() {
        let map = maps.iter().find(|map| map["metadata"]["name"] == format!("zk-autopilot-dashboard-{name}")).unwrap();
        assert_eq!(map["metadata"]["namespace"], "monitoring");
        assert_eq!(map["metadata"]["labels"]["grafana_dashboard"], "1");
        assert_eq!(map["metadata"]["annotations"], options["annotations"]);
        let held: Value = serde_json::from_str(text(&map["data"][format!("zookeeper-{name}.json")])).unwrap();
        assert_eq!(held, dashboard(&name));
    }

    let exporter = json!({"exporterOnly": {"enabled": true, "ensembles": [{"name": "orders", "members": ["zk1"]}]}});
    let maps = config_maps(&Chart::default().values(&exporter).set("dashboards.enabled=true"));
    let names: Vec<_> = maps.iter().map(|map| text(&map["metadata"]["name"])).collect();
    assert_eq!(names, ["zk-autopilot-dashboard-ensemble", "zk-autopilot-dashboard-fleet"]);
}

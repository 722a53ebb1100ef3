//! The one cluster that the scenarios may touch. What is polled is read here, since starting kubectl costs far more.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use http::Request;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config, Error};
use serde_json::Value;
use tokio::runtime::Runtime;

const VARIABLE: &str = "ZK_CLUSTER_KUBECONFIG";

/// Never `KUBECONFIG` or `~/.kube/config`: the scenarios install and remove cluster-wide objects.
pub(crate) fn kubeconfig() -> PathBuf {
    let named = std::env::var_os(VARIABLE).filter(|path| !path.is_empty());
    let path = named.unwrap_or_else(|| panic!("set {VARIABLE} to the kubeconfig of a disposable cluster"));
    Path::new(&path).canonicalize().unwrap_or_else(|error| panic!("{VARIABLE} is {}: {error}", path.display()))
}

static CONNECTION: LazyLock<(Runtime, Client)> = LazyLock::new(|| {
    let runtime = Runtime::new().expect("cannot start a runtime");
    let client = runtime.block_on(async {
        let file = Kubeconfig::read_from(kubeconfig()).expect("cannot read the kubeconfig");
        let config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
        let mut config = config.expect("the kubeconfig names no usable cluster");
        config.read_timeout = Some(Duration::from_secs(60));
        Client::try_from(config).expect("cannot make a client")
    });
    (runtime, client)
});

fn send(request: http::request::Builder, body: Vec<u8>) -> Result<Value, Error> {
    let (runtime, client) = &*CONNECTION;
    runtime.block_on(client.request(request.body(body).expect("the path is valid")))
}

/// The object or the list at this path, or null if there is none.
pub fn get(path: &str) -> Value {
    match send(Request::get(path), Vec::new()) {
        Ok(object) => object,
        Err(Error::Api(status)) if status.code == 404 => Value::Null,
        Err(error) => panic!("cannot read {path}: {error}"),
    }
}

/// Replaces an object, unless it has changed since it was read.
pub(crate) fn put(path: &str, object: &Value) -> Result<(), String> {
    let request = Request::put(path).header("content-type", "application/json");
    send(request, object.to_string().into_bytes()).map(drop).map_err(|error| error.to_string())
}

/// The elements of a list that may be absent.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

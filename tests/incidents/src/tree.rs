//! A member's data: filling the tree, and finding the files.

use std::path::PathBuf;

use zk_lab::{Ensemble, eventually};
use zookeeper_client::{Acls, CreateMode, CreateOptions};

pub const PERSISTENT: CreateOptions<'static> = CreateMode::Persistent.with_acls(Acls::anyone_all());

/// Keeps a transaction far below `jute.maxbuffer`.
const ZNODES_AT_ONCE: usize = 500;

/// Creates `parent` with the children `0` to `count - 1`, of 100 bytes each.
pub async fn fill(ensemble: &Ensemble, parent: &str, count: usize) {
    let client = ensemble.client(ensemble.leader().await).await;
    client.create(parent, b"", &PERSISTENT).await.expect("cannot create the parent");
    for first in (0..count).step_by(ZNODES_AT_ONCE) {
        let mut batch = client.new_multi_writer();
        for name in first..count.min(first + ZNODES_AT_ONCE) {
            batch.add_create(&format!("{parent}/{name}"), &[0; 100], &PERSISTENT).expect("the path is valid");
        }
        batch.commit().await.expect("cannot fill the tree");
    }
}

/// Raises the zxid by at least `count`, and leaves the tree as it is.
pub async fn advance(ensemble: &Ensemble, count: usize) {
    let client = ensemble.client(ensemble.leader().await).await;
    let writes = (0..count).map(|_| client.set_data("/", b"", None));
    futures::future::try_join_all(writes).await.expect("cannot write");
}

pub async fn epoch(ensemble: &Ensemble) -> u64 {
    eventually("the leader's zxid", async || ensemble.zxid(ensemble.leader().await).await).await >> 32
}

pub fn directory(ensemble: &Ensemble, id: u32) -> PathBuf {
    ensemble.data_dir(id).join("version-2")
}

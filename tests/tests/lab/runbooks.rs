//! The runbooks' work on a member's files, on real servers.

use std::fs;

use zk_lab::{Ensemble, Writer};

const THREE: [u32; 3] = [1, 2, 3];

#[tokio::test]
async fn one_members_data_survives_when_the_others_is_moved_aside_and_one_of_them_is_let_vote() {
    let ensemble = Ensemble::start(3).await;
    let log_dir = |id| ensemble.data_dir(id).with_file_name("log");
    let let_vote = |id| fs::write(log_dir(id).join("initialize"), "").unwrap();
    for id in THREE {
        ensemble.wipe(id);
        let path = ensemble.conf_dir(id).join("zoo.cfg");
        let settings = fs::read_to_string(&path).unwrap();
        fs::write(path, format!("{settings}\ndataLogDir={}\ndb.autocreate=false\n", log_dir(id).display())).unwrap();
        fs::create_dir(log_dir(id)).unwrap();
        let_vote(id);
    }
    THREE.into_iter().for_each(|id| ensemble.restart(id));
    ensemble.await_serving(&THREE).await;
    // From here on, no write is acknowledged before it is in member 1's log.
    ensemble.kill(3);
    let writer = Writer::start_on(&ensemble, &[1]);
    writer.await_progress().await;

    [1, 2].into_iter().for_each(|id| ensemble.kill(id));
    for dir in [2, 3].into_iter().flat_map(|id| [ensemble.data_dir(id), log_dir(id)]) {
        fs::rename(dir.join("version-2"), dir.join("aside")).unwrap();
    }
    let_vote(2);
    [1, 2].into_iter().for_each(|id| ensemble.restart(id));
    assert_eq!(ensemble.leader().await, 1);
    ensemble.restart(3);
    ensemble.await_serving(&THREE).await;
    writer.finish(&ensemble, &THREE).await;
}

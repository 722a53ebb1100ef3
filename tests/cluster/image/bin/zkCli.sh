#!/bin/sh
# ZooKeeper's own client, under the name that it has in the usual images.
exec zk-java org.apache.zookeeper.ZooKeeperMain "$@"

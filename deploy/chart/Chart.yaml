apiVersion: v2
name: zk-autopilot
description: Tells the truth about the quorum and membership of ZooKeeper ensembles, and repairs what it finds
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [zookeeper, prometheus]

//! The layers. Each imports only those before it, which a test checks. They have a module of their own because the
//! released API has taken some of their names at the crate's root.

// What is wanted, and what can be done.
pub mod model;

// The ledger in ZooKeeper.
pub mod journal;

// What has been seen over time.
pub mod track;

// The rules that every action must pass.
pub mod safety;

// One file for each repair.
pub mod repairs;

// One step, or the reason to wait.
pub mod planner;

// Metrics, the log and the status page's panel.
pub mod report;

// The loop, fencing and execution.
pub mod engine;

// Getting a lost quorum back, which only a person starts.
pub mod recovery;

// The adapters.
pub mod zookeeper;

pub mod alerts;

pub mod lease;

pub mod crd;

pub mod http;

pub mod local;

pub mod k8s;

pub mod cli;

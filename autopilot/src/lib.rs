//! Repairs the membership of ZooKeeper ensembles, and waits with a reason where it cannot be sure.
//!
//! A [`pilot`] looks after one ensemble: it assesses it with [`zk_exporter`], asks [`plan`] for a step, has [`act`]
//! send it, and publishes a [`report`]. Its [`orders`] come from flags, or from a [`resource`] by way of the
//! [`controller`], where a [`lease`] decides which replica may act. The [`ledger`] in ZooKeeper says whose ensemble it
//! is and what has been done to it. In `OnAlert` mode a step waits for [`alerts`].

pub mod act;
pub mod alerts;
pub mod cli;
pub mod controller;
pub mod lease;
pub mod ledger;
pub mod orders;
pub mod pilot;
pub mod plan;
pub mod report;
pub mod resource;
mod retry;
pub mod switch;

//! The assessment and the planner on sketched ensembles, with no server and no clock.

mod alerts;
mod assess;
mod divergence;
mod exposition;
mod generated;
mod layers;
mod ledger;
mod lines;
mod parsers;
mod partial_view;
mod plan;
mod pods;
mod properties;
mod reckless;
mod recorded;
mod returning;
mod serving;
mod sketch;
mod stopping;
mod story;
mod trust;
mod znode_counts;

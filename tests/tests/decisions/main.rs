//! The assessment and the planner on sketched ensembles, with no server and no clock.

mod alerts;
mod assess;
mod exposition;
mod generated;
mod likeness;
mod parsers;
mod partial_view;
mod plan;
mod pods;
mod properties;
mod recorded;
mod serving;
mod sketch;
mod stopping;
mod story;

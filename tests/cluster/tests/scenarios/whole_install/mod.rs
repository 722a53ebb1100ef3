//! Scenarios that disturb the install itself, and so run alone.

mod drain;
mod killed;
mod lifecycle;

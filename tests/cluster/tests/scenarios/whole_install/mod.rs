//! Scenarios that disturb the install itself, and so run alone.

mod killed;
mod lifecycle;

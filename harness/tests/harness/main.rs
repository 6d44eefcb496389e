//! Tests of the harness, through the `hookspec` program and minimal hooks.

#![cfg(unix)]

mod assertions;
mod authoring;
mod builtin_suite;
mod confinement;
mod docs;
mod fixture;
mod fixtures_and_steps;
mod format;
mod github_action;
mod hook_confinement;
mod hook_definitions;
mod levels;
mod payloads;
mod reports;
mod scoring;
mod show;
mod verify;

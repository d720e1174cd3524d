//! `mdstep refine`.
#![allow(unused)]

use super::flags::Globals;
use crate::error::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    todo!()
}

/// Refines a logged run (the latest if `None`), and saves the result over its cached plan or its file.
pub async fn refine_and_save(assistant: &crate::plan::Assistant, run: Option<&str>) -> Result<u8> {
    todo!()
}

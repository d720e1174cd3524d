//! `mdstep audit`.
#![allow(unused)]

use super::flags::Globals;
use crate::error::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub async fn main(args: Args, globals: &Globals) -> Result<u8> {
    todo!()
}

//! The simulator's reports, each against a planted bug and its corrected twin, and the portable
//! vocabulary that runs on it.

mod access;
mod between_blocks;
mod divergence;
mod faults;
mod harness;
mod scheduling;
mod vocabulary;
mod workgroup;

//! Whose kernels are tuned, and where their files are in the repository.

use crate::template::Templates;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Default, clap::Args, Deserialize, Serialize)]
pub(crate) struct Subject {
    /// Work on the kernels of dnn-host's engine, in place of prim's
    #[arg(long)]
    #[serde(default)]
    pub(crate) dnn: bool,
}

impl Subject {
    /// The name of its packs, and of its family of templates.
    pub(crate) fn name(self) -> &'static str {
        if self.dnn { "dnn" } else { "prim" }
    }

    pub(crate) fn kernels(self) -> PathBuf {
        format!("crates/{}-kernels", self.name()).into()
    }

    pub(crate) fn tables(self) -> PathBuf {
        self.kernels().join("src/config/tables")
    }

    pub(crate) fn winners(self) -> PathBuf {
        if self.dnn { "tuning/dnn" } else { "tuning" }.into()
    }

    pub(crate) fn spaces(self) -> PathBuf {
        self.winners().join("spaces")
    }

    /// Its templates, with those in the folder `added`.
    pub(crate) fn templates(self, added: Option<&Path>) -> Result<Templates> {
        Templates::load(self.name(), added)
    }
}

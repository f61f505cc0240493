//! `autotune generate`.

use crate::subject::Subject;
use crate::tables::{self, Winners};
use crate::{file, results, rocprim};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

/// Whose result files, and whose tables.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// From `autotune run`, to Rust
    Prim,
    /// From Google Benchmark or primbench, to C++ headers
    Rocprim,
}

#[derive(clap::Args)]
pub(crate) struct Inputs {
    /// Result files, in any order
    pub(crate) files: Vec<PathBuf>,
    /// Whose results they are
    #[arg(long, value_enum, default_value = "prim")]
    pub(crate) format: Format,
    /// A folder of further templates, each named ALGORITHM.tera
    #[arg(long, value_name = "DIR")]
    pub(crate) templates: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) subject: Subject,
}

#[derive(clap::Args)]
pub struct Generate {
    #[command(flatten)]
    inputs: Inputs,
    /// Where the tables go [default: prim's own, in this repository]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where prim's winners are kept [default: --out if that is given, else tuning]
    #[arg(long, value_name = "DIR")]
    winners: Option<PathBuf>,
    /// The rocPRIM target that unknown GPUs get, as a model or an architecture
    /// [default: as the header has it, else mi100]
    #[arg(long, value_name = "GPU")]
    fallback: Option<String>,
    /// Write nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

impl Generate {
    pub(crate) fn run(&self) -> Result<()> {
        let mut files = match self.inputs.format {
            Format::Prim => self.for_prim()?,
            Format::Rocprim => self.for_rocprim()?,
        };
        // Untouched files cause no rebuild. Git may have changed their line ends.
        files.retain(|(path, text)| {
            !file::parse(path, |old| Ok(old.lines().eq(text.lines()))).unwrap_or(false)
        });
        let names = Vec::from_iter(files.iter().map(|(path, _)| path.display().to_string()));
        if self.check {
            let command = match self.inputs.format {
                Format::Prim if self.inputs.subject.dnn => {
                    "`cargo xtask tune generate --dnn` is run"
                }
                Format::Prim => "`cargo xtask tune generate` is run",
                Format::Rocprim => "this is run without --check",
            };
            ensure!(files.is_empty(), "stale, until {command}: {}", names.join(", "));
            return Ok(());
        }
        output_file::write_all(&files)?;
        names.iter().for_each(|name| eprintln!("wrote {name}"));
        Ok(())
    }

    fn for_prim(&self) -> Result<Vec<(PathBuf, String)>> {
        ensure!(self.fallback.is_none(), "--fallback needs --format rocprim");
        let subject = self.inputs.subject;
        let out = self.out.clone().unwrap_or(subject.tables());
        let is_at_home = self.out.is_some() || subject.kernels().is_dir();
        ensure!(is_at_home, "this is not the root of the repository; give --out");
        let kept = &self.winners.clone().or(self.out.clone()).unwrap_or(subject.winners());

        let templates = subject.templates(self.inputs.templates.as_deref())?;
        let mut winners = Winners::read(kept)?;
        winners.update(&results::read(&self.inputs.files, &templates)?);
        let tables = tables::render(&templates, winners.entries());
        let tables = tables.with_context(|| format!("the winners in {}", kept.display()))?;
        let tables = tables.into_iter().map(|(name, text)| (out.join(name), text));
        Ok(tables.chain(winners.files(kept)?).collect())
    }

    fn for_rocprim(&self) -> Result<Vec<(PathBuf, String)>> {
        ensure!(self.winners.is_none(), "--winners needs --format prim");
        ensure!(!self.inputs.subject.dnn, "--dnn needs --format prim");
        let out = self.out.as_deref().context("--format rocprim needs --out")?;
        let algorithms = rocprim::Algorithms::load(self.inputs.templates.as_deref())?;
        let contests = algorithms.read(&self.inputs.files)?;
        algorithms.render(&contests, out, self.fallback.as_deref())
    }
}

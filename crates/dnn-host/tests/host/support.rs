//! Folders of fakes, small graphs, and ways to look at what happened.

use std::path::{Path, PathBuf};

use dnn_host::{
    Argument, DataType, Graph, GraphBuilder, Host, LoadMode, Plan, PlanOptions, PointwiseMode,
    Result, Session, Uid,
};
use offload::{Device, Queue};
use tempfile::TempDir;

/// The uids that the builder gives to the tensors of [`negation`].
pub(crate) const X: Uid = Uid(1);
pub(crate) const Y: Uid = Uid(2);

/// A library that Cargo has built beside this test.
pub(crate) fn built(name: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("lib{name}.so"))
}

/// Copies of the fake, which load in the order given.
pub(crate) struct Fakes {
    folder: TempDir,
    pub(crate) files: Vec<PathBuf>,
}

impl Fakes {
    pub(crate) fn new(names: &[&str]) -> Self {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let copy = |name: &&str| {
            let mut library = std::fs::read(built("dnn_fakes")).unwrap();
            for symbol in dnn_fakes::find(name).unwrap().lacks {
                // The first mention of an export is in the dynamic string table.
                let at = library
                    .windows(symbol.len() + 1)
                    .position(|bytes| bytes.strip_suffix(&[0]) == Some(symbol.as_bytes()));
                library[at.unwrap()] = b'_';
            }
            let file = folder.path().join(format!("{name}.so"));
            std::fs::write(&file, library).unwrap();
            file
        };
        Self { files: names.iter().map(copy).collect(), folder }
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn host(&self) -> Host {
        let mut host = load(&self.files);
        host.set_tuning_dir(Some(self.path().join("tuning")));
        host
    }

    pub(crate) fn session(&self) -> Session {
        self.host().session(&cpu())
    }

    /// The lines that the fakes have recorded with `word` in them.
    pub(crate) fn calls(&self, word: &str) -> Vec<String> {
        let logs = self
            .files
            .iter()
            .filter_map(|file| std::fs::read_to_string(file.with_extension("calls")).ok());
        String::from_iter(logs)
            .lines()
            .filter(|line| line.contains(word))
            .map(String::from)
            .collect()
    }
}

pub(crate) fn load(paths: &[impl AsRef<Path>]) -> Host {
    let mut host = Host::empty();
    host.set_tuning_dir(None);
    // SAFETY: these are the tests' own libraries.
    unsafe { host.discover(LoadMode::Absolute, paths) };
    host
}

pub(crate) fn cpu() -> Queue {
    Device::open("cpu").unwrap().queue().unwrap()
}

/// `y = −x`, after `prepare` has had the builder.
pub(crate) fn negation_with(dims: &[usize], prepare: impl FnOnce(&mut GraphBuilder)) -> Graph {
    let mut builder = GraphBuilder::new("negation", DataType::F32);
    let x = builder.input("x", dims);
    let y = builder.named("negate").pointwise(PointwiseMode::Neg, &[x]).unwrap();
    builder.output("y", y);
    prepare(&mut builder);
    builder.build().unwrap()
}

pub(crate) fn negation() -> Graph {
    negation_with(&[4], |_| {})
}

pub(crate) fn plan(session: &Session) -> Result<Plan> {
    session.plan(&negation(), &PlanOptions::default())
}

/// Executes a plan for [`negation`] on 1, 2, 3 and 4.
pub(crate) fn negate(plan: &Plan) -> Result<[f32; 4]> {
    let mut y = [0.0f32; 4];
    plan.execute(&mut [Argument::input(X, &[1.0f32, 2.0, 3.0, 4.0]), Argument::output(Y, &mut y)])?;
    Ok(y)
}

/// The IDs of the engines that accept a graph, best first.
pub(crate) fn offered(session: &Session, graph: &Graph) -> Vec<i64> {
    let verdicts = session.verdicts(graph, &PlanOptions::default());
    verdicts
        .iter()
        .filter(|verdict| verdict.knobs.is_ok())
        .map(|verdict| verdict.engine.id)
        .collect()
}

#[track_caller]
pub(crate) fn assert_fails<T>(outcome: std::result::Result<T, impl ToString>, expected: &str) {
    let message = outcome.err().map_or_else(|| "no error".into(), |error| error.to_string());
    assert!(message.contains(expected), "expected {expected:?} in: {message}");
}

//! `dnn-host run`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use dnn_host::{Argument, Graph, Host, Override, Plan, Storage, Tensor, Uid};
use offload::Queue;
use output_file::Output;
use safetensors::SafeTensors;

use crate::arrays;
use crate::convert::Destination;
use crate::options::{Target, pair, read_graph};

#[derive(Args)]
pub(crate) struct Run {
    /// A graph, in hipDNN's JSON
    graph: PathBuf,
    /// An input tensor, by name or uid, and its .npy file
    #[arg(long, value_name = "NAME=FILE", value_parser = pair)]
    input: Vec<(String, String)>,
    /// A safetensors file that supplies the other inputs, by name
    #[arg(long, value_name = "FILE")]
    weights: Vec<PathBuf>,
    /// An input whose array has its last two axes swapped, as PyTorch stores a Linear weight; `*`
    /// in the name matches any text
    #[arg(long, value_name = "NAME")]
    transpose: Vec<String>,
    /// The value of a scalar that is passed at execution
    #[arg(long, value_name = "NAME=NUMBER", value_parser = pair)]
    scalar: Vec<(String, String)>,
    /// An output tensor, by name or uid, and the .npy file to write
    #[arg(long, value_name = "NAME=FILE", value_parser = pair, required = true)]
    output: Vec<(String, String)>,
    #[command(flatten)]
    target: Target,
}

/// The bytes of buffers and scalars, in their tensors' types and layouts.
pub(crate) type Contents = BTreeMap<Uid, Vec<u8>>;

impl Run {
    pub(crate) fn run(self, host: &Host) -> Result<()> {
        let graph = read_graph(&self.graph)?;
        let outputs = Output::all(self.output.iter().map(|(_, path)| path))?;
        let tensors = self.output.iter().map(|(name, _)| find(&graph, name, true));
        let tensors: Vec<_> = tensors.collect::<Result<_>>()?;
        let inputs = self.inputs(&graph, &outputs)?;
        let session = self.target.session(host, &graph)?;
        let plan = session.plan(&graph, &self.target.options(host)?)?;
        plan.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
        let results = execute(&plan, session.queue(), &inputs, &[])?;

        Ok(output_file::save(&outputs, |index, file| {
            let tensor = tensors[index];
            arrays::write_npy(file, &results[&tensor.uid], tensor).map_err(io::Error::other)
        })?)
    }

    /// The inputs that --transpose names.
    fn transposed(&self, graph: &Graph) -> Result<BTreeSet<Uid>> {
        let mut uids = BTreeSet::new();
        for name in &self.transpose {
            if !name.contains('*') {
                uids.insert(find(graph, name, false)?.uid);
                continue;
            }
            let pattern = Vec::from_iter(name.split('*').map(regex_lite::escape)).join(".*");
            let pattern = regex_lite::Regex::new(&format!("^{pattern}$"))?;
            let inputs = graph.arguments().filter(|tensor| graph.writer(tensor.uid).is_none());
            let mut matches = inputs.filter(|tensor| pattern.is_match(&tensor.name)).peekable();
            ensure!(matches.peek().is_some(), "no input's name matches `{name}`");
            uids.extend(matches.map(|tensor| tensor.uid));
        }
        Ok(uids)
    }

    fn inputs(&self, graph: &Graph, outputs: &[Output]) -> Result<Contents> {
        let (mut contents, transposed) = (Contents::new(), self.transposed(graph)?);
        let destination =
            |tensor| Destination { graph, tensor, is_transposed: transposed.contains(&tensor.uid) };
        let mut give = |tensor: &Tensor, bytes| {
            ensure!(contents.insert(tensor.uid, bytes).is_none(), "{tensor} is given twice");
            Ok(())
        };
        for (name, path) in &self.input {
            let tensor = find(graph, name, false)?;
            let is_replaced = outputs.iter().any(|output| output.replaces(path.as_ref()));
            give(tensor, arrays::read_npy(path.as_ref(), destination(tensor), is_replaced)?)?;
        }
        for (name, text) in &self.scalar {
            let tensor = find(graph, name, false)?;
            ensure!(
                tensor.elements() == 1,
                "{tensor} has dims {:?}, so it needs --input",
                tensor.dims
            );
            give(tensor, scalar(text, tensor)?)?;
        }

        let missing = |contents: &Contents| {
            Vec::from_iter(graph.arguments().filter(|each| {
                graph.writer(each.uid).is_none() && !contents.contains_key(&each.uid)
            }))
        };
        for path in &self.weights {
            let mut read = || -> Result<()> {
                let file = std::fs::read(path)?;
                let entries = SafeTensors::deserialize(&file)
                    .map_err(|error| anyhow!("it is not a safetensors file: {error}"))?;
                for tensor in missing(&contents) {
                    if let Ok(entry) = entries.tensor(&tensor.name) {
                        contents
                            .insert(tensor.uid, arrays::read_entry(&entry, destination(tensor))?);
                        if looks_transposed(tensor) && !transposed.contains(&tensor.uid) {
                            eprintln!(
                                "warning: {tensor} is square and column-major, and is read as \
                                 stored; for a PyTorch Linear's x @ W.T, add --transpose {}",
                                tensor.name
                            );
                        }
                    }
                }
                Ok(())
            };
            read().with_context(|| format!("cannot read {}", path.display()))?;
        }
        match missing(&contents)[..] {
            [] => Ok(contents),
            [tensor] => {
                bail!("{tensor} was not given; pass it with --input, --scalar or --weights")
            }
            [tensor, ref others @ ..] => bail!(
                "{tensor} and {} more were not given; `dnn-host explain` lists them",
                others.len()
            ),
        }
    }
}

/// The bytes of a one-element tensor, unless its type would make the number quite another.
fn scalar(text: &str, tensor: &Tensor) -> Result<Vec<u8>> {
    let value: f64 =
        text.parse().map_err(|_| anyhow!("`{text}`, for {tensor}, is not a number"))?;
    let data_type = tensor.passed_type();
    let mut bytes = vec![0; data_type.size()];
    data_type.write(value, &mut bytes);
    let held = data_type.read(&bytes);
    let fits = match data_type.is_integer() {
        true => held == value,
        false => (held == 0.0) == (value == 0.0) && held.is_finite() == value.is_finite(),
    };
    ensure!(fits, "{tensor} is {data_type}, in which {text} becomes {held}");
    Ok(bytes)
}

/// Whether its strides suggest a transposed matrix, whose shape could not show that it is one.
fn looks_transposed(tensor: &Tensor) -> bool {
    let matrix = tensor.dims.last_chunk().zip(tensor.strides.last_chunk());
    matches!(matrix, Some((&[rows, columns], &[1, pitch])) if rows == columns && rows == pitch && rows > 1)
}

/// The input or output with this name, or else with this uid.
fn find<'a>(graph: &'a Graph, name: &str, is_output: bool) -> Result<&'a Tensor> {
    let role = if is_output { "output" } else { "input" };
    let candidates =
        || graph.arguments().filter(|tensor| graph.writer(tensor.uid).is_some() == is_output);
    let mut named = candidates().filter(|tensor| tensor.name == name);
    let found =
        named.next().or_else(|| candidates().find(|tensor| name.parse() == Ok(tensor.uid.0)));
    ensure!(named.next().is_none(), "several {role}s are called `{name}`; give a uid");
    found.ok_or_else(|| {
        anyhow!("the graph has no {role} `{name}`; `dnn-host explain` lists its tensors")
    })
}

/// Runs a plan and returns its outputs, each of which starts as in `contents` or else as zeros.
pub(crate) fn execute(
    plan: &Plan,
    queue: &Queue,
    contents: &Contents,
    overrides: &[Override],
) -> Result<Contents> {
    let graph = plan.graph();
    let (mut buffers, mut arguments) = (Vec::new(), Vec::new());
    for tensor in graph.arguments() {
        match contents.get(&tensor.uid) {
            Some(bytes) if tensor.storage == Storage::Scalar => {
                arguments.push(Argument::scalar(tensor.uid, tensor.passed_type().read(bytes)))
            }
            Some(bytes) => buffers.push((tensor.uid, queue.upload(bytes)?)),
            None => buffers.push((tensor.uid, queue.alloc(tensor.bytes())?)),
        }
    }
    arguments.extend(buffers.iter_mut().map(|(uid, buffer)| match graph.writer(*uid) {
        Some(_) => Argument::output(*uid, buffer),
        None => Argument::input(*uid, buffer),
    }));
    plan.execute_with_overrides(&mut arguments, overrides)?;
    let outputs = buffers.iter().filter(|(uid, _)| graph.writer(*uid).is_some());
    outputs.map(|(uid, buffer)| Ok((*uid, queue.download(buffer)?))).collect()
}

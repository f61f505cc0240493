//! DNN graphs as JSON and as FlatBuffers, engines' knobs, and saved tuning results.

use crate::{Folder, Target, fixture};
use anyhow::{Result, ensure};
use dnn_host::{Argument, Host, PlanOptions, Session, TuneOptions};
use dnn_plugin::schema::Attributes;
use dnn_plugin::{Constraint, EngineConfig, EngineDetails, Graph, Knob, Storage};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

/// Larger tensors and windows are valid, but take too long to compute.
const MAX_EXECUTED: usize = 512;

pub(crate) const TARGETS: &[Target] = &[
    Target {
        name: "graph-json",
        seeds: || graphs(|graph| graph.to_json().replace("  ", "").into()),
        run: |input, _| exercise(&Graph::from_json(&readers::file::text(input)?)?),
    },
    Target {
        name: "graph-wire",
        seeds: || graphs(Graph::to_wire),
        run: |input, _| exercise(&Graph::from_wire(input)?),
    },
    Target { name: "knobs", seeds: knob_seeds, run: knobs },
    Target { name: "dnn-tuning", seeds: || vec![TUNED.2.clone()], run: replay },
];

/// A graph of every operation, and each of its nodes alone.
fn graphs(encode: fn(&Graph) -> Vec<u8>) -> Vec<Vec<u8>> {
    let json = fixture("crates/dnn-plugin/tests/plugin/graph-v1.json");
    let whole = Graph::from_json(str::from_utf8(&json).unwrap()).unwrap();
    let parts = (0..whole.nodes().len()).map(|node| whole.part(node..node + 1).unwrap());
    parts.chain([whole.clone()]).map(|graph| encode(&graph)).collect()
}

fn session(tuning_dir: Option<&Path>) -> Session {
    let mut host = Host::new();
    host.set_tuning_dir(tuning_dir.map(Path::to_owned));
    host.session(&offload::Device::open("cpu").unwrap().queue().unwrap())
}

fn exercise(graph: &Graph) -> Result<()> {
    // A NaN is not equal to itself, so the graphs are compared as text.
    let json = graph.to_json();
    assert_eq!(Graph::from_wire(&graph.to_wire()).unwrap().to_json(), json);
    assert_eq!(Graph::from_json(&json).unwrap().to_json(), json);
    graph.fingerprint();

    let session = session(None);
    let queue = session.queue();
    let plan = session.plan(graph, &PlanOptions::default())?;
    let is_quick = graph.tensors().all(|each| each.extent().max(each.elements()) <= MAX_EXECUTED)
        && graph.nodes().iter().all(|node| match node.attributes() {
            Attributes::Pooling(op) => op.window.iter().product::<usize>() <= MAX_EXECUTED,
            _ => true,
        });
    if is_quick {
        let fill = |bytes| queue.upload(&vec![0x3c_u8; bytes]).unwrap();
        let mut buffers = Vec::from_iter(graph.arguments().map(|each| (each, fill(each.bytes()))));
        let arguments = buffers.iter_mut().map(|(tensor, buffer)| match tensor.storage {
            Storage::Scalar => Argument::scalar(tensor.uid, 0.5),
            _ if graph.writer(tensor.uid).is_some() => Argument::output(tensor.uid, buffer),
            _ => Argument::input(tensor.uid, buffer),
        });
        // The bytes may be out of range as indices or lengths, and nothing else may go wrong.
        let outcome = plan.execute(&mut Vec::from_iter(arguments));
        let has_indices = graph.arguments().any(|each| each.data_type.is_integer());
        if let Err(error) = outcome {
            assert!(has_indices && !error.to_string().contains("panicked"), "{error}");
        }
    }
    Ok(())
}

fn knob_seeds() -> Vec<Vec<u8>> {
    let knobs = vec![
        Knob::new("ints", "Counts", 0, Constraint::Ints { min: -4, max: 8, step: 4 }),
        Knob::new("floats", "", 0.5, Constraint::Floats(0.0, 1.5)),
        Knob::new("listed", "", 0, Constraint::OneOf(vec![0.into(), 3.into()])),
        Knob::new("words", "", "a", Constraint::OneOf(vec!["a".into(), "".into()])),
        Knob::new("short", "", "", Constraint::MaxLength(3)),
    ];
    let settings = knobs.iter().map(|knob| (knob.id.clone(), knob.default.clone())).collect();
    let config = EngineConfig { engine_id: 1, settings };
    vec![config.to_wire(), EngineDetails { engine_id: 1, knobs }.to_wire()]
}

fn knobs(input: &[u8], _: &Folder) -> Result<()> {
    if let Ok(config) = EngineConfig::from_wire(input) {
        let wire = config.to_wire();
        assert_eq!(EngineConfig::from_wire(&wire).unwrap().to_wire(), wire);
        return Ok(());
    }
    let details = EngineDetails::from_wire(input)?;
    details.knobs.iter().for_each(|knob| drop(knob.check(&knob.default)));
    let wire = details.to_wire();
    assert_eq!(EngineDetails::from_wire(&wire).unwrap().to_wire(), wire);
    Ok(())
}

/// A convolution, with the name and the contents of the file that tuning it leaves.
static TUNED: LazyLock<(Graph, String, Vec<u8>)> = LazyLock::new(|| {
    let graph = Graph::from_wire(&graphs(Graph::to_wire)[0]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    session(Some(folder.path())).tune(&graph, &TuneOptions::default()).unwrap();
    let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap();
    (graph, file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())
});

/// A damaged result is ignored, so there is always a plan.
fn replay(input: &[u8], folder: &Folder) -> Result<()> {
    let (graph, name, _) = &*TUNED;
    folder.write(name, input);
    let plan = session(Some(folder.path())).plan(graph, &PlanOptions::default()).unwrap();
    ensure!(plan.parts()[0].tuned);
    Ok(())
}

//! Embeds sentences with all-MiniLM-L6-v2, as one graph and one plan for every batch.
//!
//! ```text
//! hf download sentence-transformers/all-MiniLM-L6-v2 model.safetensors vocab.txt --local-dir minilm
//! cargo run --release --example minilm -- minilm "A cat sleeps." "The kitten naps." "Stocks fell."
//! ```

mod network;
mod tokenizer;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use dnn_host::{
    Argument, DataType, EngineInfo, Host, Override, Plan, PlanOptions, Uid, packed_strides,
};
use network::Model;
use offload::{Buffer, Device, Queue};
use safetensors::SafeTensors;
use tokenizer::Tokenizer;

/// As in sentence-transformers, tokens past this many are dropped.
const MOST_TOKENS: usize = 256;

/// Embeds sentences with MiniLM, and prints their cosine similarities.
#[derive(Parser)]
struct Options {
    /// A folder with the model's model.safetensors and vocab.txt
    folder: PathBuf,
    #[arg(required = true)]
    sentences: Vec<String>,
    /// cpu, cuda:N or hip:N, or auto: the first that can run the model
    #[arg(long, default_value = "auto")]
    device: String,
    /// An engine to use, by name; repeat it to give an order
    #[arg(long)]
    engine: Vec<String>,
    /// The most sentences in one execution
    #[arg(long, default_value = "32")]
    batch: std::num::NonZeroUsize,
    #[arg(long, value_enum, default_value = "f32")]
    precision: Precision,
    /// Print each sentence's tokens and embedding, as JSON
    #[arg(long)]
    json: bool,
    /// Run each batch this many more times, and print the median time to stderr
    #[arg(long, default_value = "0")]
    repeat: usize,
    /// Save the graph as JSON
    #[arg(long)]
    save_graph: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Precision {
    F32,
    F16,
    Bf16,
}

/// The model, ready on a device.
struct Encoder<'a> {
    model: Model<'a>,
    plan: Plan,
    weights: Vec<(Uid, Buffer<u8>)>,
    queue: Queue,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let [weights, vocabulary] =
        ["model.safetensors", "vocab.txt"].map(|name| options.folder.join(name));
    let in_file = |path: &PathBuf| format!("cannot read {}", path.display());
    let text = std::fs::read_to_string(&vocabulary).with_context(|| in_file(&vocabulary))?;
    let tokenizer = Tokenizer::new(&text).with_context(|| in_file(&vocabulary))?;
    let mut sentences = Vec::from_iter(options.sentences.iter().map(|text| tokenizer.encode(text)));
    for (number, ids) in (1..).zip(&mut sentences).filter(|(_, ids)| ids.len() > MOST_TOKENS) {
        eprintln!("warning: sentence {number} is cut from {} tokens to {MOST_TOKENS}", ids.len());
        ids.drain(MOST_TOKENS - 1..ids.len() - 1);
    }

    let data_type = match options.precision {
        Precision::F32 => DataType::F32,
        Precision::F16 => DataType::F16,
        Precision::Bf16 => DataType::Bf16,
    };
    let file = std::fs::read(&weights).with_context(|| in_file(&weights))?;
    let batch = options.batch.get().min(sentences.len());
    let longest = sentences.iter().map(Vec::len).max().unwrap_or(1);
    let model = || Model::new(SafeTensors::deserialize(&file)?, data_type, [batch, longest]);
    let model = model().with_context(|| in_file(&weights))?;
    if let Some(path) = &options.save_graph {
        std::fs::write(path, model.graph.to_json())?;
    }
    let encoder = Encoder::new(model, &options)?;

    let batches = sentences.chunks(batch).map(|batch| encoder.embed(batch, options.repeat));
    let embeddings = batches.collect::<Result<Vec<_>>>()?.concat();
    if options.json {
        println!("{}", serde_json::json!({ "tokens": sentences, "embeddings": embeddings }));
        return Ok(());
    }
    for (own, text) in embeddings.iter().zip(&options.sentences) {
        let similarity = |other: &Vec<f32>| own.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
        let row =
            String::from_iter(embeddings.iter().map(|other| format!("{:6.2}", similarity(other))));
        println!("{row}  {text}");
    }
    Ok(())
}

impl<'a> Encoder<'a> {
    fn new(model: Model<'a>, options: &Options) -> Result<Self> {
        let (host, mut choices) = (Host::new(), PlanOptions::default());
        choices.engines = options.engine.iter().map(|name| EngineInfo::parse_id(name)).collect();
        let prepare = |device: &Device| {
            let queue = device.queue()?;
            anyhow::Ok((host.session(&queue).plan(&model.graph, &choices)?, queue))
        };
        let device = match options.device.as_str() {
            "auto" => Device::best_for(|gpu| prepare(gpu).map(drop))?,
            name => Device::open(name)?,
        };
        let (plan, queue) = prepare(&device)?;

        let upload = |&(uid, stored): &(Uid, &[u8])| {
            let (data_type, mut bytes) =
                (model.graph[uid].data_type, vec![0; model.graph[uid].bytes()]);
            for (to, from) in
                bytes.chunks_mut(data_type.size()).zip(stored.chunks(size_of::<f32>()))
            {
                data_type.write(DataType::F32.read(from), to);
            }
            Ok((uid, queue.upload(&bytes)?))
        };
        let weights = model.weights.iter().map(upload).collect::<Result<_>>()?;
        Ok(Self { model, plan, weights, queue })
    }

    /// Runs one batch, padded to its own longest sentence.
    fn embed(&self, sentences: &[Vec<i32>], repeat: usize) -> Result<Vec<Vec<f32>>> {
        let Self { model, plan, weights, queue } = self;
        let longest = sentences.iter().map(Vec::len).max().unwrap_or(1);
        let padded =
            || sentences.iter().flat_map(|ids| (0..longest).map(|at| ids.get(at).copied()));
        let ids = queue.upload(&Vec::from_iter(padded().map(Option::unwrap_or_default)))?;
        let mask = queue.upload(&Vec::from_iter(padded().map(|id| u8::from(id.is_some()))))?;
        let features = model.graph[model.embeddings].dims[2];
        let mut embeddings = queue.alloc::<f32>(sentences.len() * features)?;

        let overrides = [
            (model.ids, vec![sentences.len(), longest]),
            (model.mask, vec![sentences.len(), longest]),
            (model.embeddings, vec![sentences.len(), 1, features]),
        ];
        let overrides =
            overrides.map(|(uid, dims)| Override { uid, strides: packed_strides(&dims), dims });
        let mut arguments =
            Vec::from_iter(weights.iter().map(|(uid, bytes)| Argument::input(*uid, bytes)));
        arguments.extend([
            Argument::input(model.ids, &ids),
            Argument::input(model.mask, &mask),
            Argument::output(model.embeddings, &mut embeddings),
        ]);
        let mut times = Vec::new();
        for _ in 0..=repeat {
            let start = Instant::now();
            plan.execute_with_overrides(&mut arguments, &overrides)?;
            queue.synchronize()?;
            times.push(start.elapsed());
        }
        if repeat > 0 {
            let median = times.select_nth_unstable(repeat / 2).1.as_secs_f64();
            eprintln!("{} sentences of {longest} tokens: {:.3} ms", sentences.len(), median * 1e3);
        }
        Ok(queue.download(&embeddings)?.chunks(features).map(Vec::from).collect())
    }
}

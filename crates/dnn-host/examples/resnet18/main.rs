//! Classifies an image with ResNet-18, as one graph.
//!
//! ```text
//! hf download timm/resnet18.a1_in1k model.safetensors --local-dir .
//! cargo run --release --example resnet18 -- model.safetensors photo.jpg
//! ```

mod network;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use dnn_host::{Argument, DataType, Host, Strategy, Tensor, TuneOptions};
use image::imageops::{FilterType, crop_imm, resize};
use network::{CLASSES, Network, SIDE};
use offload::Device;
use safetensors::SafeTensors;

/// Classifies an image with ResNet-18.
#[derive(Parser)]
struct Options {
    /// Weights under timm's or torchvision's names
    weights: PathBuf,
    /// A JPEG or PNG
    image: PathBuf,
    #[arg(long, default_value = "auto")]
    device: String,
    /// Run this many copies of the image
    #[arg(long, default_value = "1")]
    batch: usize,
    #[arg(long, value_enum, default_value = "f32")]
    precision: Precision,
    /// Lay out images and filters with their channels innermost
    #[arg(long)]
    channels_last: bool,
    /// Keep batchnorm as nodes, instead of folding it into the filters
    #[arg(long)]
    keep_batchnorm: bool,
    /// Tune first; later runs use the results
    #[arg(long)]
    tune: bool,
    /// Print every logit and the median time, as JSON
    #[arg(long)]
    bench: bool,
    /// Save the prepared image as a flat .npy
    #[arg(long)]
    save_input: Option<PathBuf>,
    /// Save the graph as JSON
    #[arg(long)]
    save_graph: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Precision {
    F32,
    Tf32,
    F16,
    Bf16,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let file =
        std::fs::read(&options.weights).with_context(|| options.weights.display().to_string())?;
    let pixels = prepare(&options.image).with_context(|| options.image.display().to_string())?;
    let data_type = match options.precision {
        Precision::F32 | Precision::Tf32 => DataType::F32,
        Precision::F16 => DataType::F16,
        Precision::Bf16 => DataType::Bf16,
    };
    let weights = SafeTensors::deserialize(&file)
        .with_context(|| format!("{} is not a safetensors file", options.weights.display()))?;
    let network = Network::new(weights, data_type, &options);
    let (graph, inputs, logits) = network.build(pixels.repeat(options.batch))?;
    if let Some(path) = &options.save_input {
        npyz::to_file_1d(path, pixels)?;
    }
    if let Some(path) = &options.save_graph {
        std::fs::write(path, graph.to_json())?;
    }

    let queue = Device::open(&options.device)?.queue()?;
    let session = Host::new().session(&queue);
    let mut tuning = TuneOptions::default();
    tuning.strategy = Strategy::Fixed(5);
    if options.precision == Precision::Tf32 {
        tuning.plan.knobs.insert("cuda.tf32".into(), 1.into());
    }
    if options.tune {
        session.tune(&graph, &tuning)?;
    }
    let plan = session.plan(&graph, &tuning.plan)?;

    let upload =
        |(uid, values): (_, Vec<f32>)| Ok((uid, queue.upload(&encode(&graph[uid], &values))?));
    let inputs = inputs.into_iter().map(upload).collect::<Result<Vec<_>>>()?;
    let mut output = queue.alloc::<u8>(graph[logits].bytes())?;
    let mut arguments =
        Vec::from_iter(inputs.iter().map(|(uid, buffer)| Argument::input(*uid, buffer)));
    arguments.push(Argument::output(logits, &mut output));
    let mut run = || -> Result<()> {
        plan.execute(&mut arguments)?;
        Ok(queue.synchronize()?)
    };
    run()?;
    let seconds = options.bench.then(|| median_seconds(run)).transpose()?;

    let bytes = queue.download(&output)?;
    let logits = Vec::from_iter(
        graph[logits].offsets().map(|at| data_type.read(&bytes[at * data_type.size()..])),
    );
    if options.bench {
        println!("{}", serde_json::json!({ "seconds": seconds, "logits": logits }));
        return Ok(());
    }
    println!("{} nodes in {} parts on {}", graph.nodes().len(), plan.parts().len(), queue.device());
    let total: f64 = logits[..CLASSES].iter().map(|logit| logit.exp()).sum();
    let mut classes = Vec::from_iter(0..CLASSES);
    classes.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    for &class in &classes[..5] {
        println!("ImageNet class {class:3}: {:5.1}%", 100.0 * logits[class].exp() / total);
    }
    Ok(())
}

/// The middle of the image, scaled and normalised as the model was trained, one channel after another.
fn prepare(path: &Path) -> Result<Vec<f32>> {
    const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
    const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
    const KEPT: f32 = 0.95;
    let image = image::open(path)?.into_rgb8();
    let (width, height) = image.dimensions();
    let side = (KEPT * width.min(height) as f32).ceil() as u32;
    let middle = crop_imm(&image, (width - side) / 2, (height - side) / 2, side, side).to_image();
    let image = resize(&middle, SIDE as u32, SIDE as u32, FilterType::CatmullRom);
    let channel = |c: usize| {
        image.pixels().map(move |pixel| (f32::from(pixel[c]) / 255.0 - MEAN[c]) / DEVIATION[c])
    };
    Ok((0..3).flat_map(channel).collect())
}

/// Row-major values in a tensor's own type and layout.
fn encode(tensor: &Tensor, values: &[f32]) -> Vec<u8> {
    let mut bytes = vec![0; tensor.bytes()];
    for (at, &value) in tensor.offsets().zip(values) {
        tensor.data_type.write(value.into(), &mut bytes[at * tensor.data_type.size()..]);
    }
    bytes
}

/// The median of at least ten runs, and of all that fit in half a second.
fn median_seconds(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 10 || start.elapsed() < Duration::from_millis(500) {
        let before = Instant::now();
        run()?;
        times.push(before.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64())
}

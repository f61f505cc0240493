//! `autotune build`.
//!
//! Classes do not affect each other, so one compilation, a *round*, holds a candidate of each.

mod compiler;
mod vet;

pub(crate) use vet::Vet;

use crate::config::{Config, Name};
use crate::file::{self, Version};
use crate::plan::{self, Built, Candidate, Heat, Plan};
use crate::space::{self, Space};
use crate::subject::Subject;
use crate::tables::Winners;
use crate::{CANDIDATES, gpu};
use anyhow::{Context, Result, ensure};
use compiler::{Compiler, Folders, Order};
use regex_lite::Regex;
use simt::pack::Pack;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The arguments of `autotune build`.
#[derive(clap::Args)]
#[group(skip)]
pub struct Build {
    /// The target, such as sm_90 or gfx942 [default: that of this machine's GPU]
    #[arg(long, value_name = "TARGET")]
    arch: Option<String>,
    /// Where the plan and its packs go
    #[arg(long, value_name = "DIR", default_value = CANDIDATES)]
    out: PathBuf,
    /// Tune only the classes that this matches, as in 'scan|^sort u32$'; may be repeated
    #[arg(long, value_name = "REGEX")]
    only: Vec<Regex>,
    /// The most candidates for each class, besides the default
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    /// Try this config early, as in 'scan u32=threads:256,vectors:17'; may be repeated
    #[arg(long, value_name = "REGEX=CONFIG", value_parser = parse_seed)]
    seed: Vec<(Regex, Config)>,
    /// Replace a field's values, as in 'scan=pause:100,200'; may be repeated
    #[arg(long, value_name = "REGEX=FIELD:VALUES", value_parser = parse_values)]
    set: Vec<(Regex, Name, Vec<u32>)>,
    /// Print the candidates, and compile nothing
    #[arg(long)]
    list: bool,
    /// Leave PTX for the driver to compile, as prim does, which makes the run slower
    #[arg(long)]
    ptx: bool,
    #[command(flatten)]
    folders: Folders,
}

fn parse_seed(text: &str) -> Result<(Regex, Config)> {
    let (classes, config) = text.rsplit_once('=').context("expected REGEX=CONFIG")?;
    Ok((classes.parse()?, config.parse().map_err(anyhow::Error::msg)?))
}

fn parse_values(text: &str) -> Result<(Regex, Name, Vec<u32>)> {
    let parts =
        text.rsplit_once('=').and_then(|(classes, rest)| Some((classes, rest.split_once(':')?)));
    let (classes, (field, values)) = parts.context("expected REGEX=FIELD:VALUES")?;
    let values = values.split(',').map(str::parse).collect::<Result<_, _>>()?;
    Ok((classes.parse()?, field.parse().map_err(anyhow::Error::msg)?, values))
}

impl Build {
    /// The folder that it fills, unless it only lists.
    pub fn out(&self) -> Option<&Path> {
        (!self.list).then_some(&self.out)
    }

    /// Whether the kernels are the DNN engine's.
    pub fn is_for_dnn(&self) -> bool {
        self.folders.subject.dnn
    }

    /// Compiles the candidates.
    pub fn run(&self) -> Result<()> {
        let target = match &self.arch {
            Some(arch) => gpu::target(arch)?,
            None => {
                *simt_build::local_targets().first().context("no GPU was found; give --arch")?
            }
        };
        let winners = Winners::read(&self.folders.winners())?;
        let (mut heats, mut configs) = (Vec::new(), Vec::new());
        for Space { algorithm, class, kernels, needs, workloads, grid, .. } in self.spaces()? {
            let current = winners.serving(&algorithm, &class, target, None);
            let current = current.map(|(_, winner, _)| winner.config.clone());
            configs.push(grid.candidates(current.as_ref(), self.limit.into()));
            let candidates = Vec::new();
            heats.push(Heat { algorithm, class, kernels, needs, workloads, current, candidates });
        }
        if self.list {
            return list(&heats, &configs);
        }

        let compiler = Compiler::new(&self.folders, target, self.ptx)?;
        for (heat, configs) in heats.iter().zip(&configs) {
            let check = |config| compiler.templates.check(&heat.algorithm, config);
            configs.iter().try_for_each(check).with_context(|| format!("the space of {heat}"))?;
        }
        let mut rounds = Rounds::start(&compiler, heats)?;
        let count = configs.iter().map(Vec::len).max().unwrap_or(0);
        let bar = crate::progress(count).with_message("rounds of candidates");
        for round in bar.wrap_iter(0..count) {
            rounds.add(configs.iter().map(|configs| configs.get(round)))?;
        }
        drop(bar);
        rounds.save(self.folders.subject, Name::from_text(&target.name), &self.out)
    }

    fn spaces(&self) -> Result<Vec<Space>> {
        let mut spaces = space::read(&self.folders.spaces())?;
        let names = Vec::from_iter(spaces.iter().map(Space::to_string));
        let seeded = self.seed.iter().map(|(classes, _)| classes);
        for classes in self.only.iter().chain(seeded) {
            let matches = names.iter().any(|name| classes.is_match(name));
            ensure!(matches, "`{classes}` matches none of: {}", names.join(", "));
        }
        for (classes, field, values) in &self.set {
            let chosen = spaces.iter_mut().filter(|space| classes.is_match(&space.to_string()));
            let narrowed = chosen.fold(false, |any, space| space.grid.narrow(field, values) | any);
            ensure!(narrowed, "`{classes}` matches no class that has a field `{field}`");
        }
        for (space, name) in spaces.iter_mut().zip(&names) {
            let seeds = self.seed.iter().filter(|(classes, _)| classes.is_match(name));
            let seeds = Vec::from_iter(seeds.map(|(_, seed)| seed));
            space.grid.prefer(&seeds).with_context(|| format!("a seed for {name}"))?;
        }
        let is_wanted = |name: &str| self.only.iter().any(|classes| classes.is_match(name));
        spaces.retain(|space| self.only.is_empty() || is_wanted(&space.to_string()));
        ensure!(!spaces.is_empty(), "{} has no search space", self.folders.spaces().display());
        Ok(spaces)
    }
}

fn list(heats: &[Heat], configs: &[Vec<Config>]) -> Result<()> {
    use std::io::Write;
    for (heat, configs) in heats.iter().zip(configs) {
        configs.iter().try_for_each(|config| writeln!(std::io::stdout(), "{heat}={config}"))?;
    }
    Ok(())
}

/// A kernel's shape and code.
type Code = Vec<([u32; 3], [u32; 8], Vec<u8>)>;

/// The heats as they fill.
struct Rounds<'a> {
    compiler: &'a Compiler,
    heats: Vec<Heat>,
    packs: BTreeMap<u32, Pack<'static>>,
    /// For each heat, the code of its default, and of its other candidates.
    codes: Vec<(Code, HashSet<Code>)>,
}

impl<'a> Rounds<'a> {
    /// Compiles the defaults, and what the workloads need besides.
    fn start(compiler: &'a Compiler, mut heats: Vec<Heat>) -> Result<Self> {
        let default = Config::default();
        let all = Vec::from_iter(heats.iter().map(|heat| [&*heat.kernels, &heat.needs].concat()));
        let orders = heats
            .iter()
            .zip(&all)
            .map(|(heat, kernels)| Order { kernels, ..order(heat, &default) });
        let pack = compiler.compile(&Vec::from_iter(orders))?;
        let checksum = crc32fast::hash(pack.as_bytes());
        let mut codes = Vec::new();
        for (heat, kernels) in heats.iter_mut().zip(&all) {
            if let Some(objection) = compiler.objection(&pack, kernels).context(heat.to_string())? {
                eprintln!("warning: with the default of {heat}, {objection}");
            }
            heat.candidates
                .push(Candidate { config: default.clone(), build: Built::Pack(checksum) });
            codes.push((code(&pack, &heat.kernels)?, HashSet::new()));
        }
        Ok(Self { compiler, heats, packs: [(checksum, pack)].into(), codes })
    }

    /// Compiles one more candidate for each heat that has one.
    fn add<'c>(&mut self, configs: impl Iterator<Item = Option<&'c Config>>) -> Result<()> {
        let entrants =
            Vec::from_iter(configs.enumerate().filter_map(|(at, config)| Some((at, config?))));
        let orders =
            Vec::from_iter(entrants.iter().map(|&(at, config)| order(&self.heats[at], config)));
        for (pack, (at, config)) in self.compiler.compile_each(&orders).into_iter().zip(entrants) {
            let (heat, (default, others)) = (&mut self.heats[at], &mut self.codes[at]);
            let build = match pack {
                Err(error) => Built::Dropped(error),
                Ok(pack) => match code(&pack, &heat.kernels)? {
                    // Now the default's values are known.
                    code if code == *default && heat.candidates[0].config.is_empty() => {
                        heat.candidates[0].config = config.clone();
                        others.insert(code);
                        continue;
                    }
                    code if others.contains(&code) => continue,
                    code => {
                        others.insert(code);
                        let objection = self.compiler.objection(&pack, &heat.kernels)?;
                        objection.map(Built::Dropped).unwrap_or_else(|| {
                            let checksum = crc32fast::hash(pack.as_bytes());
                            self.packs.insert(checksum, pack);
                            Built::Pack(checksum)
                        })
                    }
                },
            };
            heat.candidates.push(Candidate { config: config.clone(), build });
        }
        Ok(())
    }

    fn save(self, subject: Subject, arch: Name, out: &Path) -> Result<()> {
        let plan = Plan { version: Version, subject, arch, heats: self.heats };
        let json = file::to_json(&plan, "heats", &plan.heats)?;
        let packs = self.packs.iter().map(|(&sum, pack)| (plan::pack_name(sum), pack.as_bytes()));
        let files = packs.chain([(plan::FILE_NAME.into(), json.as_bytes())]);
        output_file::write_all(&Vec::from_iter(
            files.map(|(name, bytes)| (out.join(name), bytes)),
        ))?;
        for (stem, path) in file::list(out, ".pack")? {
            let checksum = u32::from_str_radix(&stem, 16).ok().filter(|_| stem.len() == 8);
            if checksum.is_some_and(|checksum| !self.packs.contains_key(&checksum)) {
                fs::remove_file(&path).with_context(|| path.display().to_string())?;
            }
        }

        for heat in &plan.heats {
            let is_built = |candidate: &&Candidate| matches!(candidate.build, Built::Pack(_));
            let built = heat.candidates.iter().filter(is_built).count();
            eprintln!("{heat}: {built} to run, {} dropped", heat.candidates.len() - built);
        }
        eprintln!("wrote {}", out.display());
        Ok(())
    }
}

fn order<'a>(heat: &'a Heat, config: &'a Config) -> Order<'a> {
    Order { algorithm: &heat.algorithm, class: &heat.class, config, kernels: &heat.kernels }
}

fn code(pack: &Pack<'_>, kernels: &[Name]) -> Result<Code> {
    let of = |name: &Name| {
        let info = pack.kernel(name).with_context(|| format!("there is no kernel `{name}`"))?.info;
        Ok(([info.threads, info.min_blocks, info.shared_bytes], info.config, pack.code(name)?))
    };
    kernels.iter().map(of).collect()
}

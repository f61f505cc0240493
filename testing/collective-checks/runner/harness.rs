//! Launches a kernel over many cases, and compares its answers with a reference's.

use anyhow::{Context, Result, bail, ensure};
use collective_checks::{Case, KERNELS, PADDING, PROBE, Params, Team};
use offload::{Backend, Device, Kernel, Program, Queue};
use simt::HostKernel;

const LIBRARY: simt::Library = simt::library!();
static PROGRAM: Program = Program::new(LIBRARY.name, LIBRARY.packs, PROBE);

/// What the output holds where a kernel must write nothing.
const UNTOUCHED: u32 = 0xa5a5_a5a5;

pub(crate) const BLOCK: &[Team] = &[Team::Block];
pub(crate) const GROUPS: &[Team] = &[Team::Wave, Team::Lanes(1), Team::Lanes(8), Team::Lanes(32)];
pub(crate) const MIXED: &[Team] = &[Team::Block, Team::Wave, Team::Lanes(4)];

/// What to try. Every mode is tried with every team and length.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    /// The start of the kernels' names.
    pub(crate) kernels: &'static str,
    pub(crate) tables: &'static [&'static [&'static [Option<&'static HostKernel>]]],
    /// The block sizes on a simulator.
    pub(crate) threads: &'static [usize],
    pub(crate) teams: &'static [Team],
    pub(crate) modes: u32,
    /// Whether to try partial tiles too.
    pub(crate) partial: bool,
    /// Brings a tile's real items into the form that the kernel needs for a mode.
    pub(crate) prepare: fn(&mut [u32], u32),
}

impl Plan {
    pub(crate) fn new(kernels: &'static str, teams: &'static [Team], modes: u32) -> Self {
        static COMMON: [&[&[Option<&HostKernel>]]; 1] = [KERNELS];
        let threads = &[1, 64, 129, 162];
        Self { kernels, tables: &COMMON, threads, teams, modes, partial: true, prepare: |_, _| () }
    }

    fn cases(self, threads: usize, items: usize, lanes: usize) -> Vec<Case> {
        let mut cases = Vec::new();
        let mut random = fastrand::Rng::with_seed((threads * items) as u64);
        for &team in self.teams {
            for mode in 0..self.modes {
                let full = width(team, threads, lanes).min(threads) * items;
                let mut lens = vec![full];
                if self.partial {
                    // Groups differ in length anyway. Blocks meet each edge in some mode.
                    lens.push(random.usize(..=full));
                    let edges = [0, 1, items, lanes * items, lanes * items + 1, full - 1];
                    let modes = self.modes.min(3) as usize;
                    let share = edges.into_iter().skip((mode + mode / 4) as usize % modes);
                    lens.extend(share.step_by(modes).filter(|_| matches!(team, Team::Block)));
                }
                cases.extend(lens.into_iter().map(|len| Case::new(len.min(full), team, mode)));
            }
        }
        cases
    }
}

fn width(team: Team, threads: usize, lanes: usize) -> usize {
    match team {
        Team::Block => threads,
        Team::Wave => lanes,
        Team::Lanes(lanes) => lanes as usize,
    }
}

/// One team's part of a case, for a reference to answer.
pub(crate) struct Tile<'a> {
    pub(crate) mode: u32,
    pub(crate) team: Team,
    pub(crate) lanes: usize,
    pub(crate) threads: usize,
    pub(crate) per_thread: usize,
    /// The real items, the tile as if it were full, and the whole block's.
    pub(crate) items: &'a [u32],
    pub(crate) full: &'a [u32],
    pub(crate) block: &'a [u32],
    pub(crate) first_thread: usize,
    rows: &'a mut Vec<Vec<u32>>,
}

impl Tile<'_> {
    /// The real items, and then padding.
    pub(crate) fn padded(&self) -> Vec<u32> {
        let mut padded = self.items.to_vec();
        padded.resize(self.full.len(), PADDING);
        padded
    }

    /// Expects answers for the team's first items.
    pub(crate) fn expect_items(&mut self, row: usize, answers: impl IntoIterator<Item = u32>) {
        self.expect(row, self.first_thread * self.per_thread, answers.into_iter().map(Some));
    }

    /// Expects an answer, or none, from each of the team's threads.
    pub(crate) fn expect_each<A: Into<Option<u32>>>(
        &mut self,
        row: usize,
        of: impl Fn(usize) -> A,
    ) {
        self.expect(row, self.first_thread, (0..self.threads).map(|member| of(member).into()));
    }

    /// Expects an answer from the team's first thread alone.
    pub(crate) fn expect_first(&mut self, row: usize, answer: Option<u32>) {
        self.expect_each(row, |member| answer.filter(|_| member == 0));
    }

    /// Expects an answer, or none, in each column from `start` on.
    pub(crate) fn expect(
        &mut self,
        row: usize,
        start: usize,
        answers: impl Iterator<Item = Option<u32>>,
    ) {
        self.rows.resize(self.rows.len().max(row + 1), Vec::new());
        self.rows[row].resize(start, UNTOUCHED);
        self.rows[row].extend(answers.map(|answer| answer.unwrap_or(UNTOUCHED)));
    }
}

pub(crate) struct Harness {
    queue: Queue,
    lanes: usize,
    launches: usize,
    cases: usize,
}

impl Harness {
    pub(crate) fn open(device: &str) -> Result<Self> {
        let queue = Device::open(device)?.queue()?;
        let mut width = queue.upload(&[0u32])?;
        let probe = PROGRAM.kernel(queue.device(), "wave_width")?;
        // SAFETY: its one thread writes one word of the `Global` that it takes.
        unsafe { queue.launch(&probe, 1, &queue.global_mut(&mut width)?) }?;
        Ok(Self { lanes: queue.download(&width)?[0] as usize, queue, launches: 0, cases: 0 })
    }

    pub(crate) fn summary(&self) -> String {
        let Self { queue, launches, cases, .. } = self;
        format!("{cases} cases in {launches} shapes on {}", queue.device().target())
    }

    pub(crate) fn is_simulator(&self) -> bool {
        self.queue.device().backend() == Backend::Sim
    }

    pub(crate) fn check(&mut self, plan: Plan, reference: impl Fn(&mut Tile)) -> Result<()> {
        let kernels = self.kernels(plan)?;
        ensure!(!kernels.is_empty(), "no kernel's name starts with `{}`", plan.kernels);
        kernels.iter().try_for_each(|kernel| {
            let (name, threads) = (kernel.name(), kernel.info().threads);
            let device = self.queue.device().target().to_owned();
            self.launch(kernel, plan, &reference)
                .with_context(|| format!("`{name}` with {threads} threads on {device}"))
        })
    }

    fn kernels(&self, plan: Plan) -> Result<Vec<Kernel>> {
        let device = self.queue.device();
        let mut kernels = Vec::new();
        let listed = plan.tables.iter().copied().flatten().copied().flatten().flatten();
        for &host in listed.filter(|host| host.name.starts_with(plan.kernels)) {
            if !self.is_simulator() {
                kernels.push(PROGRAM.kernel(device, host.name)?);
                continue;
            }
            for &threads in plan.threads {
                let [items, staged, ..] = host.info.config.map(|word| word as usize);
                let info = collective_checks::info(threads, items, staged).with_params::<Params>();
                let resized = Box::leak(Box::new(HostKernel::new(host.name, info, host.entry)));
                kernels.push(Kernel::simulated(device, resized)?);
            }
        }
        Ok(kernels)
    }

    fn launch(&mut self, kernel: &Kernel, plan: Plan, reference: impl Fn(&mut Tile)) -> Result<()> {
        let (threads, items) = (kernel.info().threads as usize, kernel.info().config[0] as usize);
        let lanes = self.lanes;
        let cases = plan.cases(threads, items, lanes);

        // Each item is also a map for `compose`, with an odd factor so that no map is forgotten.
        let mut random = fastrand::Rng::with_seed(self.launches as u64);
        let word = |_| random.u32(..) & 0x7fff_7fff | 0x1_0000;
        let mut input: Vec<u32> = (0..cases.len() * threads * items).map(word).collect();
        let mut expected = vec![Vec::new(); cases.len()];
        for ((case, block), rows) in
            cases.iter().zip(input.chunks_mut(threads * items)).zip(&mut expected)
        {
            (plan.prepare)(&mut block[..case.len(0, threads * items)], case.mode);
            let width = width(case.team(), threads, lanes);
            for (team, full) in block.chunks(width * items).enumerate() {
                reference(&mut Tile {
                    mode: case.mode,
                    team: case.team(),
                    lanes,
                    threads: full.len() / items,
                    per_thread: items,
                    items: &full[..case.len(team, full.len())],
                    full,
                    block,
                    first_thread: team * width,
                    rows,
                });
            }
        }

        let rows = expected.iter().map(Vec::len).max().unwrap_or(0);
        let columns = expected.iter().flatten().map(Vec::len).max().unwrap_or(0);
        let output = self.run(kernel, &cases, &input, rows, columns)?;
        for (at, answers) in output.chunks(columns).enumerate() {
            let (case, row) = (at / rows, at % rows);
            let mut wanted = expected[case].get(row).cloned().unwrap_or_default();
            wanted.resize(columns, UNTOUCHED);
            if let Some(column) = (0..columns).find(|&column| answers[column] != wanted[column]) {
                let (case, got, wanted) = (cases[case], answers[column], wanted[column]);
                bail!("{case:?}, row {row}, column {column}: {got:#x} should be {wanted:#x}");
            }
        }
        self.launches += 1;
        self.cases += cases.len();
        Ok(())
    }

    fn run(
        &self,
        kernel: &Kernel,
        cases: &[Case],
        input: &[u32],
        rows: usize,
        columns: usize,
    ) -> Result<Vec<u32>> {
        let queue = &self.queue;
        let (cases, input) = (queue.upload(cases)?, queue.upload(input)?);
        let mut output = queue.upload(&[UNTOUCHED].repeat(cases.len() * rows * columns))?;
        let params = Params {
            cases: queue.global(&cases)?,
            input: queue.global(&input)?,
            output: queue.global_mut(&mut output)?,
            rows,
            columns,
        };
        // SAFETY: every kernel takes `Params`, and each block has a case, a tile and room for the
        // reference's answers. The simulators check that the kernels keep to that.
        unsafe { queue.launch(kernel, cases.len(), &params) }?;
        Ok(queue.download(&output)?)
    }
}

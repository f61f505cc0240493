//! A family of Tera templates: `base`, and one for each algorithm that extends it.
//!
//! Tera allows no block in a loop, so `base` renders one `part` at a time, and the `file` is then
//! given the others. Of a result file, templates see only numbers and [`Name`]s.

use crate::config::{Config, Name};
use crate::file;
use anyhow::{Context as _, Result, anyhow, ensure};
use include_dir::{Dir, include_dir};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use tera::{Context, Tera};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");

const BASE: &str = "base";
const SUFFIX: &str = ".tera";

pub(crate) struct Templates {
    tera: Tera,
    family: String,
    algorithms: Vec<Name>,
    hasher: RandomState,
    /// The hashes of each algorithm and set of fields that has been rendered.
    sufficient: RefCell<HashSet<u64>>,
}

impl Templates {
    /// The built-in `family`, with those in the folder `added` beside them or in their place.
    pub(crate) fn load(family: &str, added: Option<&Path>) -> Result<Self> {
        // A family's own base takes the place of the common one.
        let built_in = BUILT_IN.get_dir(family).into_iter().flat_map(Dir::files);
        let built_in = BUILT_IN.get_file(format!("{BASE}{SUFFIX}")).into_iter().chain(built_in);
        let mut sources: BTreeMap<String, String> = built_in
            .filter_map(|file| {
                let name = file.path().file_name()?.to_str()?.strip_suffix(SUFFIX)?;
                Some((name.into(), file.contents_utf8()?.into()))
            })
            .collect();
        for (name, path) in added.map_or(Ok(Vec::new()), |folder| file::list(folder, SUFFIX))? {
            sources.insert(name, file::parse(&path, |text| Ok(text.into()))?);
        }
        let mut tera = Tera::new();
        tera.add_raw_templates(sources.iter().map(|(name, text)| (name, text.replace('\r', ""))))?;
        let algorithms = sources.into_keys().filter(|name| name != BASE).map(Name::try_from);
        let algorithms = algorithms.collect::<Result<_, _>>().map_err(|error| anyhow!(error))?;
        Ok(Self {
            tera,
            family: family.into(),
            algorithms,
            hasher: RandomState::new(),
            sufficient: RefCell::default(),
        })
    }

    pub(crate) fn algorithms(&self) -> &[Name] {
        &self.algorithms
    }

    pub(crate) fn expect(&self, algorithm: &Name) -> Result<()> {
        ensure!(self.algorithms.contains(algorithm), Self::lack_of(algorithm));
        Ok(())
    }

    pub(crate) fn lack_of(algorithm: &Name) -> String {
        format!("there is no template for `{algorithm}`; add {algorithm}{SUFFIX} with --templates")
    }

    pub(crate) fn render(
        &self,
        algorithm: &Name,
        part: &str,
        mut context: Context,
    ) -> Result<String> {
        context.insert("algorithm", algorithm);
        context.insert("family", &self.family);
        context.insert("part", part);
        Ok(self.tera.render(algorithm, &context)?.trim().into())
    }

    /// Renders a part that is about one config.
    pub(crate) fn render_for(
        &self,
        algorithm: &Name,
        part: &str,
        config: &Config,
    ) -> Result<String> {
        let mut context = Context::new();
        context.insert("cfg", &config.numbers);
        context.insert("words", &config.words);
        self.render(algorithm, part, context)
    }

    /// Checks that the algorithm has a template, and `config` each field which that uses.
    pub(crate) fn check(&self, algorithm: &Name, config: &Config) -> Result<()> {
        self.expect(algorithm)?;
        let fields = (Vec::from_iter(config.numbers.keys()), Vec::from_iter(config.words.keys()));
        let key = self.hasher.hash_one((algorithm, fields));
        if !config.is_empty() && !self.sufficient.borrow().contains(&key) {
            self.render_for(algorithm, "config", config)
                .with_context(|| format!("cannot render the config {config}"))?;
            self.sufficient.borrow_mut().insert(key);
        }
        Ok(())
    }
}

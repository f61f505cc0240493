//! A diff as Markdown, HTML or JSON.

mod markdown;

use crate::diff::{Change, Status};
use crate::{Diff, Error, Result, github, text};
use serde::Serialize;
use std::str::FromStr;
use tera::{Context, Kwargs, State, Tera, Value};

/// GitHub refuses a comment of more than 65,536 characters; this leaves room for a line or two.
const COMMENT_BYTES: usize = 65_000;
/// The lengths to which Markdown's lists are cut, in turn, until it fits.
const LIST_LENGTHS: [usize; 5] = [100, 30, 10, 3, 1];

/// A form of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A summary that fits a pull request's comment.
    Markdown,
    /// One self-contained page with everything.
    Html,
    /// Everything, for programs.
    Json,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Markdown, Self::Html, Self::Json];

    /// What the report is called on disk.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Markdown => "manifest-diff.md",
            Self::Html => "manifest-diff.html",
            Self::Json => "manifest-diff.json",
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "markdown" => Ok(Self::Markdown),
            "html" => Ok(Self::Html),
            "json" => Ok(Self::Json),
            _ => Err(Error::input(name, "the formats are markdown, html and json")),
        }
    }
}

/// A section of names and values, as the templates see it.
#[derive(Serialize)]
struct Section<'a> {
    title: &'a str,
    changes: &'a [Change],
}

impl Diff {
    /// The report. Whatever came from a repository stays text in it.
    pub fn render(&self, format: Format) -> Result<String> {
        let report = match format {
            Format::Markdown => self.markdown(),
            Format::Html => self.html(),
            Format::Json => return Ok(text::to_json(self)),
        };
        report.map_err(|error| Error::Render(error.to_string()))
    }

    fn markdown(&self) -> tera::TeraResult<String> {
        let mut tera = engine();
        tera.autoescape_on([".md"]);
        tera.set_escape_fn(markdown::escape);
        tera.add_raw_template("report.md", include_str!("report.md.tera"))?;
        let (mut context, mut report) = (self.context(), String::new());
        for rows in LIST_LENGTHS {
            context.insert("rows", &rows);
            report = tera.render("report.md", &context)?;
            if report.len() <= COMMENT_BYTES {
                break;
            }
        }
        Ok(report)
    }

    fn html(&self) -> tera::TeraResult<String> {
        let mut tera = engine();
        tera.add_raw_template("report.html", include_str!("report.html.tera"))?;
        let mut context = self.context();
        context.insert("style", include_str!("report.css"));
        context.insert("script", include_str!("report.js"));
        tera.render("report.html", &context)
    }

    fn context(&self) -> Context {
        let patches = self.patches.iter().map(|patch| Change::bare(&patch.path, patch.status));
        let patches = Some(Vec::from_iter(patches));
        let (mut sections, mut not_compared) = (Vec::new(), Vec::new());
        for (title, changes) in [
            ("Patches", &patches),
            ("Toolchain", &self.toolchain),
            ("Crates", &self.crates),
            ("GPU targets", &self.gpu_targets),
            ("Image bases", &self.image_bases),
            ("Tuned configs", &self.tuned_configs),
        ] {
            match changes {
                Some(changes) => sections.push(Section { title, changes }),
                None => not_compared.push(title),
            }
        }
        not_compared.extend(self.kernels.is_none().then_some("Kernels"));
        // Most builds record neither of these, so their absence is no news.
        for (title, changes) in [("Flags", &self.flags), ("Packages", &self.package_version)] {
            sections.push(Section { title, changes: changes.as_deref().unwrap_or_default() });
        }
        sections.retain(|section| !section.changes.is_empty());

        let (unchanged, moved): (Vec<_>, Vec<_>) =
            self.submodules.iter().partition(|submodule| submodule.status == Status::Unchanged);
        let mut context = Context::new();
        context.insert("start", &self.start);
        context.insert("end", &self.end);
        context.insert("findings", &self.findings);
        context.insert("denied", &self.denied().count());
        context.insert("submodules", &moved);
        context.insert("unchanged", &unchanged);
        context.insert("sections", &sections);
        context.insert("kernels", self.kernels.as_deref().unwrap_or_default());
        context.insert("not_compared", &not_compared);
        context
    }
}

fn engine() -> Tera {
    let mut tera = Tera::new();
    // Links are made only from a URL that has been checked, and so need no escaping.
    tera.register_filter("github", |url: Value, _: Kwargs, _: &State| {
        Value::safe_string(&url.as_str().and_then(github::web_url).unwrap_or_default())
    });
    // Shortens an object's name, and leaves any other text as it is.
    tera.register_filter("short", |value: Value, _: Kwargs, _: &State| {
        let text = value.as_str().unwrap_or("–");
        crate::ObjectId::parse(text).map_or_else(|_| text.into(), |id| id.short().to_owned())
    });
    tera
}

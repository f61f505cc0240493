//! The Python package's tests, run on its wheels as a user would install them.

use super::setup;
use crate::kernels::Kernels;
use crate::wheel;
use anyhow::Result;
use clap::Parser;
use release::Family;
use std::path::Path;
use xshell::{Shell, cmd};

/// The interpreter in `TEST_PYTHON`, or else `python3`, must have pytest, NumPy, PyTorch and JAX.
pub(super) fn pytest(sh: &Shell) -> Result<()> {
    let folder = sh.create_temp_dir()?;
    let [packs, wheels, venv] = ["packs", "wheels", "venv"].map(|name| folder.path().join(name));
    wheel::build_package(sh, &["--profile=dev"], &wheels)?;

    setup::rust_src(sh)?;
    let few_kernels = ["kernels", "--no-ptxas", "--arch=sm_90", "--filter=strided_direct", "--out"];
    Kernels::try_parse_from(few_kernels.map(Path::new).into_iter().chain([&*packs]))?.run()?;
    for family in Family::select(&["hopper".into()])? {
        wheel::pack_kernels(sh, &family, &packs, &wheels)?;
    }

    let python = crate::variable("TEST_PYTHON").unwrap_or("python3".into());
    cmd!(sh, "{python} -m venv --system-site-packages --without-pip {venv}").run()?;
    let python = venv.join("bin/python");
    cmd!(
        sh,
        "{python} -m pip install --quiet --no-index --find-links {wheels} ironstone-kernels-hopper"
    )
    .run()?;
    Ok(cmd!(sh, "{python} -m pytest --quiet -p no:cacheprovider").run()?)
}

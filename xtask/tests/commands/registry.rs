//! `images publish` for real: buildah, a registry on loopback, and bases from debootstrap.

use crate::fixture::{Outcome, Repo, assert_contains, column};
use release::images::TABLE;
use serde_json::{Value, json};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// Names a folder with arm64 builds of the commands. Without it, arm64's `echo` stands in for them.
const ARM64_COMMANDS: &str = "IRONSTONE_TEST_ARM64_BIN";
const COMMANDS: [&str; 2] = ["device-info", "prim"];

/// The project's Dockerfiles with few packages. The project's own runtime row follows.
const SMALL_IMAGES: &str = r#"
version = 1

[[image]]
name = "parent"
description = "A parent"
dockerfile = "no_rocm_ubuntu.Dockerfile"
base = "localhost/overridden"
smoke = ["/usr/bin/id tester"]

[[image]]
name = "child"
description = "A child"
dockerfile = "no_rocm_ubuntu_child.Dockerfile"
parent = "parent"
args.PACKAGES = "hello"
smoke = ["/usr/bin/hello"]
"#;

/// A checkout, a registry, and buildah's store, all in one temporary folder.
struct Site {
    repo: Repo,
    server: Child,
    address: String,
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
        let _ = self.command("buildah").args(["rm", "--all"]).output();
    }
}

impl Site {
    fn start() -> Self {
        let repo = Repo::with_images();
        let table = repo.read(TABLE);
        let runtime = table.split("[[image]]").find(|row| row.contains("name = \"runtime\""));
        repo.commit("Shrink", &[(TABLE, &format!("{SMALL_IMAGES}[[image]]{}", runtime.unwrap()))]);

        let dir = repo.dir();
        // With no driver named, buildah complains, but takes overlay wherever that works.
        let store = format!("graphroot = '{dir}/store'\nrunroot = '{dir}/run'");
        repo.write("storage.conf", format!("[storage]\n{store}"));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let storage = json!({"filesystem": {"rootdirectory": repo.path("registry")}});
        let settings = json!({"version": "0.1", "http": {"addr": address}, "storage": storage});
        repo.write("registry.yml", settings.to_string());
        let mut server = repo.command("docker-registry");
        server.args(["serve", "registry.yml"]).stdout(Stdio::null()).stderr(Stdio::null());
        let site = Self { server: server.spawn().expect("docker-registry"), repo, address };
        let is_up = |_| {
            thread::sleep(Duration::from_millis(100));
            TcpStream::connect(&site.address).is_ok()
        };
        assert!((0..300).any(is_up), "the registry did not start");
        site
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.repo.command(program);
        command.env("CONTAINERS_STORAGE_CONF", self.repo.path("storage.conf"));
        command
    }

    /// Runs the words of `line`, in which `REGISTRY` stands for the registry's address.
    fn run(&self, line: &str) -> Outcome {
        let line = line.replace("REGISTRY", &self.address);
        let mut words = line.split_whitespace();
        let program = words.next().unwrap().replace("xtask", env!("CARGO_BIN_EXE_xtask"));
        let start = Instant::now();
        let outcome = Outcome::of(self.command(&program).args(words));
        eprintln!("{:5.1} s: {line}", start.elapsed().as_secs_f32());
        outcome
    }

    /// Pushes a two-platform `base` of this machine's release, so that the commands find their glibc.
    fn push_base(&self) {
        let release = fs::read_to_string("/etc/os-release").unwrap();
        let suite =
            release.lines().find_map(|line| line.strip_prefix("VERSION_CODENAME=")).unwrap();
        self.run("buildah manifest create localhost/base").text();
        thread::scope(|scope| {
            // Nothing is installed on arm64, so unpacking its essential packages is enough.
            for options in ["amd64", "arm64 --foreign"] {
                let arch = &options[..5];
                scope.spawn(move || {
                    self.run(&format!(
                        "debootstrap --variant=minbase --arch={options} {suite} {arch}"
                    ))
                    .text();
                    // In a container, debootstrap leaves `proc` as a link to itself.
                    for name in [
                        "proc",
                        "var/cache/apt",
                        "var/lib/apt/lists",
                        "usr/share/doc",
                        "usr/share/locale",
                    ] {
                        let folder = self.repo.path(arch).join(name);
                        fs::remove_dir_all(&folder).and_then(|()| fs::create_dir(&folder)).unwrap();
                    }
                });
            }
        });
        for arch in ["amd64", "arm64"] {
            self.repo.write(&format!("{arch}/Dockerfile"), "FROM scratch\nCOPY . /\n");
            self.run(&format!(
                "buildah build --isolation=chroot --arch={arch} --manifest=localhost/base {arch}"
            ))
            .text();
        }
        self.run("buildah manifest push --all --rm --tls-verify=false localhost/base docker://REGISTRY/base:1").text();
    }

    /// Lays out each platform's commands. This machine's are those that the workspace's tests built.
    fn lay_out_commands(&self) {
        let built = Path::new(env!("CARGO_BIN_EXE_xtask")).parent().unwrap();
        let arm64 = env::var_os(ARM64_COMMANDS).map(PathBuf::from);
        for name in COMMANDS {
            let [amd64_copy, arm64_copy] = ["amd64", "arm64"].map(|arch| {
                self.repo.write(&format!("dist-{arch}/bin/{name}"), "");
                self.repo.path(&format!("dist-{arch}/bin/{name}"))
            });
            Outcome::of(self.command("strip").arg(built.join(name)).arg("-o").arg(amd64_copy))
                .text();
            let original =
                arm64.as_ref().map_or(self.repo.path("arm64/bin/echo"), |bin| bin.join(name));
            fs::copy(original, arm64_copy).unwrap();
        }
    }

    fn publish(&self, images: &str) -> Outcome {
        self.run(&format!(
            "xtask images publish {images} --registry REGISTRY --base REGISTRY/base:1
                --isolation chroot --digests digests.json --family gfx94x --kernels packs
                --dist linux/amd64=dist-amd64 --dist linux/arm64=dist-arm64"
        ))
    }

    fn inspect(&self, options: &str, image: &str) -> Value {
        self.run(&format!("skopeo inspect --tls-verify=false {options} docker://REGISTRY/{image}"))
            .json()
    }

    /// Every tag of the parent and the child, and what `latest` points at.
    fn tags(&self) -> [Value; 2] {
        ["parent", "child"].map(|name| {
            let found = self.inspect("", name);
            json!([found["RepoTags"], found["Digest"]])
        })
    }

    fn recorded_digests(&self) -> Value {
        column(
            &serde_json::from_str::<Value>(&self.repo.read("digests.json")).unwrap()["images"],
            "digest",
        )
    }
}

#[test]
#[ignore = "needs root, buildah, skopeo, debootstrap, docker-registry, qemu-user-static, and the workspace's commands"]
fn images_are_published_whole_or_not_at_all() {
    let site = &Site::start();
    site.push_base();
    site.lay_out_commands();
    a_child_is_built_on_the_new_parent(site);
    the_runtime_image_runs_on_both_platforms(site);
    a_failure_moves_no_tag(site);
    bases_are_pinned_to_their_digests(site);
}

fn a_child_is_built_on_the_new_parent(site: &Site) {
    site.publish("child --platform linux/amd64").text();
    let commit = site.repo.git(&["rev-parse", "HEAD"]);
    let [parent, child] = ["parent", "child"].map(|name| site.inspect("", name));
    assert!(child["Layers"].as_array().unwrap().starts_with(parent["Layers"].as_array().unwrap()));
    assert_eq!(child["RepoTags"].as_array().unwrap().len(), 3);
    for tag in ["main", &format!("sha-{}", &commit[..12])] {
        assert_eq!(site.inspect("", &format!("child:{tag}"))["Digest"], child["Digest"]);
    }
    assert_eq!(child["Labels"]["org.opencontainers.image.revision"], commit);
    assert_eq!(child["Labels"]["org.opencontainers.image.title"], "child");
    assert_eq!(site.recorded_digests(), json!([parent["Digest"], child["Digest"]]));
}

/// Each time the parent has changed and is sound, and the child is what fails.
fn a_failure_moves_no_tag(site: &Site) {
    let before = site.tags();
    site.repo.write("dockerfiles/no_rocm_ubuntu.Dockerfile", "ARG BASE\nFROM ${BASE}\n");
    let table = SMALL_IMAGES.replace("id tester", "id");
    let fails_to = |step: &str, table: &str, steps: &str| {
        let dockerfile = format!("ARG BASE\nFROM ${{BASE}}\n{steps}");
        site.repo.write("dockerfiles/no_rocm_ubuntu_child.Dockerfile", dockerfile);
        site.repo.write(TABLE, table);
        site.publish("child --platform linux/amd64")
            .fails_with(&[&format!("cannot {step} child (no tag moved)")]);
    };
    fails_to("build", &table, "RUN false");
    fails_to("smoke-test", &table, "");
    // The registry cannot store an upload where a file is in the way.
    let uploads = "registry/docker/registry/v2/repositories/child/_uploads";
    fs::remove_dir_all(site.repo.path(uploads)).unwrap();
    site.repo.write(uploads, "");
    fails_to("push", &table.replace("/usr/bin/hello", "/usr/bin/id"), "");
    assert_eq!(site.tags(), before);
}

fn the_runtime_image_runs_on_both_platforms(site: &Site) {
    for target in ["gfx942", "sm_90"] {
        site.repo.pack("packs", target, &[("sort", None)]);
    }
    site.publish("runtime").text();
    let index = site.inspect("--raw", "runtime_gfx94x");
    assert_eq!(index["mediaType"], "application/vnd.oci.image.index.v1+json");
    let architectures = column(&column(&index["manifests"], "platform"), "architecture");
    assert_eq!(architectures, json!(["amd64", "arm64"]));

    site.run("buildah rmi --all --force").text();
    let emulator = which::which("qemu-aarch64-static").unwrap();
    for (arch, launcher) in [("amd64", ""), ("arm64", "/qemu")] {
        let pull = format!("buildah from --tls-verify=false --arch={arch} REGISTRY/runtime_gfx94x");
        let container = site.run(&pull).text();
        let run = |line: &str| {
            let options = format!("--isolation=chroot --volume={}:/qemu:ro", emulator.display());
            let output =
                site.run(&format!("buildah run {options} {container} -- {launcher} {line}")).text();
            eprintln!("{arch}: {line}\n{output}");
            output
        };
        assert_eq!(run("/usr/bin/id --user"), "65532");
        assert_eq!(run("/bin/ls /opt/ironstone/lib/ironstone"), "prim-gfx942.pack");
        if arch == "amd64" || env::var_os(ARM64_COMMANDS).is_some() {
            assert_contains(&run("/opt/ironstone/bin/device-info"), &["cpu"]);
            // The smoke test has checked every primitive; this is about the copy that came back.
            let check = run("/opt/ironstone/bin/prim check --effort quick --filter ^s.*u32");
            assert_contains(&check, &["sort", "scan"]);
        } else {
            assert_eq!(run("/bin/uname --machine"), "aarch64");
        }
    }
}

fn bases_are_pinned_to_their_digests(site: &Site) {
    let base = format!("{}/base:1", site.address);
    let parent = SMALL_IMAGES.replace("localhost/overridden", &base);
    site.repo.write(TABLE, parent);
    site.run("xtask images pin --check").fails_with(&["stale"]);
    site.run("xtask images pin").text();
    let digest = &site.inspect("", "base:1")["Digest"];
    assert_contains(&site.repo.read(TABLE), &[&format!("\"{base}@{}\"", digest.as_str().unwrap())]);
    site.run("xtask images pin --check").text();
}

//! The compiled runtime. All that is known of it comes from the JSON messages of the cargo run that built it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, ensure};

use super::Profile;
use super::cache::{self, Cache, digest};
use super::cargo::{INSTALL_RUST, build, cargo, messages};
use crate::Result;
use crate::progress::Progress;

/// The runtime that this command was built with, and its lock file.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/runtime_files.rs"));

const CRATE: &str = "facade_runtime";

/// The runtime is outside this workspace, so that cargo tells its versions apart by their paths, and they can
/// share one build folder. `lto` makes cargo keep the bitcode that the server's own link optimises.
const HOST_MANIFEST: &str = r#"[package]
name = "facade-host"
version = "0.0.0"
edition = "2024"

[lib]
path = "lib.rs"

[dependencies]
facade-runtime = { path = "../runtime", default-features = false }

[profile.dev]
debug = false
incremental = false

[profile.release]
lto = "fat"

# Code is half of a server's memory. One unit holds each function once, and the rest is not on a call's way.
[profile.release.package]
facade-runtime.codegen-units = 1
clap_builder.opt-level = "z"
rmcp.opt-level = "z"
schemars.opt-level = "z"
idna.opt-level = "s"
regex-syntax.opt-level = "s"
rustls.opt-level = "s"
rustls-webpki.opt-level = "s"
url.opt-level = "s"

[workspace]
"#;

pub struct Runtime {
    rustc: PathBuf,
    /// What rustc needs to compile and link against it.
    arguments: Vec<OsString>,
    /// Changes whenever the runtime or the compiler does.
    pub identity: String,
    target: String,
}

impl Runtime {
    /// Starts cargo only if this runtime has not been built yet, or its files or its compiler are gone.
    pub fn obtain(cache: &Cache, profile: Profile, needed: &[&str], progress: &Progress) -> Result<Self> {
        if profile != Profile::Release
            && let Some(text) = built_with_this_command()?
        {
            return Self::from_messages(&text).context("the runtime that this command was built with is gone");
        }
        // With all features, quick builds of all specs share one runtime. In a release, each costs minutes and size.
        let features: BTreeSet<_> = match profile {
            Profile::Instant | Profile::Quick => ["default"].into(),
            Profile::Release => needed.iter().copied().chain(["http", "auth", "otlp"]).collect(),
        };
        let folder = cache.runtime(&digest(files().flat_map(|(name, content)| [name.as_bytes(), content])));
        let record = folder.join(format!("{}.json", digest(&features)));
        let recorded = || {
            let text = fs::read_to_string(&record).ok()?;
            Self::from_messages(&text).ok().filter(|runtime| text.ends_with(&runtime.identity))
        };
        if let Some(runtime) = recorded() {
            return Ok(runtime);
        }
        let _lock = cache::lock(&folder, progress)?;
        if let Some(runtime) = recorded() {
            return Ok(runtime);
        }
        files().try_for_each(|(name, content)| cache::write(&folder.join(name), content))?;
        let mut cargo = cargo();
        cargo.current_dir(folder.join("host")).args(["build", "--message-format=json-render-diagnostics"]);
        cargo.args((profile == Profile::Release).then_some("--release"));
        cargo.args(features.iter().map(|feature| format!("--features=facade-runtime/{feature}")));
        cargo.env("CARGO_TARGET_DIR", cache.dependencies()).env("CARGO_BUILD_BUILD_DIR", cache.dependencies());
        let text = build(cargo, progress)?;
        let runtime = Self::from_messages(&text)?;
        cache::write(&record, (text + &runtime.identity).as_bytes())?;
        Ok(runtime)
    }

    /// The compiler, set to make a crate of the `lib.rs` in `folder`.
    pub fn rustc(&self, folder: &Path) -> Result<Command> {
        // Each dependency has a folder of its own, and they are too many for a command line on Windows.
        cache::write(&folder.join("runtime.args"), self.arguments.join("\n".as_ref()).as_encoded_bytes())?;
        let mut rustc = Command::new(&self.rustc);
        rustc.current_dir(folder).args(["lib.rs", "--edition=2024", "@runtime.args"]);
        Ok(rustc)
    }

    /// Links the runtime once as a shared library, for servers to use: linking it anew is most of an edit's time.
    /// False where that does not work: on Windows, for one, a library cannot have so many symbols.
    pub fn share(&mut self, cache: &Cache, progress: &Progress) -> Result<bool> {
        let sysroot = self.rustc.parent().and_then(Path::parent).unwrap_or(Path::new(""));
        let standard = sysroot.join("lib/rustlib").join(&self.target).join("lib");
        let is_shared = |name: &str| name.starts_with("libstd-") && name.ends_with(".so");
        let mut standard_files = fs::read_dir(&standard).into_iter().flatten().flatten();
        let has_static_libc = self.arguments.iter().any(|flag| flag.to_string_lossy().contains("+crt-static"));
        if !self.target.ends_with("linux-gnu")
            || has_static_libc
            || !standard_files.any(|file| is_shared(&file.file_name().to_string_lossy()))
        {
            return Ok(false);
        }
        self.arguments.push("-Cprefer-dynamic".into());
        let folder = cache.workshop(&self.identity);
        let (library, lock) = (folder.join("libfacade_shared.so"), cache::lock(&folder, progress)?);
        if !library.exists() {
            progress.stage("Linking Facade's runtime, once for all specs");
            cache::write(&folder.join("lib.rs"), format!("pub use {CRATE};").as_bytes())?;
            fs::create_dir_all(folder.join("new"))?;
            let mut rustc = self.rustc(&folder)?;
            rustc.args(["--crate-name=facade_shared", "--crate-type=dylib", "--out-dir=new", "-Cstrip=debuginfo"]);
            // With its symbols bound to itself, it loads in a fraction of the time.
            let ended = rustc.arg("-Clink-arg=-Wl,-Bsymbolic").stdin(lock).output().context("cannot start rustc")?;
            ensure!(ended.status.success(), "cannot link the runtime\n{}", String::from_utf8_lossy(&ended.stderr));
            fs::rename(folder.join("new/libfacade_shared.so"), &library)?;
        }
        self.arguments.push(joined("--extern=facade_shared=", library));
        for folder in [folder, standard] {
            self.arguments.extend(["-Clink-arg=-Xlinker".into(), joined("-Clink-arg=-rpath=", folder)]);
        }
        Ok(true)
    }

    fn from_messages(text: &str) -> Result<Self> {
        let messages = messages(text);
        let files = || messages.iter().filter(|message| message.executable.is_none()).flat_map(|m| &m.filenames);
        ensure!(files().all(|file| file.exists()), "some of its files have been removed");
        let setting = |name: &str| {
            let found = messages.iter().flat_map(|message| &message.env).find(|(key, _)| key == name);
            found.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
        };
        // Cargo may also name a copy outside its build folder, which is not beside the dependencies.
        let own = messages.iter().filter(|message| message.target.name == CRATE && message.executable.is_none());
        let has = |file: &Path, wanted: &str| file.extension().is_some_and(|extension| extension == wanted);
        let metadata = own.flat_map(|message| &message.filenames).find(|file| has(file, "rmeta"));
        let library = metadata.context("cargo did not report the runtime")?.with_extension("rlib");
        let rustc = which::which(setting("FACADE_RUSTC").unwrap_or("rustc")).context(INSTALL_RUST)?;

        let mut arguments = vec![joined(&format!("--extern={CRATE}="), &library)];
        let is_library = |file: &&PathBuf| has(file, "rmeta") || has(file, env::consts::DLL_EXTENSION);
        let folders: BTreeSet<_> = files().filter(is_library).filter_map(|file| file.parent()).collect();
        arguments.extend(folders.into_iter().map(|folder| joined("-Ldependency=", folder)));
        let native: BTreeSet<_> = messages.iter().flat_map(|message| &message.linked_paths).collect();
        arguments.extend(native.into_iter().map(|folder| joined("-L", folder)));
        let target = setting("FACADE_TARGET").context("cargo did not report the runtime's target")?.to_owned();
        arguments.push(joined("--target=", &target));
        arguments.extend(setting("FACADE_RUSTC_LINKER").map(|linker| joined("-Clinker=", linker)));
        let flags = setting("FACADE_CARGO_ENCODED_RUSTFLAGS").into_iter().flat_map(|flags| flags.split('\x1f'));
        arguments.extend(flags.map(OsString::from));

        let version = |path: &Path| -> io::Result<String> {
            let about = path.metadata()?;
            Ok(format!("{} {} {:?}", path.display(), about.len(), about.modified()?))
        };
        Ok(Self { identity: digest([version(&library)?, version(&rustc)?]), rustc, arguments, target })
    }
}

/// In a checkout, the runtime has been compiled already, for the command itself. These are the messages of that build.
fn built_with_this_command() -> Result<Option<String>> {
    if let Some(path) = env::var_os("FACADE_PREBUILT") {
        return fs::read_to_string(path).map(Some).context("cannot read the file that FACADE_PREBUILT names");
    }
    let own_folder = env!("CARGO_MANIFEST_DIR");
    let is_under_cargo_run = env::var_os("CARGO_MANIFEST_DIR").is_some_and(|folder| folder == own_folder);
    if !(is_under_cargo_run && cfg!(debug_assertions)) {
        return Ok(None);
    }
    let built = cargo().current_dir(own_folder).args(["build", "--message-format=json"]).output()?;
    Ok(built.status.success().then(|| String::from_utf8_lossy(&built.stdout).into_owned()))
}

fn files() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().copied().chain([("host/Cargo.toml", HOST_MANIFEST.as_bytes()), ("host/lib.rs", &b""[..])])
}

pub fn joined(flag: &str, value: impl AsRef<std::ffi::OsStr>) -> OsString {
    let mut joined = OsString::from(flag);
    joined.push(value);
    joined
}

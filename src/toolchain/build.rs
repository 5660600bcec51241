//! From source to image, through the cache.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use object::{Object, ObjectSymbol};

use super::cache::{self, Key};
use super::executable::Executable;
use super::process::{self, Limits, ProcessOutput, Termination};
use super::{BuildContext, BuildFailure, ConfiguredCompiler, linker};
use crate::codegen::memory;
use crate::error::{Error, Result};
use crate::schema::OptLevel;
use crate::targets::{HarnessSource, TargetSpec};

/// After this many, the compiler itself is broken, not some case.
const MAX_HANGS: u32 = 12;

pub struct Harness {
    pub path: PathBuf,
    /// The address of the routine that stands in for a callee.
    pub spy: u32,
}

/// The object with `memcpy` and its kin.
pub(super) struct Support {
    key: Key,
    object: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct BuildRequest<'a> {
    pub side: &'a ConfiguredCompiler,
    pub target: &'static TargetSpec,
    pub opt: OptLevel,
    pub base: u32,
}

pub(super) type BuildResult<T> = Result<Result<T, BuildFailure>>;

pub(super) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, bytes).map_err(|cause| Error::cannot_write(path, cause))
}

pub(super) fn bytes_of(words: &[String]) -> impl Iterator<Item = &[u8]> {
    words.iter().map(|word| word.as_bytes())
}

impl BuildContext {
    pub fn create_temp_directory(&self) -> Result<tempfile::TempDir> {
        tempfile::tempdir_in(self.work.path()).map_err(|cause| Error::cannot_write(self.work.path(), cause))
    }

    pub(super) fn invoke(&self, program: &Executable, arguments: &[String], files: &[&Path]) -> Result<ProcessOutput> {
        let mut command = program.command();
        // What a killed compiler leaves in its temporary folder goes with ours.
        command.env("TMPDIR", self.work.path()).args(arguments).args(files);
        let finished = process::run(&mut command, Stdio::null(), &Limits::time(self.tool_time()))?;
        if !matches!(finished.end, Termination::Exited(_)) && self.hangs.fetch_add(1, Ordering::Relaxed) >= MAX_HANGS {
            return Err(Error::Tool(format!("{} {}, again and again", program.name, finished.end)));
        }
        Ok(finished)
    }

    /// Runs a program that is to write `output`, and reads that.
    fn produce(
        &self,
        program: &Executable,
        arguments: &[String],
        files: &[&Path],
        output: &Path,
    ) -> BuildResult<Vec<u8>> {
        let finished = self.invoke(program, arguments, files)?;
        if !finished.succeeded() {
            return BuildFailure::new(program, &finished).map(Err);
        }
        fs::read(output)
            .map(Ok)
            .map_err(|cause| Error::Tool(format!("{} succeeded but wrote no output: {cause}", program.name)))
    }

    /// `mode` is `-c` or `-S`.
    pub fn compile(
        &self,
        side: &ConfiguredCompiler,
        arguments: &[String],
        mode: &str,
        file_name: &str,
        source: &str,
    ) -> BuildResult<Vec<u8>> {
        let directory = self.create_temp_directory()?;
        let (input, output) = (directory.path().join(file_name), directory.path().join("out.o"));
        write(&input, source)?;
        let quiet = if side.is_swift() { "-suppress-warnings" } else { "-w" };
        let arguments = [arguments, &[quiet.into(), mode.into()]].concat();
        self.produce(&side.compiler.program, &arguments, &[&input, Path::new("-o"), &output], &output)
    }

    fn link(&self, arguments: impl Fn(&str) -> Vec<String>, objects: &[&[u8]]) -> BuildResult<Vec<u8>> {
        let directory = self.create_temp_directory()?;
        let output = directory.path().join("image");
        let paths: Vec<_> = (0..objects.len()).map(|index| directory.path().join(format!("{index}.o"))).collect();
        paths.iter().zip(objects).try_for_each(|(path, object)| write(path, object))?;
        let paths: Vec<_> = paths.iter().map(PathBuf::as_path).collect();
        self.produce(&self.linker()?.program, &arguments(&output.to_string_lossy()), &paths, &output)
    }

    fn stock_object(
        &self,
        side: &ConfiguredCompiler,
        target: &TargetSpec,
        source: &HarnessSource,
        defines: &[String],
    ) -> Result<Support> {
        let (file_name, source) = (source.file_name, &source.text);
        let arguments = [&side.arguments(target, OptLevel::O1)?, defines].concat();
        let key = cache::key(&[side.fingerprint()], bytes_of(&arguments).chain([source.as_bytes()]));
        let object = self.cache.get_or(key, || {
            let object = self.compile(side, &arguments, "-c", file_name, source)?;
            object.map_err(|rejected| {
                rejected.into_error(&side.compiler.program, &format!("cannot build the harness for {}", target.name))
            })
        })?;
        Ok(Support { key, object })
    }

    pub fn harness(&self, target: &TargetSpec) -> Result<Arc<Harness>> {
        use memory::*;
        let target = target.harness_target();
        self.harnesses.get(target.name, || {
            macro_rules! defines {
                ($($name:ident),*) => { [$(format!("-D{}={:#x}", stringify!($name), $name)),*] };
            }
            let defines = defines!(
                ARENA_START,
                ARENA_END,
                REGS_HARNESS,
                REGS_CALL_ENTRY,
                REGS_CALL_EXIT,
                REGS_SPY_ENTRY,
                REGS_SPY_EXIT,
                ENTER_TARGET,
                SPY_PLAN
            );
            let parts = target
                .arch
                .list_harness_sources()
                .iter()
                .map(|source| self.stock_object(&self.get_harness_compiler()?, target, source, &defines))
                .collect::<Result<Vec<_>>>()?;
            let linker = self.linker()?;
            let keys: Vec<_> = parts.iter().map(|part| part.key).chain([linker.program.fingerprint]).collect();
            let cannot_link = format!("cannot link the harness for {}", target.name);
            let bytes = self.cache.get_or(cache::key(&keys, []), || {
                let objects: Vec<_> = parts.iter().map(|part| part.object.as_slice()).collect();
                self.link(linker::executable_arguments, &objects)?
                    .map_err(|rejected| rejected.into_error(&linker.program, &cannot_link))
            })?;
            let spy =
                object::File::parse(&*bytes).ok().and_then(|file| Some(file.symbol_by_name("spy")?.address() as u32));
            let spy = spy.ok_or_else(|| {
                Error::Tool(format!("{} {cannot_link}: it wrote a damaged file", linker.program.name))
            })?;
            let path = self.work.path().join(format!("harness-{}", target.arch.name));
            write(&path, &bytes)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o700))
                .map_err(|cause| Error::cannot_write(&path, cause))?;
            Ok(Harness { path, spy })
        })
    }

    /// Compiles and links. `load` reads the linked file, and says what is wrong with it.
    pub fn image<T>(
        &self,
        build: BuildRequest,
        source: &str,
        always_cache: bool,
        load: impl Fn(&[u8]) -> Result<T, String>,
    ) -> BuildResult<T> {
        let BuildRequest { side, target, opt, base } = build;
        let arguments = side.arguments(target, opt)?;
        let stock = self.get_harness_compiler()?.with_abi_flags_of(side);
        let support_name = format!("{} {}", target.name, stock.flags.join(" "));
        let support = self
            .supports
            .get(&support_name, || self.stock_object(&stock, target, &target.arch.generate_support_source(), &[]))?;
        let linker = self.linker()?;
        // Swift's type metadata refers to its runtime, and no code of ours touches it.
        let lenient = side.is_swift().then_some("--unresolved-symbols=ignore-all");
        let link_arguments = |output: &str| {
            linker::image_arguments(target, base, output)
                .into_iter()
                .chain(lenient.map(String::from))
                .collect::<Vec<_>>()
        };
        let key = cache::key(
            &[side.fingerprint(), support.key, linker.program.fingerprint],
            bytes_of(&arguments).chain(bytes_of(&link_arguments(""))).chain([source.as_bytes()]),
        );
        let key = key.filter(|_| always_cache || self.options.cache_batches);
        let rejection_key = cache::key(&[key], [b"rejected".as_slice()]);
        let file_name = if side.is_swift() { "batch.swift" } else { "batch.c" };
        self.keep(build, source, file_name, source.as_bytes())?;
        if let Some(rejected) = self.cache.get(rejection_key).and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(Err(rejected));
        }
        let (linked, fresh) = match self.cache.get(key) {
            Some(linked) => (linked, false),
            None => match self.compile(side, &arguments, "-c", file_name, source)? {
                Ok(object) => {
                    check_object(&object, &support.object).map_err(|reason| {
                        Error::Tool(format!("{} {reason} for {}", side.compiler.program.name, target.name))
                    })?;
                    match self.link(link_arguments, &[&object, &support.object])? {
                        Ok(linked) => (linked, true),
                        Err(rejected) => return classify_link_failure(rejected, build, &linker.program).map(Err),
                    }
                }
                Err(rejected) => {
                    self.cache.put(
                        rejection_key.filter(|_| rejected.is_deterministic),
                        &serde_json::to_vec(&rejected).unwrap_or_default(),
                    );
                    return Ok(Err(rejected));
                }
            },
        };
        self.keep(build, source, "image", &linked)?;
        let image = load(&linked).map_err(|reason| {
            Error::Tool(format!("cannot load what {} linked for {}: {reason}", linker.program.name, target.name))
        })?;
        self.cache.put(key.filter(|_| fresh), &linked);
        Ok(Ok(image))
    }

    fn keep(&self, build: BuildRequest, source: &str, file_name: &str, bytes: &[u8]) -> Result<()> {
        let Some(root) = &self.options.keep else { return Ok(()) };
        let hash = blake3::hash(format!("{}{source}", build.side.label(build.target)).as_bytes()).to_hex();
        let directory = root.join(format!("{}-O{}-{}", build.target.name, build.opt, &hash[..8]));
        fs::create_dir_all(&directory).map_err(|cause| Error::cannot_write(&directory, cause))?;
        write(&directory.join(file_name), bytes)
    }
}

/// An undefined symbol is the fault of a case, unless it is a reserved name: compilers may call their runtime library.
fn classify_link_failure(rejected: BuildFailure, build: BuildRequest, linker: &Executable) -> Result<BuildFailure> {
    let (compiler, target) = (build.side.label(build.target), build.target.name);
    match rejected.find_undefined_symbol() {
        Some(symbol) if symbol.starts_with("__") => Err(Error::Tool(format!(
            "the code of {compiler} cannot run on {target}: it needs `{symbol}` from a runtime library, which abi-check does not supply"
        ))),
        Some(symbol) => {
            Ok(BuildFailure { summary: format!("emitted a reference to the undefined symbol `{symbol}`"), ..rejected })
        }
        None => Err(rejected.into_error(linker, &format!("cannot link the code of {compiler} for {target}"))),
    }
}

/// A compiler must never build for some other machine unnoticed: `model` is an object for the right one.
fn check_object(object: &[u8], model: &[u8]) -> Result<(), String> {
    let kind = |bytes| object::File::parse(bytes).map(|file| (file.format(), file.architecture(), file.endianness()));
    match (kind(object), kind(model)) {
        (Err(cause), _) => Err(format!("wrote a damaged object file ({cause})")),
        (Ok(built), Ok(wanted)) if built != wanted => {
            Err(format!("built {:?} code for {:?} when asked", built.0, built.1))
        }
        _ => Ok(()),
    }
}

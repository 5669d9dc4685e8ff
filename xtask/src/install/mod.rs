//! Installs the C and C++ libraries, with the files that pkg-config and CMake find them by.

mod build;
mod layout;
#[cfg(test)]
mod tests;

use crate::pgo::{self, Guidance, Profdata, training};
use crate::timer::Timer;
use crate::toolchain;
use anyhow::{Context, Result, ensure};
use build::Built;
use layout::{Library, System};
use lexopt::prelude::*;
use std::path::{self, Component, Path, PathBuf};
use std::{env, fs, io::Write};
use walkdir::WalkDir;

/// By their places in the folder of libraries.
const TEMPLATES: [(&str, &str); 8] = [
    ("pkgconfig/spvopt.pc", include_str!("spvopt.pc.in")),
    ("pkgconfig/SPIRV-Tools.pc", include_str!("spvopt.pc.in")),
    ("pkgconfig/SPIRV-Tools-shared.pc", include_str!("spvopt.pc.in")),
    ("cmake/SPIRV-Tools/SPIRV-ToolsConfig.cmake", include_str!("SPIRV-ToolsConfig.cmake.in")),
    ("cmake/SPIRV-Tools-opt/SPIRV-Tools-optConfig.cmake", include_str!("SPIRV-Tools-optConfig.cmake.in")),
    ("cmake/SPIRV-Tools-link/SPIRV-Tools-linkConfig.cmake", include_str!("SPIRV-Tools-linkConfig.cmake.in")),
    ("spvopt/spirv-tools/CMakeLists.txt", include_str!("CMakeLists.txt.in")),
    ("spvopt/spirv-tools/CHANGES", include_str!("CHANGES.in")),
];

pub fn run(mut arguments: lexopt::Parser) -> Result<()> {
    let (mut prefix, mut target, mut is_trained) = (None, None, false);
    let (mut libdir, mut profile) = (PathBuf::from("lib"), String::from("release"));
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("prefix") => prefix = Some(path::absolute(arguments.value()?)?),
            Long("libdir") => libdir = arguments.value()?.into(),
            Long("profile") => profile = arguments.value()?.string()?,
            Long("target") => target = Some(arguments.value()?.string()?),
            Long("pgo") => is_trained = true,
            _ => return Err(argument.unexpected().into()),
        }
    }
    let prefix = prefix.context("say where to install with --prefix FOLDER")?;
    let is_below_prefix = libdir.components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(is_below_prefix && libdir.file_name().is_some(), "--libdir is a path below the prefix, such as lib64");
    let root = match env::var_os("DESTDIR").filter(|stage| !stage.is_empty()) {
        Some(stage) => staged(stage.as_ref(), &prefix),
        None => prefix,
    };

    let triple = target.clone().map_or_else(toolchain::host, Ok)?;
    let system = System::of(&triple);
    let built = if is_trained {
        trained_libraries(&profile, &triple, system)?
    } else {
        build::libraries(toolchain::cargo(), &profile, target.as_deref(), system)?
    };
    Installation { root: &root, libdir: &libdir, system }.write(&built)?;
    println!("installed in {}", root.display());
    Ok(())
}

/// Builds libraries that count their branches, trains them, and builds again by those counts.
fn trained_libraries(profile: &str, target: &str, system: System) -> Result<Built> {
    ensure!(!system.is_windows(), "--pgo cannot train a library on Windows");
    let profdata = Profdata::find(target, &toolchain::host()?)?;
    let folder = crate::workspace_root().join("target/dist/library");
    let build = |stage: &str, flags: &[String]| {
        let mut cargo = toolchain::cargo_with_flags(flags.iter().map(String::as_str));
        cargo.env("CARGO_TARGET_DIR", folder.join(stage));
        build::libraries(cargo, profile, Some(target), system)
    };
    let (root, guidance) = (folder.join("installed"), Guidance::in_folder(&folder));
    let counting = build("counting", &[pgo::COUNTING_FLAG.into()])?;
    Installation { root: &root, libdir: "lib".as_ref(), system }.write(&counting)?;
    let library = root.join("lib").join(system.installed_name(Library::Shared));
    let program = Timer::build(folder.join("program"), &[library.to_string_lossy().into()], &root.join("lib"))?;
    guidance.write(&profdata, &training::of_library(&program, &folder.join("training"))?)?;
    build("final", &guidance.flags(target))
}

/// The prefix under another root, without its drive.
fn staged(stage: &Path, prefix: &Path) -> PathBuf {
    let parts = prefix.components().filter(|part| !matches!(part, Component::Prefix(_) | Component::RootDir));
    stage.components().chain(parts).collect()
}

struct Installation<'a> {
    root: &'a Path,
    libdir: &'a Path,
    system: System,
}

impl Installation<'_> {
    fn write(&self, built: &Built) -> Result<()> {
        built.files.iter().try_for_each(|(library, file)| self.write_library(*library, &fs::read(file)?))?;
        self.write_headers()?;
        for (place, template) in TEMPLATES {
            let text = self.fill(template, place.ends_with("-shared.pc"), &built.system_libraries);
            put(&self.root.join(self.libdir).join(place), text.as_bytes(), 0o644)?;
        }
        Ok(())
    }

    /// Windows looks for a DLL where it looks for programs.
    fn folder_of(&self, library: Library) -> &Path {
        if self.system.is_windows() && library == Library::Shared { "bin".as_ref() } else { self.libdir }
    }

    fn write_library(&self, library: Library, contents: &[u8]) -> Result<()> {
        let (folder, name) = (self.root.join(self.folder_of(library)), self.system.installed_name(library));
        let mode = if library == Library::Shared { 0o755 } else { 0o644 };
        put(&folder.join(&name), contents, mode)?;
        for alias in self.system.aliases(library) {
            // Symbolic links need a privilege on Windows.
            #[cfg(unix)]
            if !self.system.is_windows() {
                let link = tempfile::Builder::new().make_in(&folder, |path| std::os::unix::fs::symlink(&name, path))?;
                link.persist(folder.join(alias))?;
                continue;
            }
            put(&folder.join(alias), contents, mode)?;
        }
        Ok(())
    }

    fn write_headers(&self) -> Result<()> {
        let source = crate::workspace_root().join("crates/spvopt-capi");
        // shaderc looks for them in what it takes for the source folder.
        let roots = [self.root, &self.root.join(self.libdir).join("spvopt/spirv-tools")];
        for entry in WalkDir::new(source.join("include")) {
            let path = entry?.into_path();
            for root in roots.iter().filter(|_| path.is_file()) {
                put(&root.join(path.strip_prefix(&source)?), &fs::read(&path)?, 0o644)?;
            }
        }
        Ok(())
    }

    /// Paths are from the folder of libraries, so that the installation can be moved.
    fn fill(&self, template: &str, is_for_shared: bool, system_libraries: &[String]) -> String {
        let (system, up) = (self.system, "../".repeat(self.libdir.components().count()));
        let shared_folder = if system.is_windows() { format!("{up}bin/") } else { String::new() };
        let linked_by = if system.is_windows() {
            format!(r#"IMPORTED_IMPLIB "${{_spvopt_libraries}}/{}""#, system.installed_name(Library::Import))
        } else {
            format!(r#"IMPORTED_SONAME "{}""#, system.soname())
        };
        let system_flags: String = system_libraries.iter().map(|name| format!(" -l{name}")).collect();
        // On Windows one name cannot stand for both kinds of library, and `spvopt` is the archive.
        let (flags, private_flags) = match (system.is_windows(), is_for_shared) {
            (true, true) => ("-lSPIRV-Tools-shared".into(), ""),
            (true, false) => (format!("-lspvopt{system_flags}"), ""),
            (false, _) => ("-lspvopt".into(), &*system_flags),
        };
        template
            .replace("@UP@", &up)
            .replace("@ARCHIVE@", &system.installed_name(Library::Archive))
            .replace("@SHARED@", &(shared_folder + &system.installed_name(Library::Shared)))
            .replace("@SHARED_LINKED_BY@", &linked_by)
            .replace("@SYSTEM_LIBRARIES@", &system_libraries.join(";"))
            .replace("@FLAGS@", &flags)
            .replace("@PRIVATE_FLAGS@", private_flags)
    }
}

/// Replaces a file rather than writing into it, since a running program may have it mapped.
fn put(path: &Path, contents: &[u8], #[cfg_attr(not(unix), expect(unused_variables))] mode: u32) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("it is in no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        #[cfg(unix)]
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write '{}'", path.display()))
}

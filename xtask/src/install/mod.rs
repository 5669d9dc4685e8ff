//! Installs the C and C++ libraries, with the files that pkg-config and CMake find them by.

mod build;

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Component, Path, PathBuf};
use std::{env, ffi::OsString};

const SONAME: &str = "libspvopt.so.0";
const ARCHIVE: &str = "libspvopt.a";

/// The names that builds and programs look for, each with the library that it stands for.
const LINKS: [(&str, &str); 8] = [
    ("libspvopt.so", SONAME),
    ("libSPIRV-Tools.so", SONAME),
    ("libSPIRV-Tools-opt.so", SONAME),
    ("libSPIRV-Tools-link.so", SONAME),
    ("libSPIRV-Tools-shared.so", SONAME),
    ("libSPIRV-Tools.a", ARCHIVE),
    ("libSPIRV-Tools-opt.a", ARCHIVE),
    ("libSPIRV-Tools-link.a", ARCHIVE),
];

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
    let (mut prefix, mut libdir, mut profile) = (None, PathBuf::from("lib"), String::from("release"));
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("prefix") => prefix = Some(path::absolute(arguments.value()?)?),
            Long("libdir") => libdir = arguments.value()?.into(),
            Long("profile") => profile = arguments.value()?.string()?,
            _ => return Err(argument.unexpected().into()),
        }
    }
    let prefix = prefix.context("say where to install with --prefix FOLDER")?;
    let is_below_prefix = libdir.components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(is_below_prefix && libdir.file_name().is_some(), "--libdir is a path below the prefix, such as lib64");
    let mut root: OsString = env::var_os("DESTDIR").unwrap_or_default();
    root.push(&prefix);
    let (includes, libraries) = (Path::new(&root).join("include/spirv-tools"), Path::new(&root).join(&libdir));

    let built = build::libraries(&profile, SONAME)?;
    put(&libraries.join(SONAME), &fs::read(&built.shared)?, 0o755)?;
    put(&libraries.join(ARCHIVE), &fs::read(&built.archive)?, 0o644)?;
    for (name, library) in LINKS {
        let link = tempfile::Builder::new().make_in(&libraries, |path| symlink(library, path))?;
        link.persist(libraries.join(name))?;
    }
    for header in fs::read_dir(crate::workspace_root().join("crates/spvopt-capi/include/spirv-tools"))? {
        let header = header?;
        // shaderc looks for them in what it takes for the source folder.
        for folder in [&includes, &libraries.join("spvopt/spirv-tools/include/spirv-tools")] {
            put(&folder.join(header.file_name()), &fs::read(header.path())?, 0o644)?;
        }
    }
    for (place, template) in TEMPLATES {
        let text = template
            .replace("@UP@", &"../".repeat(libdir.components().count()))
            .replace("@SONAME@", SONAME)
            .replace("@ARCHIVE@", ARCHIVE)
            .replace("@SYSTEM_LIBRARIES@", &built.system_libraries);
        put(&libraries.join(place), text.as_bytes(), 0o644)?;
    }
    println!("installed in {}", root.display());
    Ok(())
}

/// Replaces a file rather than writing into it, since a running program may have it mapped.
fn put(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("it is in no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.persist(path)?.set_permissions(Permissions::from_mode(mode))?;
        Ok(())
    };
    write().with_context(|| format!("cannot write '{}'", path.display()))
}

//! The layout for each system, from libraries whose contents are the names that Cargo gives them.

use super::*;
use tempfile::TempDir;

fn install(target: &str, libdir: &str, system_flags: &str) -> TempDir {
    let (system, made, root) = (System::of(target), TempDir::new().unwrap(), TempDir::new().unwrap());
    let file = |library| {
        let name = system.built_name(library);
        fs::write(made.path().join(&name), &name).unwrap();
        (library, made.path().join(name))
    };
    let system_libraries = build::library_names(system_flags).unwrap();
    let built = Built { files: system.libraries().map(file).collect(), system_libraries };
    // The second time, it replaces the first.
    for _ in 0..2 {
        Installation { root: root.path(), libdir: libdir.as_ref(), system }.write(&built).unwrap();
    }
    root
}

/// The files that hold one of Cargo's, in order of name.
fn names_of(root: &TempDir, built: &str) -> String {
    let paths = WalkDir::new(root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let same = paths.filter(|path| fs::read(path).is_ok_and(|contents| contents == built.as_bytes()));
    same.map(|path| path.strip_prefix(root).unwrap().display().to_string().replace('\\', "/"))
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn assert_holds(root: &TempDir, file: &str, parts: &[&str]) {
    let text = fs::read_to_string(root.path().join(file)).unwrap();
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
}

const CONFIG: &str = "lib/cmake/SPIRV-Tools/SPIRV-ToolsConfig.cmake";
const ARCHIVES: &str = "lib/libSPIRV-Tools-link.a lib/libSPIRV-Tools-opt.a lib/libSPIRV-Tools.a lib/libspvopt.a";
const SHARED: &str = "lib/libSPIRV-Tools-link.so lib/libSPIRV-Tools-opt.so lib/libSPIRV-Tools-shared.so \
    lib/libSPIRV-Tools.so lib/libspvopt.so";

#[test]
fn linux() {
    let root = install("aarch64-unknown-linux-gnu", "lib", "-lgcc_s -lm -ldl -lc");
    assert_eq!(names_of(&root, "libspvopt_capi.a"), ARCHIVES);
    assert_eq!(names_of(&root, "libspvopt_capi.so"), format!("{SHARED} lib/libspvopt.so.0"));
    assert_holds(&root, CONFIG, &["/libspvopt.a\"", "/libspvopt.so.0\"", "SONAME \"libspvopt.so.0\"", "\"m;dl\""]);
    assert_holds(&root, "lib/pkgconfig/SPIRV-Tools.pc", &["} -lspvopt\nLibs.private: -lm -ldl\n"]);
}

#[test]
fn android() {
    let root = install("aarch64-linux-android", "lib", "-ldl -llog -lunwind -ldl -lm -lc");
    assert_eq!(names_of(&root, "libspvopt_capi.a"), ARCHIVES);
    assert_eq!(names_of(&root, "libspvopt_capi.so"), SHARED);
    assert_holds(&root, CONFIG, &["/libspvopt.so\"", "SONAME \"libspvopt.so\"", "\"dl;log;unwind;dl;m\""]);
}

#[test]
fn macos() {
    let root = install("aarch64-apple-darwin", "lib", "-lSystem -lc -lm");
    assert_eq!(names_of(&root, "libspvopt_capi.a"), ARCHIVES);
    let shared = SHARED.replace("lib/libspvopt.so", "lib/libspvopt.0.so lib/libspvopt.so").replace(".so", ".dylib");
    assert_eq!(names_of(&root, "libspvopt_capi.dylib"), shared);
    assert_holds(&root, CONFIG, &["}/libspvopt.0.dylib\"", "SONAME \"@rpath/libspvopt.0.dylib\"", "\"m\""]);
}

#[test]
fn msvc() {
    let root = install("x86_64-pc-windows-msvc", "lib", "kernel32.lib ntdll.lib /defaultlib:msvcrt");
    let archives = "lib/SPIRV-Tools-link.lib lib/SPIRV-Tools-opt.lib lib/SPIRV-Tools.lib lib/spvopt.lib";
    assert_eq!(names_of(&root, "spvopt_capi.lib"), archives);
    assert_eq!(names_of(&root, "spvopt_capi.dll"), "bin/SPIRV-Tools-shared.dll bin/spvopt_capi.dll");
    assert_eq!(names_of(&root, "spvopt_capi.dll.lib"), "lib/SPIRV-Tools-shared.lib");
    let import = "IMPORTED_IMPLIB \"${_spvopt_libraries}/SPIRV-Tools-shared.lib\"";
    assert_holds(&root, CONFIG, &["}/spvopt.lib\"", "}/../bin/spvopt_capi.dll\"", import, "\"kernel32;ntdll\""]);
    assert_holds(&root, "lib/pkgconfig/SPIRV-Tools.pc", &["} -lspvopt -lkernel32 -lntdll\n"]);
    assert_holds(&root, "lib/pkgconfig/SPIRV-Tools-shared.pc", &["} -lSPIRV-Tools-shared\n"]);
    assert!(WalkDir::new(&root).into_iter().all(|entry| !entry.unwrap().path_is_symlink()));
}

#[test]
fn mingw_with_a_deep_folder_of_libraries() {
    let root = install("x86_64-pc-windows-gnu", "lib/x64", "-lkernel32");
    assert_eq!(names_of(&root, "libspvopt_capi.a"), ARCHIVES.replace("lib/", "lib/x64/"));
    assert_eq!(names_of(&root, "libspvopt_capi.dll.a"), "lib/x64/libSPIRV-Tools-shared.dll.a");
    assert_holds(&root, &CONFIG.replace("lib/", "lib/x64/"), &["}/../../bin/spvopt_capi.dll\"", "}/../../include\""]);
}

#[test]
fn every_header_is_installed() {
    let (root, source) = (install("x86_64-unknown-linux-gnu", "lib", ""), crate::workspace_root().join("crates"));
    let tree = |folder: PathBuf| -> Vec<PathBuf> {
        let entries = WalkDir::new(&folder).sort_by_file_name().into_iter();
        entries.map(|entry| entry.unwrap().path().strip_prefix(&folder).unwrap().to_owned()).collect()
    };
    for folder in ["include", "lib/spvopt/spirv-tools/include"] {
        assert_eq!(tree(root.path().join(folder)), tree(source.join("spvopt-capi/include")));
    }
}

#[test]
fn a_stage_holds_the_whole_prefix() {
    let prefix = if cfg!(windows) { r"C:\opt\spvopt" } else { "/opt/spvopt" };
    assert_eq!(staged("stage".as_ref(), prefix.as_ref()), Path::new("stage/opt/spvopt"));
}

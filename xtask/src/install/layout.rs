//! What each system calls its libraries, and where it keeps them.

/// The libraries of SPIRV-Tools that builds look for. Ours is all of them.
const STATIC_NAMES: [&str; 3] = ["SPIRV-Tools", "SPIRV-Tools-opt", "SPIRV-Tools-link"];
const SHARED_NAME: &str = "SPIRV-Tools-shared";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// Linux and the other systems with versioned ELF libraries.
    Elf,
    /// A package can hold only libraries whose names end in `.so`.
    Android,
    Apple,
    Msvc,
    MinGw,
}

/// A file that the compiler makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    Archive,
    Shared,
    /// What a program of Windows is linked with, to use a DLL.
    Import,
}

impl System {
    pub fn of(target: &str) -> Self {
        match target {
            _ if target.ends_with("-windows-msvc") => Self::Msvc,
            _ if target.contains("-windows-") => Self::MinGw,
            _ if target.contains("-apple-") => Self::Apple,
            _ if target.contains("-android") => Self::Android,
            _ => Self::Elf,
        }
    }

    pub fn is_windows(self) -> bool {
        matches!(self, Self::Msvc | Self::MinGw)
    }

    pub fn libraries(self) -> impl Iterator<Item = Library> {
        [Library::Archive, Library::Shared].into_iter().chain(self.is_windows().then_some(Library::Import))
    }

    /// The name that a linker looks for, given `-lNAME`.
    fn file_name(self, library: Library, name: &str) -> String {
        match (self, library) {
            (Self::Msvc, Library::Archive | Library::Import) => format!("{name}.lib"),
            (Self::Msvc | Self::MinGw, Library::Shared) => format!("{name}.dll"),
            (_, Library::Archive) => format!("lib{name}.a"),
            (_, Library::Import) => format!("lib{name}.dll.a"),
            (Self::Apple, Library::Shared) => format!("lib{name}.dylib"),
            (_, Library::Shared) => format!("lib{name}.so"),
        }
    }

    pub fn built_name(self, library: Library) -> String {
        match (self, library) {
            (Self::Msvc, Library::Import) => "spvopt_capi.dll.lib".into(),
            _ => self.file_name(library, "spvopt_capi"),
        }
    }

    pub fn installed_name(self, library: Library) -> String {
        match (self, library) {
            (Self::Elf, Library::Shared) => "libspvopt.so.0".into(),
            (Self::Apple, Library::Shared) => "libspvopt.0.dylib".into(),
            // The import library holds this name.
            (Self::Msvc | Self::MinGw, Library::Shared) => self.built_name(library),
            (_, Library::Import) => self.file_name(library, SHARED_NAME),
            _ => self.file_name(library, "spvopt"),
        }
    }

    /// The other names that builds and programs look for.
    pub fn aliases(self, library: Library) -> Vec<String> {
        let names = match library {
            Library::Archive => STATIC_NAMES.to_vec(),
            Library::Shared if self.is_windows() => vec![SHARED_NAME],
            Library::Shared => ["spvopt", SHARED_NAME].into_iter().chain(STATIC_NAMES).collect(),
            Library::Import => Vec::new(),
        };
        let files = names.into_iter().map(|name| self.file_name(library, name));
        files.filter(|file| *file != self.installed_name(library)).collect()
    }

    /// The name by which a program that was linked with the shared library asks for it.
    pub fn soname(self) -> String {
        let name = self.installed_name(Library::Shared);
        if self == Self::Apple { format!("@rpath/{name}") } else { name }
    }

    pub fn soname_flag(self) -> Option<String> {
        let option = if self == Self::Apple { "install_name" } else { "soname" };
        (!self.is_windows()).then(|| format!("-Clink-arg=-Wl,-{option},{}", self.soname()))
    }
}

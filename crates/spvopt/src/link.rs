//! Linking.

use crate::error::guard;
use crate::file::words_of;
use crate::validate::{check, load};
use crate::{Error, ErrorKind, TargetEnv, WordOrByte};
use spvopt_link::Input;

/// How modules are [linked](link).
#[derive(Clone, Debug, Default)]
pub struct LinkOptions {
    inner: spvopt_link::Options,
    names: Vec<String>,
}

impl LinkOptions {
    /// Makes a whole program: every import must be resolved, and nothing stays exported.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the exports, so that the result can be linked again.
    #[must_use]
    pub fn create_library(mut self, is_on: bool) -> Self {
        self.inner.create_library = is_on;
        self
    }

    /// Keeps the imports that no module exports.
    #[must_use]
    pub fn allow_partial_linkage(mut self, is_on: bool) -> Self {
        self.inner.allow_partial_linkage = is_on;
        self
    }

    /// Lets a pointer parameter of an imported function have another pointee than the export's. Calls cast it.
    #[must_use]
    pub fn allow_pointer_mismatch(mut self, is_on: bool) -> Self {
        self.inner.allow_pointer_mismatch = is_on;
        self
    }

    /// Lets the modules differ in their version of SPIR-V. The result has the highest.
    #[must_use]
    pub fn use_highest_version(mut self, is_on: bool) -> Self {
        self.inner.use_highest_version = is_on;
        self
    }

    /// Refuses a module whose version is too new for an environment.
    #[must_use]
    pub fn target_env(mut self, env: TargetEnv) -> Self {
        self.inner.newest_version = Some(env.0.version);
        self
    }

    /// What errors call the modules, in order. The others are `module 1`, `module 2` and so on.
    #[must_use]
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// What errors call the module at this index, such as `module 1` or `'shader.spv'`.
    pub fn name(&self, index: usize) -> String {
        self.names.get(index).map_or_else(|| format!("module {}", index + 1), |name| format!("'{name}'"))
    }
}

/// Joins modules into one, and binds each import to the export of its name.
///
/// The modules need not be valid. If they all are, so is the result.
///
/// ```
/// # let module = |rest: &str| spvopt::assemble(format!("OpCapability Shader OpCapability Linkage
/// #     OpMemoryModel Logical GLSL450 OpDecorate %v LinkageAttributes \"scale\" {rest}
/// #     %f = OpTypeFloat 32 %p = OpTypePointer Private %f %v = OpVariable %p Private"), &Default::default());
/// # let (shader, library) = (module("Import")?, module("Export")?);
/// let options = spvopt::LinkOptions::new().names(["shader.spv", "library.spv"]);
/// let program = spvopt::optimize(&spvopt::link(&[&shader, &library], &options)?)?;
///
/// let error = spvopt::link(&[&shader], &options).unwrap_err();
/// assert_eq!(error.message(), r#"the symbol "scale", which 'shader.spv' imports, is exported by no input"#);
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::InvalidBinary`] if a module cannot be read. [`ErrorKind::LinkFailed`] if a symbol is unresolved,
/// duplicated or of two types, if the modules' versions, models or entry points conflict, or if valid modules would
/// make an invalid one.
pub fn link<T: WordOrByte>(modules: &[impl AsRef<[T]>], options: &LinkOptions) -> Result<Vec<u32>, Error> {
    let names: Vec<String> = (0..modules.len()).map(|index| options.name(index)).collect();
    let named = |error: Error, name| Error::new(error.kind(), format!("{name}: {error}"));
    let read = modules.iter().zip(&names).map(|(module, name)| words_of(module.as_ref()).map_err(|e| named(e, name)));
    let modules = read.collect::<Result<Vec<_>, _>>()?;
    let inputs: Vec<_> = modules.iter().zip(&names).map(|(words, name)| Input { name, words }).collect();
    guard("the linker", || {
        let linked = spvopt_link::link(&inputs, &options.inner).map_err(|error| {
            let is_conflict = matches!(error, spvopt_link::Error::Conflict(_));
            Error::new(if is_conflict { ErrorKind::LinkFailed } else { ErrorKind::InvalidBinary }, error.to_string())
        })?;
        match check_universal_rules(&linked) {
            Err(error) if modules.iter().all(|words| check_universal_rules(words).is_ok()) => {
                let message = format!("each input is valid, but together they are not: {}", error.message());
                Err(Error::new(ErrorKind::LinkFailed, message).with_excerpt(error.excerpt().map(String::from)))
            }
            _ => Ok(linked),
        }
    })
}

fn check_universal_rules(words: &[u32]) -> Result<(), Error> {
    check(&load(words)?, words, &spvopt_validate::Options { allows_unknown: true, ..Default::default() })
}

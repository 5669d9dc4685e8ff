//! `spvopt._native`, on which the Python package is written. `spvopt/_native.pyi` has its types.
//!
//! The package has already copied each module into `bytes`, which no other thread can change while the GIL is released.
#![cfg(feature = "extension")]

mod constants;
mod failure;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use crate::constants::{self, Declaration};
    use crate::failure::{Failure, without_gil};
    use pyo3::prelude::*;
    use pyo3::pybacked::PyBackedBytes;
    use spvopt::{
        AssembleOptions, DisassembleOptions, Event, LinkOptions, Optimizer, TargetEnv, ValidateOptions, Verdict,
        Verification, VerifyOptions, module_bytes, read_module,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    type Warnings = Vec<String>;
    type Values<'py> = Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>;

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) {
        // A panic is raised as an error. The hook belongs to this module's own copy of Rust's library.
        if std::env::var_os("RUST_BACKTRACE").is_none() {
            std::panic::set_hook(Box::new(|_| {}));
        }
    }

    fn noting(warnings: &mut Warnings) -> impl FnMut(Event<'_>) {
        |event| {
            if let Event::Warning { message, .. } = event {
                warnings.push(message.to_owned());
            }
        }
    }

    #[pyfunction]
    fn optimize(py: Python<'_>, file: &[u8], flags: Vec<String>, values: Values<'_>) -> PyResult<(Vec<u8>, Warnings)> {
        let values = constants::values(&values)?;
        without_gil(py, || {
            let optimizer = Optimizer::from_flags(flags)?.specialize(values)?;
            let mut warnings = Warnings::new();
            let words = optimizer.run_with(&read_module(file, optimizer.env())?, noting(&mut warnings))?;
            Ok((spvopt::module_bytes_like(&words, file), warnings))
        })
    }

    #[pyclass(frozen, module = "spvopt._native")]
    struct Prepared(spvopt::Prepared);

    #[pyfunction]
    fn prepare(py: Python<'_>, file: &[u8], flags: Vec<String>) -> PyResult<(Prepared, Warnings)> {
        without_gil(py, || {
            let optimizer = Optimizer::from_flags(flags)?;
            let mut warnings = Warnings::new();
            let prepared = optimizer.prepare_with(&read_module(file, optimizer.env())?, noting(&mut warnings))?;
            Ok((Prepared(prepared), warnings))
        })
    }

    #[pymethods]
    impl Prepared {
        fn constants(&self) -> Vec<Declaration> {
            self.0.constants().iter().map(constants::declaration).collect()
        }

        fn specialize(&self, py: Python<'_>, values: Values<'_>) -> PyResult<(Vec<u8>, Warnings)> {
            let values = constants::values(&values)?;
            without_gil(py, || {
                let mut warnings = Warnings::new();
                let words = self.0.specialize_with(values, noting(&mut warnings))?;
                Ok((module_bytes(&words), warnings))
            })
        }
    }

    #[pyfunction]
    fn spec_constants(py: Python<'_>, file: &[u8]) -> PyResult<Vec<Declaration>> {
        without_gil(py, || {
            let declared = spvopt::spec_constants(&read_module(file, TargetEnv::default())?)?;
            Ok(declared.iter().map(constants::declaration).collect())
        })
    }

    #[pyfunction]
    fn validate(py: Python<'_>, file: &[u8], flags: Vec<String>) -> PyResult<()> {
        without_gil(py, || {
            let options = ValidateOptions::from_flags(flags)?;
            Ok(spvopt::validate(&read_module(file, options.env())?, &options)?)
        })
    }

    /// The fields of the package's `Coverage`, `Difference` and `Verification`.
    type Coverage = (u32, u32, usize, usize, usize, usize);
    type Difference = (String, u64);
    type Findings = (&'static str, String, Option<Coverage>, Option<Difference>);

    #[pyfunction]
    fn verify(py: Python<'_>, before: &[u8], after: &[u8], flags: Vec<String>) -> PyResult<Findings> {
        without_gil(py, || {
            let options = VerifyOptions::from_flags(flags)?;
            let read = |file, name| read_module(file, TargetEnv::default()).map_err(|e| Failure::from(e).within(name));
            let found = Verification::new(&read(before, "before")?, &read(after, "after")?, &options);
            let (word, difference) = match found.verdict() {
                Verdict::Same(_) => ("same", None),
                Verdict::Different(how) => ("different", Some((how.entry_point().to_owned(), how.seed()))),
                _ => ("inconclusive", None),
            };
            let coverage = found.coverage().map(|of| {
                (
                    of.runs(),
                    of.conclusive_runs(),
                    of.blocks(),
                    of.reached_blocks(),
                    of.operations(),
                    of.checked_operations(),
                )
            });
            Ok((word, found.verdict().to_string(), coverage, difference))
        })
    }

    #[derive(FromPyObject)]
    #[pyo3(from_item_all)]
    struct Linking {
        names: Vec<String>,
        target_env: Option<String>,
        create_library: bool,
        allow_partial_linkage: bool,
        allow_pointer_mismatch: bool,
        use_highest_version: bool,
    }

    #[pyfunction]
    fn link(py: Python<'_>, files: Vec<PyBackedBytes>, given: Linking) -> PyResult<Vec<u8>> {
        without_gil(py, || {
            let env = given.target_env.as_deref().map(str::parse).transpose()?.unwrap_or_default();
            let options = LinkOptions::new()
                .target_env(env)
                .names(&given.names)
                .create_library(given.create_library)
                .allow_partial_linkage(given.allow_partial_linkage)
                .allow_pointer_mismatch(given.allow_pointer_mismatch)
                .use_highest_version(given.use_highest_version);
            let read = |(index, file): (usize, &PyBackedBytes)| {
                read_module(file, env).map_err(|error| Failure::from(error).within(&options.name(index)))
            };
            let modules = files.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
            Ok(module_bytes(&spvopt::link(&modules, &options)?))
        })
    }

    #[pyfunction]
    fn assemble(
        py: Python<'_>,
        text: &[u8],
        target_env: Option<&str>,
        preserve_numeric_ids: bool,
    ) -> PyResult<Vec<u8>> {
        without_gil(py, || {
            let mut options = AssembleOptions::new().preserve_numeric_ids(preserve_numeric_ids);
            if let Some(env) = target_env {
                options = options.target_env(env.parse()?);
            }
            Ok(module_bytes(&spvopt::assemble(text, &options)?))
        })
    }

    #[derive(FromPyObject)]
    #[pyo3(from_item_all)]
    struct Style {
        friendly_names: bool,
        header: bool,
        indent: bool,
        nested_indent: bool,
        reorder_blocks: bool,
        offsets: bool,
        comments: bool,
        color: bool,
    }

    #[pyfunction]
    fn disassemble(py: Python<'_>, file: &[u8], style: Style) -> PyResult<String> {
        let options = DisassembleOptions::new()
            .friendly_names(style.friendly_names)
            .header(style.header)
            .indent(style.indent)
            .nested_indent(style.nested_indent)
            .reorder_blocks(style.reorder_blocks)
            .offsets(style.offsets)
            .comments(style.comments)
            .color(style.color);
        without_gil(py, || Ok(spvopt::disassemble(&read_module(file, TargetEnv::default())?, &options)?))
    }
}

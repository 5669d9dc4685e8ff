//! What the package can ask for. Modules and text come beside the request.

use serde::Deserialize;
use spvopt::{AssembleOptions, DisassembleOptions, Error, LinkOptions};

/// Specialization constants and their values, as the command line spells them.
type Pairs = Vec<(String, String)>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    Optimize { flags: Vec<String>, values: Pairs },
    Report { flags: Vec<String>, title: String },
    Prepare { flags: Vec<String> },
    Specialize { handle: u64, values: Pairs },
    Free { handle: u64 },
    SpecConstants {},
    Validate { flags: Vec<String> },
    Verify { flags: Vec<String> },
    Link(Linking),
    Assemble(Assembly),
    Disassemble(Disassembly),
    ReadModule {},
    PassFlags {},
    TargetEnvs {},
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Linking {
    create_library: bool,
    allow_partial_linkage: bool,
    allow_pointer_mismatch: bool,
    use_highest_version: bool,
    pub target_env: Option<String>,
    names: Vec<String>,
}

impl Linking {
    pub fn options(&self) -> LinkOptions {
        LinkOptions::new()
            .create_library(self.create_library)
            .allow_partial_linkage(self.allow_partial_linkage)
            .allow_pointer_mismatch(self.allow_pointer_mismatch)
            .use_highest_version(self.use_highest_version)
            .names(&self.names)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Assembly {
    preserve_numeric_ids: bool,
    target_env: Option<String>,
}

impl Assembly {
    pub fn options(&self) -> Result<AssembleOptions, Error> {
        let options = AssembleOptions::new().preserve_numeric_ids(self.preserve_numeric_ids);
        Ok(match &self.target_env {
            Some(name) => options.target_env(name.parse()?),
            None => options,
        })
    }
}

macro_rules! disassembly {
    ($($switch:ident),*) => {
        /// A switch that is left out has the library's default.
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        pub struct Disassembly {
            $($switch: Option<bool>,)*
        }

        impl Disassembly {
            pub fn options(&self) -> DisassembleOptions {
                let options = DisassembleOptions::new();
                $(let options = self.$switch.into_iter().fold(options, DisassembleOptions::$switch);)*
                options
            }
        }
    };
}

disassembly!(friendly_names, header, indent, nested_indent, reorder_blocks, offsets, comments, color);

//! `--output-format`: the forms that a module can be written in.

use crate::console::Result;
use crate::files;
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default)]
pub enum Format {
    #[default]
    Binary,
    Assembly,
    C,
}

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        match name {
            "binary" => Ok(Self::Binary),
            "assembly" => Ok(Self::Assembly),
            "c" => Ok(Self::C),
            _ => Err("choose binary, assembly or c"),
        }
    }
}

impl Format {
    /// The name for a batch's output, given the name that a binary would have.
    pub fn name_for(self, binary: PathBuf) -> PathBuf {
        match self {
            Self::Binary => binary,
            Self::Assembly => binary.with_extension("spvasm"),
            Self::C => binary.with_extension("h"),
        }
    }

    pub fn encode(self, words: &[u32], input: &[u8], path: &Path) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Binary => spvopt::module_bytes_like(words, input),
            Self::Assembly => spvopt::disassemble(words, &spvopt::DisassembleOptions::new())?.into_bytes(),
            Self::C => c_array(words, path).into_bytes(),
        })
    }
}

/// The array is named after its file. The suffix keeps that clear of C's keywords.
fn c_array(words: &[u32], path: &Path) -> String {
    const WORDS_A_LINE: usize = 8;
    let stem =
        path.file_stem().filter(|&stem| stem != files::STANDARD).map_or("module".into(), |stem| stem.to_string_lossy());
    let name = stem.strip_suffix(".spv").unwrap_or(&stem).replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let prefix = if name.starts_with(|letter: char| letter.is_ascii_alphabetic()) { "" } else { "shader_" };
    let line =
        |words: &[u32]| format!("   {}\n", words.iter().map(|word| format!(" {word:#010x},")).collect::<String>());
    let lines: String = words.chunks(WORDS_A_LINE).map(line).collect();
    format!("#include <stdint.h>\n\nstatic const uint32_t {prefix}{name}_spv[] = {{\n{lines}}};\n")
}

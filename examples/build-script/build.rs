//! Optimizes every module in `shaders/`, binary or assembly, into a `.spv` file in `OUT_DIR`.

use spvopt::{Optimizer, TargetEnv};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    let target: TargetEnv = "vulkan1.1".parse()?;
    let optimizer = Optimizer::performance().target_env(target);
    for entry in fs::read_dir("shaders")? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name());
        match spvopt::read_module(&fs::read(&path)?, target).and_then(|words| optimizer.run(&words)) {
            Ok(words) => fs::write(folder.join(Path::new(&name).with_extension("spv")), spvopt::module_bytes(&words))?,
            Err(error) => println!("cargo::error={}: {error}", path.display()),
        }
    }
    Ok(())
}

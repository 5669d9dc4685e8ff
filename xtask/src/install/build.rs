//! Building the C libraries, and learning from Cargo's messages what it made.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub struct Libraries {
    pub shared: PathBuf,
    pub archive: PathBuf,
    /// The linker flags that the archive needs, such as `-lm -ldl`.
    pub system_libraries: String,
}

pub fn libraries(profile: &str, soname: &str) -> Result<Libraries> {
    let output = Command::new(env!("CARGO"))
        .current_dir(crate::workspace_root())
        .args(["rustc", "--locked", "--package=spvopt-capi", "--message-format=json", "--profile", profile, "--"])
        .args(["--print=native-static-libs", &format!("-Clink-arg=-Wl,-soname,{soname}")])
        .stderr(Stdio::inherit())
        .output()?;
    let messages: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?;
    let rendered = messages.iter().filter_map(|message| message["message"]["rendered"].as_str());
    ensure!(output.status.success(), "the libraries do not build\n{}", rendered.collect::<String>());

    let ours = || messages.iter().filter(|message| message["target"]["name"] == "spvopt_capi");
    let file = |suffix| {
        let mut paths =
            ours().filter_map(|message| message["filenames"].as_array()).flatten().filter_map(Value::as_str);
        paths
            .find(|path| path.ends_with(suffix))
            .map(PathBuf::from)
            .with_context(|| format!("Cargo made no {suffix} file"))
    };
    let system_libraries = ours()
        .find_map(|message| message["message"]["message"].as_str()?.strip_prefix("native-static-libs: "))
        .context("the compiler named no system libraries")?;
    // A C compiler adds these itself, in the form that suits a static or a dynamic program.
    let system_libraries: Vec<_> =
        system_libraries.split(' ').filter(|flag| !["-lc", "-lgcc_s"].contains(flag)).collect();
    Ok(Libraries { shared: file(".so")?, archive: file(".a")?, system_libraries: system_libraries.join(" ") })
}

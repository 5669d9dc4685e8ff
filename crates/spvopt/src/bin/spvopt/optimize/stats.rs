//! `--stats`: each file's sizes and time, as a table or as JSON.

use serde_json::json;
use std::{path::PathBuf, str::FromStr, time::Duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
}

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "table" => Ok(Self::Table),
            "json" => Ok(Self::Json),
            _ => Err("choose table or json"),
        }
    }
}

#[derive(Debug)]
pub struct Row {
    pub input: PathBuf,
    pub output: PathBuf,
    /// The bytes of the input and of the output, or why there is no output.
    pub sizes: Result<(usize, usize), String>,
    pub time: Duration,
}

pub fn render(format: Format, rows: &[Row]) -> String {
    let sizes = rows.iter().filter_map(|row| row.sizes.as_ref().ok());
    let (input_bytes, output_bytes) = sizes.fold((0, 0), |total, sizes| (total.0 + sizes.0, total.1 + sizes.1));
    let milliseconds = |time: Duration| time.as_micros() as f64 / 1e3;
    let time = milliseconds(rows.iter().map(|row| row.time).sum());
    if format == Format::Json {
        let file = |row: &Row| {
            let sizes = row.sizes.as_ref().ok();
            json!({
                "input": row.input.to_string_lossy(),
                "output": sizes.map(|_| row.output.to_string_lossy()),
                "input_bytes": sizes.map(|sizes| sizes.0),
                "output_bytes": sizes.map(|sizes| sizes.1),
                "milliseconds": milliseconds(row.time),
                "error": row.sizes.as_ref().err(),
            })
        };
        let failed = rows.iter().filter(|row| row.sizes.is_err()).count();
        let total = json!({ "files": rows.len(), "failed": failed, "input_bytes": input_bytes, "output_bytes": output_bytes, "milliseconds": time });
        return format!("{:#}\n", json!({ "files": rows.iter().map(file).collect::<Vec<_>>(), "total": total }));
    }

    let line = |(before, after): (usize, usize), time: f64, name: &dyn std::fmt::Display| {
        format!("{before:10} {after:10} {:6.2} {time:9.2}  {name}\n", after as f64 / before.max(1) as f64)
    };
    let mut text = format!("{:>10} {:>10} {:>6} {:>9}  file\n", "bytes in", "bytes out", "ratio", "ms");
    for row in rows {
        text += &match row.sizes {
            Ok(sizes) => line(sizes, milliseconds(row.time), &row.input.display()),
            Err(_) => format!("{:>38}  {}\n", "failed", row.input.display()),
        };
    }
    if rows.len() > 1 {
        text += &line((input_bytes, output_bytes), time, &"total");
    }
    text
}

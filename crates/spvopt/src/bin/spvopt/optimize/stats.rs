//! `--stats`: each file's sizes, time and coverage, as a table or as JSON.

use crate::verification;
use serde_json::json;
use spvopt::{Verdict, Verification};
use std::{fmt::Display, path::PathBuf, str::FromStr, time::Duration};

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
    /// One for each stretch of passes that was compared.
    pub verifications: Vec<Verification>,
}

/// The columns for the weakest of some verifications: its verdict, and its shares of blocks and of operations.
fn coverage_columns(verifications: &[Verification]) -> [String; 3] {
    let share = |part: usize, all: usize| (100 * part).checked_div(all).unwrap_or(100);
    let shares = |found: &Verification| {
        found
            .coverage()
            .map(|of| (share(of.checked_operations(), of.operations()), share(of.reached_blocks(), of.blocks())))
    };
    let weakest = verifications.iter().min_by_key(|found| (matches!(found.verdict(), Verdict::Same(_)), shares(found)));
    let percent = |share: Option<usize>| share.map_or("-".into(), |share| format!("{share}%"));
    let (operations, blocks) = weakest.and_then(shares).unzip();
    [weakest.map_or("-", |found| verification::word(found.verdict())).into(), percent(blocks), percent(operations)]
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
                "verifications": row.verifications.iter().map(verification::to_json).collect::<Vec<_>>(),
            })
        };
        let failed = rows.iter().filter(|row| row.sizes.is_err()).count();
        let total = json!({ "files": rows.len(), "failed": failed, "input_bytes": input_bytes, "output_bytes": output_bytes, "milliseconds": time });
        return format!("{:#}\n", json!({ "files": rows.iter().map(file).collect::<Vec<_>>(), "total": total }));
    }

    let has_coverage = rows.iter().any(|row| !row.verifications.is_empty());
    let line = |figures: String, [verdict, blocks, operations]: [String; 3], name: &dyn Display| {
        let coverage =
            if has_coverage { format!(" {verdict:>12} {blocks:>6} {operations:>10}") } else { String::new() };
        format!("{figures:>38}{coverage}  {name}\n")
    };
    let figures = |(before, after): (usize, usize), time: f64| {
        format!("{before:10} {after:10} {:6.2} {time:9.2}", after as f64 / before.max(1) as f64)
    };
    let titles = format!("{:>10} {:>10} {:>6} {:>9}", "bytes in", "bytes out", "ratio", "ms");
    let mut text = line(titles, ["verdict", "blocks", "operations"].map(String::from), &"file");
    for row in rows {
        let figures = row.sizes.as_ref().map_or("failed".into(), |&sizes| figures(sizes, milliseconds(row.time)));
        text += &line(figures, coverage_columns(&row.verifications), &row.input.display());
    }
    if rows.len() > 1 {
        text += &line(figures((input_bytes, output_bytes), time), Default::default(), &"total");
    }
    text
}

//! The reference page of flags, `docs/flags.md`, and the rules that every table keeps.

use super::{Manual, Spec, help};
use spvopt::PassFlag;
use std::{collections::HashSet, env, fs, path::Path};

fn manuals() -> impl Iterator<Item = Manual> {
    crate::TOOLS.iter().map(|tool| (tool.manual)())
}

fn table(flags: &[Spec]) -> String {
    let row = |flag: &Spec| {
        let cells =
            [format!("`{}`", help::usage(flag)), flag.help.replace('\n', " "), flag.default.unwrap_or_default().into()];
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    format!("\n| {} | Effect | Default |\n| --- | --- | --- |\n", flags[0].group)
        + &flags.iter().map(row).collect::<String>()
}

#[test]
fn the_reference_page_lists_every_flag() {
    let mut page = String::from(
        "# Flags\n\nThe optimizer also takes the [passes](passes.md). A value follows `=` or a space, but one in \
         brackets only `=`.\nThis page is generated from the flag tables by `UPDATE_EXPECT=1 cargo test`.\n",
    );
    for manual in manuals() {
        let (about, name) = (manual.about, manual.about.name.map(|name| format!(" {name}")).unwrap_or_default());
        page += &format!("\n## spvopt{name}\n\n{}\n\n```text\n{}\n```\n", about.summary, about.usage.join("\n"));
        let groups = help::groups(&manual).into_iter().filter(|flags| PassFlag::find(flags[0].name).is_none());
        page.extend(groups.map(|flags| table(&flags)));
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/flags.md");
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap().replace("\r\n", "\n"), page, "run UPDATE_EXPECT=1 cargo test");
}

#[test]
fn no_flag_hides_another() {
    for manual in manuals() {
        let mut seen = HashSet::new();
        for name in
            manual.flags.iter().flat_map(|flag| flag.short.map(String::from).into_iter().chain([flag.name.into()]))
        {
            assert!(seen.insert(name.clone()), "{:?} has {name} twice", manual.about.name);
        }
    }
}

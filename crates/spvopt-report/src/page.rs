//! Puts the markup, the style, the scripts and the data into one file.

use crate::{Report, data};

const MARKUP: &str = include_str!("../page/page.html");
const STYLE: &str = include_str!("../page/page.css");
/// They share one scope, and each uses only those before it.
const SCRIPTS: [&str; 8] = [
    include_str!("../page/dom.js"),
    include_str!("../page/model.js"),
    include_str!("../page/code.js"),
    include_str!("../page/layout.js"),
    include_str!("../page/flow.js"),
    include_str!("../page/remarks.js"),
    include_str!("../page/summary.js"),
    include_str!("../page/main.js"),
];

impl Report {
    /// A page that needs no other file.
    pub fn to_html(&self) -> String {
        // Text from the module is only ever in the data, where no `<` is left to end the element or begin a comment.
        // The data goes in last, so that nothing in it is taken for a placeholder.
        let data = data::describe(self).replace('<', "\\u003c");
        MARKUP.replace("/* STYLE */", STYLE).replace("/* SCRIPTS */", &SCRIPTS.join("\n")).replace("/* DATA */", &data)
    }
}

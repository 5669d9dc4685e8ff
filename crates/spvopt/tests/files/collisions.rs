//! Outputs that would land on an input or on each other, by any route.

use super::*;

/// `a/x.spv` and `a/a/x.spv`, which differ.
const NESTED: &str = "mkdir -p a/a; cp blur a/x.spv; cp sum a/a/x.spv";
/// Two inputs that differ, and a folder for outputs.
const PAIR: &str = "mkdir in out; cp blur in/x.spv; cp sum in/y.spv";
const RUN: &str = "run --buffer 0.0=zeros --buffer 0.1=zeros2 --inputs empty.json blur";
const BUFFERS: &str = "echo zero >zeros; cp zeros zeros2; echo {} >empty.json";

fn assert_refused(layout: &str, command: &str, cause: &str) {
    let folder = laid_out(layout);
    let before = contents(&folder);
    let output = shell(&folder, &format!("spvopt {command}"));
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(cause), "{layout}; {command}: {message}");
    assert!(contents(&folder) == before, "{layout}; {command}");
}

#[test]
fn a_batch_never_writes_over_another_input() {
    for folder in [".", "./", "a/..", "absent/..", "\"$PWD\"", "here", "here/a/a/../.."] {
        assert_refused(
            &format!("{NESTED}; ln -s . here"),
            &format!("-O --out-dir {folder} a"),
            "is the input 'a/x.spv'",
        );
    }
    for link in
        ["ln -s ../in/y.spv out/x.spv", "ln in/y.spv out/x.spv", "mv in/y.spv out/x.spv; ln -s ../out/x.spv in/y.spv"]
    {
        assert_refused(&format!("{PAIR}; {link}"), "-O --out-dir out in", "is the input 'in/y.spv'");
    }
    assert_refused(&format!("{PAIR}; cp sum out/x.spv"), "-O --out-dir out in out", "would both be written");
    assert_refused(&format!("{PAIR}; echo -O >out/x.spv"), "-Oconfig=out/x.spv --out-dir out in", "is the input");
}

#[test]
fn a_batch_never_writes_one_file_twice() {
    let links = [
        "ln -s y.spv out/x.spv",
        "touch out/y.spv; ln -s y.spv out/x.spv",
        "touch out/y.spv; ln out/y.spv kept; ln -s y.spv out/x.spv",
        "ln -s ../z out/x.spv; ln -s ../in/../z out/y.spv",
        "mkdir in/sub; cp sum in/sub/x.spv; ln -s . out/sub",
    ];
    for link in links {
        assert_refused(&format!("{PAIR}; {link}"), "-O --out-dir out in", "would both be written");
    }
}

#[test]
fn each_file_of_a_batch_may_replace_itself() {
    let folder =
        laid_out(&format!("{NESTED}; ln -s x.spv a/link.spv; ln a/x.spv a/twin.spv; spvopt -O --out-dir a a a/x.spv"));
    for (name, example) in [("x", "blur"), ("link", "blur"), ("twin", "blur"), ("a/x", "sum")] {
        assert_eq!(read(&folder, &format!("a/{name}.spv")), optimized(example), "{name}");
    }
}

#[test]
fn a_second_run_into_a_folder_inside_the_input_works() {
    for out in ["a/out", "a/a/../deep/out", "link"] {
        let run = format!("spvopt -O --out-dir {out} a");
        let folder = laid_out(&format!("{NESTED}; mkdir a/real; ln -s a/real link; {run}"));
        let first = contents(&folder);
        assert!(shell(&folder, &run).status.success() && contents(&folder) == first, "{out}");
    }
}

#[test]
fn hard_links_among_the_files_of_a_run_are_parted() {
    let folder = laid_out(&format!("{PAIR}; ln in/x.spv in/y.spv out; spvopt -O --out-dir out in"));
    assert_eq!([read(&folder, "in/x.spv"), read(&folder, "out/x.spv")], [example("blur"), optimized("blur")]);
    let folder = laid_out(&format!("{PAIR}; touch out/x.spv; ln out/x.spv out/y.spv; spvopt -O --out-dir out in"));
    assert_eq!([read(&folder, "out/x.spv"), read(&folder, "out/y.spv")], [optimized("blur"), optimized("sum")]);
    for command in ["-O blur", "-O <blur", "dis blur"] {
        let folder = laid_out(&format!("ln blur out; spvopt {command} -o out"));
        assert!(read(&folder, "blur") == example("blur") && read(&folder, "out") != example("blur"), "{command}");
    }
}

#[test]
fn no_other_output_takes_the_place_of_an_input_or_an_output() {
    let layout = format!("{BUFFERS}; echo -O >flags; ln blur hard; ln -s blur soft; ln -s out dangling; mkdir d");
    let commands = [
        "-O blur --report=hard",
        "-O blur -o out --report=soft",
        "-O blur -o out --report=hard",
        "-O -o out --report=blur <blur",
        "-O blur -o out --report=dangling",
        "-O blur -o out --report=d/../out",
        "-O blur -o - --report=/dev/stdout",
        "-Oconfig=flags blur -o flags",
        "-Oconfig=flags blur --report=flags",
        "cfg blur -o soft",
        &format!("{RUN} -o blur"),
        &format!("{RUN} -o zeros"),
        &format!("{RUN} --save 0.0=hard"),
        &format!("{RUN} --save 0.0=empty.json"),
        &format!("{RUN} --save 0.0=out --save 0.1=dangling"),
        &format!("{RUN} --save 0.0=out -o ./out"),
    ];
    for command in commands {
        assert_refused(&layout, command, "needs a file of its own");
    }
    let fragment = r#"echo 'OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %m "main"
        %v = OpTypeVoid %t = OpTypeFunction %v %m = OpFunction %v None %t %l = OpLabel OpReturn OpFunctionEnd' >next"#;
    assert_refused(fragment, "--next-stage=next blur -o next", "is the input 'next'");
    laid_out("spvopt -O blur -o /dev/null --report=/dev/null");
}

#[test]
fn an_empty_path_is_refused() {
    for command in
        ["-O --out-dir '' blur", "-O --out-dir= blur", "-O blur -o ''", "-O blur --report=", "dis blur -o ''"]
    {
        assert_refused("true", command, "a path cannot be empty");
    }
    assert_refused("true", "link-names ''", "name the folder");
}

#[test]
fn a_walk_names_what_it_cannot_read_and_goes_on() {
    let folder = laid_out(&format!(
        "{PAIR}; mkfifo in/pipe.spv in/other out/y.spv; ln -s absent in/broken.spv; ln -s /dev/zero in/zero.spv; ln -s . in/loop"
    ));
    for (command, count) in [("val in", 3), ("-O --out-dir out in", 5)] {
        let message = fail(folder.path(), &command.split(' ').collect::<Vec<_>>(), "");
        assert_eq!(message.lines().count(), count, "{message}");
        assert!(["broken.spv", "pipe.spv", "zero.spv"].iter().all(|name| message.contains(name)), "{message}");
    }
    assert_eq!(read(&folder, "out/x.spv"), optimized("blur"));
}

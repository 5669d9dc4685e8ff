//! How an output is written: what it keeps, and what a failure or a signal leaves.

use super::*;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};

const NOBODY: u32 = 65534;

fn is_root(folder: &TempDir) -> bool {
    fs::metadata(folder).unwrap().uid() == 0
}

/// Optimizes `blur` as a user whom permissions bind.
fn optimize_unprivileged(folder: &TempDir, output: &str) -> Output {
    let mut command = Command::new(SPVOPT);
    if is_root(folder) {
        // The build's folder may be closed to other users.
        assert!(shell(folder, "cp \"$0\" program; chmod a+rx . program blur").status.success());
        command = Command::new(folder.path().join("program"));
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder).args(["-O", "blur", "-o", output]).output().unwrap()
}

#[test]
fn writing_keeps_links_and_permissions() {
    let folder = tempdir().unwrap();
    let (link, file) = (folder.path().join("out.spv"), folder.path().join("real.spv"));
    symlink("real.spv", &link).unwrap();
    succeed(folder.path(), &["as"], "OpNop");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    succeed(folder.path(), &["as"], SOURCE);
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), binary());
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_named_pipe_is_written_directly() {
    let folder = tempdir().unwrap();
    let pipe = folder.path().join("out.spv");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(move || fs::read(pipe).unwrap());
    succeed(folder.path(), &["as"], SOURCE);
    assert!(!folder.path().join("out.spv").is_file());
    assert_eq!(reader.join().unwrap(), binary());
}

#[test]
fn an_output_keeps_its_owner_mode_and_attributes() {
    let folder = laid_out("echo old >out; chmod 640 out");
    let path = folder.path().join("out");
    if is_root(&folder) {
        chown(&path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let has_attribute = xattr::set(&path, "user.origin", b"build").is_ok();
    let facts = || fs::metadata(&path).map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = facts();
    succeed(folder.path(), &["-O", "blur", "-o", "out"], "");
    assert_eq!((facts(), read(&folder, "out")), (before, optimized("blur")));
    assert!(!has_attribute || xattr::get(&path, "user.origin").unwrap().unwrap() == b"build");
}

#[test]
fn a_writable_output_is_written_whoever_owns_it_or_its_folder() {
    for mode in ["555", "777", "1777"] {
        let folder = laid_out(&format!("mkdir d; cat blur blur >d/out; chmod 666 d/out; chmod {mode} d"));
        let output = optimize_unprivileged(&folder, "d/out");
        assert!(output.status.success(), "{mode}: {output:?}");
        assert_eq!(read(&folder, "d/out"), optimized("blur"));
        assert_eq!(fs::metadata(folder.path().join("d/out")).unwrap().uid(), fs::metadata(&folder).unwrap().uid());
        assert_eq!(shell(&folder, "chmod 755 d; ls -A d").stdout, b"out\n");
    }
}

#[test]
fn a_protected_output_is_refused() {
    let folder = laid_out("mkdir d; echo old >d/out; chmod 444 d/out; chmod 777 d");
    assert!(optimize_unprivileged(&folder, "d/out").stderr.starts_with(b"error: cannot write 'd/out'"));
    assert_eq!(read(&folder, "d/out"), b"old\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_mounted_output_is_written() {
    let folder = laid_out("touch real out");
    if !shell(&folder, "unshare -m mount --bind real out").status.success() {
        return eprintln!("this user cannot mount");
    }
    let output = shell(&folder, r#"unshare -m sh -ec 'mount --bind real out; "$0" -O blur -o out' "$0"; ls -A"#);
    assert_eq!(output.stdout, b"blur\nout\nreal\nsum\n", "{output:?}");
    assert_eq!(read(&folder, "real"), optimized("blur"));
}

#[test]
fn every_name_of_an_output_sees_the_result() {
    let folder = laid_out("cp sum out; ln out installed; spvopt -O blur -o out");
    assert_eq!(read(&folder, "installed"), optimized("blur"));
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_other() {
    for layout in ["true", "echo old >out", "echo old >out; ln out twin", "cp sum out; ln out twin"] {
        let folder = laid_out(layout);
        let before = contents(&folder);
        for command in ["-O blur -o out", "dis blur -o out", "-O blur --report=out"] {
            let output = shell(&folder, &format!("ulimit -f 1; spvopt {command}"));
            assert!(output.stderr.starts_with(b"error: cannot write 'out'"), "{output:?}");
            assert_eq!(contents(&folder), before, "{layout}");
        }
    }
}

/// Sends a signal to a batch that does little but write, once it has begun to.
fn interrupt(signal: &str, jobs: &str, prelude: &str) -> (TempDir, std::process::ExitStatus) {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("in")).unwrap();
    (0..1000).for_each(|number| fs::write(folder.path().join(format!("in/{number}.spv")), binary()).unwrap());
    // The last input holds the run until the signal is sent.
    assert!(shell(&folder, "mkfifo last").status.success());
    let script = format!("{prelude} exec \"$0\" -j{jobs} --out-dir out in last");
    let mut child = Command::new("sh").args(["-c", &script, SPVOPT]).current_dir(&folder).spawn().unwrap();
    while !folder.path().join("out").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::yield_now();
    }
    nix::sys::signal::kill(
        nix::unistd::Pid::from_raw(child.id() as i32),
        signal.parse::<nix::sys::signal::Signal>().unwrap(),
    )
    .unwrap();
    if !prelude.is_empty() {
        fs::write(folder.path().join("last"), binary()).unwrap();
    }
    (folder, child.wait().unwrap())
}

#[test]
fn a_signal_ends_the_run_and_leaves_only_whole_outputs() {
    for (signal, number) in [("SIGHUP", 1), ("SIGINT", 2), ("SIGTERM", 15)] {
        for jobs in ["1", "4"] {
            // A shell starts a background job with SIGINT ignored, and tests may be run as one.
            if !shell(&examples(), &format!("kill -{number} $$")).status.success() {
                let (folder, status) = interrupt(signal, jobs, "");
                assert_eq!(status.signal(), Some(number));
                for entry in fs::read_dir(folder.path().join("out")).unwrap().map(Result::unwrap) {
                    assert!(entry.path().extension().unwrap() == "spv", "{entry:?}");
                    assert_eq!(fs::read(entry.path()).unwrap(), binary());
                }
            }
        }
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let (folder, status) = interrupt("SIGHUP", "4", "trap '' HUP;");
    assert!(status.success());
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 1001);
}

#[test]
fn a_reader_may_close_its_pipe() {
    let folder = examples();
    let commands = [
        "dis blur",
        "dis blur -o /dev/stdout",
        "cfg blur",
        "-O blur -o -",
        "-O blur --report=- -o out",
        "--help",
        "-O blur -o out --stats",
        "-O blur --out-dir outs --stats=json",
        "as -o -",
        "verify --seeds 2 blur blur",
        "val --help",
        "--version",
        "completions bash",
    ];
    for command in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut program = Command::new(SPVOPT);
        program
            .current_dir(&folder)
            .args(command.split(' '))
            .stdin(Stdio::piped())
            .stdout(writer)
            .stderr(Stdio::piped());
        let mut child = program.spawn().unwrap();
        _ = child.stdin.take().unwrap().write_all(SOURCE.as_bytes());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{command}: {output:?}");
    }
    assert_eq!(read(&folder, "out"), optimized("blur"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_an_error() {
    assert!(shell(&examples(), "spvopt dis blur >/dev/full").stderr.starts_with(b"error: cannot write to standard"));
}

#[test]
fn statistics_stay_out_of_a_module() {
    let folder = examples();
    assert_eq!(shell(&folder, "spvopt -O blur --stats -o /dev/stdout").stdout, optimized("blur"));
}

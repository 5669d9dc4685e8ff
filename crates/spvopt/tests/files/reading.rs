//! Text as people save it, and binaries as they get damaged.

use super::*;

fn encodings(text: &str) -> [Vec<u8>; 5] {
    let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.chars().map(|character| u8::try_from(character).unwrap()).collect(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

#[test]
fn flags_and_assembly_are_read_in_any_usual_encoding() {
    let folder = examples();
    for flags in encodings("# für später\n-O # déjà\n") {
        fs::write(folder.path().join("flags"), flags).unwrap();
        assert_eq!(succeed(folder.path(), &["-Oconfig=flags", "blur", "-o", "-"], ""), optimized("blur"));
    }
    for source in encodings(&format!("; für später\n{SOURCE}")) {
        assert_eq!(succeed(folder.path(), &["as", "-o", "-"], &source), binary());
        assert_eq!(succeed(folder.path(), &["-o", "-"], &source), binary());
    }
}

#[test]
fn bytes_that_are_not_utf8_are_never_replaced() {
    let folder = examples();
    assert!(succeed(folder.path(), &["as", "-o", "-"], b"OpSourceExtension \"\xE9t\xE9\"").ends_with(b"\xE9t\xE9\0"));
    fs::write(folder.path().join("flags"), b"-O\n-o caf\xE9").unwrap();
    let before = contents(&folder);
    assert!(fail(folder.path(), &["-Oconfig=flags", "blur"], "").contains("line 2: this is not UTF-8"));
    assert!(contents(&folder) == before);
}

#[test]
fn damage_is_called_what_it_is() {
    let module = example("blur");
    let extra = format!("extra bytes: the module ends after {} of", module.len());
    let tails: [&[u8]; 8] = [b"\n", b"\r\n", b"\0", &[0; 4], &[0; 61], b"hello", b"hello, world", &module];
    let mut cases: Vec<_> = tails.iter().map(|tail| ([&module, *tail].concat(), extra.as_str())).collect();
    let as_text = module.iter().flat_map(|&byte| (byte == b'\n').then_some(b'\r').into_iter().chain([byte]));
    cases.extend([
        (as_text.collect(), "added or lost inside it"),
        ([b"\xEF\xBB\xBF", &module[..]].concat(), "3 come before"),
        ([&binary()[..], b"\n"].concat(), "added or lost"),
        ([&big_endian()[..], &[0; 8]].concat(), "extra bytes"),
    ]);
    cases.extend([1, 2, 4, 5, 9].map(|cut| (module[..module.len() - cut].to_vec(), "cut short")));
    for (file, cause) in cases {
        for command in [&["val"][..], &["-O", "-o", "-"]] {
            let message = fail(&env::temp_dir(), command, &file);
            assert!(message.contains(cause) && message.contains("cut short") == (cause == "cut short"), "{message}");
        }
    }
}

//! BTF made by hand from the kernel's description of the format, with its numbers spelled out.

use super::Btf;

/// A member's name, type and offset in bits.
type Field = (&'static str, u32, u32);

struct Builder {
    types: Vec<u32>,
    strings: Vec<u8>,
    count: u32,
}

impl Builder {
    fn new() -> Self {
        Self { types: Vec::new(), strings: vec![0], count: 0 }
    }

    fn string(&mut self, text: &str) -> u32 {
        let at = self.strings.len() as u32;
        self.strings.extend(text.bytes().chain([0]));
        at
    }

    /// Returns the new type's id.
    fn add(&mut self, name: &str, info: u32, target: u32, trailing: &[u32]) -> u32 {
        let name = self.string(name);
        self.types.extend([name, info, target].iter().chain(trailing));
        self.count += 1;
        self.count
    }

    fn composite(&mut self, name: &str, kind: u32, fields: &[Field]) -> u32 {
        let members: Vec<_> =
            fields.iter().flat_map(|&(name, id, bits)| [self.string(name), id, bits]).collect();
        self.add(name, kind << 24 | fields.len() as u32, 0, &members)
    }

    fn bytes(&self) -> Vec<u8> {
        let types = 4 * self.types.len() as u32;
        let header = [0x0001_eb9f, 24, 0, types, types, self.strings.len() as u32];
        let words = header.iter().chain(&self.types).flat_map(|word| word.to_ne_bytes());
        words.chain(self.strings.clone()).collect()
    }
}

#[test]
fn members_are_found_as_the_compiler_would_find_them() {
    let mut btf = Builder::new();
    let int = btf.add("int", 1 << 24, 4, &[32]);
    let path = btf.composite("path", 4, &[("mnt", int, 0), ("dentry", int, 64)]);
    let constant = btf.add("", 10 << 24, path, &[]);
    let alias = btf.add("path_t", 8 << 24, constant, &[]);
    let pointer = btf.add("", 2 << 24, path, &[]);
    let either = btf.composite("", 5, &[("count", int, 0), ("hidden", path, 0)]);
    btf.composite("file", 4, &[("unrelated", int, 32)]);
    let fields =
        [("path", path, 128), ("alias", alias, 256), ("", either, 512), ("next", pointer, 640)];
    btf.composite("file", 4, &fields);
    btf.composite("packed", 0x80 | 4, &[("flag", int, 1 << 24), ("mode", int, 16 << 24 | 48)]);

    let bytes = btf.bytes();
    let btf = Btf::parse(&bytes).unwrap();
    for (case, name, path, expected) in [
        ("a plain member", "path", "dentry", Some(8)),
        ("the second struct of a name", "file", "path", Some(16)),
        ("a nested member", "file", "path.dentry", Some(24)),
        ("behind a typedef and const", "file", "alias.dentry", Some(40)),
        ("inside an anonymous union", "file", "hidden.dentry", Some(72)),
        ("beside bitfields", "packed", "mode", Some(6)),
        ("behind a pointer", "file", "next.mnt", None),
        ("inside a named member", "file", "mnt", None),
        ("no such struct", "inode", "mode", None),
    ] {
        assert_eq!(btf.offset(name, path).ok(), expected, "{case}");
    }
}

#[test]
fn functions_and_structs_are_found_by_kind_and_name() {
    let mut btf = Builder::new();
    let namesake = btf.composite("cast", 4, &[]);
    let longer = btf.add("cast_more", 12 << 24, 0, &[]);
    let function = btf.add("cast", 12 << 24, 0, &[]);
    let bytes = btf.bytes();
    let btf = Btf::parse(&bytes).unwrap();
    assert_eq!(btf.functions("cast"), [("".into(), function), ("_more".into(), longer)].into());
    assert_eq!((btf.struct_id("cast"), btf.struct_id("cast_more")), (Some(namesake), None));
}

#[test]
fn aya_finds_the_function_of_a_stub_at_its_id() {
    let stub = aya::Btf::parse(&super::stub::with_function("fsync", 90_210), Default::default());
    // aya does not export the type of the kind, but its discriminants are the kernel's.
    let kind = super::kind::FUNC.try_into().unwrap();
    assert_eq!(stub.unwrap().id_by_type_name_kind("fsync", kind).unwrap(), 90_210);
}

#[test]
fn a_type_of_each_kind_is_stepped_over() {
    // From kind 1 up, the words that follow a type with two members.
    let trailing_words = [1, 0, 3, 6, 6, 4, 0, 0, 0, 0, 0, 0, 4, 1, 6, 0, 1, 0, 6];
    for (kind, words) in (1..).zip(trailing_words) {
        let mut btf = Builder::new();
        btf.add("other", kind << 24 | 2, 0, &vec![u32::MAX; words]);
        btf.composite("last", 4, &[("member", 0, 72)]);
        assert_eq!(
            Btf::parse(&btf.bytes()).unwrap().offset("last", "member").unwrap(),
            9,
            "{kind}"
        );
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_the_cause() {
    let mut btf = Builder::new();
    btf.add("newer", 20 << 24, 0, &[]);
    let bytes = btf.bytes();
    for (bytes, cause) in
        [(&b"\x7fELF"[..], "not BTF"), (&bytes[..30], "cut short"), (&bytes, "unknown kind, 20")]
    {
        let error = Btf::parse(bytes).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

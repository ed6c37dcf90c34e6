//! Finds struct members and functions in BTF, whose format is in the kernel's Documentation/bpf/btf.rst.
//!
//! Types lie end to end and are numbered in that order, so one pass finds where each starts. Only
//! those on the way to a member are then read.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::kind::*;

pub const MAGIC: u32 = 0xeb9f;
/// Places in the header. A section is given by its offset from the header's end, and its length.
const HEADER_LENGTH_AT: usize = 4;
const TYPES_AT: usize = 8;
const STRINGS_AT: usize = 16;

const TYPE_BYTES: usize = 12;
const MEMBER_BYTES: usize = 12;

pub struct Btf<'a> {
    types: &'a [u8],
    strings: &'a [u8],
    /// Where each type starts; ids count from 1.
    starts: Vec<u32>,
    /// Name and id.
    structs: Vec<(&'a [u8], u32)>,
}

struct Type {
    start: usize,
    name: u32,
    kind: u32,
    members: usize,
    has_bitfields: bool,
    /// For a kind that only points at another type, that type's id.
    target: u32,
}

#[derive(Clone, Copy)]
struct Member {
    offset: u32,
    type_id: u32,
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?))
}

impl Type {
    fn bytes(&self) -> Result<usize> {
        let trailing = match self.kind {
            PTR | FWD | TYPEDEF | VOLATILE | CONST | RESTRICT | FUNC | FLOAT | TYPE_TAG => 0,
            INT | VAR | DECL_TAG => 4,
            ARRAY => 12,
            ENUM | FUNC_PROTO => 8 * self.members,
            STRUCT | UNION | DATASEC | ENUM64 => MEMBER_BYTES * self.members,
            kind => bail!("the kernel's BTF has types of an unknown kind, {kind}"),
        };
        Ok(TYPE_BYTES + trailing)
    }
}

impl<'a> Btf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        ensure!(word(bytes, 0).is_some_and(|first| first & 0xffff == MAGIC), "this is not BTF");
        let section = |at| {
            let start = word(bytes, HEADER_LENGTH_AT)? as usize + word(bytes, at)? as usize;
            bytes.get(start..start + word(bytes, at + 4)? as usize)
        };
        let (types, strings) =
            section(TYPES_AT).zip(section(STRINGS_AT)).context("the BTF is cut short")?;
        let mut btf = Self { types, strings, starts: Vec::new(), structs: Vec::new() };
        let mut start = 0;
        while let Some(found) = btf.type_at(start) {
            btf.starts.push(start as u32);
            if found.kind == STRUCT {
                btf.structs.push((btf.string(found.name), btf.starts.len() as u32));
            }
            start += found.bytes()?;
        }
        Ok(btf)
    }

    /// The byte offset of a dotted member path. Names repeat, so each struct of that name is tried.
    pub fn offset(&self, name: &str, path: &str) -> Result<u32> {
        for &(candidate, id) in &self.structs {
            if candidate == name.as_bytes()
                && let Some(offset) = self.follow(id, path)
            {
                return Ok(offset);
            }
        }
        bail!("the kernel's BTF has no {name}.{path}")
    }

    pub fn struct_id(&self, name: &str) -> Option<u32> {
        self.structs.iter().find(|(candidate, _)| *candidate == name.as_bytes()).map(|&(_, id)| id)
    }

    /// The ids of those whose names begin so, by the rest of the name.
    pub fn functions(&self, prefix: &str) -> BTreeMap<String, u32> {
        let named = |(&start, id): (&u32, u32)| {
            let found = self.type_at(start as usize).filter(|found| found.kind == FUNC)?;
            self.strings.get(found.name as usize..)?.strip_prefix(prefix.as_bytes())?;
            let rest = &self.string(found.name)[prefix.len()..];
            Some((String::from_utf8_lossy(rest).into_owned(), id))
        };
        // Of two with one name, the first counts.
        let all = Vec::from_iter(self.starts.iter().zip(1..).filter_map(named));
        all.into_iter().rev().collect()
    }

    fn follow(&self, mut id: u32, path: &str) -> Option<u32> {
        let mut offset = 0;
        for name in path.split('.') {
            let member = self.member(id, name)?;
            offset += member.offset;
            id = member.type_id;
        }
        Some(offset)
    }

    /// Looks through aliases, and into anonymous structs and unions.
    fn member(&self, id: u32, name: &str) -> Option<Member> {
        let owner = self.type_at(*self.starts.get(id.checked_sub(1)? as usize)? as usize)?;
        match owner.kind {
            TYPEDEF | VOLATILE | CONST | RESTRICT | TYPE_TAG => {
                return self.member(owner.target, name);
            }
            STRUCT | UNION => {}
            _ => return None,
        }
        for index in 0..owner.members {
            let at = owner.start + TYPE_BYTES + index * MEMBER_BYTES;
            let own_name = self.string(word(self.types, at)?);
            let (type_id, mut bits) = (word(self.types, at + 4)?, word(self.types, at + 8)?);
            if owner.has_bitfields {
                // The top byte is then the member's width.
                bits &= 0xff_ffff;
            }
            let offset = bits / 8;
            if own_name == name.as_bytes() {
                return Some(Member { offset, type_id });
            }
            if own_name.is_empty()
                && let Some(inner) = self.member(type_id, name)
            {
                return Some(Member { offset: offset + inner.offset, ..inner });
            }
        }
        None
    }

    fn type_at(&self, start: usize) -> Option<Type> {
        let info = word(self.types, start + 4)?;
        Some(Type {
            start,
            name: word(self.types, start)?,
            kind: (info >> 24) & 0x7f,
            members: (info & 0xff_ffff) as usize,
            has_bitfields: info >> 31 == 1,
            target: word(self.types, start + 8)?,
        })
    }

    fn string(&self, at: u32) -> &'a [u8] {
        let rest = self.strings.get(at as usize..).unwrap_or_default();
        rest.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

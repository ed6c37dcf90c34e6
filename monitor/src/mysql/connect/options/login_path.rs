//! Decodes `.mylogin.cnf`, as written by `mysql_config_editor`.
//!
//! The file is four unused bytes, a 20-byte key, and then each line of an option file as a
//! little-endian length and that many bytes of padded AES-128-ECB.

use aes::{
    Aes128,
    cipher::{Array, BlockCipherDecrypt, KeyInit},
};

const BLOCK: usize = 16;

/// `None` when the file is damaged.
pub fn decode(file: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    if file.is_empty() {
        return Some(text);
    }
    let (key, mut rest) = file.get(4..)?.split_at_checked(20)?;
    let cipher = cipher_for(key);
    while !rest.is_empty() {
        let (length, after) = rest.split_first_chunk()?;
        let (line, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let (blocks @ [_, ..], []) = line.as_chunks::<BLOCK>() else { return None };
        for block in blocks {
            let mut block = Array::from(*block);
            cipher.decrypt_block(&mut block);
            text.extend_from_slice(&block);
        }
        let padding = *text.last().filter(|&&padding| (1..=BLOCK as u8).contains(&padding))?;
        let kept = text.len() - usize::from(padding);
        text.drain(kept..).all(|byte| byte == padding).then_some(())?;
        rest = after;
    }
    Some(text)
}

fn cipher_for(stored_key: &[u8]) -> Aes128 {
    let mut key = [0; BLOCK];
    for (index, byte) in stored_key.iter().enumerate() {
        key[index % BLOCK] ^= byte;
    }
    Aes128::new(&Array::from(key))
}

#[cfg(test)]
mod tests {
    use aes::cipher::BlockCipherEncrypt;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn encode(key: [u8; 20], lines: &[Vec<u8>]) -> Vec<u8> {
        let mut file = [&[0; 4][..], &key].concat();
        for line in lines {
            let padding = BLOCK - line.len() % BLOCK;
            let padded = [line.clone(), vec![padding as u8; padding]].concat();
            file.extend((padded.len() as u32).to_le_bytes());
            for block in padded.as_chunks::<BLOCK>().0 {
                let mut block = Array::from(*block);
                cipher_for(&key).encrypt_block(&mut block);
                file.extend_from_slice(&block);
            }
        }
        file
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn lines_read_back_and_a_cut_file_gives_only_whole_ones(
            key: [u8; 20],
            lines in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..40), 0..5),
            cut: prop::sample::Index,
        ) {
            let file = encode(key, &lines);
            prop_assert_eq!(decode(&file), Some(lines.concat()));
            if let Some(text) = decode(&file[..cut.index(file.len())]) {
                prop_assert!((0..=lines.len()).any(|whole| lines[..whole].concat() == text));
            }
        }

        #[test]
        fn noise_never_grows(file: Vec<u8>) {
            prop_assert!(decode(&file).is_none_or(|text| text.len() <= file.len()));
        }
    }
}

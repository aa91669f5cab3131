//! Finds pairs of bytes in a reply.
//!
//! Line ends and brackets are so common in mathematics that stopping at each one, as `memchr` does,
//! would take most of the time of grading. Blocks without branches compile to vector instructions.

const BLOCK: usize = 64;
const WORD: usize = size_of::<u128>();

/// The place of each byte that, with the next one, `is_wanted`. That should have no branches. The last
/// byte is followed by 0.
pub(super) fn places(bytes: &[u8], is_wanted: impl Fn(u8, u8) -> bool) -> Vec<usize> {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || in_blocks(bytes, is_wanted),
    )
}

#[inline(always)]
fn in_blocks(bytes: &[u8], is_wanted: impl Fn(u8, u8) -> bool) -> Vec<usize> {
    let mut places = Vec::with_capacity(bytes.len() / BLOCK);
    let mut padded = [0; BLOCK + 1];
    for start in (0..bytes.len()).step_by(BLOCK) {
        let rest = &bytes[start..];
        let block = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let flags: [u8; BLOCK] =
            std::array::from_fn(|at| is_wanted(block[at], block[at + 1]).into());
        for (number, word) in flags.as_chunks::<WORD>().0.iter().enumerate() {
            let mut word = u128::from_le_bytes(*word);
            while word != 0 {
                places.push(start + number * WORD + word.trailing_zeros() as usize / 8);
                word &= word - 1;
            }
        }
    }
    places
}

#[test]
fn it_finds_what_a_plain_loop_finds() {
    let mut random = fastrand::Rng::with_seed(1);
    for len in 0..200 {
        let bytes: Vec<u8> = (0..len).map(|_| random.u8(1..4)).collect();
        let is_wanted = |at: &usize| bytes[*at] == 1 && bytes.get(at + 1) != Some(&2);
        let plain: Vec<usize> = (0..len).filter(is_wanted).collect();
        assert_eq!(places(&bytes, |byte, next| byte == 1 && next != 2), plain);
    }
}

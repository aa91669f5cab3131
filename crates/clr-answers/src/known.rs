//! What was worked out of short answers that come again and again, as labels and common formulas do.
//!
//! Each thread keeps its own, in a fixed room. A result is the same with or without it.

use std::{
    cell::{OnceCell, RefCell},
    hash::{BuildHasher, Hash, Hasher},
    rc::Rc,
};

use foldhash::fast::FixedState;

use crate::{answer::Answer, found::Read, kind::Key};

const SLOTS: usize = 4096;
/// A longer answer is unlikely to come again.
const LONGEST_TEXT: usize = 64;
/// A few signs can stand for a huge polynomial.
const LARGEST_VALUE: usize = 1024;

struct Known {
    text: Box<str>,
    answer: OnceCell<Rc<Answer>>,
    /// `None` where it is compared as maths.
    key: OnceCell<Option<Key<'static>>>,
    read: OnceCell<Read>,
}

#[derive(Clone, Copy)]
enum Work {
    Read,
    Key,
    Parse,
}

#[derive(Clone, Default)]
struct Slot {
    /// For each [`Work`], the hash of the last answer that was not found here. Only one that comes twice is
    /// kept, so those that never repeat cost next to nothing.
    last_missed: [u32; 3],
    kept: Option<(u64, Rc<Known>)>,
}

thread_local! {
    static KNOWN: RefCell<Vec<Slot>> = RefCell::new(vec![Slot::default(); SLOTS]);
}

/// Counts the bytes of a value.
#[derive(Default)]
struct Size(usize);

impl Hasher for Size {
    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.len();
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}

impl Slot {
    fn recall(&mut self, text: &str, hash: u64, work: Work) -> Option<Rc<Known>> {
        let is_it = |(own, known): &(u64, Rc<Known>)| *own == hash && *known.text == *text;
        if !self.kept.as_ref().is_some_and(is_it) {
            // The low bits chose the slot.
            let high = (hash >> 32) as u32;
            if std::mem::replace(&mut self.last_missed[work as usize], high) != high {
                return None;
            }
            let (answer, key, read) = Default::default();
            self.kept = Some((
                hash,
                Rc::new(Known {
                    text: text.into(),
                    answer,
                    key,
                    read,
                }),
            ));
        }
        Some(self.kept.as_ref()?.1.clone())
    }
}

/// The place for what is known of `text`, if that has come before.
fn recall(text: &str, work: Work) -> Option<Rc<Known>> {
    let hash = (text.len() <= LONGEST_TEXT).then(|| FixedState::default().hash_one(text))?;
    let in_its_slot = |slots: &RefCell<Vec<Slot>>| {
        slots.borrow_mut()[hash as usize % SLOTS].recall(text, hash, work)
    };
    KNOWN.try_with(in_its_slot).ok()?
}

/// [`Answer::parse`].
pub(crate) fn parse(text: &str) -> Rc<Answer> {
    let known = recall(text, Work::Parse);
    if let Some(answer) = known.as_ref().and_then(|known| known.answer.get()) {
        return answer.clone();
    }
    let answer = Rc::new(Answer::parse(text));
    let is_small = |_: &Rc<Known>| {
        let mut size = Size::default();
        answer.hash(&mut size);
        size.0 <= LARGEST_VALUE
    };
    if let Some(known) = known.filter(is_small) {
        known.answer.get_or_init(|| answer.clone());
    }
    answer
}

/// The key of `text` under `auto` with no fields named, which `work_out` gives.
pub(crate) fn key<'a>(text: &'a str, work_out: impl FnOnce() -> Key<'a>) -> Key<'a> {
    let Some(known) = recall(text, Work::Key) else {
        return work_out();
    };
    if let Some(key) = known.key.get() {
        return key.clone().unwrap_or(Key::Math(text));
    }
    let key = work_out();
    let owned = match &key {
        Key::Math(_) => None,
        Key::Words(words) => Some(Key::Words(words.clone())),
        _ => return key,
    };
    known.key.get_or_init(|| owned);
    key
}

/// What `auto` reads from `text` as a finished reply, which `work_out` gives.
pub(crate) fn read(text: &str, work_out: impl FnOnce() -> Read) -> Read {
    match recall(text, Work::Read) {
        Some(known) => known.read.get_or_init(work_out).clone(),
        None => work_out(),
    }
}

#[test]
fn only_small_answers_that_come_again_are_kept() {
    for (text, is_kept) in [(r"2\sqrt3", true), ("(a+b+c)^9", false)] {
        let [first, second, third] = [text; 3].map(parse);
        assert!(*first == Answer::parse(text) && first == second && second == third);
        assert_eq!(
            [Rc::ptr_eq(&first, &second), Rc::ptr_eq(&second, &third)],
            [false, is_kept]
        );
    }
}

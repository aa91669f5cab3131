//! Numbers that are written in English words, such as "negative twenty-one" and "two thirds".

use dashu_ratio::RBig;

use crate::units::scale;

#[rustfmt::skip]
const NUMBERS: [(&str, u64); 28] = [
    ("zero", 0), ("one", 1), ("two", 2), ("three", 3), ("four", 4), ("five", 5), ("six", 6), ("seven", 7),
    ("eight", 8), ("nine", 9), ("ten", 10), ("eleven", 11), ("twelve", 12), ("thirteen", 13), ("fourteen", 14),
    ("fifteen", 15), ("sixteen", 16), ("seventeen", 17), ("eighteen", 18), ("nineteen", 19), ("twenty", 20),
    ("thirty", 30), ("forty", 40), ("fifty", 50), ("sixty", 60), ("seventy", 70), ("eighty", 80), ("ninety", 90),
];
#[rustfmt::skip]
const PARTS: [(&str, u64); 7] = [
    ("half", 2), ("third", 3), ("quarter", 4), ("fourth", 4), ("fifth", 5), ("sixth", 6), ("eighth", 8),
];

fn look_up(table: &[(&str, u64)], word: &str) -> Option<u64> {
    let row = table.iter().find(|row| row.0.eq_ignore_ascii_case(word));
    row.map(|&(_, value)| value)
}

pub(super) fn number(text: &str) -> Option<RBig> {
    let mut words = text.split([' ', '-']).peekable();
    let sign = words.next_if(|word| look_up(&[("negative", 0), ("minus", 0)], word).is_some());
    let first = match words.next()? {
        "a" if words.peek().is_some_and(|next| next.len() > 1) => "one",
        first => first,
    };
    // `group` has not met its scale yet, and the next number must be under `room`.
    let (mut total, mut group, mut below) = (0u64, look_up(&NUMBERS, first)?, 1);
    let room_after = |number| if number >= 20 { 10 } else { 0 };
    let mut room = room_after(group);
    while let Some(word) = words.next() {
        if let Some(number) = look_up(&NUMBERS, word).filter(|&number| number < room) {
            (group, room) = (group + number, room_after(number));
        } else if let Some(scale) = scale(word).filter(|&scale| (1..scale).contains(&group)) {
            (group, room) = (group * scale, 100);
            if scale >= 1000 {
                // Scales fall, and so each group has room in the zeros of those before it.
                (total % scale.saturating_mul(1000) == 0).then_some(())?;
                total = total.checked_add(std::mem::take(&mut group))?;
            }
        } else if !(word == "and" && room == 100) {
            // "Twenty-third" is no fraction.
            let singular = word
                .strip_suffix('s')
                .or((total + group == 1).then_some(word));
            below = look_up(&PARTS, singular?).filter(|_| words.peek().is_none())?;
        }
    }
    let size = RBig::from_parts(total.checked_add(group)?.into(), below.into());
    Some(if sign.is_some() { -size } else { size })
}

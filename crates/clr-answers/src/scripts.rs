//! Digits of other scripts, and the scales and units of Chinese, Japanese and Korean.

use icu_properties::{CodePointMapData, props::GeneralCategory};

/// Unicode keeps each script's digits together, from zero, and some scripts' runs lie side by side.
pub(crate) fn ascii_digit(c: char) -> Option<char> {
    let is_digit = |code: &u32| {
        CodePointMapData::<GeneralCategory>::new().get32(*code) == GeneralCategory::DecimalNumber
    };
    let in_run = (0..=u32::from(c)).rev().take_while(is_digit).count() as u32;
    char::from_digit(in_run.checked_sub(1)? % 10, 10)
}

#[rustfmt::skip]
const SCALES: [(&str, &str); 4] = [
    ("百백", "hundred"), ("千천", "thousand"), ("万萬만", "myriad"), ("亿億억", "hundred million"),
];

/// Only listed words count, since others, such as 多 and 以上, qualify the number.
#[rustfmt::skip]
const UNITS: [(&str, &str); 31] = [
    ("毫米", "mm"), ("厘米 釐米 公分", "cm"), ("分米", "decimetres"), ("米 公尺", "metres"),
    ("千米 公里", "km"), ("克", "grams"), ("千克 公斤", "kg"), ("吨 噸", "tonnes"),
    ("升", "litres"), ("毫升", "mL"), ("秒 秒钟 초", "seconds"), ("分钟 分鐘 분", "minutes"),
    ("小时 小時 時間 시간", "hours"), ("天 日 일", "days"), ("周 週 星期", "weeks"),
    ("个月 個月", "months"), ("年 岁 歲 歳 년 살", "years"), ("元 块 塊", "yuan"), ("円", "yen"),
    ("원", "won"), ("美元", "dollars"), ("度", "degrees"), ("分 点 點", "points"),
    ("人 名 位 명", "people"), ("次 回", "occasions"), ("种 種 通り 가지", "kinds"),
    ("页 頁", "pages"), ("公顷 公頃", "hectares"), ("千米/小时 千米/时 公里/小时", "kph"),
    ("米/秒", "metres per second"),
    ("个 個 개 只 隻 本 件 条 條 张 張 棵 辆 輛 支 颗 顆 台 朵 头 頭 枚 匹 箱 袋 瓶 盒 \
        道 题 題 份 双 雙 套 组 組 层 層 根 把 片 间 間 场 場 封 株 粒 桶 杯", "items"),
];

fn unit(words: &str) -> Option<String> {
    for (prefix, power) in [("平方", "square"), ("立方", "cubic"), ("", "")] {
        let is_it = |(spellings, _): &&(&str, &str)| {
            spellings
                .split(' ')
                .any(|own| Some(own) == words.strip_prefix(prefix))
        };
        if let Some((_, name)) = UNITS.iter().find(is_it) {
            return Some(format!(" {power} {name}"));
        }
    }
    None
}

/// An amount with its closing scale and unit in English; `None` if it has none.
pub(crate) fn with_english_unit(text: &str) -> Option<String> {
    /// Longer text is more than an amount.
    const LONGEST: usize = 200;
    let start = text
        .find(|c: char| c >= '\u{3040}' && c.is_alphabetic())
        .filter(|_| text.len() <= LONGEST)?;
    let (amount, rest) = text.split_at(start);
    let mut words =
        rest.trim_end_matches(|c: char| c.is_ascii() && !c.is_alphanumeric() || "。）".contains(c));
    let closing = &rest[words.len()..];
    let mut english = String::new();
    while let Some(first) = words.chars().next() {
        if let Some(unit) = unit(words) {
            english += &unit;
            break;
        }
        let (_, scale) = SCALES.iter().find(|(signs, _)| signs.contains(first))?;
        english.extend([" ", scale]);
        words = words[first.len_utf8()..].trim_start();
    }
    amount
        .contains(char::is_numeric)
        .then(|| format!("{amount}{english}{closing}"))
}

//! What the parser is given in place of a reply. It has the reply's length, so that each place in it is
//! that place in the reply.

use crate::languages::expressions;

expressions! {
    LONG_STRING = r#"(?s)""".*?"""|'''.*?'''"#;
    /// The only fence of its line, with nothing after it but a language or a closing tag.
    LAST_ON_ITS_LINE = r"(?m)^[^`\n]+(```+)[a-z0-9+#]*(?:(<)/[a-z]+>)?[ \r]*$|^```+(?:(<)/|( )(?-i:[A-Z][a-z]))";
}

/// Without HTML, which would hide a block inside `<answer>` tags, and without links. All that is not
/// ASCII counts as a letter, so that bold type may stand next to Chinese punctuation.
pub(super) fn plain(text: &str) -> String {
    let plain = |byte: u8| match byte {
        b'<' | b'[' | b']' | b'&' => b'%',
        0 | 0x80.. => b'x',
        _ => byte,
    };
    String::from_utf8(text.bytes().map(plain).collect()).unwrap_or_default()
}

/// [`plain`], where fences stand as CommonMark wants them. Models also put one after a sentence, after
/// a program's last line or before a tag, and into a docstring without indenting it.
pub(super) fn mended(text: &str) -> String {
    let mut source = plain(text);
    for line in LAST_ON_ITS_LINE.captures_iter(text) {
        let before = line.get(1).map(|fence| fence.start() - 1);
        let after = line.iter().skip(2).flatten().next().map(|tag| tag.start());
        for place in before.into_iter().chain(after) {
            source.replace_range(place..=place, "\n");
        }
    }
    for string in LONG_STRING.find_iter(text) {
        let without_fences = source[string.range()].replace(['`', '~'], "x");
        source.replace_range(string.range(), &without_fences);
    }
    source
}

//! The structure of a reply, as a CommonMark parser reads it: fenced blocks, code spans and emphasis.

mod source;

use std::{borrow::Cow, cell::OnceCell, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::{
    json,
    languages::{Role::ProgrammingLanguage, expressions},
};

/// A longer text has no code. The parser may take fifty times its size in memory.
const MOST_BYTES: usize = 1 << 20;
const FENCE: &str = "```";
const FENCE_MARKS: [char; 2] = ['`', '~'];

expressions! {
    /// A language, and any attributes or file name. Anything else after a fence is already code.
    INFO = r"^ *[a-z0-9+#./_-]*(?:[:,][^ ]*| \{{.*\}}| [a-z0-9/_-]+\.[a-z]+|(?: [a-z_]+=[^ ]+)*)\s*$";
    LANGUAGE = r"^ *{ProgrammingLanguage}\s";
}

pub(crate) struct Block<'a> {
    /// With its fences.
    pub(crate) span: Range<usize>,
    pub(crate) language: &'a str,
    pub(crate) content: &'a str,
    /// How far a list or a quotation indents it.
    margin: usize,
    pub(crate) is_closed: bool,
}

impl<'a> Block<'a> {
    /// `lines` is where the parser found its content.
    fn new(text: &'a str, span: Range<usize>, lines: Range<usize>) -> Self {
        let head = text[span.start..lines.start].trim_start_matches(FENCE_MARKS);
        let before = text[..span.start]
            .bytes()
            .rev()
            .take_while(|&byte| byte != b'\n');
        let is_in_a_sentence = before
            .clone()
            .any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
        let is_info = head.trim().bytes().all(|byte| byte.is_ascii_alphabetic());
        let (language, start) = if is_info || INFO.is_match(head) {
            (head.split_whitespace().next(), lines.start)
        } else {
            let language = LANGUAGE.find(head).map_or("", |name| name.as_str());
            let code = head[language.len()..].trim_start();
            (Some(language.trim()), lines.start - code.len())
        };
        Self {
            language: language.unwrap_or_default(),
            content: &text[start..lines.end],
            margin: if is_in_a_sentence { 0 } else { before.count() },
            is_closed: text[lines.end..span.end].contains(FENCE_MARKS),
            span,
        }
    }

    /// To the parser, a block on one line is a code span.
    fn on_one_line(text: &'a str, span: Range<usize>) -> Self {
        let inside = text[span.clone()].trim_matches('`');
        let language = LANGUAGE.find(inside).map_or("", |name| name.as_str());
        Self {
            span,
            language: language.trim(),
            content: inside[language.len()..].trim(),
            margin: 0,
            is_closed: true,
        }
    }

    /// Its content without the margin.
    pub(crate) fn code(&self) -> String {
        let lines = self.content.trim_end().split_inclusive('\n');
        let margin = |line: &str| {
            line.bytes()
                .take(self.margin)
                .take_while(|byte| b" \t>".contains(byte))
                .count()
        };
        lines.map(|line| &line[margin(line)..]).collect()
    }

    fn ends_in_a_string(&self) -> bool {
        let count = |quotes| memchr::memmem::find_iter(self.content.as_bytes(), quotes).count();
        count(r#"""""#) % 2 == 1 || count("'''") % 2 == 1
    }
}

#[derive(Default)]
struct Code<'a> {
    blocks: Vec<Block<'a>>,
    spans: Vec<Range<usize>>,
    /// A fence is left over, or a block ends where no program could.
    is_doubtful: bool,
}

impl<'a> Code<'a> {
    fn of(text: &'a str) -> Self {
        let opens = |at: usize| text.as_bytes()[at] == b'`' || text[at..].starts_with("~~~");
        if text.len() > MOST_BYTES || !memchr::memchr2_iter(b'`', b'~', text.as_bytes()).any(opens)
        {
            return Self::default();
        }
        let as_written = Self::parse(text, &source::plain(text));
        let mended = as_written
            .is_doubtful
            .then(|| Self::parse(text, &source::mended(text)));
        (mended.filter(|mended| !mended.is_doubtful)).unwrap_or(as_written)
    }

    fn parse(text: &'a str, source: &str) -> Self {
        let mut code = Self::default();
        let mut open: Option<Range<usize>> = None;
        for (event, span) in Parser::new(source).into_offset_iter() {
            let written = &source[span.clone()];
            match (event, &mut open) {
                (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))), _) => {
                    let start = span.start + written.find('\n').map_or(span.len(), |end| end + 1);
                    open = Some(start..start);
                }
                (Event::Text(_), Some(lines)) => lines.end = lines.end.max(span.end),
                (Event::End(TagEnd::CodeBlock), Some(_)) => {
                    (code.blocks).extend(open.take().map(|lines| Block::new(text, span, lines)));
                }
                (Event::Code(_), _) if !written.starts_with(FENCE) => code.spans.push(span),
                (Event::Code(_), _) if !written.contains('\n') => {
                    code.blocks.push(Block::on_one_line(text, span));
                }
                (Event::Code(_) | Event::Text(_), _) => code.is_doubtful |= written.contains(FENCE),
                _ => {}
            }
        }
        let is_doubtful = |block: &Block<'_>| !block.is_closed || block.ends_in_a_string();
        code.is_doubtful |= code.blocks.iter().any(is_doubtful);
        code
    }
}

/// A reply, which is parsed when it is first asked for its code.
pub(crate) struct Markdown<'a> {
    pub(crate) text: &'a str,
    code: OnceCell<Code<'a>>,
    prose: OnceCell<Cow<'a, str>>,
}

impl<'a> Markdown<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let (code, prose) = Default::default();
        Self { text, code, prose }
    }

    fn code(&self) -> &Code<'a> {
        self.code.get_or_init(|| Code::of(self.text))
    }

    pub(crate) fn blocks(&self) -> &[Block<'a>] {
        &self.code().blocks
    }

    pub(crate) fn block_at(&self, place: usize) -> Option<&Block<'a>> {
        let blocks = self.blocks();
        let next = blocks.get(blocks.partition_point(|block| block.span.end <= place));
        next.filter(|block| block.span.start <= place)
    }

    pub(crate) fn code_spans(&self) -> impl Iterator<Item = &'a str> {
        (self.code().spans.iter()).map(|span| self.text[span.clone()].trim_matches('`').trim())
    }

    /// What lies between its fences, if it is one block and nothing else.
    pub(crate) fn unfenced(&self) -> &'a str {
        let whole = self.text.trim();
        match whole.starts_with(FENCE_MARKS).then(|| self.blocks()) {
            Some([only]) if only.is_closed && only.span.len() == whole.len() => only.content,
            _ => self.text,
        }
    }

    /// Whether it is plain where its blocks start and end.
    pub(crate) fn has_sound_fences(&self) -> bool {
        !self.code().is_doubtful
    }

    /// The text with a backtick for each byte of its code and its JSON, in which nothing is a marker.
    /// A fence that is never closed may be a stray one, and hides nothing.
    pub(crate) fn prose(&self) -> &str {
        self.prose.get_or_init(|| {
            if memchr::memchr3(b'`', b'~', b'"', self.text.as_bytes()).is_none() {
                return self.text.into();
            }
            let Code { blocks, spans, .. } = self.code();
            let closed = blocks.iter().filter(|block| block.is_closed);
            let code = closed.map(|block| block.span.clone()).chain(spans.clone());
            let prose = hidden(self.text.into(), code);
            let json = json::with_strings(&prose);
            hidden(prose, json)
        })
    }
}

fn hidden(mut text: Cow<'_, str>, spans: impl IntoIterator<Item = Range<usize>>) -> Cow<'_, str> {
    for span in spans {
        let backticks = "`".repeat(span.len());
        text.to_mut().replace_range(span, &backticks);
    }
    text
}

/// [`Markdown::unfenced`].
pub(crate) fn unfenced(text: &str) -> &str {
    Markdown::new(text).unfenced()
}

/// Emphasis or a code span.
pub(crate) struct Styled {
    pub(crate) span: Range<usize>,
    /// Without its delimiters.
    pub(crate) inside: Range<usize>,
    pub(crate) is_bold: bool,
}

/// What is styled within one `line` of `text`, each before what lies inside it.
pub(crate) fn styled(text: &str, line: Range<usize>) -> Vec<Styled> {
    let start = line.end - text[line.clone()].trim_start().len();
    if memchr::memchr3(b'*', b'_', b'`', text[line.clone()].as_bytes()).is_none() {
        return Vec::new();
    }
    let style = |(event, span): (Event<'_>, Range<usize>)| {
        let is_bold = match event {
            Event::Start(Tag::Strong) => true,
            Event::Start(Tag::Emphasis) | Event::Code(_) => false,
            _ => return None,
        };
        let span = start + span.start..start + span.end;
        // CommonMark finds emphasis in `2*3*4` too.
        let is_in_a_formula = text[..span.start].ends_with(|c: char| c.is_ascii_alphanumeric())
            || text[span.end..].starts_with(|c: char| c.is_ascii_alphanumeric());
        let delimiter = char::from(text.as_bytes()[span.start]);
        let opened = text[span.clone()].trim_start_matches(delimiter);
        let first = span.end - opened.len();
        (!is_in_a_formula).then(|| Styled {
            inside: first..first + opened.trim_end_matches(delimiter).len(),
            span,
            is_bold,
        })
    };
    let source = source::plain(&text[start..line.end]);
    let events = Parser::new(&source).into_offset_iter();
    events.filter_map(style).collect()
}

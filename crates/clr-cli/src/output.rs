//! Text for a terminal.

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
};

pub(crate) use clr_eval::percent;
use clr_pipeline::Warning;
use clr_record::Setting;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The widest that a cell of text gets.
const CELL_WIDTH: usize = 40;

/// Spells out control characters, so that text from a file or a model cannot drive the terminal.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        let turns_the_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || turns_the_text {
            plain.extend(c.escape_default());
        } else {
            plain.push(c);
        }
    }
    plain
}

/// [`plain`], cut to the width of a cell.
pub(crate) fn cell(text: &str) -> String {
    let text = plain(text);
    let mut width = 0;
    if text.width() <= CELL_WIDTH {
        return text;
    }
    let fits = |c: &char| {
        width += c.width().unwrap_or(0);
        width < CELL_WIDTH
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// A line on standard error. If that is closed, there is nobody to tell.
pub(crate) fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain(&message.to_string()));
}

/// A setting as this program takes it.
pub(crate) fn flag(setting: &Setting) -> String {
    let name = setting.name.replace('_', "-");
    match &setting.value {
        // A path from a file must reach the command as it is, whatever a shell would make of it.
        Some(value)
            if value.contains(|c: char| !c.is_alphanumeric() && !"_-.=:,/@".contains(c)) =>
        {
            format!("--{name} '{}'", value.replace('\'', r"'\''"))
        }
        Some(value) => format!("--{name} {value}"),
        None => format!("--{name}"),
    }
}

pub(crate) fn report(error: &clr_io::Error) {
    note(format_args!("error: {}", error.spelled(flag)));
}

pub(crate) fn warn(warnings: Vec<Warning>) {
    for warning in warnings {
        note(format_args!("warning: {}", warning.spelled(flag)));
    }
}

pub(crate) fn stdout() -> impl Write {
    io::BufWriter::new(io::stdout())
}

pub(crate) fn json_line(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

pub(crate) fn warn_of(warning: Warning) {
    warn(vec![warning]);
}

/// Where to print the report on a file that is written to `path`: standard output, unless the file
/// itself goes there.
pub(crate) fn beside(path: &Path) -> Box<dyn Write> {
    if ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]
        .map(Path::new)
        .contains(&path)
    {
        Box::new(io::stderr())
    } else {
        Box::new(stdout())
    }
}

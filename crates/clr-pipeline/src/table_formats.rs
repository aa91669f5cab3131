//! Writes tables for papers and spreadsheets, in which users' and models' text stays text.

/// How [`table`](crate::table()) is written. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableFormat {
    /// With commas.
    Csv,
    /// With pipes.
    Markdown,
    /// A `tabular` that needs no package.
    Latex,
}

impl std::str::FromStr for TableFormat {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "markdown" | "md" => Ok(Self::Markdown),
            "latex" | "tex" => Ok(Self::Latex),
            _ => Err("expected csv, markdown or latex"),
        }
    }
}

pub(crate) type Rows = Vec<Vec<String>>;

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let looks_like_a_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    let shown = cell.replace(|c: char| c.is_control() && c != '\n', " ");
    if looks_like_a_formula {
        format!("'{shown}")
    } else {
        shown
    }
}

fn csv(rows: &Rows) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row.iter().map(|cell| as_text(cell)))
            .expect("rows are equally long, and memory takes them");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}

fn escaped(cell: &str, escape: fn(char) -> Option<String>) -> String {
    let on_one_line = cell.chars().map(|c| if c.is_control() { ' ' } else { c });
    on_one_line.map(|c| escape(c).unwrap_or(c.into())).collect()
}

fn markdown(rows: &Rows) -> String {
    let escape = |c: char| match c {
        '<' => Some("&lt;".into()),
        '&' => Some("&amp;".into()),
        _ => r"\|*`[]~$".contains(c).then(|| format!("\\{c}")),
    };
    let line = |row: &Vec<String>| {
        format!(
            "| {} |\n",
            row.iter()
                .map(|cell| escaped(cell, escape))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let mut lines: Vec<String> = rows.iter().map(line).collect();
    lines.insert(1, format!("|---|{}\n", "---:|".repeat(rows[0].len() - 1)));
    lines.concat()
}

fn latex(rows: &Rows) -> String {
    let escape = |c: char| match c {
        '\\' => Some(r"\textbackslash{}".into()),
        '~' => Some(r"\textasciitilde{}".into()),
        '^' => Some(r"\textasciicircum{}".into()),
        '<' | '>' | '|' => Some(format!("${c}$")),
        '[' | ']' => Some(format!("{{{c}}}")),
        _ => "&%$#_{}".contains(c).then(|| format!("\\{c}")),
    };
    let line = |row: &Vec<String>| {
        row.iter()
            .map(|cell| escaped(cell, escape))
            .collect::<Vec<_>>()
            .join(" & ")
            + " \\\\\n"
    };
    let columns = "r".repeat(rows[0].len() - 1);
    let head = line(&rows[0]);
    let body: String = rows[1..].iter().map(line).collect();
    format!(
        "\\begin{{tabular}}{{l{columns}}}\n\\hline\n{head}\\hline\n{body}\\hline\n\\end{{tabular}}\n"
    )
}

impl TableFormat {
    /// The first of `rows` is the head.
    pub(crate) fn write(self, rows: &Rows) -> String {
        match self {
            Self::Csv => csv(rows),
            Self::Markdown => markdown(rows),
            Self::Latex => latex(rows),
        }
    }
}

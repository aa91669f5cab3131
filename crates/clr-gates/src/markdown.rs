//! A report as a page, with the machine that its timings are from.

use std::{fs, path::Path, process::Command};

use clr_vote::{Error, Result};

use crate::{programs::output, report::Report};

const CONTROLS: &str = "\
A control is a subject that was broken on purpose. A gate fails unless it rejects its controls, since
a check that cannot fail proves nothing.";

fn processor() -> String {
    let linux = fs::read_to_string("/proc/cpuinfo").ok().and_then(|info| {
        let field = |name: &str| {
            let line = info.lines().find(|line| line.starts_with(name))?;
            Some(line.split_once(':')?.1.trim())
        };
        Some(format!(
            "{} (family {})",
            field("model name")?,
            field("cpu family")?
        ))
    });
    let macos = || output(Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"])).ok();
    linux
        .or_else(macos)
        .unwrap_or(std::env::consts::ARCH.into())
        .trim()
        .into()
}

impl Report {
    /// The [scorecard](Self::scorecard), the machine, a section for each gate that has
    /// [details](crate::Gate::details), and the [controls](Self::controls).
    pub fn to_markdown(&self) -> String {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let backend = clr_kernels::Backend::detect().name();
        let compiler = output(Command::new("rustc").arg("--version")).unwrap_or("unknown".into());
        let mut page = format!(
            "{}\nHardware: {}, {cores} cores. SIMD backend: {backend}.\nCompiler: {}.\n",
            self.scorecard(),
            processor(),
            compiler.trim()
        );
        for gate in self.gates.iter().filter(|gate| !gate.details.is_empty()) {
            page += &format!(
                "\n## {} {}\n\n{}\n",
                gate.id,
                gate.title,
                gate.details.trim_end()
            );
        }
        page + &format!(
            "\n## Controls\n\n{CONTROLS}\n\n```text\n{}```\n",
            self.controls()
        )
    }

    /// Writes [`to_markdown`](Self::to_markdown) under a `title`. The crate's front page has an
    /// example.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn write_markdown(&self, title: &str, path: impl AsRef<Path>) -> Result<()> {
        write_file(
            path.as_ref(),
            &format!("# {title}\n\n{}", self.to_markdown()),
        )
    }
}

/// Makes its folder too.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(path, text));
    written.map_err(|cause| Error::wrap(format!("cannot write {}: {cause}", path.display())))
}

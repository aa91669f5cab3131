//! The problems file. Lines wait on disk as problems finish, and are put in the input's order at the end.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    path::Path,
};

use serde_json::{Value, json};

use crate::{
    Question,
    problem::{Trajectory, UNKNOWN},
};

const FORMAT: u32 = 1;

pub(crate) struct Output {
    waiting: File,
    /// Each line's place in the input, offset and length.
    lines: Vec<(usize, u64, u64)>,
}

fn folder(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

impl Trajectory {
    /// Which stated fall-back gave it its verdicts, if one did.
    pub(crate) fn fallback(&self) -> Option<&'static str> {
        let unknown = self
            .verdicts
            .as_ref()
            .is_some_and(|verdicts| verdicts.contains(&UNKNOWN));
        unknown.then_some(if self.solution.claims.is_empty() {
            "no_claims"
        } else {
            "no_verdicts"
        })
    }

    fn to_json(&self) -> Value {
        let claims: Vec<Value> = self
            .solution
            .claims
            .iter()
            .map(|claim| json!({"text": claim}))
            .collect();
        let Self {
            reply,
            solution,
            verdicts,
        } = self;
        let mut object = json!({"answer": solution.answer, "text": reply.content, "tokens": reply.length(), "finish_reason": reply.finish_reason, "claims": claims});
        if let Some(verdicts) = verdicts {
            object["verdicts"] = json!(verdicts);
            object["claims"]
                .as_array_mut()
                .into_iter()
                .flatten()
                .zip(verdicts)
                .for_each(|(claim, &verdict)| claim["verdict"] = verdict.into());
        }
        if let Some(fallback) = self.fallback() {
            object["fallback"] = fallback.into();
        }
        object
    }
}

impl Output {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        Ok(Self {
            waiting: tempfile::tempfile_in(folder(path))?,
            lines: Vec::new(),
        })
    }

    pub(crate) fn add(
        &mut self,
        place: usize,
        Question { id, problem, gold }: &Question,
        m: usize,
        trajectories: &[Trajectory],
    ) -> io::Result<()> {
        let trajectories: Vec<Value> = trajectories.iter().map(Trajectory::to_json).collect();
        let line = json!({"clr_format": FORMAT, "clr_m": m, "id": id, "problem": problem, "gold": gold, "trajectories": trajectories});
        let line = line.to_string() + "\n";
        let offset = self.waiting.stream_position()?;
        self.waiting.write_all(line.as_bytes())?;
        self.lines.push((place, offset, line.len() as u64));
        Ok(())
    }

    /// Replaces `path` in one step. With nothing solved, it leaves no file.
    pub(crate) fn finish(mut self, path: &Path) -> io::Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        self.lines.sort_unstable();
        let mut file = BufWriter::new(
            tempfile::Builder::new().make_in(folder(path), |path| File::create_new(path))?,
        );
        for (_, offset, len) in self.lines {
            self.waiting.seek(SeekFrom::Start(offset))?;
            io::copy(&mut (&self.waiting).take(len), &mut file)?;
        }
        Ok(file.into_inner()?.persist(path).map(drop)?)
    }
}

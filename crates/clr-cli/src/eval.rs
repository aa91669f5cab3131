use std::{
    io::{self, Write},
    path::PathBuf,
};

use clr_eval::{Evaluation, FittedModel, Method, Pool, evaluate};
use clr_pipeline::{Prepared, html_report};

use crate::{
    Ran,
    input::Input,
    output::{Table, json_line, note, percent, stdout},
};

#[derive(clap::Args)]
pub(crate) struct EvalArgs {
    /// Also write a self-contained report page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Fixes the intervals and the subsets
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(clap::Args)]
pub(crate) struct FitArgs {
    /// Where to write the model
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    input: Input,
}

fn pools(problems: &[Prepared]) -> Vec<Pool> {
    problems
        .iter()
        .map(|problem| problem.pool.clone())
        .collect()
}

pub(crate) fn fit(args: FitArgs) -> Ran {
    let (problems, clean) = args.input.read_graded()?;
    let model = FittedModel::fit(&pools(&problems), &args.input.config(&problems[0]))?;
    clr_io::write_atomically(&args.out, serde_json::to_string_pretty(&model)? + "\n")?;
    note(format_args!(
        "fitted on {} problems; use it with `clr vote --model {}`",
        model.problems(),
        args.out.display()
    ));
    Ok(clean)
}

pub(crate) fn eval(args: EvalArgs) -> Ran {
    let (problems, clean) = args.input.read_graded()?;
    let config = args.input.config(&problems[0]);
    let evaluation = evaluate(&pools(&problems), &config, args.seed)?;
    if evaluation.calibration.is_none() {
        note("note: there is too little data to cross-validate the fitted vote, so it is left out");
    }
    // Each is tried even if the other fails.
    let page = args.html.map(|path| {
        Ok::<_, Box<dyn std::error::Error>>(clr_io::write_atomically(
            &path,
            html_report(&evaluation, &problems, &config)?,
        )?)
    });
    let mut out = stdout();
    let printed = if args.json {
        json_line(&mut out, &evaluation)
    } else {
        print(&mut out, &evaluation)
    }
    .and_then(|()| out.flush());
    page.transpose()?;
    printed?;
    Ok(clean)
}

fn print(out: &mut impl Write, evaluation: &Evaluation) -> io::Result<()> {
    let Evaluation {
        problems,
        pass_at_1,
        oracle,
        ..
    } = *evaluation;
    writeln!(
        out,
        "{problems} problems; pass@1 {}, oracle {}. Costs are per problem.\n",
        percent(pass_at_1),
        percent(oracle)
    )?;
    // Without verdicts the others are all the majority vote.
    let matters = |method: Method| {
        evaluation.verified > 0.0
            || [Method::Majority, Method::Fitted, Method::ClrAdaptive].contains(&method)
    };
    let mut table = Table::new([
        "method",
        ">accuracy",
        ">vs majority (95%)",
        ">rescued",
        ">spoiled",
        ">samples",
        ">verifications",
        ">tokens",
    ]);
    for (method, report) in evaluation
        .methods
        .iter()
        .filter(|(method, _)| matters(**method))
    {
        let [low, high] = report.vs_majority.map(|bound| 100.0 * bound);
        let costs = [
            format!("{:.1}", report.samples),
            format!("{:.1}", report.verifications),
            format!("{:.0}", report.tokens),
        ];
        let results = [
            method.to_string(),
            percent(report.accuracy),
            format!("{low:+.1} to {high:+.1}"),
            report.rescued.to_string(),
            report.spoiled.to_string(),
        ];
        table.row(out, results.into_iter().chain(costs))?;
    }
    table.finish(out)?;

    writeln!(out)?;
    let mut table = Table::new(
        ["samples drawn".into()]
            .into_iter()
            .chain(evaluation.by_k.iter().map(|at| format!(">K={}", at.k))),
    );
    for &method in evaluation
        .methods
        .keys()
        .filter(|method| method.is_fixed() && matters(**method))
    {
        table.row(
            out,
            [method.to_string()].into_iter().chain(
                evaluation
                    .by_k
                    .iter()
                    .map(|at| percent(at.accuracy[&method])),
            ),
        )?;
    }
    table.row(
        out,
        ["pass@k".into()]
            .into_iter()
            .chain(evaluation.by_k.iter().map(|at| percent(at.pass_at_k))),
    )?;
    table.finish(out)?;

    if let equal @ [_, ..] = &evaluation.equal_calls[..] {
        writeln!(out)?;
        let mut table = Table::new(
            ["equal calls".into()]
                .into_iter()
                .chain(equal.iter().map(|at| format!(">{}", at.calls))),
        );
        table.row(
            out,
            ["clr at K".into()]
                .into_iter()
                .chain(equal.iter().map(|at| percent(at.clr))),
        )?;
        table.row(
            out,
            ["majority at 2K".into()]
                .into_iter()
                .chain(equal.iter().map(|at| percent(at.majority))),
        )?;
        table.finish(out)?;
    }
    if let Some(calibration) = &evaluation.calibration {
        writeln!(
            out,
            "\nThe fitted vote is cross-validated by problem; its confidence has ECE {:.3}.",
            calibration.ece
        )?;
    }
    writeln!(out, "\n{}", evaluation.advice)
}

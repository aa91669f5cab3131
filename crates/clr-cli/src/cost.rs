//! `clr cost`: learns when a costly helper is worth calling, and applies what was learned.

use std::{
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use clr_cost::{Ablation, DecisiveRow, Gate, Policy, PolicyReport, Promotion, Study};
use clr_io::Location;
use clr_pipeline::{
    apply_cost_policy, check_study_folder, read_cost_plan, read_cost_table, write_study,
};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    input::{Grading, Input},
    output::{cell, json_line, note, plain, report, stdout, warn_of},
    overwrite::{Force, Kind},
    status::{Ran, Status},
    table::{Table, left, right},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Train policies on a table, and say whether one has earned promotion
    Fit(FitArgs),
    /// Decide for new rows from a saved policy
    Apply(ApplyArgs),
    /// Turn graded problems into a table in which the helper is claim verification
    Table(Box<TableArgs>),
}

#[derive(clap::Args)]
pub(crate) struct FitArgs {
    /// Rows with `group`, `cost_without`, `cost_with` and features whose names start with `f_`
    table: PathBuf,
    /// The feature of the rule to beat, which calls the helper when it is low or when it is high
    #[arg(long, value_name = "COLUMN")]
    rule: String,
    /// A new or empty folder for the policies and results.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A TOML file of settings that overrule the defaults
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Also report what each feature contributes, on validation
    #[arg(long)]
    ablate: bool,
    /// Exit with status 1 if the selected policy fails the gate
    #[arg(long)]
    require_pass: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(crate) struct ApplyArgs {
    /// A policy file from `clr cost fit`
    policy: PathBuf,
    /// Rows with the policy's features
    table: PathBuf,
    /// Make at most this many calls, in the order of the rows
    #[arg(long, value_name = "N")]
    quota: Option<u64>,
    /// Print a line of JSON for each row
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(crate) struct TableArgs {
    /// Write the CSV here instead of to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    input: Input,
}

pub(crate) fn run(command: Command) -> Ran {
    let mut out = stdout();
    let status = match command {
        Command::Fit(args) => fit(args, &mut out),
        Command::Apply(args) => apply(args, &mut out),
        Command::Table(args) => table(*args, &mut out),
    }?;
    match out.flush() {
        // A closed pipe must not hide a failed gate.
        Err(error) if status == Status::Clean => Err(error.into()),
        _ => Ok(status),
    }
}

fn table(args: TableArgs, out: &mut impl Write) -> Ran {
    if let Some(path) = &args.out {
        args.input
            .check_output(path, args.force.replacing(Kind::CostTable))?;
    }
    let (dataset, status) = args.input.dataset(&args.input.preparer(Grading::On)?)?;
    let graded = dataset.graded(&mut warn_of)?;
    let table = graded.cost_table()?;
    match args.out {
        Some(path) => clr_io::write_atomically(&path, table)?,
        None => out.write_all(&table)?,
    }
    Ok(status)
}

fn apply(args: ApplyArgs, out: &mut impl Write) -> Ran {
    let policy: Policy = clr_io::read_json(&args.policy)?;
    if let Some(why) = policy
        .promotion()
        .filter(|&promotion| *promotion != Promotion::Promoted)
    {
        note(format_args!(
            "warning: this policy was not promoted, since {}",
            plain(&why.to_string())
        ));
    }
    let mut table = Table::new([left("id"), left("call"), right("score")]);
    let mut status = Status::Clean;
    for decision in apply_cost_policy(&policy, &args.table, args.quota)? {
        match decision {
            Ok(decision) if args.json => json_line(out, &decision)?,
            Ok(decision) => {
                let call = if decision.call { "yes" } else { "no" };
                table.row(
                    out,
                    [
                        cell(&decision.id),
                        call.into(),
                        format!("{:.4}", decision.score),
                    ],
                )?;
            }
            Err(fault) => {
                report(&fault);
                status = Status::Faulty;
            }
        }
    }
    table.finish(out)?;
    Ok(status)
}

fn fit(args: FitArgs, out: &mut impl Write) -> Ran {
    check_study_folder(&args.out)?;
    let plan = args
        .plan
        .as_deref()
        .map(read_cost_plan)
        .transpose()?
        .unwrap_or_default();
    let table = read_cost_table(&args.table)?;
    let located = |cause: clr_cost::Error| match (&cause, &args.plan) {
        (clr_cost::Error::Plan(_), Some(plan)) => Location::of(plan).error(cause),
        _ => Location::of(&args.table).error(cause),
    };
    let style = ProgressStyle::with_template("{spinner} training for {elapsed}")?;
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(500));
    let mut study = clr_cost::fit(&table, &args.rule, &plan).map_err(located)?;
    if args.ablate {
        study.ablation = clr_cost::ablate(&table, &plan).map_err(located)?;
    }
    spinner.finish_and_clear();
    write_study(&args.out, &study)?;
    if args.json {
        json_line(out, &study)?
    } else {
        print_study(out, &study)?
    }
    let fails = args.require_pass && study.gate != Gate::Pass;
    Ok(if fails { Status::Faulty } else { Status::Clean })
}

fn name(report: &PolicyReport) -> String {
    report.seed.map_or(report.policy.into(), |seed| {
        format!("{}, seed {seed}", report.policy)
    })
}

/// To four places, and never `-0`.
fn amount(value: f64) -> String {
    ((value * 1e4).round() / 1e4 + 0.0).to_string()
}

fn verdict(gate: Gate) -> &'static str {
    if gate == Gate::Pass { "pass" } else { "fail" }
}

fn print_study(out: &mut impl Write, study: &Study) -> io::Result<()> {
    print_policies(out, &study.policies)?;
    let headroom = amount(study.headroom);
    writeln!(
        out,
        "\nHeadroom: the oracle saves {headroom} over the better of never and always calling."
    )?;
    for report in study
        .policies
        .iter()
        .filter(|report| !report.failed.is_empty())
    {
        writeln!(
            out,
            "{} fails: {}.",
            name(report),
            plain(&report.reasons.join("; "))
        )?;
    }
    print_decisive_rows(out, &study.decisive_rows)?;
    print_ablation(out, &study.ablation)?;
    let primary = format!("seed{}.json", study.plan.seeds[0]);
    let selected = study
        .heads
        .iter()
        .filter(|head| head.selected && head.file.ends_with(&primary));
    let files: Vec<&str> = selected.map(|head| &*head.file).collect();
    writeln!(out, "\nSelected heads: {}", files.join(", "))?;
    if let Some(file) = &study.deploy {
        if study.gate == Gate::Fail {
            writeln!(out, "No learned policy passed, but the rule did.")?;
        }
        writeln!(out, "Deploy: {file}")?;
    }
    if let Some(hint) = &study.hint {
        writeln!(out, "{}.", plain(hint))?;
    }
    writeln!(out, "Gate: {}", verdict(study.gate))
}

fn print_policies(out: &mut impl Write, policies: &[PolicyReport]) -> io::Result<()> {
    let mut columns = vec![left("policy"), right("calls"), right("cost")];
    columns.extend(policies[0].qualities.keys().map(|name| right(cell(name))));
    columns.push(left("gate"));
    let mut table = Table::new(columns);
    for report in policies {
        let mut cells = vec![name(report), report.calls.to_string(), amount(report.cost)];
        cells.extend(report.qualities.values().map(|value| format!("{value:.4}")));
        cells.push(report.gate.map_or("-", verdict).into());
        table.row(out, cells)?;
    }
    table.finish(out)
}

fn print_decisive_rows(out: &mut impl Write, rows: &[DecisiveRow]) -> io::Result<()> {
    if !rows.is_empty() {
        writeln!(
            out,
            "\nThe rows that mattered most, of those that the selected policy skipped:"
        )?;
    }
    let mut table = Table::new([left("id"), left("group"), right("extra cost")]);
    for row in rows {
        table.row(
            out,
            [cell(&row.id), cell(&row.group), amount(row.extra_cost)],
        )?;
    }
    table.finish(out)
}

fn print_ablation(out: &mut impl Write, ablation: &[Ablation]) -> io::Result<()> {
    if !ablation.is_empty() {
        writeln!(
            out,
            "\nOn validation, leaving out each feature changes the totals by:"
        )?;
    }
    let mut table = Table::new([left("feature"), right("cost"), right("calls")]);
    for row in ablation {
        table.row(
            out,
            [
                cell(&row.feature),
                amount(row.cost_change),
                row.calls_change.to_string(),
            ],
        )?;
    }
    table.finish(out)
}

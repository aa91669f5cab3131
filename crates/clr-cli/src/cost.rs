use std::{
    io::{self, Write},
    path::PathBuf,
};

use clr_cost::{Ablation, Gate, PolicyReport, Study};
use clr_io::Location;
use clr_pipeline::{
    apply_cost_policy, check_study_folder, read_cost_plan, read_cost_table,
    verification_cost_table, write_study,
};

use crate::{
    Ran,
    input::Input,
    output::{Table, cell, json_line, note, plain, stdout},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Train policies on a table, and say whether one has earned promotion
    Fit(FitArgs),
    /// Decide for new rows from a saved policy
    Apply(ApplyArgs),
    /// Turn graded problems into a table in which the helper is claim verification
    Table(TableArgs),
}

#[derive(clap::Args)]
pub(crate) struct FitArgs {
    /// Rows with `group`, `cost_without`, `cost_with` and features whose names start with `f_`
    table: PathBuf,
    /// The feature of the rule to beat, which calls the helper when it is low
    #[arg(long, value_name = "COLUMN")]
    rule: String,
    /// A new or empty folder for the heads and results.json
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
    /// A head file from `clr cost fit`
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
    input: Input,
}

pub(crate) fn run(command: Command) -> Ran {
    let mut out = stdout();
    let clean = match command {
        Command::Fit(args) => fit(args, &mut out),
        Command::Apply(args) => apply(args, &mut out),
        Command::Table(args) => table(args, &mut out),
    }?;
    match out.flush() {
        // A closed pipe must not hide a failed gate.
        Err(error) if clean => Err(error.into()),
        _ => Ok(clean),
    }
}

fn table(args: TableArgs, out: &mut impl Write) -> Ran {
    let (problems, clean) = args.input.read_graded()?;
    let table = verification_cost_table(&problems, &args.input.config(&problems[0]))?;
    match args.out {
        Some(path) => clr_io::write_atomically(&path, table)?,
        None => out.write_all(&table)?,
    }
    Ok(clean)
}

fn apply(args: ApplyArgs, out: &mut impl Write) -> Ran {
    let policy = clr_io::read_json(&args.policy)?;
    let mut table = Table::new(["id", "call", ">score"]);
    let mut clean = true;
    for decision in apply_cost_policy(&policy, &args.table, args.quota)? {
        match decision {
            Ok(decision) if args.json => json_line(out, &decision)?,
            Ok(decision) => table.row(
                out,
                [
                    cell(&decision.id),
                    if decision.call { "yes" } else { "no" }.into(),
                    format!("{:.4}", decision.score),
                ],
            )?,
            Err(fault) => {
                note(format_args!("error: {fault}"));
                clean = false;
            }
        }
    }
    table.finish(out)?;
    Ok(clean)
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
    let mut study = clr_cost::fit(&table, &args.rule, &plan).map_err(located)?;
    if args.ablate {
        study.ablation = clr_cost::ablate(&table, &plan).map_err(located)?;
    }
    write_study(&args.out, &study)?;
    if args.json {
        json_line(out, &study)?
    } else {
        print_study(out, &study)?
    }
    Ok(study.gate == Gate::Pass || !args.require_pass)
}

fn name(report: &PolicyReport) -> String {
    report.seed.map_or(report.policy.into(), |seed| {
        format!("{}, seed {seed}", report.policy)
    })
}

fn amount(value: f64) -> String {
    ((value * 1e4).round() / 1e4 + 0.0).to_string()
}

fn print_study(out: &mut impl Write, study: &Study) -> io::Result<()> {
    let verdict = |gate| if gate == Gate::Pass { "pass" } else { "fail" };
    let qualities = study.policies[0]
        .qualities
        .keys()
        .map(|name| format!(">{}", cell(name)));
    let mut table = Table::new(
        ["policy", ">calls", ">cost"]
            .map(String::from)
            .into_iter()
            .chain(qualities)
            .chain(["gate".into()]),
    );
    for report in &study.policies {
        let qualities = report.qualities.values().map(|value| format!("{value:.4}"));
        let first = [name(report), report.calls.to_string(), amount(report.cost)];
        table.row(
            out,
            first
                .into_iter()
                .chain(qualities)
                .chain([report.gate.map_or("-", verdict).into()]),
        )?;
    }
    table.finish(out)?;
    writeln!(
        out,
        "\nHeadroom: the oracle saves {} over the better of never and always calling.",
        amount(study.headroom)
    )?;
    for report in study
        .policies
        .iter()
        .filter(|report| !report.failed.is_empty())
    {
        let reasons: Vec<String> = report
            .failed
            .iter()
            .map(|condition| plain(&condition.to_string()))
            .collect();
        writeln!(out, "{} fails: {}.", name(report), reasons.join("; "))?;
    }
    if !study.decisive_rows.is_empty() {
        writeln!(
            out,
            "\nThe rows that mattered most, of those that the selected policy skipped:"
        )?;
    }
    let mut table = Table::new(["id", "group", ">extra cost"]);
    study.decisive_rows.iter().try_for_each(|row| {
        table.row(
            out,
            [cell(&row.id), cell(&row.group), amount(row.extra_cost)],
        )
    })?;
    table.finish(out)?;
    print_ablation(out, &study.ablation)?;
    let primary = format!("seed{}.json", study.plan.seeds[0]);
    let files: Vec<&str> = study
        .heads
        .iter()
        .filter(|head| head.selected && head.file.ends_with(&primary))
        .map(|head| &*head.file)
        .collect();
    writeln!(
        out,
        "\nSelected heads: {}\nGate: {}",
        files.join(", "),
        verdict(study.gate)
    )
}

fn print_ablation(out: &mut impl Write, ablation: &[Ablation]) -> io::Result<()> {
    if !ablation.is_empty() {
        writeln!(
            out,
            "\nOn validation, leaving out each feature changes the totals by:"
        )?;
    }
    let mut table = Table::new(["feature", ">cost", ">calls"]);
    ablation.iter().try_for_each(|row| {
        table.row(
            out,
            [
                cell(&row.feature),
                amount(row.cost_change),
                row.calls_change.to_string(),
            ],
        )
    })?;
    table.finish(out)
}

//! The evaluation as one page, with no scripts and nothing fetched.

use clr_eval::{Calibration, Evaluation, Method};
use clr_vote::{ClrConfig, Result};

use crate::{
    Prepared,
    plot::{Axis, Series, chart},
};

/// Keeps the page small enough for a browser.
const MOST_PROBLEMS: usize = 200;
const MOST_MEMBERS: usize = 64;
const MOST_VERDICTS: usize = 40;
const MOST_TEXT_BYTES: usize = 300;

fn escaped(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MOST_TEXT_BYTES)];
    format!(
        "<bdi>{}{}</bdi>",
        html_escape::encode_text(shown),
        if shown.len() < text.len() { "…" } else { "" }
    )
}

/// A self-contained page for an `evaluation` of `problems`, which must be the ones that it was made from, in order.
pub fn html_report(
    evaluation: &Evaluation,
    problems: &[Prepared],
    config: &ClrConfig,
) -> Result<String> {
    let Evaluation {
        problems: count,
        pass_at_1,
        oracle,
        advice,
        ..
    } = evaluation;
    Ok(format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width, initial-scale=1'>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>clr eval</title><style>{}</style>\n<h1>Voting methods on {count} problems</h1><p class=advice>{}</p>\n\
         <p class=note>One sample is right {:.1}% of the time, and some sample is right in {:.1}% of the problems.{}</p>\n\
         <div class=charts>{}{}</div>\n{}\n{}</html>\n",
        include_str!("report.css"),
        escaped(advice),
        100.0 * pass_at_1,
        100.0 * oracle,
        if evaluation.verified > 0.0 && evaluation.verified < 1.0 {
            " The file is only partly verified, so these figures are rough."
        } else {
            ""
        },
        accuracy_chart(evaluation),
        evaluation.calibration.as_ref().map_or(
            "<figure><h2>Calibration</h2><p class=note>There is too little data to fit a vote.</p></figure>".into(),
            calibration_chart
        ),
        method_table(evaluation),
        disagreements(evaluation, problems, config)?,
    ))
}

fn accuracy_chart(evaluation: &Evaluation) -> String {
    let others = evaluation
        .methods
        .iter()
        .filter(|(method, _)| method.is_fixed() && **method > Method::Clr);
    let best_other = others
        .max_by(|a, b| a.1.accuracy.total_cmp(&b.1.accuracy))
        .map(|(&method, _)| method);
    let shown = match evaluation.verified > 0.0 {
        true => [
            Some(Method::Majority),
            Some(Method::Clr),
            best_other,
            Some(Method::Fitted),
            Some(Method::ClrLazy),
            Some(Method::ClrAdaptive),
        ],
        false => [
            Some(Method::Majority),
            Some(Method::Fitted),
            Some(Method::ClrAdaptive),
            None,
            None,
            None,
        ],
    };
    let series = |method: Method| {
        let report = evaluation.method(method)?;
        let calls = report.samples + report.verifications;
        let curve = evaluation.by_k.iter().map(|at| {
            (
                (at.k as f64 * calls / report.samples).log2(),
                at.accuracy[&method],
                3.0,
            )
        });
        let points = if method.is_fixed() {
            curve.collect()
        } else {
            vec![(calls.log2(), report.accuracy, 5.0)]
        };
        Some(Series {
            name: method.to_string(),
            points,
        })
    };
    let series: Vec<Series> = shown.into_iter().flatten().filter_map(series).collect();
    let points = || series.iter().flat_map(|series| &series.points);
    let doublings = points().map(|point| point.0).fold(1.0, f64::max).ceil() as u32;
    let calls = Axis {
        title: "calls per problem (samples and verifications)",
        ticks: (0..=doublings)
            .map(|n| (n.into(), (1u64 << n).to_string()))
            .collect(),
    };
    let (low, high) = points().fold((1.0, 0.0), |(low, high), point| {
        (point.1.min(low), point.1.max(high))
    });
    chart(
        "Accuracy against calls",
        &calls,
        &Axis::percent("accuracy", low, high),
        &series,
    )
}

fn calibration_chart(calibration: &Calibration) -> String {
    let most = calibration
        .bins
        .iter()
        .map(|bin| bin.count)
        .max()
        .unwrap_or(1) as f64;
    let points = calibration.bins.iter().map(|bin| {
        (
            bin.confidence,
            bin.accuracy,
            2.0 + 7.0 * (bin.count as f64 / most).sqrt(),
        )
    });
    let series = [
        Series {
            name: "perfect".into(),
            points: vec![(0.0, 0.0, 0.0), (1.0, 1.0, 0.0)],
        },
        Series {
            name: format!(
                "fitted, cross-validated (ECE {:.3}); size shows count",
                calibration.ece
            ),
            points: points.collect(),
        },
    ];
    chart(
        "Calibration",
        &Axis::percent("stated confidence", 0.0, 1.0),
        &Axis::percent("share right", 0.0, 1.0),
        &series,
    )
}

fn method_table(evaluation: &Evaluation) -> String {
    let rows = evaluation.methods.iter().map(|(method, report)| {
        let [low, high] = report.vs_majority.map(|bound| 100.0 * bound);
        format!(
            "<tr><th>{method}<td>{:.1}%<td>{low:+.1} to {high:+.1}<td>{}<td>{}<td>{:.1}<td>{:.1}<td>{:.0}",
            100.0 * report.accuracy,
            report.rescued,
            report.spoiled,
            report.samples,
            report.verifications,
            report.tokens
        )
    });
    format!(
        "<h2>Methods</h2><div class=scroll><table class=methods><tr><th>method<th>accuracy<th>against majority (95%)<th>rescued\
         <th>spoiled<th>samples<th>verifications<th>tokens{}</table></div>",
        rows.collect::<String>()
    )
}

fn disagreements(
    evaluation: &Evaluation,
    problems: &[Prepared],
    config: &ClrConfig,
) -> Result<String> {
    let mut listed = String::new();
    let mut count = 0;
    for (place, prepared) in problems.iter().enumerate() {
        let samples = prepared.pool.samples();
        let choice =
            |report: &clr_eval::MethodReport| samples.get((*report.choices.get(place)?)?)?.cluster;
        let choices: Vec<(Method, Option<u32>)> = evaluation
            .methods
            .iter()
            .map(|(&method, report)| (method, choice(report)))
            .collect();
        if choices.windows(2).all(|pair| pair[0].1 == pair[1].1) {
            continue;
        }
        count += 1;
        if count <= MOST_PROBLEMS {
            listed += &problem_details(prepared, &choices, config)?;
        }
    }
    let more = if count > MOST_PROBLEMS {
        format!(" The first {MOST_PROBLEMS} are shown.")
    } else {
        String::new()
    };
    Ok(format!(
        "<h2>Where methods disagree</h2><p class=note>{count} problems.{more} Open one for its clusters: a row is a sample, with its \
         reliability and then its claim verdicts, from orange (refuted) to blue (sound).</p>{listed}"
    ))
}

fn problem_details(
    prepared: &Prepared,
    choices: &[(Method, Option<u32>)],
    config: &ClrConfig,
) -> Result<String> {
    let Some(vote) = Method::Clr.vote(&prepared.pool, config)? else {
        return Ok(String::new());
    };
    let samples = prepared.pool.samples();
    let mut heads = Vec::new();
    let mut body = String::new();
    for cluster in &vote.all_clusters {
        let index = cluster.representative_idx;
        let members = cluster.member_indices();
        let answer = format!(
            "{} {}",
            escaped(prepared.answer(index).unwrap_or_default()),
            if samples[index].correct { "✓" } else { "✗" }
        );
        let pickers: Vec<String> = choices
            .iter()
            .filter(|choice| choice.1 == Some(cluster.outcome))
            .map(|choice| choice.0.to_string())
            .collect();
        let picked = if pickers.is_empty() {
            String::new()
        } else {
            format!("; picked by {}", pickers.join(", "))
        };
        heads.extend(pickers.first().map(|first| {
            format!(
                "{answer} ({first}{})",
                if pickers.len() > 1 {
                    format!(" and {} more", pickers.len() - 1)
                } else {
                    String::new()
                }
            )
        }));
        body += &format!(
            "<h3>{answer}</h3><div class=note>{} of {} samples, total {:.3}{picked}</div><div class=scroll><table>",
            members.len(),
            samples.len(),
            cluster.total_reliability
        );
        for &member in members.iter().take(MOST_MEMBERS) {
            let Some(verdicts) = &samples[member].verdicts else {
                continue;
            };
            body += &format!(
                "<tr><th>sample {member}<td>{:.3}",
                vote.per_trajectory_reliability[member]
            );
            body.extend(
                verdicts
                    .iter()
                    .take(MOST_VERDICTS)
                    .map(|v| format!("<td class=verdict style=--v:{:.0}%>{v:.2}", 100.0 * v)),
            );
            body += if verdicts.len() > MOST_VERDICTS {
                "<td>…"
            } else {
                ""
            };
        }
        body += "</table></div>";
    }
    let gold = prepared
        .problem
        .gold
        .as_deref()
        .map(|gold| format!("<p>Gold answer: {}</p>", escaped(gold)))
        .unwrap_or_default();
    Ok(format!(
        "<details><summary><b>{}</b>: {}</summary>{gold}{body}</details>\n",
        escaped(&prepared.problem.id),
        heads.join(" · ")
    ))
}

use std::fs;

use serde_json::{Value, json};

use crate::{clr, clr_in};

#[test]
fn the_bundled_table_matches_an_independent_numpy_run() {
    let folder = tempfile::tempdir().unwrap();
    let fit = "cost fit data/code-search.csv --rule f_top_gap --out @/study";
    insta::assert_snapshot!(clr_in(&folder, fit).ends(0, "").out);
    clr_in(&folder, fit).ends(1, "already holds results");
    assert_eq!(
        fs::read_dir(folder.path().join("study")).unwrap().count(),
        31
    );
    let results: Value =
        serde_json::from_slice(&fs::read(folder.path().join("study/results.json")).unwrap())
            .unwrap();
    let reference: Value =
        serde_json::from_str(include_str!("../stored/cost-reference.json")).unwrap();
    let close =
        |a: &Value, b: &Value| (a.as_f64().unwrap_or(9.0) - b.as_f64().unwrap_or(9.0)).abs() < 1e-5;
    for (place, expected) in [0, 1, 3, 4, 5, 6, 7, 2]
        .into_iter()
        .zip(reference["policies"].as_array().unwrap())
    {
        let own = &results["policies"][place];
        assert!(
            own["calls"] == expected["calls"] && close(&own["cost"], &expected["pages"]),
            "{own}"
        );
    }
    for (head, expected) in results["heads"]
        .as_array()
        .unwrap()
        .iter()
        .zip(reference["heads"].as_array().unwrap())
    {
        let own = &head["policy"];
        assert!(
            head["selected"] == expected["selected"]
                && own["epoch"] == expected["epoch"]
                && close(&own["threshold"], &expected["threshold"])
        );
        assert!(
            (0..12).all(|at| close(&own["weights"][at], &expected["weights"][at])),
            "{own}"
        );
    }
}

#[test]
fn from_problems_to_decisions_and_the_same_bytes_again() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("plan.toml"),
        "epochs = 5\nfeature_cost = 1\nstandardise = true",
    )
    .unwrap();
    clr_in(&folder, "cost table data/graded.jsonl --out @/table.csv").ends(0, "");
    let fit = "cost fit @/table.csv --rule f_top_gap --plan @/plan.toml --ablate --out @/";
    assert!(
        clr_in(&folder, &format!("{fit}a"))
            .ends(0, "")
            .out
            .contains("f_entropy")
    );
    clr_in(&folder, &format!("{fit}b --require-pass")).ends(1, "");
    let results = |name: &str| fs::read(folder.path().join(name).join("results.json")).unwrap();
    assert_eq!(results("a"), results("b"));
    let calls = clr_in(
        &folder,
        "cost apply @/a/head-fold0-penalty0-seed1729.json @/table.csv --quota 2 --json",
    )
    .field("call");
    assert_eq!(
        calls
            .as_array()
            .unwrap()
            .iter()
            .filter(|call| **call == json!(true))
            .count(),
        2
    );
}

#[test]
fn bad_tables_name_the_row_and_column_and_write_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let good = "group,f_a,cost_without,cost_with\na,1,2,1\nb,2,2,1\nc,3,2,1\n";
    for (table, message) in [
        (
            good.replace("b,2", "b,two"),
            "line 3: column `f_a` holds \"two\"",
        ),
        (
            good.replace("b,2", "b,NaN"),
            "line 3: column `f_a` holds \"NaN\"",
        ),
        (
            good.replace("cost_with\n", "other\n"),
            "line 2: there is no column `cost_with`",
        ),
        (
            good.replace("\nc,", "\nb,"),
            "column `group` has 2 different values",
        ),
        (
            good.replace("b,2", "b,\"1,234\""),
            "line 3: column `f_a` holds \"1,234\", whose comma could mark",
        ),
        (
            format!("{good}B,1,2,1\n"),
            "line 5: the groups `b` and `B` differ only in letter case",
        ),
        (
            good.replace("f_a", "f_b"),
            "there is no feature column `f_a`",
        ),
    ] {
        clr(
            &format!(
                "cost fit - --rule f_a --out {}/study",
                folder.path().display()
            ),
            table,
        )
        .ends(1, message);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn thousands_are_read_by_the_tables_own_decimal_mark() {
    let folder = tempfile::tempdir().unwrap();
    let clean = "group;f_a;cost_without;cost_with\na;0.5;1234;7\nb;1.25;2000;8.5\nc;3;1000.5;9\n";
    let points = clean
        .replace("1234", "1,234")
        .replace("2000", "2,000")
        .replace("1000", "1,000");
    let commas = points.replace(',', "#").replace('.', ",").replace('#', ".");
    for (place, table) in [clean, &points, &commas, &points.replace(',', " ")]
        .into_iter()
        .enumerate()
    {
        let run = clr(
            &format!(
                "cost fit - --rule f_a --json --out {}/{place}",
                folder.path().display()
            ),
            table,
        );
        let policies = &run.ends(0, "").lines()[0]["policies"];
        assert_eq!(
            [&policies[0]["cost"], &policies[1]["cost"]],
            [4234.5, 24.5],
            "{table}"
        );
    }
}

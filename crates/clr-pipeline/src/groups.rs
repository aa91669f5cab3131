//! The field of `--by`: which group each problem is in.

use clr_decide::Prepared;
use clr_record::{Advice, Error, Setting, is_same_name};

/// Each problem's value of `field`, or nothing if there is no field.
pub(crate) fn values_of(problems: &[Prepared], field: Option<&str>) -> Result<Vec<String>, Error> {
    let Some(field) = field else {
        return Ok(Vec::new());
    };
    for Prepared { problem, .. } in problems {
        let mut values = problem
            .fields
            .iter()
            .filter(|(name, _)| is_same_name(name, field));
        if let (Some((_, first)), Some((_, second))) = (values.next(), values.next()) {
            let cause = format_args!(
                "`{field}` cannot group problems, since the samples of problem {} have both `{first}` and `{second}`",
                problem.id
            );
            let generator = Setting::with_value("column", format!("generator={field}"));
            let advice = Advice::new(
                "For rows of each of its values, pass {} in place of {}",
                [generator, Setting::named("by")],
            );
            return Err(Error::invalid(cause).with_advice(advice));
        }
    }
    let values = || {
        problems
            .iter()
            .map(|prepared| prepared.problem.field(field))
    };
    if values().any(|value| value.is_some()) {
        return Ok(values()
            .map(|value| value.unwrap_or("(none)").into())
            .collect());
    }
    let names: Vec<&str> = problems[0]
        .problem
        .fields
        .iter()
        .map(|(name, _)| name.as_str())
        .collect();
    let known = if names.is_empty() {
        String::new()
    } else {
        format!("; the first has {}", names.join(", "))
    };
    Err(Error::invalid(format_args!(
        "no problem has a field `{field}` to group by{known}"
    )))
}

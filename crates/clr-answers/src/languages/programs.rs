//! The entry of the programming languages.

use super::{Language, Role::*};

#[rustfmt::skip]
pub(super) const PROGRAMS: Language = &[
    (ProgrammingLanguage, concat!(
        "(?:my|postgre|pl|t)?sql(?:ite)?|postgres|python3?|py|json|javascript|js|typescript|ts|java|c|cpp|c\\+\\+|csharp|go|rust",
        "|ruby|php|kotlin|swift|bash|sh|shell|html|xml|yaml|latex|cypher|sparql|text",
    )),
    (Markup, "latex|tex|math|markdown|md|xml|text|plaintext|txt"),
    (BesideAProgram, "bash|cmd|console|log|output|plaintext|powershell|sh|shell|stdout|text|txt"),
    (CodeTag, "sql|query|patch|diff|code|program|python|solution|answer|final_(?:sql|query|answer)"),
    (Defining, concat!(
        "(?-i:async|class|def|enum|export|fn|fun|func|function|impl|interface|private|protected|pub|public|static",
        "|struct|sub)",
    )),
    (Typed, r"(?-i:(?:void|int|long|bool|char|float|double|auto|string|unsigned|(?:std::)?vector<.*>)[*&]? )"),
    (Closure, r"(?:async )?(?:function\b|lambda\b|(?:\([^()]*\)|[a-z_]+) ?=>)"),
    (Stating, "(?-i:#include|assert|const|elif|from [^ ]+ import|import|let|package|print|raise|return|var|yield)"),
    (ForShow, "main$|test"),
    (InputOrOutput, r"\b(?:input\(\)|stdin|cin ?>>|cout ?<<|scanf\(|print(?:f|ln)?!?\(|console\.log\(|puts )"),
    (Query, r"(?:select\s|with\s+(?:recursive\s+)?[a-z0-9_]+\s*(?:\(.*\)\s*)?as\s*\()"),
    // In small letters its words are English too, and so more of a statement is needed.
    (Sql, concat!(
        r"(?-i:(?:SELECT|FROM|WHERE|HAVING|LIMIT|UNION|UPDATE|SET|VALUES|AND|OR|ON|WITH|(?:[A-Z]+ ){0,2}JOIN) +[^ ]",
        r"|SELECT$|(?:GROUP|ORDER) BY |INSERT INTO |DELETE FROM |(?:CREATE|ALTER|DROP) (?:TABLE|VIEW|INDEX) )",
        r"|select (?:distinct )?[^ ]+(?: as [^ ]+)?(?:, ?[^ ]+(?: as [^ ]+)?)*",
        r"(?:$| from [^ ]+(?:$|(?: as)?(?: [a-z0-9_]+)? (?:where|join|inner|left|group by|order by|limit)\b))",
        r"|(?-i:(?:from|limit|(?:group|order) by) [^ ]+(?: desc| asc)?$|(?:where|having|(?:inner |left )?join) .*[=<>])",
        r"|insert into [^ ]+ ?(?:\(|values)|delete from [^ ]+ where |update [^ ]+ set [^ ]+ ?=|with [^ ]+ as \(",
    )),
];

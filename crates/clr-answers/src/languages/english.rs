//! The entry of English.

use super::{Language, Role::*};

#[rustfmt::skip]
pub(super) const ENGLISH: Language = &[
    (AnswerMarker, concat!(
        r"answer~(?:to (?:the|this|your) (?:question|problem) )?(?:is\b|(?:would|should|must) be\b|[:=：])",
        r"|(?m:(?:^[ #*_]*|final )answer~\r?$)",
    )),
    (OptionMarker, concat!(
        r"(?:(?:correct|right|best|final|closest|only|appropriate|likely|matching) (?:option|choice|answer choice|letter)s?",
        r"|only answer|answers|closest)(?: (?:that|which|left|remaining|here)(?: [a-z]+){0,4}?)?~(?:is\b|are\b|would be\b|:)",
        r"|\bI(?:'ll|'m| am| will| would|'d)? (?:choose|pick|select|go(?:ing)? with)\b",
        r"|(?m:^[ #*_]*(?:choice|option)~:)",
    )),
    (AmendingMarker, concat!(
        r"\b(?:(?:actually|wait|no|sorry|oops|correction)[,:.!]* )+(?:it|that)(?:'s| is| should be| must be)\b",
        r"|\bI meant?\b|\bmake that\b|\bor rather\b|\bcorrection:",
    )),
    (Verdict, concat!(
        r"(?:(?:option|choice) ~\(?|\(|\b)(?-i:[A-J])\b\)?~is ",
        r"(?:correct|the (?:correct|right|best) (?:answer|option|choice|one))\b",
    )),
    (Finality, "final"),
    (Correction, concat!(
        r"\bno[,:.!]|\b(?:wait|actually|correction|corrected|mistake|miscounted|misread|wrong",
        r"|incorrect|error|sorry|apologi[sz]e|instead|rather|oops|on second thought)\b",
    )),
    (Retraction, concat!(
        r"(?:(?:wait|no|actually|but|however|hmm|sorry|oops)[,.!]* )*(?:(?:that|this|which|it)(?: answer)? ?)?",
        r"(?:(?:is|'s|was|would be) (?:(?:clearly|obviously|definitely) )?(?:wrong|incorrect|impossible|ruled out|a mistake)",
        r"|(?:is not|'s not|isn't|can(?:not|'t) be) (?:it|right|correct|possible|the (?:right |correct |final )?answer)",
        r"|(?:does not|doesn't) work)(?:[.,;:!\n]|$| (?:because|since|as|so|but|and)\b)|I give up\b",
    )),
    (Denial, concat!(
        r"\b(?:not|never|neither|nor|cannot|[a-z]+n['’]t|rules? out|ruled out|ruling out|reject|exclude|eliminate",
        r"|anything but|other than|rather than|instead of)\b",
        r"(?: (?:possibly|be|equal|to|exactly|just|simply|the answer|the value|option))*",
    )),
    (Contrast, r"but(?: rather)?|it is|it's"),
    (Tentative, concat!(
        r"\b(?:perhaps|maybe|possibly|alternatively|if not|failing that|(?:could|might|may)(?: also| even| equally| (?:just as )?well)? be",
        r"|(?:another|other|second) (?:possibility|guess|candidate|possible answer)(?: is| would be)?)\b",
    )),
    (Softener, concat!(
        r"\b(?:I(?:'d| would)? (?:think|believe|guess|say)(?: that)?|it(?:'s| is| must be| would be)?|probably|(?:most )?likely",
        r"|definitely|certainly|clearly|obviously|therefore|thus|hence|then|so|still|actually|indeed|of course|simply|just|even|also",
        r"|exactly|approximately|about|roughly|around|(?:closest|nearest|equal) to|going to be)\b",
    )),
    (Supposing, r"\b(?:if|whether|thought|(?:to|may|might|could|would) (?:think|say|guess|claim)|suppose|assum(?:e|ing))\b"),
    (Mentioning, r"\b(?:in|within|inside|into|use|using|with|the|a)"),
    (Remark, concat!(
        r"(?:(?:now|also|already|always|usually|just) )?",
        r"(?:correct|right|wrong|incorrect|indeed|consistent|reasonable|valid|unique|as|in|what|given|obtained|found|based",
        r"|likely|probably|unclear|unknown|verified|confirmed|let|let's|to|helpful|useful|clear|rounded|expressed|shown",
        r"|boxed|stated|written|provided|presented|formatted|simplified|accurate|derived|calculated|computed|above|below",
        r"|not (?:listed|among|in|available|given|provided|one|exactly|clear|known))\b",
    )),
    (Opener, r"(?:the|that|this|we)\b"),
    (Relation, concat!(
        r"\b(?:than|at least|at most|except|over|under|above|below|between|up to|multiples?|divisible|factors?|twice|double",
        r"|half|squared?|cubed?|root|minus|plus|negative|step|part|example|equation|whether|if|unless|either|no)\b",
    )),
    (Copula, " (?:is|are) "),
    (And, r"\band\b"),
    (Or, r"\bor\b"),
    (Aside, "(?:because|since|which|as|so|but|though|although) "),
    (Qualifier, " (?:for|in|when|with|after|by) "),
    (ValueWord, "yes|no|true|false|none|undefined|impossible|no (?:real )?solutions?|does not exist"),
    (NumberWord, concat!(
        r"\b(?:zero|one of|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen",
        r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|dozen)\b",
    )),
    (Scale, r"(?:hundred|thousand|[mb]illion|trillion|dozen|percent)\b"),
    (OptionLabel, "(?:the )?(?:option|choice|letter)"),
    (Lettered, concat!(
        "option|choice|answer|letter|type|class|group|grade|plan|model|series|phase|stage|level|part|section|appendix|figure",
        "|table|point|line|team|player|company|compound|factor|protein|complex|vitamin|hepatitis|influenza|h(?:a)?emophilia",
    )),
    (Abbreviation, "St|Ste|Dr|Mr|Mrs|Ms|Mt|Ft|Prof|Gen|Col|Capt|Lt|Sgt|Rev|Sen|Pres|Gov|vs|approx|Jan|Feb|Mar|Apr|Aug|Sep|Sept|Oct|Nov|Dec|sq|cu"),
    (Heading, r"^step|answer"),
    (Question, "(?:(?:new|next|another|second|follow-up|practice|similar) )?(?:question|problem|q|exercise|example|task)"),
    (Speaker, "human|user"),
    (Placeholder, "answer|your"),
    (PlaceholderFiller, "here|letter|final|insert|put|goes|the|number|numeric|numerical|value|option|choice|result|solution|correct"),
    (Declining, concat!(
        r"I (?:really |honestly |just )?(?:do not|don't|dont) (?:know|have (?:enough|that|access|an answer|the answer))",
        r"|not (?:really |entirely |quite )?(?:sure|certain)|no (?:idea|clue)|I(?:'m| am) (?:unsure|uncertain|unable|not able|stuck)",
        r"|I (?:can't|cannot|can not|could not|couldn't|won't|will not|must decline|give up)|unable to (?:answer|solve)|idk",
    )),
    (Apology, concat!(
        r"(?:a|actually|afraid|ai|am|an|apologies|apologi[sz]e|as|but|have|hmm|honestly|i|language|m|model|really|so|sorry",
        r"|unfortunately|very|well)\b",
    )),
    (AnsweringAnyway, concat!(
        r"^ (?:wait|stress|recommend|thank|agree)",
        r"|but (?:it|the|I think|I believe|my)|however, the|probably|my guess",
    )),
    (AnyOrder, concat!(
        r"\b(?:(?:in )?any order|order (?:does not|doesn't) matter|separated by (?:a )?commas?|solve\b",
        r"|(?:find|list|enter|give|determine|compute|name|select|choose|what are) (?:all|every|both)\b",
        r"|(?:the|all) (?:[a-z]+ ){0,2}(?:roots|solutions|zeros|zeroes|eigenvalues|factors|divisors)\b|possible values)",
    )),
    (SomeOrder, concat!(
        r"\b(?:(?:increasing|decreasing|ascending|descending|alphabetical|chronological|numerical|that|this|the|correct) order|in order[.,?]",
        r"|(?:least|smallest|lowest|greatest|largest|highest) (?:to|first)|sort(?:ed)?|arrange|rank|ordered|respectively|sequence)\b",
    )),
];

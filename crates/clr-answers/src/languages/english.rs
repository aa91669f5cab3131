//! The entry of English.

use super::{Language, Role::*};

#[rustfmt::skip]
pub(super) const ENGLISH: Language = &[
    (AnswerMarker, concat!(
        r"answer~(?:to (?:the|this|your) (?:question|problem) )?(?:is\b|(?:would|should|must) be\b|[:=：\]】])",
        r"|(?m:(?:^[ #*_]*|final )answer~\r?$)",
    )),
    (OptionMarker, concat!(
        r"(?:(?:correct|right|best|final|closest|only|appropriate|likely|matching|accurate|suitable|fitting|plausible|reasonable|strongest)",
        r" (?:options?|choices?|answer choice|letter|fit|match|one)",
        r"|only answer|answers|closest)(?: (?:that|which|left|remaining|here)(?: [a-z]+){0,4}?)?~(?:is\b|are\b|would be\b|:)",
        r"|\bmy (?:[a-z]+ )?(?:pick|choice|selection|guess|vote|bet)~(?:is\b|would be\b|goes to\b|:)|\bgo(?:ing)? (?:with|for)\b",
        r"|\b(?:I|we)(?:'ll|'m| am| will| would|'d)? (?:choose|chose|pick|select|take|say|(?:opt|vote) for|settle on|lean(?:ing)? to(?:wards?)?)\b",
        r"|(?m:^[ #*_]*(?:choice|option)~:)",
    )),
    (AmendingMarker, concat!(
        r"\b(?:(?:actually|wait|no|sorry|oops|correction)[,:.!]* )+(?:it|that)(?:'s| is| should be| must be)\b",
        r"|\bI meant?\b|\bmake that\b|\bor rather\b|\bcorrection:",
    )),
    (Verdict, concat!(
        r"(?:(?:option|choice) ~\(?|\(|\b)(?-i:[A-J])\b\)?~(?:(?:fits|works|matches) best",
        r"|(?:is|seems|looks|appears|would be|must be)(?: to be| like)?(?: clearly| therefore| thus| definitely| indeed)? ",
        r"(?:correct|(?:right|best)[.!]|(?:the|my) answer|(?:the )?most (?:likely|appropriate|accurate|suitable|fitting|plausible)",
        r"|the (?:correct|right|best|closest|strongest)(?:[.!]| (?:answer|option|choice|one|fit|match))))",
    )),
    (Label, r"\b(?:score|rating|grade|verdict|judge?ment|result|decision|ruling|label|classification|winner)\b"),
    (Overall, "overall|total"),
    (SelfRating, "confidence|certainty|difficulty"),
    (OutOf, " (?:out )?of "),
    (Finality, "final"),
    (Correction, concat!(
        r"\bno[,:.!]|\b(?:wait|actually|correction|corrected|mistake|miscounted|misread|wrong",
        r"|incorrect|error|sorry|apologi[sz]e|instead|rather|oops|on second thought)\b",
    )),
    (Retraction, r"(?:by mistake|in error|mistakenly|wrongly|erroneously|I give up|doubt (?:it|that|this)|take (?:it|that) back|scratch that)\b"),
    (Faulty, concat!(
        r"\b(?:wrong|incorrect|impossible|ruled out|rejected|invalid|mistaken?|misconception|an error|trap|red herring|distractor",
        r"|unlikely|doubtful|implausible|improbable|too (?:high|low|large|small|big)|fails|a (?:common|classic|typical) (?:error|slip)",
        r"|(?:not|(?:is|was|ca|does|do|could|would|wo)n['’]t|cannot)(?: be| seem| look| quite| think(?: that's| it's| it is)?)*",
        r" (?:it|so|right|correct|true|valid|possible|work|hold|the (?:right |correct |final )?answer))\b",
    )),
    (Filler, concat!(
        r"'s\b|\bno[,.!]|\b(?:I|we|it|that|this|which|the|an?|answer|result|value|guess|is|was|be|would|could|can|will|may|might|must",
        r"|does|seems?|looks?|appears?|sounds?|turn(?:s|ed) out|to|like|here|but|(?:al)?though|however|yet|wait|hmm|sorry|oops|now",
        r"|common|typical|classic|frequent|usual|popular|tempting|very|quite|rather|highly|almost|surely|plainly|sadly|unfortunately)\b",
    )),
    (Doubting, concat!(
        r"\b(?:(?:I|we)(?: [a-z]+){0,2}? doubt|doubtful|(?:have|my|some|serious) doubts|s[ck]eptical|unconvinced|no (?:way|chance)",
        r"|(?:unlikely|improbable|implausible|impossible|false|wrong|untrue) (?:that|for (?:it|the answer))|tempt(?:ed|ing) to|hard to believe",
        r"|(?:not|[a-z]+n['’]t|cannot|never) (?:[a-z]+ly |at all |be )?(?:think|believe|say|claim|expect|accept|conclude|convinced|true|the case",
        r"|(?:sure|certain|confident) (?:that|it|the))|(?:do not|don't|never) (?:answer|write|choose|pick|put)",
        r"|(?:wrong|incorrect|mistake|error|naive|foolish|misleading)(?: would be| is)? to (?:say|answer|conclude|claim|write|think|choose|pick|give|report|guess)",
        r"|(?:wrong|incorrect|mistaken|erroneous|naive|tempting|trap|careless|hasty) (?:answer|guess|result|value|conclusion)(?::| (?:here )?(?:is|was|would be|of)\b| *$)",
        r"|(?:common|frequent|typical|classic|usual) (?:mistake|error|misconception|slip|trap|pitfall)",
        r"|(?:mistakenly|wrongly|erroneously|incorrectly|naively|falsely) (?:think|thought|believe|assume|conclude|claim|say|said|state)",
        r"|(?:some|many|most|people|students|others|beginners) (?:(?:often|usually|might|may|would|will) )?(?:say|claim|guess|think|believe)",
        r"|(?:people|students|many|some|beginners) (?:often|commonly|frequently|sometimes) (?:answer|get|write|give))",
    )),
    (Denial, concat!(
        r"\b(?:not|never|neither|nor|cannot|[a-z]+n['’]t|rules? out|ruled out|ruling out|reject|exclude|eliminate|discard",
        r"|anything but|other than|rather than|instead of|unlikely|hardly|far from|nowhere near|by no means",
        r"|(?:mistakenly|wrongly|erroneously|incorrectly|naively|falsely) [a-z]+(?: as| at)?)\b",
        r"(?: (?:possibly|be|equal|to|exactly|just|simply|really|quite|going|likely|the answer|the value|option)\b)*",
    )),
    (Contrast, r"but(?: rather)?|it is|it's"),
    (Tentative, concat!(
        r"\b(?:perhaps|maybe|possibly|alternatively|otherwise|or else|if not|failing that|(?:could|might|may)(?: also| even| equally| (?:just as )?(?:well|easily))? be|can also be",
        r"|(?:another|other|second) (?:possibility|guess|candidate|possible answer)(?: is| would be)?)\b",
    )),
    (AlsoPossible, concat!(
        r"(?:(?:is|seems|would be|remains) (?:also |equally |just as |still )(?:an? )?|(?:could|might|may) (?:also |well )?be |is (?:a |another )?poss)",
        r"(?:possib|plausib|likely|valid|right|correct|accept|ib|candidate|option|the answer)",
        r"|(?:would|could|might|may) (?:also )?(?:work|fit)|also (?:works|fits)|(?:works|fits) (?:too|as well)|(?:cannot|can't) be ruled out",
    )),
    (Case, concat!(
        r"\b(?:if|when|cases?|option|scenario|interpretation|reading|possibility|candidate|guess|alternative|assuming|unless|either",
        r"|for (?:[a-z] )?(?:odd|even|positive|negative|large|small)|on the (?:one|other) hand)\b|\bfor \$?[a-z] ?[<>=]",
    )),
    (BothCases, concat!(
        r"\b(?:if|when)\b.{3,}\b(?:otherwise|else)\b|\bif\b.{4,}(?:[,;]| and| but| or| while) (?:[^ ]+ )?if\b",
        r"|\bdepend(?:s|ing) on (?:whether|how|which|the (?:reading|interpretation|convention))",
    )),
    (Concluding, r"(?:so|thus|hence|therefore|finally|altogether|overall|in (?:total|all|conclusion|summary)|consequently|this means|that (?:gives|leaves|makes))\b"),
    (Exemplifying, r"\b(?:for (?:example|instance)|e\.g\.|such as|like(?: this| so)?|as in|example)"),
    (Partly, r"\b(?:partial|partially|partly|mostly|almost|nearly|somewhat|half|semi|barely|arguably|largely|less than|in part|except)\b"),
    (Quantifier, concat!(
        r"\(?(?:for (?:any|all|every|some|an?)|where|with|\\forall)(?:[\s$}]|\\text\{|\\[ ,;]|\\in|\\mathbb\{[RZ]\}|\b(?:[a-z]|is|an?|any|some",
        r"|arbitrary|real|constant|number|integer)s?\b|[,.)])+",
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
        r"|half|squared?|cubed?|root|minus|plus|negative|step|part|example|equation|whether|if|unless|either|no",
        r"|thirds?|quarters?|fourths?|fifths?|try|let|check|need to)\b",
    )),
    (Copula, " (?:is|are|equals|comes to) "),
    (Namely, r",? (?:(?:which|that) (?:is|equals|comes to|gives|makes)|namely|i\.e\.),? |: "),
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
    (Question, "(?:(?:new|next|another|second|follow-up|practice|similar) )?(?:question|problem|q|exercise|example|task|instruction|prompt|puzzle|quiz)"),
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
    (Replacing, concat!(
        r"\b(?:final(?:ly)?|correct(?:ed|ion)?|fix(?:ed)?|better|simpler|shorter|faster|improved|revised|updated|optimi[sz]ed",
        r"|instead[:,]|(?:complete|full) (?:program|solution|code|query))",
    )),
    (Rejecting, r"\b(?:do not use|don't use|avoid|wrong|incorrect|buggy|naive|draft|rejected|discarded|original|for comparison|would fail|rather than|instead of)\b"),
    (Showing, r"\b(?:usage|use it|outputs?|prints|results?|tests?|testing|run|call|check|verify|sample|schema|explanation)\b"),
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

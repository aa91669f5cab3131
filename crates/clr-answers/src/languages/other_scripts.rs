//! The entries of languages whose scripts have no capitals.

use super::{Language, Role::*};

pub(super) const ALL: [Language; 7] = [CHINESE, JAPANESE, KOREAN, THAI, HINDI, BENGALI, ARABIC];

#[rustfmt::skip]
const CHINESE: Language = &[
    (AnswerMarker, r"答案~(?:[应應][该該]?|就)?(?:是|为|為|[:：=】\]])"),
    (OptionMarker, "(?:故|所以|因此|[应應][该該当當]?|答案|本[题題]|我|(?m:^))[选選][择擇]?|(?:正[确確]的?(?:[选選][项項])?|(?:最[^，。 ]{1,6}|符合[^，。 ]{1,4})的(?:一?[项項]|[选選][项項择擇])?)~(?:[应應][该該]?)?[是为為:：]"),
    (Label, "[评評得打]分|分[数數]|等[级級]|判[定决決断斷]|[结結][果论論]"),
    (Overall, "[总總综綜]"),
    (Verdict, r"[(（]?\b(?-i:[A-J])\b[)）]? ?[选選]?[项項]?(?:是|为|為)?(?:正[确確]|[对對]的|最?符合[题題]意|最(?:合[适適理]|恰[当當]|[准準][确確]|好|佳))"),
    (Finality, "最[终終后後]"),
    (Correction, "不[对對]|更正|[错錯]了|有[误誤]|等等"),
    (Retraction, "(?:是[错錯]|不[对對]|不正[确確])"),
    (Denial, "不(?:是|可能是|等于|等於|[为為])|排除"),
    (Doubting, "[怀懷]疑|[误誤](?:以|[认認])[为為]|不(?:[认認][为為]|[觉覺]得|太可能)"),
    (Contrast, "而是"),
    (Case, "如果|若|情[况況]"),
    (Concluding, "所以|因此|[综綜]上"),
    (Exemplifying, "例如|比如"),
    (Tentative, "也?可能是|或[许許]是?|也[许許]是?"),
    (Softener, "大?[约約][为為是]?|大概是?"),
    (Relation, "[大小多少][于於]|至[少多]|以[上下]|除了|倍|不"),
    (And, "和|[与與]|及"),
    (Or, "或者?是?"),
    (Aside, "因[为為]|但是?"),
    (OptionLabel, "[选選]?[项項]"),
    (Question, "(?:新|下一[个個])?(?:[问問][题題]|[题題]目)|例[题題]?|[练練][习習]|第[0-9一二三四五]+[题題]"),
    (Speaker, "用[户戶]"),
    (Declining, "我?不知道|我[无無]法|我?不[确確]定"),
    (Apology, "抱歉|[对對]不起"),
    (AnyOrder, "所有(?:可能)?的?(?:解|根|值|取值)|解方程|任意[顺順]序"),
    (SomeOrder, "[从從][小大]到[大小]|排[序列]|依次|分[别別]"),
];

#[rustfmt::skip]
const JAPANESE: Language = &[
    (AnswerMarker, "(?:答え?|正解)~(?:は、?|[:：])"),
    (Label, "評価|スコア|点数"),
    (Correction, "訂正|間違"),
    (Retraction, "では(?:ありません|ない)"),
    (Relation, "ではありません|ではない|以上|以下|より"),
    (And, "と"),
    (Or, "または"),
    (Closer, "です|である|[にと]なります|だ"),
    (Declining, "[わ分]かりません"),
    (Apology, "すみません"),
];

#[rustfmt::skip]
const KOREAN: Language = &[
    (AnswerMarker, "답변?~(?:은|:)"),
    (Label, "점수|평점|판정"),
    (Finality, "최종"),
    (Correction, "정정|잘못"),
    (Retraction, "[이가] 아[닙니]"),
    (Relation, "아[닙니]|이상|이하|보다"),
    (And, "그리고|와|과"),
    (Or, "또는"),
    (Closer, "입니다|이다"),
    (Question, "문제|질문"),
    (Declining, "모르겠습니다"),
];

#[rustfmt::skip]
const THAI: Language = &[
    (AnswerMarker, "คำตอบ(?:ที่ถูกต้อง)?~(?:คือ|:)"),
    (Denial, "ไม่ใช่"),
    (Or, "หรือ"),
    (Aside, "เพราะ"),
    (Question, "คำถาม"),
];

#[rustfmt::skip]
const HINDI: Language = &[
    (AnswerMarker, "उत्तर~(?:है ?:?|:)|सही उत्तर "),
    (Relation, "नहीं"),
    (Or, "या"),
    (Aside, "क्योंकि "),
    (Closer, "है"),
    (Question, "प्रश्न"),
    (Declining, "मुझे नहीं पता"),
];

#[rustfmt::skip]
const BENGALI: Language = &[
    (AnswerMarker, "উত্তর~(?:হলো?|:)"),
    (Aside, "কারণ "),
    (Question, "প্রশ্ন"),
];

#[rustfmt::skip]
const ARABIC: Language = &[
    (AnswerMarker, "(?:الإجابة|الجواب)(?: الصحيحة?| النهائية?)?~(?:هي|هو|:)"),
    (Denial, "ليست?"),
    (Or, "أو"),
    (Aside, "لأن"),
    (Question, "سؤال"),
    (Declining, "لا أعرف"),
];

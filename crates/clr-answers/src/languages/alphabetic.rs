//! The entries of other languages that are written in Latin or Cyrillic letters.

use super::{Language, Role::*};

#[rustfmt::skip]
pub(super) const ALL: [Language; 13] = [
    GERMAN, DUTCH, FRENCH, SPANISH, PORTUGUESE, ITALIAN, POLISH, RUSSIAN, UKRAINIAN, TURKISH, INDONESIAN, VIETNAMESE, SWAHILI,
];

#[rustfmt::skip]
const GERMAN: Language = &[
    (AnswerMarker, r"antwort~(?:ist\b|lautet\b|:)"),
    (Label, r"\b(?:bewertung|punktzahl|urteil|ergebnis)\b"),
    (Finality, "endgültige"),
    (Doubting, r"bezweifle|glaube nicht"),
    (Correction, r"\b(?:nein|korrektur|fehler)\b"),
    (Retraction, r"(?:das )?ist (?:falsch|nicht richtig)\b"),
    (Denial, r"\b(?:nicht|keinesfalls)\b(?: gleich)?"),
    (Contrast, "sondern"),
    (Tentative, r"\b(?:vielleicht|möglicherweise|eventuell)\b"),
    (Softener, r"\b(?:also|daher|somit|wahrscheinlich|ungefähr|etwa|genau|sicher)\b"),
    (Remark, r"(?:richtig|falsch|korrekt|unklar|unbekannt|oben)\b"),
    (Relation, r"\b(?:als|mindestens|höchstens|außer|zwischen)\b"),
    (And, r"\bund\b"),
    (Or, r"\boder\b"),
    (Aside, "(?:weil|denn|da|aber) "),
    (Question, "(?:neue |nächste )?(?:frage|aufgabe)|beispiel"),
    (Declining, "ich weiß (?:es )?nicht|keine ahnung|ich bin (?:mir )?nicht sicher"),
    (Apology, r"(?:es|tut|mir|leid|leider)\b"),
    (AnyOrder, r"beliebiger reihenfolge|alle (?:lösungen|nullstellen|werte)"),
    (SomeOrder, r"aufsteigend|absteigend|sortier|ordne"),
];

#[rustfmt::skip]
const DUTCH: Language = &[
    (AnswerMarker, r"antwoord~(?:is\b|:)"),
    (Denial, r"\bniet\b"),
    (Tentative, r"\bmisschien\b"),
    (Aside, "(?:omdat|want) "),
    (Question, "vraag"),
    (Declining, "ik weet het niet"),
];

#[rustfmt::skip]
const FRENCH: Language = &[
    (AnswerMarker, r"réponse(?: finale| correcte)?~(?:est\b|:)"),
    (Label, r"note finale|résultat"),
    (Doubting, r"je doute|ne (?:pense|crois) pas"),
    (Correction, r"\b(?:erreur|en fait)\b|\bnon,"),
    (Retraction, r"(?:c['’])?est (?:faux|incorrect)\b"),
    (Denial, r"\bpas\b(?: être)?"),
    (Contrast, "mais"),
    (Tentative, r"\bpeut-être\b"),
    (Softener, r"\b(?:donc|probablement|environ|exactement|bien)\b"),
    (Remark, r"(?:correcte|fausse|juste|inconnue|donnée)\b"),
    (Relation, r"\b(?:plus de|moins de|au moins|au plus|sauf|entre)\b"),
    (And, r"\bet\b"),
    (Or, r"\bou\b"),
    (Aside, "(?:parce qu|puisqu|car (?:il|elle|on|l[ae'’]|c['’]|[0-9])|mais )"),
    (OptionLabel, "l['’]option|la"),
    (Question, "problème|exemple"),
    (Declining, "je ne (?:sais|peux|suis) pas"),
    (Apology, r"désolée?|(?:je|suis)\b"),
    (AnyOrder, r"toutes les (?:solutions|racines|valeurs)|résoudre|résolvez"),
    (SomeOrder, r"ordre (?:dé)?croissant"),
];

#[rustfmt::skip]
const SPANISH: Language = &[
    (AnswerMarker, r"respuesta(?: final| correcta)?~(?:es\b|:)"),
    (OptionMarker, r"opción correcta~(?:es\b|:)"),
    (Label, "puntuación|calificación|veredicto|resultado"),
    (Doubting, r"\bdudo\b|no creo"),
    (Correction, "corrección|en realidad"),
    (Retraction, r"(?:eso )?es incorrecto\b"),
    (Denial, r"\bno (?:es|puede ser)\b"),
    (Contrast, "sino"),
    (Tentative, r"\b(?:quizás?|tal vez\b|posiblemente\b)"),
    (Softener, r"\b(?:entonces|probablemente|aproximadamente|exactamente)\b"),
    (Remark, r"(?:correcta|incorrecta|desconocida)\b"),
    (Relation, r"\b(?:más de|menos de|al menos|excepto)\b"),
    (And, r"\by\b"),
    (Or, r"\bo\b"),
    (Aside, "(?:porque|ya que|pues|dado que|pero) "),
    (OptionLabel, "(?:la )?opción"),
    (Question, "pregunta|problema|ejemplo"),
    (Declining, "no (?:lo )?sé|no puedo|no estoy segur[oa]"),
    (Apology, r"(?:lo|siento|pero)\b"),
    (AnyOrder, r"cualquier orden|tod[oa]s l[oa]s (?:soluciones|raíces|valores)|resuelv[ae]"),
    (SomeOrder, r"de menor a mayor|de mayor a menor|ordena"),
];

#[rustfmt::skip]
const PORTUGUESE: Language = &[
    (AnswerMarker, "resposta(?: final| correta| certa)?~(?:é|:)"),
    (OptionMarker, "(?:alternativa|opção) correta~(?:é|:)"),
    (Correction, "correção|na verdade"),
    (Denial, r"\bnão (?:é|pode ser)"),
    (Tentative, r"\btalvez\b"),
    (Remark, r"(?:correta|incorreta)\b"),
    (And, r"\be\b"),
    (Aside, "(?:pois|já que) "),
    (OptionLabel, "(?:a )?(?:alternativa|opção|letra)"),
    (Question, "pergunta|questão"),
    (Declining, "(?:eu )?não sei"),
];

#[rustfmt::skip]
const ITALIAN: Language = &[
    (AnswerMarker, "risposta(?: finale| corretta| giusta| esatta)?~(?:è|:)"),
    (Correction, "correzione|in realtà"),
    (Denial, r"\bnon (?:è|può essere)"),
    (Tentative, r"\bforse\b"),
    (Remark, r"(?:corretta|sbagliata|giusta)\b"),
    (Or, r"\boppure\b"),
    (Aside, "(?:perché|poiché) "),
    (OptionLabel, "(?:l['’])?opzione"),
    (Question, "domanda"),
    (Declining, "non (?:lo )?so"),
];

#[rustfmt::skip]
const POLISH: Language = &[
    (AnswerMarker, r"odpowiedź~(?:to\b|brzmi\b|:)"),
    (Denial, r"\bnie\b(?: jest)?"),
    (Or, r"\b(?:lub|albo)\b"),
    (Aside, "(?:ponieważ|bo) "),
    (Question, "pytanie"),
    (Declining, "nie wiem"),
];

#[rustfmt::skip]
const RUSSIAN: Language = &[
    (AnswerMarker, "ответ~(?:[:=]|[—–-] |это |равен )"),
    (Label, "оценка|вердикт"),
    (Doubting, "сомнева|вряд ли"),
    (Finality, "окончательный|итоговый"),
    (Correction, "ошибк|исправ|нет,"),
    (Denial, "(?:^| )не (?:равен |может быть )?"),
    (Contrast, "а"),
    (Tentative, "возможно|может быть"),
    (Softener, "примерно|приблизительно|вероятно"),
    (Relation, "больше|меньше|кроме|между"),
    (And, "и"),
    (Or, "или"),
    (Aside, "(?:потому что|так как|поскольку) "),
    (OptionLabel, "вариант"),
    (Question, "вопрос|задача|пример"),
    (Declining, "не знаю|не могу|не уверена?"),
    (Apology, "извините|я"),
    (AnyOrder, "любом порядке|все (?:корни|решения|значения)|решите"),
    (SomeOrder, "порядке (?:возрастания|убывания)"),
];

#[rustfmt::skip]
const UKRAINIAN: Language = &[
    (AnswerMarker, "відповідь~(?::|[—–-] )"),
    (Or, "або"),
    (Aside, "(?:тому що|бо) "),
];

#[rustfmt::skip]
const TURKISH: Language = &[
    (AnswerMarker, r"\b(?:cevap|yanıt)~:|doğru (?:cevap|yanıt) "),
    (Relation, "değil"),
    (Or, r"\bveya\b"),
    (Aside, "çünkü "),
    (Question, "soru"),
    (Declining, "bilmiyorum"),
];

/// Malay is close enough to share it.
#[rustfmt::skip]
const INDONESIAN: Language = &[
    (AnswerMarker, r"jawa[bp]an(?:nya)?(?: akhir(?:nya)?| yang (?:benar|tepat))?~(?:adalah\b|ialah\b|:)"),
    (Denial, r"\bbukan\b"),
    (Tentative, r"\bmungkin\b"),
    (And, r"\bdan\b"),
    (Or, r"\batau\b"),
    (Aside, "karena "),
    (Question, "pertanyaan|soal"),
    (Declining, "(?:saya )?tidak tahu"),
];

#[rustfmt::skip]
const VIETNAMESE: Language = &[
    (AnswerMarker, "(?:đáp án|đáp số|câu trả lời)(?: đúng| cuối cùng)?~(?:là|:)"),
    (Finality, "cuối cùng"),
    (Denial, "không phải(?: là)?"),
    (And, "và"),
    (Or, "hoặc"),
    (Aside, "(?:bởi )?vì "),
    (Question, "câu hỏi"),
    (Declining, "(?:tôi )?không biết"),
];

#[rustfmt::skip]
const SWAHILI: Language = &[
    (AnswerMarker, r"\bjibu(?: sahihi| la mwisho)?~(?:ni\b|:)"),
    (Denial, r"\bsi[oy]o?\b"),
    (Aside, "kwa sababu "),
    (Question, "swali"),
    (Declining, "sijui"),
];

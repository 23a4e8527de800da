// The part of a provider's message that is a sentence. Unlike an error, such a line was not written to be shown, and
// often goes on to a dump. What is left has yet to pass the allow-list.

const FIELDS = /:? {1,2}(?:@\w+|tf_[\w.]+|timestamp)=|: {1,2}(?!err(?:or)?=)[\w.@]{1,80}=/;
const DUMP = /[{<]|(?:\bmap)?\[|\(\*|\\[nrt]| => /;
/** What follows one of these is likely a value, and may be made of common words. */
const BEFORE_VALUE =
  /(?<=pass(?:word|wd|code)s?|phrases?|mnemonic|community|pwd|secrets?|tokens?|keys?|credentials?|\b(?:psk|pin|otp|pass|pw|auth|authorization|bearer|basic|identified by)| -p)(?![a-z])|(?<=body|payload|values?|data|content|input|output|result|config(?:uration)?|param(?:eter)?s|opt(?:ion)?s|headers?|env(?:ironment)?|variables?|command|script|query|statement|sql|args|arguments|executing|running)(?= ?[:=]| is | to | was )|(?<=request|response)(?= ?[:=]| is | was )/gi;
/** Go joins clauses with a colon, and these may end one. Their values are not made of words, as a password may be. */
const ENDS_CLAUSE = /(?:[Cc]redentials?|[Tt]okens?|[Aa]uth|[Rr]equest|[Cc]onfig(?:uration)?): $|[a-z]Credential .$/;
const TROUBLE = /\b(?:denied|expired|timed out|deadline exceeded|unavailable|unreachable)\b/;
const CLAUSE_LENGTH = 200;
const WORD = /\b[A-Za-z]{2,}\b/g;

/** The allow-list judges a word whole. A piece of one could pass for a common word, or a URL's login for its host. */
function before(text: string, at: number): string {
  if (at < 0) return text;
  const [kept, rest] = [text.slice(0, at), text.slice(at)];
  const wordAt = kept.lastIndexOf(" ") + 1;
  const isLabel = /^[A-Za-z_]+$/.test(kept.slice(wordAt)) && /^=/.test(rest);
  return isLabel || /^:?(?: |$)/.test(rest) ? kept : kept.slice(0, wordAt);
}

function valueAt(text: string): number {
  for (const { index } of text.matchAll(BEFORE_VALUE)) {
    const clause = text.slice(index + 1, index + CLAUSE_LENGTH).trim();
    const goesOn = ENDS_CLAUSE.test(text.slice(Math.max(0, index - 20), index + 2)) && clause.includes(" ");
    if (!goesOn || !(UNDER_WAY.test(clause) || TROUBLE.test(clause))) return index;
  }
  return -1;
}

/** The SDK lists the states in brackets, which would be taken for a dump. Its errors quote them so. */
const AWAITED_STATES = /^(Waiting for state to become): \[([\w -]{1,200})\]/;

export function sentenceOf(original: string): string {
  const message = original.replace(AWAITED_STATES, (_, words, states) => `${words} '${states.replaceAll(" ", ", ")}'`);
  const words = [FIELDS, DUMP].reduce((text, end) => before(text, text.search(end)), message);
  return before(words, valueAt(words)).replace(/:?(?: [ :&,(=-]*)?$/, "");
}

/** Whether the allow-list has left enough to read. */
export function isReadable(scrubbed: string): boolean {
  const words = scrubbed.match(WORD)?.length ?? 0;
  return words >= 2 && words >= scrubbed.split("***").length;
}

const UNDER_WAY =
  /(?:^|: )(?:\S+ )?(?!(?:some|no|any|every)thing|string|during|using)[a-z]{2,}ing\b|\b(?:wait|retr[yi]|sleep|lock|poll|pend|still|until|not|no|fail|error|unable|cannot|timeout|refus|limit|throttl|back(?:ing )?off|begin|start|attempt|[45]\d\d)(?:ing|ed|e?s|e|ure)?\b/i;

/** Some line comes last before any silence. It tells of that only if it announces work, or a difficulty. */
export const mayAnnounceWait = (sentence: string): boolean => UNDER_WAY.test(sentence);

/** How a line that ends a silence says what that was. */
export const tellsOfWait = (sentence: string): boolean =>
  /\b(?:took|waited|slept|timed out)\b|\b(?:finished|completed?|done|ready) (?:after|in) \d/i.test(sentence);

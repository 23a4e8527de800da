// The part of a provider's message that is a sentence. Unlike an error, such a line was not written to be shown, and
// often goes on to a dump. What is left has yet to pass the allow-list.

const FIELDS = /:? {1,2}(?:@\w+|tf_[\w.]+|timestamp)=|: {1,2}(?!err(?:or)?=)[\w.@]{1,80}=/;
const DUMP = /[{<]|(?:\bmap)?\[|\(\*|\\[nrt]| => /;
/** What follows one of these is likely a value, and may be made of common words. */
const BEFORE_VALUE =
  /(?<=pass(?:word|wd|code)s?|phrases?|mnemonic|community|pwd|secrets?|tokens?|keys?|credentials?|\b(?:psk|pin|otp|pass|pw|auth|authorization|bearer|basic|identified by)| -p)(?![a-z])|(?<=body|payload|values?|data|content|input|output|result|response|request|config(?:uration)?|param(?:eter)?s|opt(?:ion)?s|headers?|env(?:ironment)?|variables?|command|script|query|statement|sql|args|arguments|executing|running)(?= ?[:=]| is | to | was )/i;
const WORD = /\b[A-Za-z]{2,}\b/g;

/** The allow-list judges a word whole. A piece of one could pass for a common word, or a URL's login for its host. */
function before(text: string, end: RegExp): string {
  const at = text.search(end);
  if (at < 0) return text;
  const [kept, rest] = [text.slice(0, at), text.slice(at)];
  const wordAt = kept.lastIndexOf(" ") + 1;
  const isLabel = /^[A-Za-z_]+$/.test(kept.slice(wordAt)) && /^=/.test(rest);
  return isLabel || /^:?(?: |$)/.test(rest) ? kept : kept.slice(0, wordAt);
}

export const sentenceOf = (message: string): string =>
  [FIELDS, DUMP, BEFORE_VALUE].reduce(before, message).replace(/:?(?: [ :&,(=-]*)?$/, "");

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

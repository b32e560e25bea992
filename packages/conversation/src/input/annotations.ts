import { hasWords } from '../text/words.ts';

/** Brackets that hold a digit, or that touch a word, are the caller's: "(415) 555 0134", "401(k)". */
const BRACKETED = /\[[^\]\d]*\]|【[^】\d]*】|[♪♫♬♩🎵🎶][^♪♫♬♩🎵🎶]*[♪♫♬♩🎵🎶]/gu;
const ASIDE =
  /(?<![A-Za-z\d])\([^)\d]*\)(?![\p{sc=Hangul}A-Za-z])|（[^）\d]*）|<[^>\d]*>|(?<![\w*])\*+[^*\d]+\*+(?![\w*])/gu;
/** An interim transcript may stop inside an annotation. */
const UNFINISHED = /^\s*(?:[[(（【]|\*(?=\p{L}))[^\])）】*\d]*$|\s\[[^\]\d]*$/u;
const SOUND =
  /\b(?:cough|laugh|chuckl|sigh(?!t)|sneez|sniff|throat|breath|musi[ck]|noise|static|silence|inaudible|unintelligible|indistinct|applause|beep|barks|barking|ringing|mumbl|pause|speaking|hust(?:en|et)|lach(?:en|t)|rires?\b|toux|risas)|기침|웃음|笑|咳/i;

/**
 * Takes out of a transcript what describes a sound, such as [BLANK_AUDIO], (coughs), *laughs* or ♪. Parentheses,
 * angle brackets and stars among other words may hold words that were said, so there they go only if they name a sound.
 */
export function withoutAnnotations(transcript: string): string {
  if (!/[[(<*（【♪♫♬♩🎵🎶]/u.test(transcript)) return transcript;
  const rest = transcript.replace(BRACKETED, ' ').replace(UNFINISHED, '');
  if (!hasWords(rest.replace(ASIDE, ''))) return '';
  return rest
    .replace(ASIDE, (aside) => (SOUND.test(aside) ? ' ' : aside))
    .replace(/[\s♪♫♬♩🎵🎶]+/gu, ' ')
    .trim();
}

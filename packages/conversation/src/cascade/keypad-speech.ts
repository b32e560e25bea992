import type { Agent } from '../contracts/agent.ts';
import type { VoiceActivity } from '../input/voice-activity.ts';
import { languageOf } from '../languages/index.ts';
import type { KeyEntry } from '../session/context.ts';
import { wordsOf } from '../text/words.ts';
import { NEXT_KEY_MS } from '../tools/keypad.ts';
import type { TurnTaking } from '../turns/turn-taking.ts';

/** A caller who speaks during an entry, and then presses no key for this long, has given up on the keypad. */
export const GIVE_UP_KEYING_MS = 2000;
/** A caller who reads their digits aloud may finish one this long after its key. */
const READ_ALOUD_MS = 1000;
/** The start of speech is known only to within this. */
const ONSET_MS = 200;

/** `muttered` words went with the keys and need no answer. `undecided` ones wait to see whether a key follows. */
export type SpeechVerdict = 'muttered' | 'undecided' | 'turn';

/** Decides what the caller's words amount to while, or just after, they are asked for digits. */
export function judgeSpeech(
  entry: KeyEntry,
  { turns, voice, agent }: { turns: TurnTaking; voice: VoiceActivity; agent: Agent },
  now: number,
): SpeechVerdict {
  const { open, lastKeyAt } = entry;
  if (lastKeyAt === undefined) return 'turn';
  const { backChannels, digitsIn } = languageOf(agent.language);
  const words = wordsOf(turns.words.text);
  const silentMs = turns.silentMs(now) ?? 0;
  const onlyDigits = words.every((word) => /^\d+$/.test(word) || digitsIn(word) > 0 || backChannels.includes(word));
  const keyedWhileSpeaking = voice.endedAt - (voice.endMs - voice.startMs) < lastKeyAt - ONSET_MS;
  const endedAt = now - silentMs;
  if (endedAt <= lastKeyAt + (onlyDigits || keyedWhileSpeaking ? READ_ALOUD_MS : 0))
    return turns.pending(now) ? 'undecided' : 'muttered';
  return open && silentMs < (onlyDigits ? NEXT_KEY_MS : GIVE_UP_KEYING_MS) ? 'undecided' : 'turn';
}

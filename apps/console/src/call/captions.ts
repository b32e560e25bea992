import type { Caption } from '@trunkline/client';

/** A caption replaces its speaker's unfinished caption. An empty caption only removes the unfinished one. */
export function withCaption(captions: readonly Caption[], caption: Caption): Caption[] {
  const open = captions.findLastIndex(({ speaker, final }) => speaker === caption.speaker && !final);
  const shown = caption.text.trim() ? [caption] : [];
  if (open < 0) return [...captions, ...shown];
  // An agent's caption keeps its place, above the words that interrupted it. A caller's caption goes to the end, since
  // the unfinished one may be old.
  return caption.speaker === 'agent'
    ? captions.toSpliced(open, 1, ...shown)
    : [...captions.toSpliced(open, 1), ...shown];
}

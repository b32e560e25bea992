import type { Caption } from '@trunkline/client';

/** A caption replaces its speaker's unfinished one. An empty one withdraws it. */
export function withCaption(captions: readonly Caption[], caption: Caption): Caption[] {
  const open = captions.findLastIndex(({ speaker, final }) => speaker === caption.speaker && !final);
  const shown = caption.text.trim() ? [caption] : [];
  if (open < 0) return [...captions, ...shown];
  // A reply stays above the words that cut it short. The caller's last murmur may be long past, so theirs go to the end.
  return caption.speaker === 'agent'
    ? captions.toSpliced(open, 1, ...shown)
    : [...captions.toSpliced(open, 1), ...shown];
}

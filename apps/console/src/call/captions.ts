import type { Caption } from '@trunkline/client';

/** A caption replaces its speaker's unfinished one, where that stands. An empty one withdraws it. */
export function withCaption(captions: readonly Caption[], caption: Caption): Caption[] {
  const open = captions.findLastIndex(({ speaker, final }) => speaker === caption.speaker && !final);
  const shown = caption.text.trim() ? [caption] : [];
  return open < 0 ? [...captions, ...shown] : captions.toSpliced(open, 1, ...shown);
}

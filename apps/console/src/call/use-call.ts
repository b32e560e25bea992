import { type BrowserCall, type CallEnd, type CallOptions, type Caption, startCall } from '@trunkline/client';
import { useState } from 'preact/hooks';
import { withCaption } from './captions.ts';

export interface CallPageState {
  call?: BrowserCall;
  captions: Caption[];
  answeredAt?: number | undefined;
  end?: CallEnd & { at: number };
}

export function useCall(options: CallOptions): [CallPageState, () => void] {
  const [view, setView] = useState<CallPageState>({ captions: [] });

  function start(): void {
    const call = startCall({
      ...options,
      onStatus: (status) =>
        setView((old) => ({ ...old, answeredAt: old.answeredAt ?? (status === 'live' ? Date.now() : undefined) })),
      onCaption: (caption) => setView((old) => ({ ...old, captions: withCaption(old.captions, caption) })),
    });
    setView({ call, captions: [] });
    void call.ended.then((end) => {
      if (end.error?.cause) console.warn(end.error.message, end.error.cause);
      setView((old) => ({ ...old, end: { ...end, at: Date.now() } }));
    });
  }

  return [view, start];
}

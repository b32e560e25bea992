import type { CallOptions } from '@trunkline/client';
import { useEffect, useState } from 'preact/hooks';
import { Brand, Icon } from '../shared/icon.tsx';
import { stopwatch, useNow } from '../shared/time.ts';
import { Bubble, TranscriptLog } from '../shared/transcript.tsx';
import { DialPad } from './keypad.tsx';
import { type CallPageState, useCall } from './use-call.ts';
import { VoiceBars } from './voice-bars.tsx';

const STATUS = { connecting: 'Connecting…', live: 'Connected', reconnecting: 'Reconnecting…', ended: 'Call ended' };
const ENDINGS: Record<string, string> = {
  agent_hung_up: 'The agent hung up',
  length_limit: 'The call reached its time limit',
  silence_limit: 'The call ended after a long silence',
};

function Status({ view: { call, answeredAt, end } }: { view: CallPageState }) {
  const now = useNow(answeredAt !== undefined && !end);
  const neverBegan = !call || (end && answeredAt === undefined);
  return (
    <p class={`status ${call?.status ?? ''}`}>
      <span role="status">{neverBegan ? 'Ready to call' : (ENDINGS[end?.reason ?? ''] ?? STATUS[call.status])}</span>
      {answeredAt !== undefined && <time>{stopwatch((end?.at ?? now) - answeredAt)}</time>}
    </p>
  );
}

export function CallPage({ options }: { options: CallOptions }) {
  const [view, start] = useCall(options);
  const [muted, setMuted] = useState(false);
  const [keypadOpen, setKeypadOpen] = useState(false);
  const call = view.end ? undefined : view.call;

  useEffect(() => {
    if (call) call.muted = muted;
    else setMuted(false);
  }, [call, muted]);

  return (
    <main class="phone">
      <header>
        <Brand />
        <VoiceBars call={call} />
        <h1>{options.agent ? `Talk to ${options.agent}` : 'Talk to the agent'}</h1>
        <Status view={view} />
      </header>

      <TranscriptLog>
        {view.captions.map((caption, index) => (
          <Bubble key={index} {...caption} />
        ))}
        {!view.call && <p class="hint">Press Call and allow the microphone. What you both say appears here.</p>}
      </TranscriptLog>

      {view.end?.error && (
        <p class="alert" role="alert">
          {view.end.error.message}
        </p>
      )}
      {call && <DialPad call={call} open={keypadOpen} />}

      <footer>
        <button type="button" class="control" disabled={!call} aria-pressed={muted} onClick={() => setMuted(!muted)}>
          <Icon name={muted ? 'muted' : 'microphone'} />
          Mute
        </button>
        <button
          type="button"
          class={`control ${call ? 'hang-up' : 'dial'}`}
          onClick={call ? () => call.hangUp() : start}
        >
          <Icon name="phone" />
          {call ? 'Hang up' : 'Call'}
        </button>
        <button
          type="button"
          class="control"
          disabled={!call}
          aria-pressed={Boolean(call) && keypadOpen}
          onClick={() => setKeypadOpen(!keypadOpen)}
        >
          <Icon name="keypad" />
          Keypad
        </button>
      </footer>
    </main>
  );
}

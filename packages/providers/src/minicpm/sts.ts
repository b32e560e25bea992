import { ByteQueue, type PackedFormat, pcm16 } from '@trunkline/audio';
import { quote } from '@trunkline/conversation';
import type { StsConnection, StsListener, StsOptions } from '@trunkline/core';
import { hostedConfig, type Vendor } from '../account.ts';
import { defineProvider } from '../definition.ts';
import { bearer } from '../openai/vendor.ts';
import { maxCalls } from '../settings.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { base64Of } from '../transport/formats.ts';
import { ServiceSocket } from '../transport/service-socket.ts';

type OmniMessage =
  | { type: 'session.created' | 'response.done' }
  | { type: 'session.closed'; reason?: string }
  | { type: 'response.output.delta'; kind: 'listen' | 'text' | 'audio'; text?: string; audio?: string };

const VENDOR: Vendor = { url: 'ws://127.0.0.1:9060/backend', authorise: bearer };
const INPUT: PackedFormat = { ...pcm16(16_000), packing: 'float32' };
const OUTPUT: PackedFormat = { ...pcm16(24_000), packing: 'float32' };
/** The model decides once for each second of audio. */
const STEP_BYTES = INPUT.sampleRate * Float32Array.BYTES_PER_ELEMENT;
const CLIENT_FAULTS = /^(invalid_json|unexpected_message_type|invalid_input|missing_audio|mode_mismatch)$/;

/**
 * The server accepts no history and does not transcribe the caller, so the model's own last words go into the prompt.
 */
function promptOf({ instructions, history }: StsOptions): string {
  const said = history.findLast(({ role }) => role === 'assistant')?.content.slice(-400);
  if (!said) return instructions;
  return `${instructions}\n\nThe call has already begun, so do not greet. You last said: ${quote(said)}`.trim();
}

/**
 * The server writes `system_prompt` over the part of its chat template that closes the reference audio and the system
 * message, so the prompt must close them. A session that sends none would keep the prompt of the call before it.
 */
function inTemplate(prompt: string): string {
  return `<|audio_end|>${prompt.replaceAll('<|', '< |')}<|im_end|>\n`;
}

function connect(endpoint: Endpoint, options: StsOptions, listener: StsListener): StsConnection {
  const waiting = new ByteQueue();
  /**
   * After a barge-in this is `asking` until the model reports that it listens, and then `stale` until the model's next
   * text. Audio is dropped in both states.
   */
  let interruption: 'asking' | 'stale' | undefined;
  const receive = (message: OmniMessage) => {
    listener.alive();
    if (message.type === 'session.created') listener.ready();
    if (message.type === 'session.closed') {
      const { reason = '' } = message;
      throw endpoint.error(`closed the session (${reason})`, { fatal: CLIENT_FAULTS.test(reason) });
    }
    if (message.type !== 'response.output.delta') return;
    if (message.kind === 'listen') {
      interruption &&= 'stale';
      listener.listening();
    } else if (message.kind === 'text' && interruption !== 'asking') {
      interruption = undefined;
      listener.text(message.text ?? '');
      // The server generates audio asynchronously, so the audio of an interrupted reply keeps arriving.
    } else if (message.kind === 'audio' && !interruption) listener.audio(Buffer.from(message.audio ?? '', 'base64'));
  };
  const socket = new ServiceSocket<OmniMessage>(
    endpoint,
    endpoint.url(),
    { isFatalClose: () => false, blocksUntilReady: true },
    { message: receive, failed: (error) => listener.error(error) },
  );
  const payload = { mode: 'full_duplex', use_tts: true, system_prompt: inTemplate(promptOf(options)) };
  socket.send(JSON.stringify({ type: 'session.init', payload }));
  return {
    write(audio) {
      waiting.push(new Uint8Array(audio));
      while (waiting.length >= STEP_BYTES) {
        const input = `{"audio":"${base64Of(waiting.take(STEP_BYTES))}","force_listen":${interruption === 'asking'}}`;
        socket.send(`{"type":"input.append","input":${input}}`);
      }
    },
    interrupt() {
      interruption = 'asking';
    },
    close: () => socket.close(),
  };
}

export const miniCpm = defineProvider({
  stage: 'sts',
  vendor: VENDOR,
  capabilities: { instructions: true, tools: false },
  config: hostedConfig('minicpm', VENDOR, { maxCalls }),
  languages: () => ['en', 'zh'],
  create(config) {
    const endpoint = new Endpoint(VENDOR, config);
    return {
      name: endpoint.name,
      local: endpoint.local,
      fullDuplex: true,
      formatsFor: () => ({ input: INPUT, output: OUTPUT }),
      open: (options, listener) => connect(endpoint, options, listener),
    };
  },
});

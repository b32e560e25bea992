import { type PackedFormat, pcm16 } from '@trunkline/audio';
import type { StsConnection, StsListener } from '@trunkline/core';
import { hostedConfig, type Vendor } from '../account.ts';
import { defineProvider } from '../definition.ts';
import { bearer } from '../openai/vendor.ts';
import { maxCalls } from '../settings.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { ServiceSocket } from '../transport/service-socket.ts';

const VENDOR: Vendor = { url: 'ws://127.0.0.1:8998/api/chat', authorise: bearer };
const FORMAT: PackedFormat = { ...pcm16(24_000), packing: 'ogg-opus' };
/** The first byte of each message. */
const KIND = { handshake: 0, audio: 1, text: 2, error: 5 };
const AUDIO_PREFIX = Uint8Array.of(KIND.audio);

function connect(endpoint: Endpoint, listener: StsListener): StsConnection {
  let ready = false;
  const binary = (data: Buffer) => {
    const payload = data.subarray(1);
    listener.alive();
    if (data[0] === KIND.audio) listener.audio(payload);
    else if (data[0] === KIND.text) listener.text(payload.toString());
    else if (data[0] === KIND.error) throw endpoint.error(payload.toString());
    else if (data[0] === KIND.handshake && !ready) {
      ready = true;
      listener.ready();
    }
  };
  const socket = new ServiceSocket(
    endpoint,
    endpoint.url(),
    { isFatalClose: () => false },
    { message() {}, binary, failed: (error) => listener.error(error) },
  );
  return {
    write: (audio) => socket.send(Buffer.concat([AUDIO_PREFIX, audio])),
    // The protocol has no interrupt message. The model hears the caller and stops by itself.
    interrupt() {},
    close: () => socket.close(),
  };
}

export const moshi = defineProvider({
  stage: 'sts',
  vendor: VENDOR,
  capabilities: { instructions: false, tools: false },
  config: hostedConfig('moshi', VENDOR, { maxCalls }),
  languages: () => ['en'],
  create(config) {
    const endpoint = new Endpoint(VENDOR, config);
    return {
      name: endpoint.name,
      local: endpoint.local,
      fullDuplex: true,
      formatsFor: () => ({ input: FORMAT, output: FORMAT }),
      open: (_options, listener) => connect(endpoint, listener),
    };
  },
});

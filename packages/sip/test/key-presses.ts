// Key presses as RFC 4733 says to send them, in a form that a test can spoil before it writes the packets.
const SEGMENT_TICKS = 0xffff;

/** One packet for each 20 ms. Without `audio`, the pauses between presses are holes. */
export function packetsFor(presses, { sequence = 0, timestamp: clock = 0, audio = true } = {}) {
  const packets = [];
  const add = (fields) => {
    packets.push(fields && { ssrc: 7, sequence: sequence++, timestamp: clock, clock, ...fields });
    clock += 160;
  };
  const pause = (frames) => {
    for (let frame = 0; frame < frames; frame++) add(audio ? { audio: Buffer.alloc(160, 0xff) } : undefined);
  };
  pause(1);
  for (const [press, { key, frames, pauseFrames }] of presses.entries()) {
    const start = clock;
    for (let index = 0; index < frames + 2; index++) {
      const ticks = 160 * Math.min(index + 1, frames);
      const duration = ticks % SEGMENT_TICKS;
      const repeat = Math.max(0, index + 1 - frames);
      const flags = { marker: index === 0, end: index + 1 >= frames };
      add({ key, press, index, repeat, duration, timestamp: start + ticks - duration, ...flags });
    }
    pause(pauseFrames);
  }
  return audio ? packets : packets.slice(1);
}

export function datagramOf({ key, end, duration, marker, sequence, timestamp, ssrc = 7, audio, payload, type = 101 }) {
  const header = Buffer.alloc(12);
  header.writeUInt16BE(0x8000 | (marker ? 0x80 : 0) | (audio ? 0 : type));
  header.writeUInt16BE(sequence & 0xffff, 2);
  header.writeInt32BE(timestamp | 0, 4);
  header.writeInt32BE(ssrc, 8);
  const event = () => Buffer.of('0123456789*#ABCD'.indexOf(key), end ? 0x8a : 0x0a, duration >> 8, duration & 0xff);
  return Buffer.concat([header, audio ?? payload ?? event()]);
}

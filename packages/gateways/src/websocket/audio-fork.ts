import { pcm16 } from '@trunkline/audio';
import { z } from 'zod';
import { digit, type StreamProtocol } from './protocol.ts';

/** The first message is the dialplan's own metadata, in which any field may be anything. */
const metadata = z.object({ event: z.string().optional().catch(undefined), dtmf: z.unknown().optional() });

/**
 * The protocol of FreeSWITCH's mod_audio_fork, which jambonz also uses. The module's marks are unusable: each is
 * stored as a sample of -1, which real audio also holds, and only once more audio follows.
 */
export function audioFork(sampleRate: number): StreamProtocol {
  return {
    vendor: 'mod_audio_fork',
    format: pcm16(sampleRate),
    binary: true,
    inBandKeys: true,
    // The module holds shorter audio back until more comes, even across a clear, and clears only at its next frame.
    packetSizes: { stepMs: 20, minMs: 160, clearMs: 60 },
    message: metadata.transform(({ event, dtmf }) => (event === 'dtmf' ? { digit: digit.parse(dtmf) } : {})),
    serializer: () => ({ clear: '{"type":"killAudio"}' }),
  };
}

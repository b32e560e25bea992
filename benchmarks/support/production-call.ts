// The production call's providers and callers, which are the same for every contender.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  atLevel,
  type Caller,
  type CallerScript,
  type Dialer,
  roomNoise,
  type SimulatedProviders,
  standardScript,
  startSimulatedProviders,
  withLineFaults,
} from '@trunkline/simulator';
import { makeCertificate } from '../../test/support/certificate.ts';
import { INSTRUCTIONS, standardSpeech } from './contender.ts';
import { FieldTurns } from './field-turns.ts';
import { FORM_AGENT, FULL_AGENT, fullAgentWords } from './full-agent.ts';

/** The number in the prompt tells the simulated LLM whose turn it is, so that each turn's own delays are known. */
export const instructionsFor = (from: string) => `${INSTRUCTIONS} The caller's number is ${from}.`;

/** From about here on an agent plays a filler, whose first sound would hide what the server added. */
const FILLER_FROM_MS = 2400;
const CALLS_PER_NOISY_CALL = 5;
/** This is 20 dB below the caller, and loud enough that the VAD's model runs on every window. */
const NOISE = atLevel(roomNoise(40_000), -38);
/** A form's lines differ in length, so only a reply that hardly began counts as cut short. */
const SHORTEST_LINE_MS = 1500;

interface ProductionOptions {
  readonly seed?: number | undefined;
  /** The callers talk to `FULL_AGENT`, and a fifth of them from a noisy place. */
  readonly full?: boolean | undefined;
  /** The callers say the same, to an agent that has the form and no local model. */
  readonly forms?: boolean;
}

export class ProductionCall {
  /** This is removed when the benchmark ends. */
  readonly folder = mkdtempSync(join(tmpdir(), 'trunkline-bench-'));
  /** The providers' certificate, which a contender must trust. */
  readonly certificate: ReturnType<typeof makeCertificate>;
  readonly #newTurns: () => FieldTurns;
  readonly #turns: FieldTurns;
  readonly #full: boolean;
  readonly #forms: boolean;
  #calls = 0;

  constructor({ seed = 1, full = false, forms = full }: ProductionOptions = {}) {
    this.#forms = forms;
    this.#newTurns = () => new FieldTurns(seed, forms ? { words: fullAgentWords } : {});
    this.#turns = this.#newTurns();
    this.#full = full;
    process.on('exit', () => rmSync(this.folder, { recursive: true }));
    this.certificate = makeCertificate(this.folder);
  }

  /** Trunkline's settings, besides its providers. */
  get agent(): object {
    return { instructions: instructionsFor('{{from}}'), ...(this.#full ? FULL_AGENT : this.#forms && FORM_AGENT) };
  }

  /** A backup's turns have delays of their own, which the script does not know. */
  startProviders({ backup = false } = {}): Promise<SimulatedProviders> {
    const { keyFile, pem } = this.certificate;
    return startSimulatedProviders({
      ...(backup ? this.#newTurns() : this.#turns).options,
      tls: { key: readFileSync(keyFile, 'utf8'), cert: pem },
    });
  }

  get script(): CallerScript {
    const providersMs = ({ from = '' }: Caller, askedMs: number) => {
      const ms = this.#turns.providersMs(from, askedMs);
      return ms !== undefined && ms < FILLER_FROM_MS ? ms : undefined;
    };
    return {
      ...standardScript([standardSpeech()], 'field'),
      nextNumber: () => `+1202${5_000_000 + this.#calls++}`,
      providersMs,
      ...(this.#forms && { minReplyMs: SHORTEST_LINE_MS }),
    };
  }

  /** The same calls, from where the callers are. */
  through(dialer: Dialer): Dialer {
    if (!this.#full) return dialer;
    const noisy = withLineFaults(dialer, { noise: NOISE, packetLoss: 0, random: Math.random });
    return (handset, from) => (this.#calls % CALLS_PER_NOISY_CALL === 0 ? noisy : dialer)(handset, from);
  }
}

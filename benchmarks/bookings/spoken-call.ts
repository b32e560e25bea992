import { decode, encode, TELEPHONE } from '@trunkline/audio';
import { type Agent, type FinishedTurn, RouteTable } from '@trunkline/conversation';
import type { Call, CallEvent, CallInfo } from '@trunkline/core';
import { CallFailure } from '@trunkline/simulator/scenario';
import { buildRecord, type CallRecord, type TranscriptLine } from '../../packages/records/src/record.ts';
import { atLevel, roomNoise } from '../../packages/simulator/src/caller/noise.ts';
import type { FormCaller } from '../../packages/simulator/src/simulated-caller/form-caller.ts';
import { fliteSpeech, pick, speechIn } from '../hearing/material.ts';
import { speak } from '../local-models/engine.ts';
import { type Models, Rig } from '../turn-taking/rig.ts';
import { SAMPLES_PER_MS } from '../turn-taking/scenes.ts';
import { MAX_BOOKING_TURNS, PIPER, type Plan, TODAY } from './plans.ts';

const FRAME_MS = 20;
const SPEECH_DBFS = -20;
const NOISE_DBFS = -32;
/** The caller answers this long after the agent stops. */
const REACTION_MS = 400;
/** After this much silence from the agent, the caller says their piece again. */
const PATIENCE_MS = 6000;
const KEY_MS = 300;
const QUIET_LINE = roomNoise(10_000 * SAMPLES_PER_MS);

export interface CallSetup {
  readonly models: Models;
  readonly agent: Agent;
  readonly noises: ReadonlyMap<string, readonly Float32Array[]>;
  readonly interims: boolean;
}

export interface PlacedCall {
  readonly record: CallRecord;
  /** What the caller really said. */
  readonly said: readonly TranscriptLine[];
  readonly usedKeys: boolean;
}

/** Nobody says a sentence twice in just the same way, so the pace varies. */
export async function voiced(
  text: string,
  { voice, random }: Pick<Plan, 'voice' | 'random'>,
  { inference }: Pick<Models, 'inference'>,
): Promise<Float32Array> {
  const stretch = 0.95 + 0.25 * random();
  const samples =
    voice === PIPER ? speechIn(decode(TELEPHONE, await speak(inference, text))) : fliteSpeech(voice, text, stretch);
  return atLevel(samples, SPEECH_DBFS);
}

/** The fake clock must stand still while the intent model or the knowledge's search works. */
function tracking(agent: Agent, pending: Promise<unknown>[]): Agent {
  const tracked = <Result>(work: Promise<Result>) => {
    pending.push(work);
    return work;
  };
  const { routes, knowledge } = agent;
  const classifier = routes?.classifier;
  return {
    ...agent,
    routes:
      routes &&
      new RouteTable(routes.all, classifier && { classify: (...input) => tracked(classifier.classify(...input)) }),
    knowledge: knowledge && { ...knowledge, search: (...input) => tracked(knowledge.search(...input)) },
  };
}

/** Plays one caller's whole call into a real session. */
export async function placeBooking(plan: Plan, caller: FormCaller, setup: CallSetup): Promise<PlacedCall> {
  const { models, noises, interims } = setup;
  const pending: Promise<unknown>[] = [];
  // The call's events may have digits masked, so the caller listens through a hook, which gets the spoken words.
  const answers: FinishedTurn[] = [];
  const hooks = {
    onTurn(turn: FinishedTurn, call: Call) {
      answers.push(turn);
      return setup.agent.hooks?.onTurn?.(turn, call);
    },
  };
  const { tts: _fake, ...agent } = { ...tracking(setup.agent, pending), hooks };
  const info: CallInfo = {
    ...{ id: 'booking', gateway: 'fake', agent: agent.name, from: '', to: '', parameters: {} },
    startedAt: Date.parse(`${TODAY}T12:00`),
  };
  const rig = new Rig(models, { agent, call: info, interims, turnModel: true, noiseDbfs: -60 });
  const { call } = rig;
  const noise = plan.noise ? atLevel(pick(noises.get(plan.noise) ?? [], plan.random), NOISE_DBFS) : new Float32Array(1);
  let speech: Float32Array = new Float32Array(0);
  call.microphone = () => {
    const from = rig.now * SAMPLES_PER_MS;
    const frame = Float32Array.from({ length: FRAME_MS * SAMPLES_PER_MS }, (_, i) =>
      [QUIET_LINE, noise].reduce((sum, loop) => sum + (loop[(from + i) % loop.length] ?? 0), speech[i] ?? 0),
    );
    speech = speech.subarray(frame.length);
    return encode(TELEPHONE, frame);
  };

  let stepsHeard = 0;
  /** Lets the caller finish, and then the agent. Returns the form's progress, and the agent's answer as it sounded. */
  async function listen(): Promise<CallEvent[]> {
    const before = call.said.length;
    for (let silentMs = 0; !call.ending; ) {
      await rig.run(rig.now + FRAME_MS);
      await Promise.allSettled(pending.splice(0));
      silentMs = speech.length > 0 || call.line.playing ? 0 : silentMs + FRAME_MS;
      if (silentMs < REACTION_MS) continue;
      const answered = call.eventsOf('agent_said').slice(before).at(-1)?.interrupted === false;
      if (answered || silentMs >= PATIENCE_MS) break;
    }
    const steps = call.eventsOf('form').slice(stepsHeard);
    stepsHeard += steps.length;
    const text = answers
      .splice(0)
      .map(({ answer }) => answer)
      .join(' ')
      .trim();
    return [...steps, { type: 'agent_said', text, interrupted: false, atMs: rig.now }];
  }

  const said: TranscriptLine[] = [];
  let usedKeys = false;
  while (said.length < MAX_BOOKING_TURNS) {
    const move = await caller.replyTo(await listen()).catch((error) => {
      if (!(error instanceof CallFailure)) throw error;
    });
    if (!move || 'hangUp' in move || call.ending) break;
    said.push({ speaker: 'caller', text: 'say' in move ? move.say : `(keys ${move.press})`, atMs: rig.now });
    if ('say' in move) speech = await voiced(move.say, plan, models);
    else usedKeys = true;
    for (const key of 'press' in move ? move.press : '') {
      call.session.pressed(key);
      await rig.run(rig.now + KEY_MS);
    }
  }
  if (said.length === MAX_BOOKING_TURNS) await listen();
  const ending = call.ending ?? { reason: 'caller_hung_up' };
  call.session.stop(ending);
  const record = buildRecord({ info, epoch: 1, events: call.events }, ending, {
    node: 'benchmark',
    endedAt: info.startedAt + rig.now,
  });
  return { record, said, usedKeys };
}

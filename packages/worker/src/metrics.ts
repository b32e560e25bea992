import type { CallEventBody, QueueDepths, TurnTimings } from '@trunkline/conversation';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const STAGE_LABELS: Record<keyof TurnTimings, string> = {
  speechEndToTranscriptMs: 'speech_end_to_transcript',
  llmFirstTokenMs: 'llm_first_token',
  ttsFirstAudioMs: 'tts_first_audio',
  transcriptToAudioMs: 'transcript_to_first_audio',
  speechEndToAudioMs: 'speech_end_to_first_audio',
};

const RESPONSE_BUCKETS = [0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10];
const LAG_BUCKETS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1];

/** One worker's metrics. The dispatcher adds up every worker's. */
export class WorkerMetrics {
  readonly registry = new Registry();
  readonly #loopLag = this.#histogram('loop_lag_seconds', "How late workers' ticks run.", LAG_BUCKETS);
  readonly #stages = this.#histogram('stage_seconds', 'Time spent in each stage of a turn.', RESPONSE_BUCKETS, 'stage');
  readonly #routes = this.#histogram(
    'route_seconds',
    'Speech end to first audio, by route.',
    RESPONSE_BUCKETS,
    'route',
  );
  readonly #underruns = this.#counter('underruns_total', 'Times that a line ran out of audio in mid-reply.');
  readonly #interruptions = this.#counter('interruptions_total', 'Replies that the caller cut short.');
  readonly #tools = this.#counter('tool_calls_total', 'Finished tool calls.', 'outcome');
  readonly #errors = this.#counter('errors_total', 'Faults inside calls.', 'source');
  readonly #usage = this.#counter('usage_total', 'What providers were asked to do.', 'stage', 'provider', 'unit');
  readonly #queues = new Gauge({
    name: 'trunkline_queue_depth',
    help: 'What waits between stages, over all calls, in the unit that ends the name of each queue.',
    labelNames: ['queue'],
    registers: [this.registry],
  });

  observeLoopLag(ms: number): void {
    this.#loopLag.observe(ms / 1000);
  }

  observe(event: CallEventBody): void {
    switch (event.type) {
      case 'turn':
        this.#observeTurn(event.route, event.timings);
        break;
      case 'underrun':
        this.#underruns.inc();
        break;
      case 'agent_said':
        if (event.interrupted) this.#interruptions.inc();
        break;
      case 'tool_finished':
        this.#tools.inc({ outcome: event.outcome });
        break;
      case 'error':
        this.#errors.inc({ source: event.source });
        break;
      case 'usage':
        for (const { stage, provider, unit, amount } of event.usage) this.#usage.inc({ stage, provider, unit }, amount);
        break;
    }
  }

  snapshot(depths: QueueDepths, poolBytes: number): Promise<object[]> {
    this.#queues.set({ queue: 'sentences' }, depths.sentences);
    this.#queues.set({ queue: 'playback_seconds' }, depths.playbackMs / 1000);
    this.#queues.set({ queue: 'pool_bytes' }, poolBytes);
    return this.registry.getMetricsAsJSON();
  }

  #observeTurn(route: string, timings: TurnTimings): void {
    for (const [key, stage] of Object.entries(STAGE_LABELS)) {
      const ms = timings[key as keyof TurnTimings];
      if (ms !== undefined) this.#stages.observe({ stage }, ms / 1000);
    }
    if (timings.speechEndToAudioMs !== undefined) this.#routes.observe({ route }, timings.speechEndToAudioMs / 1000);
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `trunkline_${name}`, help, labelNames, registers: [this.registry] });
  }

  #histogram(name: string, help: string, buckets: number[], ...labelNames: string[]): Histogram {
    return new Histogram({ name: `trunkline_${name}`, help, buckets, labelNames, registers: [this.registry] });
  }
}

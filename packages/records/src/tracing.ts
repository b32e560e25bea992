import { type Attributes, ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { CallEvent, TurnTimings } from '@trunkline/core';
import type { CallRecord } from './record.ts';

/** An hour's call alone is about 2,000 spans. */
const MAX_QUEUED_SPANS = 50_000;
const EXPORT_TIMEOUT_MS = 5000;

/**
 * Makes one trace of each call's record, so that a trace is whole however often its call moved, and
 * costs workers nothing. Spans hold no words, numbers or tool arguments.
 */
export class Tracing {
  readonly #provider: BasicTracerProvider;

  constructor(settings: { readonly url?: string; readonly headers?: Record<string, string> }, nodeId: string) {
    const exporter = new OTLPTraceExporter({ ...settings, timeoutMillis: EXPORT_TIMEOUT_MS });
    this.#provider = new BasicTracerProvider({
      resource: resourceFromAttributes({
        'service.name': process.env.OTEL_SERVICE_NAME ?? 'trunkline',
        'service.instance.id': nodeId,
      }),
      spanProcessors: [
        new BatchSpanProcessor(exporter, { maxQueueSize: MAX_QUEUED_SPANS, scheduledDelayMillis: 1000 }),
      ],
    });
  }

  add(record: CallRecord): void {
    const tracer = this.#provider.getTracer('trunkline');
    const at = (ms: number) => new Date(record.startedAt + ms);
    const { id, agent, gateway, endReason } = record;
    const attributes = { 'call.id': id, 'call.agent': agent, 'call.gateway': gateway, 'call.end_reason': endReason };
    const call = tracer.startSpan('call', { kind: SpanKind.SERVER, startTime: at(0), attributes }, ROOT_CONTEXT);
    const child = (parent: Span, name: string, fromMs: number, attributes: Attributes = {}) =>
      tracer.startSpan(name, { startTime: at(fromMs), attributes }, trace.setSpan(ROOT_CONTEXT, parent));

    const tools = new Map<string, Span>();
    for (const event of record.events) {
      if (event.type === 'turn') {
        const { speechEndToAudioMs, ttsFirstAudioMs } = event.timings;
        const fromMs = event.atMs - (speechEndToAudioMs ?? ttsFirstAudioMs ?? 0);
        const turn = child(call, 'turn', fromMs, { 'turn.route': event.route });
        for (const [stage, stageFromMs, ms] of stagesOf(event.timings, fromMs, event.atMs)) {
          if (ms !== undefined) child(turn, stage, stageFromMs).end(at(stageFromMs + ms));
        }
        turn.end(at(event.atMs));
      } else if (event.type === 'tool_started') {
        tools.set(event.id, child(call, `tool ${event.name}`, event.atMs, { 'gen_ai.tool.name': event.name }));
      } else if (event.type === 'tool_finished') {
        const code = event.outcome === 'ok' ? SpanStatusCode.UNSET : SpanStatusCode.ERROR;
        tools.get(event.id)?.setAttribute('tool.outcome', event.outcome).setStatus({ code }).end(at(event.atMs));
        tools.delete(event.id);
      } else {
        const details = incidentOf(event);
        if (details) call.addEvent(event.type, details, at(event.atMs));
      }
    }
    for (const span of [...tools.values(), call]) span.end(at(record.durationMs));
  }

  /** If the collector cannot be reached, the pending spans are lost and nothing else fails. */
  async close(): Promise<void> {
    await this.#provider.shutdown().catch(() => {});
  }
}

/** The LLM may start before the final transcript, so its span is placed by counting back from the start of the TTS. */
function stagesOf(timings: TurnTimings, fromMs: number, audioMs: number) {
  const { speechEndToTranscriptMs, llmFirstTokenMs, ttsFirstAudioMs } = timings;
  const ttsFromMs = audioMs - (ttsFirstAudioMs ?? 0);
  return [
    ['stt', fromMs, speechEndToTranscriptMs],
    ['llm', ttsFromMs - (llmFirstTokenMs ?? 0), llmFirstTokenMs],
    ['tts', ttsFromMs, ttsFirstAudioMs],
  ] as const;
}

function incidentOf(event: CallEvent): Attributes | undefined {
  switch (event.type) {
    case 'moved':
      return { cause: event.cause, worker: event.worker };
    case 'failover':
      return { stage: event.stage, from: event.from, to: event.to };
    case 'error':
      return { source: event.source };
    case 'handed_off':
      return { agent: event.agent };
    default:
      return undefined;
  }
}

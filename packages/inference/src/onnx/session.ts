import { InferenceSession, Tensor } from 'onnxruntime-node';

interface SessionSettings {
  readonly threads?: number;
  readonly executionProvider?: string;
}

/** The thread count is fixed and threads sleep between runs, because by default ONNX Runtime spins on every core. */
export function createSession(
  model: string | Uint8Array,
  { threads = 1, executionProvider = 'cpu' }: SessionSettings = {},
): Promise<InferenceSession> {
  const options: InferenceSession.SessionOptions = {
    intraOpNumThreads: threads,
    interOpNumThreads: 1,
    executionProviders: [executionProvider],
    logSeverityLevel: 3,
    extra: { session: { intra_op: { allow_spinning: '0' } } },
  };
  return typeof model === 'string' ? InferenceSession.create(model, options) : InferenceSession.create(model, options);
}

export function output(outputs: InferenceSession.ReturnType, name: string): Tensor {
  const tensor = outputs[name];
  if (!tensor) throw new Error(`The model has no output named ${name}`);
  return tensor;
}

export function floats(outputs: InferenceSession.ReturnType, name: string): Float32Array {
  return output(outputs, name).data as Float32Array;
}

export function int64Tensor(values: readonly number[], dims: readonly number[]): Tensor {
  return new Tensor(BigInt64Array.from(values, BigInt), dims);
}

export function argMax(values: Float32Array): number {
  let best = 0;
  for (let i = 1; i < values.length; i++) if ((values[i] as number) > (values[best] as number)) best = i;
  return best;
}

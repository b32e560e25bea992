import {
  ATTRIBUTE_TYPE,
  declareValue,
  ELEMENT,
  type ElementType,
  type OnnxAttribute,
  type OnnxGraph,
  type OnnxTensor,
  writeOnnx,
} from './format.ts';

const RUNTIME_DOMAIN = 'com.microsoft';

/** A plain number is an integer. */
type Attributes = Record<string, number | string | readonly number[] | { float: number }>;

/** Writes an ONNX model. Values are known by the names that its methods return. */
export class GraphBuilder {
  readonly #graph: OnnxGraph = { name: 'trunkline', nodes: [], initializers: [], inputs: [], outputs: [] };
  #names = 0;

  input(name: string, type: ElementType): string {
    this.#graph.inputs.push(declareValue(name, type));
    return name;
  }

  output(name: string, value: string): void {
    this.#graph.nodes.push({ op: 'Identity', domain: '', inputs: [value], outputs: [name], attributes: [] });
    this.#graph.outputs.push(declareValue(name, 'float32'));
  }

  floats(values: Float32Array, dims: readonly number[] = [values.length]): string {
    return this.#constant('float32', values, dims);
  }

  scalar(value: number): string {
    return this.floats(Float32Array.of(value), []);
  }

  integers(...values: number[]): string {
    return this.#constant('int64', BigInt64Array.from(values, BigInt), [values.length]);
  }

  bytes(values: Uint8Array | Int8Array, dims: readonly number[]): string {
    return this.#constant(values instanceof Int8Array ? 'int8' : 'uint8', values, dims);
  }

  /** A constant from another model, as it is. */
  tensor(tensor: OnnxTensor): string {
    const name = this.#name();
    this.#graph.initializers.push({ ...tensor, name });
    return name;
  }

  /** ONNX Runtime's own operators are written `com.microsoft.Name`. An empty name leaves an input out. */
  op(op: string, inputs: string[], attributes: Attributes = {}): string {
    return this.opWithOutputs(op, inputs, attributes, ['result']).result;
  }

  /** `roles` are the caller's names for the operator's outputs, in order. */
  opWithOutputs<Role extends string>(op: string, inputs: string[], attributes: Attributes, roles: readonly Role[]) {
    const outputs = Object.fromEntries(roles.map((role) => [role, this.#name()])) as Record<Role, string>;
    this.#graph.nodes.push({
      op: op.replace(`${RUNTIME_DOMAIN}.`, ''),
      domain: op.startsWith(RUNTIME_DOMAIN) ? RUNTIME_DOMAIN : '',
      inputs,
      outputs: Object.values(outputs),
      attributes: Object.entries(attributes).map(([name, value]) => toAttribute(name, value)),
    });
    return outputs;
  }

  reshape(value: string, ...dims: number[]): string {
    return this.op('Reshape', [value, this.integers(...dims)]);
  }

  slice(value: string, axis: number, start: number, end: number): string {
    return this.op('Slice', [value, this.integers(start), this.integers(end), this.integers(axis)]);
  }

  finish(): Uint8Array {
    const opsets = [
      { domain: '', version: 17 },
      { domain: RUNTIME_DOMAIN, version: 1 },
    ];
    return writeOnnx({ irVersion: 8, opsets, graph: this.#graph });
  }

  #constant(type: ElementType, values: ArrayBufferView, dims: readonly number[]): string {
    const name = this.#name();
    const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    this.#graph.initializers.push({ name, dims, type: ELEMENT[type], bytes });
    return name;
  }

  #name(): string {
    return `v${this.#names++}`;
  }
}

function toAttribute(name: string, value: Attributes[string]): OnnxAttribute {
  if (typeof value === 'number') return { name, type: ATTRIBUTE_TYPE.int, int: value };
  if (typeof value === 'string') return { name, type: ATTRIBUTE_TYPE.text, text: value };
  if ('float' in value) return { name, type: ATTRIBUTE_TYPE.float, float: value.float };
  return { name, type: ATTRIBUTE_TYPE.ints, ints: value };
}

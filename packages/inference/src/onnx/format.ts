import protobuf from 'protobufjs';

/** The fields of ONNX's file format that running a model needs. */
const SCHEMA = `
  syntax = "proto2";
  message Model { optional int64 irVersion = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
  message Opset { optional string domain = 1; optional int32 version = 2; }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Tensor initializers = 5;
    repeated Value inputs = 11; repeated Value outputs = 12;
  }
  message Node {
    repeated string inputs = 1; repeated string outputs = 2; optional string op = 4;
    repeated Attribute attributes = 5; optional string domain = 7;
  }
  message Attribute {
    optional string name = 1; optional float float = 2; optional int64 int = 3; optional string text = 4;
    optional Tensor tensor = 5; optional Graph graph = 6; repeated float floats = 7; repeated int64 ints = 8;
    optional int32 type = 20;
  }
  message Tensor {
    repeated int32 dims = 1; optional int32 type = 2; repeated float floats = 4 [packed = true];
    repeated int32 int32s = 5 [packed = true]; repeated int64 int64s = 7 [packed = true];
    optional string name = 8; optional bytes bytes = 9;
  }
  message Value { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 element = 1; optional bytes shape = 2; }
`;
const ModelMessage = protobuf.parse(SCHEMA).root.lookupType('Model');

export const ELEMENT = { float32: 1, uint8: 2, int8: 3, int32: 6, int64: 7 } as const;
export type ElementType = keyof typeof ELEMENT;
export const ATTRIBUTE_TYPE = { float: 1, int: 2, text: 3, ints: 7 } as const;

export interface OnnxTensor {
  name: string;
  dims: readonly number[];
  type: number;
  bytes: Uint8Array;
  /** Exported models keep some small tensors in one of these fields, and not in `bytes`. */
  floats?: readonly number[];
  int32s?: readonly number[];
}

export interface OnnxAttribute {
  name: string;
  type: number;
  float?: number;
  int?: number;
  text?: string;
  ints?: readonly number[];
  tensor?: OnnxTensor | null;
  graph?: OnnxGraph | null;
}

export interface OnnxNode {
  op: string;
  domain: string;
  inputs: string[];
  outputs: string[];
  attributes: OnnxAttribute[];
}

export interface OnnxValue {
  name: string;
  type: { tensor: { element: number } };
}

export interface OnnxGraph {
  name: string;
  nodes: OnnxNode[];
  initializers: OnnxTensor[];
  inputs: OnnxValue[];
  outputs: OnnxValue[];
}

export interface OnnxModel {
  irVersion: number;
  opsets: { domain: string; version: number }[];
  graph: OnnxGraph;
}

export function readOnnx(bytes: Uint8Array): OnnxModel {
  return ModelMessage.decode(bytes) as unknown as OnnxModel;
}

export function writeOnnx(model: OnnxModel): Uint8Array {
  return ModelMessage.encode(model).finish();
}

/** The values of a tensor of floats, or of signed 8-bit or 32-bit integers. */
export function floatsOf({ type, bytes, floats = [], int32s = [] }: OnnxTensor): Float32Array {
  if (bytes.length === 0) return Float32Array.from([...floats, ...int32s]);
  // The bytes are copied because wider values must be aligned.
  const { buffer } = new Uint8Array(bytes);
  if (type === ELEMENT.float32) return new Float32Array(buffer);
  return new Float32Array(type === ELEMENT.int8 ? new Int8Array(buffer) : new Int32Array(buffer));
}

export function declareValue(name: string, type: ElementType): OnnxValue {
  return { name, type: { tensor: { element: ELEMENT[type] } } };
}

/** The part of a model that computes `outputs` from `inputs`, which may be any of its inner values. */
export function cutModel(model: OnnxModel, inputs: OnnxValue[], outputs: OnnxValue[]): OnnxModel {
  const given = new Set(inputs.map(({ name }) => name));
  const needed = new Set(outputs.map(({ name }) => name));
  const nodes: OnnxNode[] = [];
  for (const node of model.graph.nodes.toReversed()) {
    if (!node.outputs.some((name) => needed.has(name) && !given.has(name))) continue;
    nodes.push(node);
    for (const name of node.inputs) needed.add(name);
  }
  const initializers = model.graph.initializers.filter(({ name }) => needed.has(name));
  return { ...model, graph: { name: 'part', nodes: nodes.reverse(), initializers, inputs, outputs } };
}

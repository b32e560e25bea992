import { cutModel, declareValue, type OnnxModel } from './format.ts';

/**
 * Cuts a model into stages that run one after another. Each stage but the last ends at a value that `cutPoint` matches.
 * A stage also outputs whatever else a later stage needs, which must be floats, so nothing is computed twice.
 */
export function stagesOf(model: OnnxModel, cutPoint: RegExp): OnnxModel[] {
  const { nodes, inputs, outputs } = model.graph;
  const cutPoints = nodes.flatMap((node) => node.outputs).filter((name) => cutPoint.test(name));
  const ends = [...cutPoints.map((name) => [declareValue(name, 'float32')]), outputs];
  const known = [...inputs];
  let later = nodes;
  return ends.map((end) => {
    const { graph } = cutModel(model, known, end);
    const own = new Set(graph.nodes);
    later = later.filter((node) => !own.has(node));
    const read = new Set(graph.nodes.flatMap((node) => node.inputs));
    const wanted = new Set([...later.flatMap((node) => node.inputs), ...outputs.map(({ name }) => name)]);
    const made = graph.nodes.flatMap((node) => node.outputs).filter((name) => name !== '' && wanted.has(name));
    graph.inputs = known.filter(({ name }) => read.has(name));
    graph.outputs = made.map((name) => declareValue(name, 'float32'));
    known.push(...graph.outputs);
    return { ...model, graph };
  });
}

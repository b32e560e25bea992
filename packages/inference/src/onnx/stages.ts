import { cutModel, declareValue, type OnnxModel } from './format.ts';

/**
 * Cuts a model into parts that run one after another. Each but the last ends at a value that `seam` matches, and also
 * gives whatever else a later part needs, which must be floats. Nothing is computed twice.
 */
export function stagesOf(model: OnnxModel, seam: RegExp): OnnxModel[] {
  const { nodes, inputs, outputs } = model.graph;
  const seams = nodes.flatMap((node) => node.outputs).filter((name) => seam.test(name));
  const ends = [...seams.map((name) => [declareValue(name, 'float32')]), outputs];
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

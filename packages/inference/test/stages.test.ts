import { declareValue } from '../src/onnx/format.ts';
import { stagesOf } from '../src/onnx/stages.ts';

const node = (output, ...inputs) => ({ op: 'Add', domain: '', inputs, outputs: [output], attributes: [] });
const values = (...names) => names.map((name) => declareValue(name, 'float32'));
const names = (list) => list.map(({ name }) => name);

test('each stage does its own work once, and hands on what later ones need', () => {
  const graph = {
    name: 'model',
    inputs: values('text', 'style'),
    initializers: [{ name: 'weights' }],
    nodes: [
      node('tone', 'style'),
      node('shared', 'text'),
      node('inner', 'shared', 'weights'),
      node('seam1', 'inner'),
      node('seam2', 'shared', 'tone'),
      node('sound', 'seam1', 'seam2'),
    ],
    outputs: values('sound'),
  };
  const stages = stagesOf({ graph }, /^seam/).map(({ graph }) => ({
    takes: names([...graph.inputs, ...graph.initializers]),
    computes: graph.nodes.flatMap(({ outputs }) => outputs),
    gives: names(graph.outputs),
  }));
  expect(stages).toEqual([
    { takes: ['text', 'weights'], computes: ['shared', 'inner', 'seam1'], gives: ['shared', 'seam1'] },
    { takes: ['style', 'shared'], computes: ['tone', 'seam2'], gives: ['seam2'] },
    { takes: ['seam1', 'seam2'], computes: ['sound'], gives: ['sound'] },
  ]);
});

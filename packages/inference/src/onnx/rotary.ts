import type { GraphBuilder } from './graph-builder.ts';

/** The cosines and the sines, each [positions, size / 2], by which rotary attention turns `size` values of a head. */
export function rotationTables(graph: GraphBuilder, positions: number, size: number, theta: number): string[] {
  const pairs = size / 2;
  const angle = (i: number) => Math.floor(i / pairs) * theta ** (-(i % pairs) / pairs);
  return [Math.cos, Math.sin].map((wave) =>
    graph.floats(
      Float32Array.from({ length: positions * pairs }, (_, i) => wave(angle(i))),
      [positions, pairs],
    ),
  );
}

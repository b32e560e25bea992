import { type FileHandle, open } from 'node:fs/promises';

interface Entry {
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly data_offsets: readonly [number, number];
}

/** Row-major. A vector is one column. */
export interface Matrix {
  readonly values: Float32Array;
  readonly rows: number;
  readonly columns: number;
}

/** Reads the named tensors, which have equally long rows, as one matrix. */
export type WeightReader = (...names: string[]) => Promise<Matrix>;

const LENGTH_BYTES = 8;
const ELEMENT_BYTES: Record<string, number> = { F32: 4, BF16: 2 };

/** Reads a tensor at a time, so that the whole file is never in memory. */
export async function withSafetensors<T>(path: string, use: (read: WeightReader) => Promise<T>): Promise<T> {
  const file = await open(path);
  try {
    const headerLength = Number((await readExactly(file, 0, LENGTH_BYTES)).readBigUInt64LE());
    const header: Record<string, Entry> = JSON.parse((await readExactly(file, LENGTH_BYTES, headerLength)).toString());
    return await use(async (...names) => {
      const entries = names.map((name) => {
        const entry = header[name];
        if (!entry || !ELEMENT_BYTES[entry.dtype]) throw new Error(`${path} has no F32 or BF16 tensor named ${name}`);
        return entry;
      });
      const rows = entries.reduce((sum, { shape }) => sum + (shape[0] ?? 1), 0);
      const columns = entries[0]?.shape.slice(1).reduce((product, size) => product * size, 1) ?? 1;
      const values = new Float32Array(rows * columns);
      let filled = 0;
      for (const {
        dtype,
        data_offsets: [start, end],
      } of entries) {
        const { buffer } = await readExactly(file, LENGTH_BYTES + headerLength + start, end - start);
        const part = dtype === 'F32' ? new Float32Array(buffer) : widenBfloat16(new Uint16Array(buffer));
        values.set(part, filled);
        filled += part.length;
      }
      return { values, rows, columns };
    });
  } finally {
    await file.close();
  }
}

async function readExactly(file: FileHandle, position: number, length: number): Promise<Buffer> {
  if (position + length > (await file.stat()).size) throw new Error('The safetensors file is cut short');
  const { buffer } = await file.read(Buffer.alloc(length), 0, length, position);
  return buffer;
}

/** A bfloat16 is the upper half of a float32. */
function widenBfloat16(halves: Uint16Array): Float32Array {
  const words = new Uint32Array(halves.length);
  for (let i = 0; i < halves.length; i++) words[i] = (halves[i] as number) << 16;
  return new Float32Array(words.buffer);
}

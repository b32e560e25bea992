/** Two processors whose result shows the order in which they ran. The second throws on a negative sample. */
export const processors = [
  { name: 'halve', open: () => (samples) => samples.map((sample) => sample / 2) },
  {
    name: 'limiter',
    open: () => (samples) => {
      if (samples.some((sample) => sample < 0)) throw new Error('A negative sample');
      return samples.map((sample) => Math.min(sample, 0.3));
    },
  },
];

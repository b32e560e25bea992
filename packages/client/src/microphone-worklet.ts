export const PROCESSOR_NAME = 'trunkline-microphone';

/**
 * The audio worklet, which only gathers samples into blocks of 20 ms. The script is a string so that no bundler changes
 * it. A page whose policy forbids `blob:` scripts serves the script as a file.
 */
export const MICROPHONE_WORKLET = `registerProcessor('${PROCESSOR_NAME}', class extends AudioWorkletProcessor {
  block = new Float32Array(Math.round(sampleRate / 50));
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.filled++] = sample;
      if (this.filled < this.block.length) continue;
      this.port.postMessage(this.block);
      this.filled = 0;
    }
    return true;
  }
});
`;

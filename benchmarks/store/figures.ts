import { readFileSync } from 'node:fs';

export const report = (what: string, value: number, unit: string) =>
  console.log(`${what.padEnd(48)}${value.toFixed(2).padStart(9)} ${unit}`);

export const cpuMs = (pid: number | undefined) => {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) * 10;
};

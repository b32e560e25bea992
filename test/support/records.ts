import { readFileSync } from 'node:fs';
import { dial } from './rig.ts';
import { until } from './until.ts';

/** Places calls that hang up as soon as they are live. Resolves to their ids, sorted, once the server has let them go. */
export async function placeShortCalls(own, cluster, count) {
  const callers = await Promise.all(Array.from({ length: count }, () => dial(own, cluster)));
  const ids = callers.map(({ callId }) => callId).sort();
  const liveHere = async () => (await cluster.get('/v1/calls')).filter(({ id }) => ids.includes(id));
  await until(async () => (await liveHere()).filter(({ state }) => state === 'live').length === count);
  await Promise.all(callers.map((caller) => caller.hangUp()));
  await until(async () => (await liveHere()).length === 0);
  return ids;
}

export async function storedIds(cluster) {
  const { items } = await until(async () => {
    const page = await cluster.get('/v1/records?limit=200');
    if (page.error) throw new Error(page.error);
    return page;
  });
  return items.map(({ id }) => id).sort();
}

/** `ready`, or the reason that /readyz gives with its 503. */
export async function readiness(cluster) {
  const response = await fetch(`${cluster.adminUrl}/readyz`);
  return response.status === 503 ? (await response.json()).error : response.text();
}

export function untilUnready(cluster) {
  return until(async () => {
    const reason = await readiness(cluster);
    return reason !== 'ready' && reason;
  });
}

/** By subject. */
export async function doctorFindings(cluster) {
  const { stdout } = await cluster.cli('doctor', '--json');
  return Object.fromEntries(JSON.parse(stdout).map((finding) => [finding.subject, finding]));
}

export function jobsProcess(cluster) {
  return cluster.pids().find((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('jobs.js'));
}

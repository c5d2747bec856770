// Joins a pod's status with its Events. An Event counts only for the step that the status shows the pod to be at.
import { ownerId, type OwnerRef } from '../../model/owner.ts';
import { diagnoseMessage, type StuckPod } from '../../windows/pod-faults.ts';
import type { PodEvent } from './pod-events.ts';
import type { Waiting, WaitingPod } from './pod.ts';

/** The top owner of a ReplicaSet or Job, which may be itself. Undefined if it has not been read. */
export type TopOwners = (owner: OwnerRef) => OwnerRef | undefined;

/** The owners that usually have an owner of their own, and where to read them. */
export const INTERMEDIATE_OWNERS = [
  { apiVersion: 'apps/v1', kind: 'ReplicaSet', resource: 'replicasets', parent: 'Deployment', suffix: /-[a-z0-9]+$/ },
  { apiVersion: 'batch/v1', kind: 'Job', resource: 'jobs', parent: 'CronJob', suffix: /-\d+$/ },
] as const;

/** Where the owner could not be read, its name is the guide: two revisions of a Deployment are one workload. */
function workloadOf(owner: OwnerRef, topOwners: TopOwners): string {
  const top = topOwners(owner);
  if (top) return ownerId(top);
  const usual = INTERMEDIATE_OWNERS.find(({ kind }) => kind === owner.kind);
  return ownerId(usual ? { ...owner, kind: usual.parent, name: owner.name.replace(usual.suffix, '') } : owner);
}

/** What holds one pod up, and since when. */
type Holdup = Omit<StuckPod, 'namespace' | 'name' | 'workload' | 'step'>;

/** Undefined unless something points at the node. `events` are the latest first, as `foldEvent` leaves them. */
export function toStuckPod(pod: WaitingPod, events: readonly PodEvent[], topOwners: TopOwners): StuckPod | undefined {
  const { namespace, name, owner, waiting } = pod;
  // A StatefulSet's pods reuse their names.
  const own = events.filter(({ uid }) => !uid || uid === pod.uid);
  const holdup = holdupOf(waiting, own);
  if (!holdup || holdup.blame === 'workload') return undefined;
  return { namespace, name, workload: workloadOf(owner, topOwners), step: waiting.step, ...holdup };
}

function holdupOf(waiting: Waiting, events: readonly PodEvent[]): Holdup | undefined {
  const atStep = events.filter(({ step }) => step === waiting.step);
  switch (waiting.step) {
    case 'sandbox':
      return withoutSandbox(waiting, atStep, events.find(({ step }) => step === 'pull')?.lastMs ?? 0);
    case 'container':
      return withoutContainer(waiting, atStep);
    case 'stop':
      return notStopping(waiting, atStep);
  }
}

type At<S extends Waiting['step']> = Extract<Waiting, { step: S }>;

/** With no Event, a pod that waits for its sandbox looks just like one that waits for a slow pull or a volume. */
function withoutSandbox(waiting: At<'sandbox'>, events: readonly PodEvent[], pulledMs: number): Holdup | undefined {
  const workedMs = Math.max(waiting.lostMs - 1, pulledMs);
  const current = events.filter(({ lastMs }) => lastMs > workedMs);
  const holdup = current[0]?.blame === 'workload' ? undefined : fromEvents(current);
  // EKS gives an address only to a pod whose nodeSelector names Windows.
  if (!holdup || (holdup.fault === 'eksAddress' && !waiting.selectsWindows)) return undefined;
  // A class for Hyper-V isolation picks the build that the pause image must fit.
  const blame = holdup.fault === 'pauseImageUnfit' && waiting.hasRuntimeClass ? 'either' : holdup.blame;
  return { ...holdup, blame, sinceMs: Math.max(holdup.sinceMs, workedMs) };
}

function withoutContainer({ message, sinceMs, lastMs }: At<'container'>, events: readonly PodEvent[]): Holdup {
  const diagnosis = diagnoseMessage('container', message);
  const told = fromEvents(events.filter(({ fault }) => fault === diagnosis.fault));
  return { ...diagnosis, message, sinceMs: told?.sinceMs ?? sinceMs, lastMs: Math.max(lastMs, told?.lastMs ?? 0) };
}

/** A kubelet that still cannot kill a pod repeats its Event at least every five minutes. */
const KILL_ERROR_PASSED_MS = 10 * 60_000;

function notStopping(waiting: At<'stop'>, events: readonly PodEvent[]): Holdup | undefined {
  const { sinceMs, deletedMs, running, needsEvent } = waiting;
  const current = events.filter(({ lastMs }) => lastMs > deletedMs - KILL_ERROR_PASSED_MS);
  const silent = { fault: 'unrecognised', blame: 'either', message: '', sinceMs, lastMs: sinceMs } as const;
  const holdup = fromEvents(current) ?? (needsEvent ? undefined : silent);
  // Once its containers have stopped, a pod has no more use for its grace period.
  return holdup && (holdup.blame === 'node' && !running ? holdup : { ...holdup, notBeforeMs: sinceMs });
}

/** The most telling Event speaks for all: a plugin that fails also makes the runtime time out. */
function fromEvents(events: readonly PodEvent[]): Holdup | undefined {
  const counted = events.filter(({ blame }) => blame !== 'workload');
  const best =
    counted.find(({ blame }) => blame === 'node') ??
    counted.find(({ fault }) => fault !== 'unrecognised') ??
    counted[0];
  if (!best) return undefined;
  return {
    fault: best.fault,
    blame: best.blame,
    message: best.message,
    sinceMs: Math.min(...counted.map(({ firstMs }) => firstMs)),
    lastMs: Math.max(...counted.map(({ lastMs }) => lastMs)),
  };
}

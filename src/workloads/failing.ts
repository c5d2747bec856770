// The operator's part of a review. Its findings raise alerts, so it reports only workloads that are failing now.
import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';
import type { OwnerRef } from '../model/owner.ts';
import type { Labels } from '../model/selector.ts';
import { timestampMs } from '../model/time.ts';
import { containerStatusesOf, ownerOfPod } from '../policy/health/pod.ts';
import { runtimeMessage } from '../windows/pod-faults.ts';
import { knownBuilds } from './images.ts';
import { intentOf } from './intent.ts';
import { containerInEvent, injectedContainers, podFailures, withContainer } from './live.ts';
import { symptomOf } from './messages.ts';
import { admit, constraintsOf } from './placement.ts';
import type { PodTemplate } from './pod-spec.ts';
import type { ClusterView } from './problem.ts';
import { reviewWorkloads, type WorkloadFinding } from './review.ts';
import { findTemplate } from './templates.ts';
import { newWorkload, type Failure, type Workload } from './workload.ts';

export type PodFailure = Omit<Failure, 'node'>;

/** A pod whose containers are not all running. It leaves out what differs between replicas, so they can share one. */
export interface IdlePod {
  owner: OwnerRef;
  template: PodTemplate;
  injected: string[];
  /** Only those that point at the operating system. */
  failures: PodFailure[];
  /** For a pod that has failed for good. */
  endedMs?: number;
}

/** Failed pods stay until they are collected, long after their workload was fixed. */
export const FAILED_POD_COUNTS_MS = 2 * 3_600_000;

export function isRunning({ status }: V1Pod): boolean {
  const containers = status?.containerStatuses ?? [];
  return containers.length > 0 && containers.every(({ state }) => state?.running);
}

/** Undefined for a pod that cannot be failing because of its operating system. */
export function toIdlePod(pod: V1Pod): IdlePod | undefined {
  const { metadata = {}, status = {} } = pod;
  if (status.phase === 'Succeeded' || metadata.deletionTimestamp || isRunning(pod)) return undefined;
  const failures = podFailures(pod)
    .filter((failure) => symptomOf(failure))
    .map((failure) => ({ ...failure, message: runtimeMessage(failure.message) }));
  // A container that has run suits its node, however it ended.
  if (status.phase !== 'Pending' && failures.length === 0) return undefined;
  const found = findTemplate('v1', 'Pod', pod);
  if (found.outcome !== 'found') return undefined;
  const template = { ...found.template, spec: { ...found.template.spec, nodeName: undefined } };
  // The DaemonSet controller gives each pod an affinity for its own node.
  const owner = ownerOfPod(pod);
  if (owner.kind === 'DaemonSet') template.spec.affinity = undefined;
  const ends = containerStatusesOf(pod).map(({ state }) => timestampMs(state?.terminated?.finishedAt));
  const endedMs = Math.max(...ends, timestampMs(status.startTime ?? metadata.creationTimestamp));
  const injected = injectedContainers(metadata, template.spec, undefined);
  return { owner, template, injected, failures, ...(status.phase === 'Failed' && { endedMs }) };
}

/** Undefined unless the Event points at the operating system. */
export function toPodFailure({ reason = '', message = '', involvedObject }: CoreV1Event): PodFailure | undefined {
  if (!symptomOf({ reason, message })) return undefined;
  return { reason, message: runtimeMessage(message), container: containerInEvent(involvedObject) };
}

export interface FailingCase {
  top: OwnerRef;
  annotations: Labels | undefined;
  pod: IdlePod;
  /** Empty if it has not been scheduled. */
  node: string;
  /** What its Events say. */
  told: readonly PodFailure[];
  /** Nodes on which its controller has had a pod running. */
  runningOn: readonly string[];
}

export function podWorkload({ top, annotations, pod, node, told, runningOn }: FailingCase): Workload {
  const failures = [...pod.failures, ...told].map((failure) => withContainer({ ...failure, node }, pod.template.spec));
  return {
    ...newWorkload(top, pod.template, annotations),
    admitted: true,
    injected: pod.injected,
    boundTo: node ? [node] : [],
    runningOn: [...runningOn],
    failures,
  };
}

/** The failures of a review that an error, or the place where the pod is, bears out. */
export function presentFailures(workload: Workload, cluster: ClusterView): WorkloadFinding[] {
  const { fleet } = cluster;
  const admission = admit(workload, cluster.runtimeClasses);
  const intent = intentOf(workload, cluster);
  const nodes = workload.boundTo.flatMap((name) => fleet?.node(name) ?? []);
  const builds = knownBuilds({ ...cluster, workload });
  const reach =
    nodes.length === 0 && intent.os === 'windows' ? fleet?.reach(constraintsOf(workload, admission)) : undefined;
  const shown: Partial<Record<WorkloadFinding['problem'], boolean>> = {
    WrongOS: intent.because !== undefined && intent.os !== 'both' && nodes.some(({ os }) => os !== intent.os),
    BuildMismatch: nodes.some(({ build: host }) => builds.some(({ runsOn }) => host && !runsOn({ build: host }))),
    // Charts ship Windows DaemonSets to clusters that have no node for them, and autoscalers start from none.
    Unschedulable: reach?.selected.some(isWindows) && !reach.open.some(isWindows),
  };
  if (workload.failures.length === 0 && !Object.values(shown).some(Boolean)) return [];
  return reviewWorkloads([workload], cluster).findings.filter(
    ({ result, problem, evidence }) => result === 'Fail' && (evidence !== undefined || shown[problem]),
  );
}

function isWindows({ os }: { os: string }): boolean {
  return os === 'windows';
}

// What a pod's own status says about its node. Nothing here reads a container's environment, command or last words.
import type {
  V1ContainerStateTerminated,
  V1ContainerStatus,
  V1ObjectMeta,
  V1Pod,
  V1PodCondition,
} from '@kubernetes/client-node';
import { EKS_ADDRESS_RESOURCE, osInLabels } from '../../model/node.ts';
import { ownerId, type OwnerRef } from '../../model/owner.ts';
import { timestampMs } from '../../model/time.ts';
import { runtimeMessage, type StuckPod } from '../../windows/pod-faults.ts';

/** A step that the pod has not got past. Whether it is stuck there, and why, takes its Events to tell. */
export type Waiting =
  | {
      step: 'sandbox';
      sinceMs: number;
      selectsWindows: boolean;
      hasRuntimeClass: boolean;
      /** Its last sandbox worked until then. */
      lostMs: number;
    }
  | { step: 'container'; sinceMs: number; lastMs: number; message: string }
  | {
      step: 'stop';
      sinceMs: number;
      /** When its grace period began. */
      deletedMs: number;
      running: boolean;
      /** Something else may be what holds it. */
      needsEvent: boolean;
    };

export interface WaitingPod {
  namespace: string;
  name: string;
  uid: string;
  /** Its controller, or the pod itself. */
  owner: OwnerRef;
  waiting: Waiting;
}

/** The reasons for which a container waits while nothing has gone wrong. */
export const CREATING: ReadonlySet<string> = new Set(['ContainerCreating', 'PodInitializing']);
/** While a container is in one of these, the runtime's own error is in `waiting.message`. */
const RUNTIME_ERRORS = new Set(['CreateContainerError', 'RunContainerError', 'ErrImagePull', 'ImagePullBackOff']);

export function controllerRef({ namespace = '', ownerReferences = [] }: V1ObjectMeta): OwnerRef | undefined {
  const found = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
  // Every static pod has its node for an owner.
  if (!found || found.kind === 'Node') return undefined;
  return { apiVersion: found.apiVersion, kind: found.kind, namespace, name: found.name, uid: found.uid };
}

export function ownerOfPod({ metadata = {} }: V1Pod): OwnerRef {
  const { namespace = '', name = '', uid = '' } = metadata;
  return controllerRef(metadata) ?? { apiVersion: 'v1', kind: 'Pod', namespace, name, uid };
}

export function podName({ namespace, name }: Pick<StuckPod, 'namespace' | 'name'>): string {
  return `${namespace}/${name}`;
}

export function containerStatusesOf({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

function podCondition({ status }: V1Pod, type: string): V1PodCondition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

function isCreating({ state }: V1ContainerStatus): boolean {
  return CREATING.has(state?.waiting?.reason ?? '');
}

function hasEnded({ status }: V1Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

/** Undefined for nearly every pod: one that runs, has ended, crashes, or lacks a Secret. */
export function toWaitingPod(pod: V1Pod): WaitingPod | undefined {
  const { namespace = '', name = '', uid = '', deletionTimestamp } = pod.metadata ?? {};
  if (!pod.spec?.nodeName) return undefined;
  const waiting = deletionTimestamp ? stopping(pod) : (awaitingSandbox(pod) ?? awaitingContainer(pod));
  return waiting && { namespace, name, uid, owner: ownerOfPod(pod), waiting };
}

function stopping(pod: V1Pod): Waiting | undefined {
  const { finalizers = [], deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata ?? {};
  const running = containerStatusesOf(pod).some(({ state }) => state?.running);
  // A kubelet that has finished deletes the pod again with no grace period. Only a finalizer keeps it after that.
  const kubeletDone = hasEnded(pod) || (deletionGracePeriodSeconds === 0 && !running);
  if (finalizers.length > 0 && kubeletDone) return undefined;
  // A kubelet does not interrupt a pull, so a pod that is deleted during one stays until the pull has ended.
  const mayBePulling = pod.status?.phase === 'Pending' && containerStatusesOf(pod).some(isCreating);
  // deletionTimestamp is the end of the grace period, not its start.
  return {
    step: 'stop',
    sinceMs: timestampMs(deletionTimestamp),
    deletedMs: timestampMs(deletionTimestamp) - (deletionGracePeriodSeconds ?? 0) * 1000,
    running,
    needsEvent: finalizers.length > 0 || kubeletDone || mayBePulling,
  };
}

function awaitingSandbox(pod: V1Pod): Waiting | undefined {
  const lostMs = sandboxLostMs(pod);
  if (lostMs === undefined && !awaitsFirstSandbox(pod)) return undefined;
  const selectsWindows = osInLabels(pod.spec?.nodeSelector) === 'windows';
  return {
    step: 'sandbox',
    sinceMs: lostMs || timestampMs(pod.status?.startTime),
    selectsWindows,
    hasRuntimeClass: Boolean(pod.spec?.runtimeClassName),
    lostMs: lostMs ?? 0,
  };
}

function awaitsFirstSandbox(pod: V1Pod): boolean {
  const { spec, status = {} } = pod;
  return (
    status.phase === 'Pending' &&
    podCondition(pod, 'PodReadyToStartContainers')?.status !== 'True' &&
    (!status.podIP || spec?.hostNetwork === true) &&
    containerStatusesOf(pod).every(isCreating)
  );
}

/** For a pod that ran and needs a new sandbox, as after a reboot. */
function sandboxLostMs(pod: V1Pod): number | undefined {
  const sandbox = podCondition(pod, 'PodReadyToStartContainers');
  if (pod.status?.phase !== 'Running' || sandbox?.status !== 'False') return undefined;
  return containerStatusesOf(pod).some(({ state }) => state?.running)
    ? undefined
    : timestampMs(sandbox.lastTransitionTime);
}

function awaitingContainer(pod: V1Pod): Waiting | undefined {
  for (const container of hasEnded(pod) ? [] : containerStatusesOf(pod)) {
    const message = runtimeError(container);
    if (!message) continue;
    const ends = [container.state?.terminated, container.lastState?.terminated];
    // A container that ran for a week has not been failing since its pod started.
    const sinceMs =
      timestampMs(ends.find((end) => end && !neverRan(end))?.finishedAt) || timestampMs(pod.status?.startTime);
    const lastMs = Math.max(sinceMs, timestampMs(ends.find(neverRan)?.finishedAt));
    return { step: 'container', sinceMs, lastMs, message: runtimeMessage(message) };
  }
  return undefined;
}

function runtimeError({ state = {}, lastState = {} }: V1ContainerStatus): string | undefined {
  const { reason = '', message } = state.waiting ?? {};
  // Only its reason tells a pull that timed out from a runtime that did.
  if (RUNTIME_ERRORS.has(reason) && message) return `${reason}: ${message}`;
  const ended = state.terminated ?? (state.waiting && lastState.terminated);
  return neverRan(ended) ? ended?.message : undefined;
}

/** Only then is the message the runtime's. A container's own last words could quote any error, or a secret. */
export function neverRan(end: V1ContainerStateTerminated | undefined): boolean {
  return /StartError|CannotRun/.test(end?.reason ?? '');
}

/** When the pod showed that its node can make a network and start a container; 0 if it has not. */
export function provenStartMs(pod: V1Pod): number {
  if (pod.spec?.hostNetwork) return 0;
  const starts = containerStatusesOf(pod)
    // A restart reuses the sandbox.
    .filter(({ restartCount, state }) => !restartCount && !neverRan(state?.terminated))
    .map(({ state }) => timestampMs((state?.running ?? state?.terminated)?.startedAt))
    .filter(Boolean);
  if (starts.length === 0) return 0;
  // After a slow pull, a container starts in a sandbox that was made long before.
  const sandbox = podCondition(pod, 'PodReadyToStartContainers');
  return Math.min(...starts, (sandbox?.status === 'True' && timestampMs(sandbox.lastTransitionTime)) || Infinity);
}

/** `namespace/name` of the pod's DaemonSet, if the pod is Ready and staying. */
export function readyDaemonSet(pod: V1Pod): string | undefined {
  const { kind, namespace, name } = ownerOfPod(pod);
  const ready = podCondition(pod, 'Ready')?.status === 'True' && !pod.metadata?.deletionTimestamp;
  return kind === 'DaemonSet' && ready ? `${namespace}/${name}` : undefined;
}

/** A pod that the scheduler cannot place, as happens when a reboot leaves an EKS node with no addresses to offer. */
export function toUnaddressedPod(pod: V1Pod): StuckPod | undefined {
  const { status, message = '', lastTransitionTime } = podCondition(pod, 'PodScheduled') ?? {};
  const lacks = `Insufficient ${EKS_ADDRESS_RESOURCE}`;
  if (pod.spec?.nodeName || status !== 'False' || !message.includes(lacks)) return undefined;
  const { namespace = '', name = '' } = pod.metadata ?? {};
  const sinceMs = timestampMs(lastTransitionTime);
  const symptom = { fault: 'eksCapacity', blame: 'node', message: lacks, sinceMs, lastMs: sinceMs } as const;
  return { namespace, name, workload: ownerId({ namespace, kind: 'Pod', name }), step: 'sandbox', ...symptom };
}

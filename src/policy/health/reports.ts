// Folds a cluster's pods and Events, as a command reads them once, into a report for each node.
import type { CoreV1Event, V1ObjectMeta, V1Pod } from '@kubernetes/client-node';
import { getOrCompute } from '../../model/memo.ts';
import { ownerId, type OwnerRef } from '../../model/owner.ts';
import type { PodReport, StuckPod } from '../../windows/pod-faults.ts';
import { foldEvent, podKeyOf, toPodEvent, type PodEvent } from './pod-events.ts';
import {
  controllerRef,
  podName,
  provenStartMs,
  readyDaemonSet,
  toUnaddressedPod,
  toWaitingPod,
  type WaitingPod,
} from './pod.ts';
import { toStuckPod } from './stuck.ts';

interface NodePods {
  waiting: WaitingPod[];
  lastStartMs: number;
  readyDaemonSets: string[];
}

const noPods = (): NodePods => ({ waiting: [], lastStartMs: 0, readyDaemonSets: [] });

/** Give it the pods before the Events. */
export class PodReports {
  private readonly byNode = new Map<string, NodePods>();
  /** Has an entry for each waiting pod, and for no other. */
  private readonly events = new Map<string, PodEvent[]>();
  private readonly topOwners = new Map<string, OwnerRef>();
  private unaddressed: StuckPod | undefined;

  addPod(pod: V1Pod): void {
    const node = pod.spec?.nodeName;
    if (!node) {
      this.unaddressed = longestWaiting([this.unaddressed, toUnaddressedPod(pod)]);
      return;
    }
    const pods = getOrCompute(this.byNode, node, noPods);
    pods.lastStartMs = Math.max(pods.lastStartMs, provenStartMs(pod));
    const [waiting, daemonSet] = [toWaitingPod(pod), readyDaemonSet(pod)];
    if (daemonSet) pods.readyDaemonSets.push(daemonSet);
    if (!waiting) return;
    pods.waiting.push(waiting);
    this.events.set(podName(waiting), []);
  }

  addEvent(event: CoreV1Event): void {
    const key = podKeyOf(event);
    const known = this.events.get(key);
    const told = known && toPodEvent(event);
    if (told) this.events.set(key, foldEvent(known, told));
  }

  /** A ReplicaSet or a Job. */
  addOwner(apiVersion: string, kind: string, metadata: V1ObjectMeta = {}): void {
    const { namespace = '', name = '', uid = '' } = metadata;
    const top = controllerRef(metadata) ?? { apiVersion, kind, namespace, name, uid };
    this.topOwners.set(ownerId({ namespace, kind, name }), top);
  }

  /** The pods of a node that have yet to start or stop, whether or not anything points at the node. */
  waitingOn(node: string): readonly WaitingPod[] {
    return this.byNode.get(node)?.waiting ?? [];
  }

  hasStuckPods(): boolean {
    return [...this.byNode.keys()].some((node) => this.reportOn(node).stuck.length > 0);
  }

  reportOn(node: string): PodReport {
    const { waiting, lastStartMs, readyDaemonSets } = this.byNode.get(node) ?? noPods();
    const topOwner = (owner: OwnerRef): OwnerRef | undefined => this.topOwners.get(ownerId(owner));
    const stuck = waiting.flatMap((pod) => toStuckPod(pod, this.events.get(podName(pod)) ?? [], topOwner) ?? []);
    return { stuck, lastStartMs, readyDaemonSets, unaddressed: this.unaddressed };
  }
}

export function longestWaiting(pods: readonly (StuckPod | undefined)[]): StuckPod | undefined {
  return pods.reduce((best, pod) => (pod && (!best || pod.sinceMs < best.sinceMs) ? pod : best), undefined);
}

// What the operator keeps of the cluster's pods and their Events. Of a healthy pod that is a time for its node and,
// if it belongs to a DaemonSet, that set's name. No environment, argument or output of a container is ever copied.
import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';
import { OS_LABEL } from '../../api/names.ts';
import type { Cached } from '../../kube/cache.ts';
import { Interner, RecentMap } from '../../model/memo.ts';
import { ownerId, type OwnerRef } from '../../model/owner.ts';
import {
  foldEvent,
  isWarningOrPull,
  podKeyOf,
  toPodEvent,
  WATCH_SELECTOR,
  type PodEvent,
} from '../../policy/health/pod-events.ts';
import {
  ownerOfPod,
  provenStartMs,
  readyDaemonSet,
  toUnaddressedPod,
  toWaitingPod,
  type WaitingPod,
} from '../../policy/health/pod.ts';
import type { StuckPod } from '../../windows/pod-faults.ts';
import { isRunning, toIdlePod, toPodFailure, type IdlePod, type PodFailure } from '../../workloads/failing.ts';
import { symptomOf } from '../../workloads/messages.ts';
import { Source, type SourceDeps } from './source.ts';

export interface KeptPod extends Cached {
  node: string;
  readyDaemonSet?: string;
  waiting?: WaitingPod;
  unaddressed?: StuckPod;
  idle?: IdlePod;
}

/** What one pod's Events have said. */
export interface Told {
  /** Of the pod; empty if its Events do not say. */
  uid: string;
  ofNode: readonly PodEvent[];
  ofWorkload: readonly PodFailure[];
}

export interface PodCacheDeps extends SourceDeps {
  /** Whether the node is known not to run Windows. A node that is not known yet may. */
  isOtherNode: (name: string) => boolean;
  onNode: (name: string) => void;
  onUnaddressed: () => void;
  onWorkloads: () => void;
}

/** Events come on another watch than their pod, and may get here first. Most of these are about pods that are well. */
const MAX_EARLY_PODS = 2000;
const MAX_CONTROLLERS = 5000;

const isTroubled = (pod: Partial<KeptPod> | undefined): boolean =>
  pod?.waiting !== undefined || pod?.idle !== undefined;
/** An Event need not name its pod's UID. */
const isSamePod = (a: string, b: string): boolean => !a || !b || a === b;

export class PodCache {
  readonly pods: Source<V1Pod, KeptPod, 'node' | 'unaddressed'>;
  /** It keeps nothing itself: each Event is folded into its pod's entry, so a storm takes no more room. */
  readonly events: Source<CoreV1Event, never>;
  /** By node. It outlasts the pod that started. */
  readonly lastStartMs = new Map<string, number>();
  private readonly told = new Map<string, Told>();
  private readonly early = new RecentMap<Told>(MAX_EARLY_PODS);
  /** For a controller whose pods select no OS, a node of each kind on which one has run: the only sign of its OS. */
  private readonly ranOn = new RecentMap<{ windows?: string; other?: string }>(MAX_CONTROLLERS);
  private readonly shapes = new Interner();
  private readonly texts = new Interner();

  constructor(private readonly deps: PodCacheDeps) {
    this.pods = new Source(deps, 'pods', {
      path: '/api/v1/pods',
      trim: (pod) => this.keep(pod),
      onDeleted: (key, uid) => this.forget(key, uid),
      indexes: {
        node: (pod) => (pod.waiting || pod.readyDaemonSet ? [pod.node] : []),
        unaddressed: (pod) => (pod.unaddressed ? [''] : []),
      },
    });
    this.events = new Source<CoreV1Event, never>(deps, 'events', {
      path: '/api/v1/events',
      query: { fieldSelector: WATCH_SELECTOR },
      trim: (event) => (isWarningOrPull(event) ? this.fold(event) : undefined),
    });
    this.pods.cache.subscribe(({ key, before, after }) => this.podChanged(key, before, after));
  }

  /** Undefined if nothing, or if the Events were about an earlier pod of that name. */
  toldOf(key: string, uid: string): Told | undefined {
    const told = this.told.get(key);
    return told && isSamePod(told.uid, uid) ? told : undefined;
  }

  runningOn(owner: OwnerRef): string[] {
    return Object.values(this.ranOn.get(ownerId(owner)) ?? {});
  }

  private keep(pod: V1Pod): KeptPod | undefined {
    const node = pod.spec?.nodeName ?? '';
    const mayBeWindows = node !== '' && !this.deps.isOtherNode(node);
    if (isRunning(pod)) this.noteRunning(pod, mayBeWindows ? { windows: node } : { other: node });
    const [idle, unaddressed] = [toIdlePod(pod), toUnaddressedPod(pod)];
    const kept = {
      ...(mayBeWindows && this.keepForNode(pod, node)),
      ...(idle && { idle: this.shapes.share(idle) }),
      ...(unaddressed && { unaddressed }),
    };
    if (Object.keys(kept).length === 0) return undefined;
    // The UID matches a pod with its Events, and those of a healthy pod do not matter.
    return { uid: (isTroubled(kept) && pod.metadata?.uid) || '', resourceVersion: '', node, ...kept };
  }

  private keepForNode(pod: V1Pod, node: string): Pick<KeptPod, 'waiting' | 'readyDaemonSet'> {
    this.noteStart(node, provenStartMs(pod));
    const [waiting, daemonSet] = [toWaitingPod(pod), readyDaemonSet(pod)];
    return {
      ...(waiting && { waiting: { ...waiting, owner: this.texts.share(waiting.owner) } }),
      ...(daemonSet && { readyDaemonSet: this.texts.share(daemonSet) }),
    };
  }

  private noteStart(node: string, startMs: number): void {
    if (startMs <= (this.lastStartMs.get(node) ?? 0)) return;
    this.lastStartMs.set(node, startMs);
    this.deps.onNode(node);
  }

  private noteRunning(pod: V1Pod, where: { windows?: string; other?: string }): void {
    const owner = ownerOfPod(pod);
    if (owner.kind === 'Pod' || pod.spec?.os || pod.spec?.nodeSelector?.[OS_LABEL]) return;
    const key = ownerId(owner);
    const known = this.ranOn.get(key);
    this.ranOn.set(key, { ...known, ...where });
    if (Object.keys(where).some((kind) => !(kind in (known ?? {})))) this.deps.onWorkloads();
  }

  private podChanged(key: string, before: KeptPod | undefined, after: KeptPod | undefined): void {
    // A pod that crashes on start goes in and out of trouble, and its Events must still date it.
    const [from, to] = isTroubled(after) ? [this.early, this.told] : [this.told, this.early];
    const told = from.get(key);
    if (told && isSamePod(told.uid, after?.uid ?? '')) {
      from.delete(key);
      to.set(key, told);
    }
    for (const pod of [before, after]) {
      if (pod?.waiting || pod?.readyDaemonSet) this.deps.onNode(pod.node);
      if (pod?.unaddressed) this.deps.onUnaddressed();
      if (pod?.idle) this.deps.onWorkloads();
    }
  }

  private forget(key: string, uid: string): void {
    this.told.delete(key);
    // The Events of the next pod of that name may have come already.
    if (isSamePod(uid, this.early.get(key)?.uid ?? '')) this.early.delete(key);
  }

  private fold(event: CoreV1Event): undefined {
    const [ofNode, ofWorkload] = [toPodEvent(event), toPodFailure(event)];
    if (!ofNode && !ofWorkload) return;
    const key = podKeyOf(event);
    const uid = event.involvedObject.uid ?? '';
    const pod = this.pods.cache.items.get(key);
    const aboutPod = pod !== undefined && isTroubled(pod) && isSamePod(uid, pod.uid);
    const entries = aboutPod ? this.told : this.early;
    const known = entries.get(key);
    const before = known && isSamePod(uid, known.uid) ? known : { uid, ofNode: [], ofWorkload: [] };
    const after = this.withEvent({ ...before, uid: uid || before.uid }, ofNode, ofWorkload);
    entries.set(key, after);
    if (!aboutPod) return;
    if (pod.waiting) this.deps.onNode(pod.node);
    if (after.ofWorkload !== before.ofWorkload) this.deps.onWorkloads();
  }

  private withEvent(told: Told, ofNode: PodEvent | undefined, ofWorkload: PodFailure | undefined): Told {
    const isNews = ofWorkload && !told.ofWorkload.some((known) => symptomOf(known) === symptomOf(ofWorkload));
    return {
      uid: told.uid,
      ofNode: ofNode ? foldEvent(told.ofNode, { ...ofNode, message: this.texts.share(ofNode.message) }) : told.ofNode,
      ofWorkload: isNews ? [...told.ofWorkload, this.texts.share(ofWorkload)] : told.ofWorkload,
    };
  }
}

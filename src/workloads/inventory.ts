// Folds a cluster's pods into workloads as they are read, so that no pod has to be kept.
import type { CoreV1Event, V1ContainerStatus, V1ObjectMeta, V1Pod } from '@kubernetes/client-node';
import { getOrCompute } from '../model/memo.ts';
import { ownerId, type Owner } from '../model/owner.ts';
import type { Labels } from '../model/selector.ts';
import { oneLine } from '../model/text.ts';
import { timestampMs } from '../model/time.ts';
import {
  containerInEvent,
  creationFailure,
  injectedContainers,
  isComplete,
  namedItsNode,
  overdueFailure,
  podFailures,
  withContainer,
  type Controller,
} from './live.ts';
import { relevantAnnotations, type PodSpec, type PodTemplate } from './pod-spec.ts';
import { findTemplate } from './templates.ts';
import { newWorkload, type Failure, type Workload } from './workload.ts';

const MAX_MESSAGE_LENGTH = 1500;
/** For one workload, whose pods mostly fail alike. By reason, or back-off notices would crowd out the cause. */
const MAX_FAILURES_PER_REASON = 40;
const MAX_OWNER_DEPTH = 8;

/** Give it the owners first, then the controllers, then the pods, then the Events. */
export class Inventory {
  private readonly parents = new Map<string, Owner>();
  private readonly controllers = new Map<string, Workload>();
  /** Controllers that may be short of pods. The FailedCreate Events of the others are history. */
  private readonly incomplete = new Set<string>();
  private readonly annotations = new Map<string, Labels>();
  private readonly byOwner = new Map<string, Workload[]>();
  private readonly templates = new Map<string, PodTemplate>();
  private readonly pinnedTemplates = new Map<PodTemplate, Map<string, PodTemplate>>();
  /** When the latest pod of each was created. */
  private readonly newestMs = new Map<Workload, number>();
  /** Pods that are not ready, by namespace and name. The Events of the others are history. */
  private readonly troubled = new Map<string, { uid: string | undefined; node: string; workload: Workload }>();

  /** An object that stands between pods and their top owner, such as a ReplicaSet. */
  addOwner(kind: string, metadata: V1ObjectMeta = {}): void {
    const parent = controllerOf(metadata);
    if (parent) this.parents.set(ownerId(identify(kind, metadata)), parent);
    else this.keepAnnotations(kind, metadata);
  }

  /** Its template stands in for its pods while it has none, and for those that a rollout has yet to create. */
  addController(apiVersion: string, kind: string, object: Controller): void {
    const found = findTemplate(apiVersion, kind, object);
    if (found.outcome !== 'found') return;
    const owner = identify(kind, object.metadata);
    const workload = newWorkload(owner, this.shared(found.template), this.keepAnnotations(kind, object.metadata));
    this.controllers.set(ownerId(owner), workload);
    if (!isComplete(object)) this.incomplete.add(ownerId(owner));
    const failure = creationFailure(object);
    if (failure) record(workload, failure);
  }

  /** With `nowMs`, a pod that is overdue to start or stop is a failure too. */
  addPod(pod: V1Pod, nowMs = 0): void {
    const found = findTemplate('v1', 'Pod', pod);
    if (found.outcome !== 'found') return;
    const { metadata = {}, status = {} } = pod;
    const node = found.template.spec.nodeName ?? '';
    const workload = this.workloadFor(metadata, found.template);
    const containers = status.containerStatuses ?? [];
    const createdMs = timestampMs(metadata.creationTimestamp);
    this.newestMs.set(workload, Math.max(createdMs, this.newestMs.get(workload) ?? 0));
    const overdue = overdueFailure(pod, nowMs);
    if (status.phase !== 'Failed') {
      addLivePod(workload, node, containers);
      if (!overdue && containers.length > 0 && containers.every(({ ready }) => ready)) return;
    }
    this.troubled.set(`${metadata.namespace}/${metadata.name}`, { uid: metadata.uid, node, workload });
    for (const failure of [...podFailures(pod), ...(overdue ? [overdue] : [])]) record(workload, { ...failure, node });
  }

  /** Whether any Event could matter. */
  needsEvents(): boolean {
    return this.troubled.size > 0 || this.incomplete.size > 0;
  }

  /** Takes Warning Events about anything. */
  addEvent(event: CoreV1Event): void {
    if (event.involvedObject.kind === 'Pod') this.addPodEvent(event);
    else if (event.reason === 'FailedCreate') this.addCreationEvent(event);
  }

  private addCreationEvent({ involvedObject: about, reason = '', message = '', ...event }: CoreV1Event): void {
    const id = ownerId(this.rootOf(identify(about.kind ?? '', about)));
    const controller = this.controllers.get(id);
    if (!controller || !this.incomplete.has(id)) return;
    const lastSeen =
      event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp;
    const lastSeenMs = timestampMs(lastSeen);
    const recovered = this.byOwner.get(id)?.some((workload) => (this.newestMs.get(workload) ?? 0) > lastSeenMs);
    if (!recovered) record(controller, { node: '', reason, message });
  }

  private addPodEvent({ involvedObject: about, reason = '', message = '' }: CoreV1Event): void {
    const pod = this.troubled.get(`${about.namespace}/${about.name}`);
    // A StatefulSet's pods reuse their names.
    if (!pod || (about.uid && about.uid !== pod.uid)) return;
    const failure = { node: pod.node, reason, message, container: containerInEvent(about) };
    record(pod.workload, withContainer(failure, pod.workload.template.spec));
  }

  workloads(): Workload[] {
    const declared = [...this.controllers].map(([id, controller]): Workload => {
      const pods = this.byOwner.get(id)?.filter(({ basis }) => basis !== 'failed') ?? [];
      if (pods.length === 0) return controller;
      return { ...controller, basis: 'rollout', runningOn: pods.flatMap(({ runningOn }) => runningOn) };
    });
    const ofPods = [...this.byOwner.values()].flatMap((all) => this.current(all));
    return [...ofPods.map((workload) => this.placed(workload)), ...declared];
  }

  /** Failed pods stay until they are collected. Once a later pod has another template, they are history. */
  private current(ofOwner: readonly Workload[]): Workload[] {
    const createdMs = (workload: Workload): number => this.newestMs.get(workload) ?? 0;
    const latestMs = ofOwner.reduce((latest, workload) => Math.max(latest, createdMs(workload)), 0);
    return ofOwner.filter((workload) => workload.basis !== 'failed' || createdMs(workload) === latestMs);
  }

  private workloadFor(metadata: V1ObjectMeta, { metadata: marks, spec }: PodTemplate): Workload {
    const owner = this.topOwner(metadata);
    const id = ownerId(owner);
    const declared = this.controllers.get(id)?.template.spec;
    const own = beforeAdmission(spec, metadata, declared);
    const template = this.shared({ metadata: marks, spec: unbound(own ?? spec, metadata, declared) });
    const known = getOrCompute(this.byOwner, id, () => []);
    let workload = known.find((candidate) => candidate.template === template);
    if (!workload) {
      workload = {
        ...newWorkload(owner, template, this.annotations.get(id)),
        declared,
        injected: injectedContainers(metadata, spec, declared),
        admitted: !own,
        basis: 'failed',
      };
      known.push(workload);
    }
    return workload;
  }

  /** Without its DaemonSet, all that is known of where a daemon goes is where its pods are. */
  private placed(workload: Workload): Workload {
    if (workload.kind !== 'DaemonSet' || this.controllers.has(ownerId(workload))) return workload;
    const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: workload.boundTo }] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    const { template } = workload;
    return workload.boundTo.length > 0
      ? { ...workload, template: { ...template, spec: { ...template.spec, affinity } } }
      : workload;
  }

  private topOwner(metadata: V1ObjectMeta): Owner {
    const owner = controllerOf(metadata);
    return !owner || owner.kind === 'Node' ? identify('Pod', metadata) : this.rootOf(owner);
  }

  private keepAnnotations(kind: string, metadata: V1ObjectMeta = {}): Labels {
    const annotations = relevantAnnotations(metadata.annotations);
    if (Object.keys(annotations).length > 0) this.annotations.set(ownerId(identify(kind, metadata)), annotations);
    return annotations;
  }

  private rootOf(start: Owner): Owner {
    let owner = start;
    // Bounded, because owner references can form a loop.
    for (let depth = 0; depth < MAX_OWNER_DEPTH; depth++) owner = this.parents.get(ownerId(owner)) ?? owner;
    return owner;
  }

  /** One copy for all the pods and owners that have the same template. Those that name a node share all but that. */
  private shared({ metadata, spec: { nodeName, ...spec } }: PodTemplate): PodTemplate {
    const common = getOrCompute(this.templates, JSON.stringify([metadata, spec]), () => ({ metadata, spec }));
    if (!nodeName) return common;
    const byNode = getOrCompute(this.pinnedTemplates, common, () => new Map());
    return getOrCompute(byNode, nodeName, () => ({ ...common, spec: { nodeName, ...common.spec } }));
  }
}

function addLivePod(workload: Workload, node: string, containers: readonly V1ContainerStatus[]): void {
  workload.basis = 'whole';
  if (!node) return;
  workload.boundTo.push(node);
  if (containers.length > 0 && containers.every(({ state }) => state?.running)) workload.runningOn.push(node);
}

function identify(kind: string, { namespace = '', name = '' }: V1ObjectMeta = {}): Owner {
  return { kind, namespace, name };
}

function controllerOf({ namespace = '', ownerReferences = [] }: V1ObjectMeta): Owner | undefined {
  const reference = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
  return reference && { kind: reference.kind, namespace, name: reference.name };
}

/**
 * The spec with its controller's selector and tolerations, where those are what counts: a pod holds its RuntimeClass as
 * that was when the pod was admitted, and a DaemonSet picks nodes by its template alone.
 */
function beforeAdmission(spec: PodSpec, metadata: V1ObjectMeta, declared: PodSpec | undefined): PodSpec | undefined {
  const sameClass = spec.runtimeClassName && spec.runtimeClassName === declared?.runtimeClassName;
  if (!declared || !(sameClass || controllerOf(metadata)?.kind === 'DaemonSet')) return undefined;
  return { ...spec, nodeSelector: declared.nodeSelector, tolerations: declared.tolerations };
}

/** The spec as the pod's replacement would have it: without what tied this one to its node. */
function unbound(spec: PodSpec, metadata: V1ObjectMeta, declared: PodSpec | undefined): PodSpec {
  const parent = controllerOf(metadata)?.kind;
  // A static pod belongs to its node, and so does any pod that was created with nodeName.
  const nodeName = parent === 'Node' || namedItsNode(metadata) ? spec.nodeName : declared?.nodeName;
  if (parent !== 'DaemonSet') return { ...spec, nodeName };
  // The controller overwrites each pod's affinity.
  return { ...spec, nodeName, affinity: declared?.affinity };
}

function record({ failures }: Workload, failure: Failure): void {
  const message = oneLine(failure.message, MAX_MESSAGE_LENGTH);
  const alike = failures.filter(({ reason }) => reason === failure.reason);
  if (alike.length >= MAX_FAILURES_PER_REASON) return;
  if (!alike.some((known) => known.node === failure.node && known.message === message))
    failures.push({ ...failure, message });
}

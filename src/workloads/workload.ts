import type { V1Node, V1NodeSystemInfo } from '@kubernetes/client-node';
import { BUILD_LABEL, GATE_TAINT_KEY, QUARANTINE_TAINT_KEY } from '../api/names.ts';
import { operatingSystemOf, type NodeMarks } from '../model/node.ts';
import { resolveBuild } from '../api/releases.ts';
import { ownerId, type Owner } from '../model/owner.ts';
import type { Labels } from '../model/selector.ts';
import type { Taint } from '../model/taint.ts';
import { compareText } from '../model/text.ts';
import { taintMark } from '../policy/marks/mark.ts';
import { recordOf } from '../policy/marks/record.ts';
import { ownQuarantine } from '../policy/marks/release.ts';
import { isDesktop, parseKernelVersion } from '../windows/builds.ts';
import type { ImageReading } from '../windows/image-platforms.ts';
import { parseRuntime } from '../windows/versions.ts';
import type { PodSpec, PodTemplate, RuntimeClass } from './pod-spec.ts';

const TEMPORARY_KEYS = [QUARANTINE_TAINT_KEY, GATE_TAINT_KEY];

/** What the status of a pod or its controller, or an Event about either, says went wrong. */
export interface Failure {
  /** Empty for a pod that has not been scheduled, or not even created. */
  node: string;
  reason: string;
  message: string;
  /** The container that failed, and its image, where the report names one. */
  container?: string;
  image?: string;
}

/** The pods of one top owner that share a template. In the middle of a rollout an owner has several of these. */
export interface Workload extends Owner {
  template: PodTemplate;
  /** Of the owner and its template, as far as a review reads them. */
  annotations: Labels;
  /** The spec before admission added to it, where that is known. It is what a fix has to change. */
  declared?: PodSpec;
  /** The names of the containers that admission added to its pods. */
  injected: string[];
  /** For a live DaemonSet, the taints that `pod-tolerations` will have it tolerate once it is updated. */
  toleratedAfterUpdate?: readonly Taint[];
  /** The selector and tolerations are a live pod's, so its RuntimeClass has already been merged into them. */
  admitted: boolean;
  /**
   * How far it can be judged. `rollout` is the template of a controller that has pods: those show where it lands, since
   * a webhook may add to them. `failed` has only pods that have ended, which show why and no more.
   */
  basis: 'whole' | 'rollout' | 'failed';
  /** For a manifest, its file and line. */
  source?: string;
  /** The nodes that its pods are bound to, and those among them where every container has started. */
  boundTo: string[];
  runningOn: string[];
  failures: Failure[];
  /** What registries said, by image, if they were asked. */
  readings?: ReadonlyMap<string, ImageReading>;
}

/** A node of any operating system, as the scheduler sees it. */
export interface ClusterNode {
  name: string;
  os: string;
  /** Of Windows, if the node tells it. */
  build: number | undefined;
  revision?: number;
  /** Windows 10 or 11. */
  desktop?: boolean;
  /** As the Node spells it: MCR is `docker`. */
  runtime?: string;
  runtimeVersion?: string;
  kubeletVersion?: string;
  labels: Labels;
  taints: readonly Taint[];
  /** The quarantine and gate taints that it has now, or that its pool can give it. */
  temporaryTaints?: readonly Taint[];
}

/** Undefined if they could not be read. */
export type RuntimeClasses = readonly RuntimeClass[] | undefined;

export function toClusterNode(node: V1Node): ClusterNode {
  const { name = '', labels = {}, annotations = {} } = node.metadata ?? {};
  const os = operatingSystemOf(node);
  const all = (node.spec?.taints ?? []) as Taint[];
  const taints = lastingTaints({ labels, annotations, taints: all });
  if (os !== 'windows') return { name, os, build: undefined, labels, taints };
  const temporaryTaints = all.filter((taint) => !taints.includes(taint) || TEMPORARY_KEYS.includes(taint.key));
  return { name, os, labels, taints, temporaryTaints, ...hostOf(node.status?.nodeInfo ?? {}, labels) };
}

function hostOf(
  { kernelVersion = '', osImage = '', containerRuntimeVersion = '', kubeletVersion }: Partial<V1NodeSystemInfo>,
  labels: Labels,
): Pick<ClusterNode, 'build' | 'revision' | 'desktop' | 'runtime' | 'runtimeVersion' | 'kubeletVersion'> {
  const { build = resolveBuild(labels[BUILD_LABEL] ?? ''), revision } = parseKernelVersion(kernelVersion) ?? {};
  const { name: runtime, version: runtimeVersion } = parseRuntime(containerRuntimeVersion) ?? {};
  return { build, revision, desktop: isDesktop(build ?? 0, osImage), runtime, runtimeVersion, kubeletVersion };
}

/** Less the quarantine that the node's record names, whatever its key: no workload should be told to tolerate that. */
export function lastingTaints(marks: NodeMarks): readonly Taint[] {
  const record = recordOf(marks);
  const quarantine = record && ownQuarantine(marks, record);
  return quarantine ? marks.taints.filter((taint) => taintMark(taint) !== quarantine) : marks.taints;
}

export function compareOwners(a: Owner, b: Owner): number {
  return compareText(ownerId(a), ownerId(b));
}

/** `Deployment shop/web` */
export function describeOwner({ kind, namespace, name }: Owner): string {
  return `${kind} ${namespace}/${name}`;
}

/** A workload that has no pods yet. `annotations` are the owner's own. */
export function newWorkload({ kind, namespace, name }: Owner, template: PodTemplate, annotations?: Labels): Workload {
  return {
    kind,
    namespace,
    name,
    template,
    annotations: { ...template.metadata?.annotations, ...annotations },
    injected: [],
    admitted: false,
    basis: 'whole',
    boundTo: [],
    runningOn: [],
    failures: [],
  };
}

/** The spec as its author wrote it, as far as that is known. */
export function authoredSpec({ declared, template }: Workload): PodSpec {
  return declared ?? template.spec;
}

export function runtimeClassOf({ template }: Workload, classes: RuntimeClasses): RuntimeClass | undefined {
  return classes?.find(({ metadata }) => metadata.name === template.spec.runtimeClassName);
}

/** `container app`, or `injected init container proxy-init`. */
export function describeContainer({ template, injected }: Workload, name = ''): string {
  const isInit = template.spec.initContainers?.some((container) => container.name === name);
  return `${injected.includes(name) ? 'injected ' : ''}${isInit ? 'init ' : ''}container ${name}`;
}

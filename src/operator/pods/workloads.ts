// Keeps the list of workloads that are failing because of the operating system, and tells their owners.
import { isDeepStrictEqual } from 'node:util';
import type { V1DaemonSet, V1Node } from '@kubernetes/client-node';
import { Gauge, type Registry } from 'prom-client';
import { RUNTIME_CLASSES_PATH } from '../../api/names.ts';
import type { Cache, Cached } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { systemClock } from '../../kube/clock.ts';
import type { EventRecorder } from '../../kube/events.ts';
import { logBug, type Logger } from '../../kube/logger.ts';
import { Pacer, sleep } from '../../kube/timing.ts';
import type { WindowsNode } from '../../model/node.ts';
import { ownerId, type OwnerRef } from '../../model/owner.ts';
import { compareText, oneLine } from '../../model/text.ts';
import { acceptFindings, annotatedAcceptances } from '../../workloads/accept.ts';
import { FAILED_POD_COUNTS_MS, podWorkload, presentFailures, type FailingCase } from '../../workloads/failing.ts';
import { Fleet } from '../../workloads/fleet.ts';
import { runtimeClassSchema, relevantAnnotations, type RuntimeClass } from '../../workloads/pod-spec.ts';
import { withPoolTaints } from '../../workloads/pools.ts';
import type { ClusterView } from '../../workloads/problem.ts';
import type { WorkloadFinding } from '../../workloads/review.ts';
import { findTemplate } from '../../workloads/templates.ts';
import { newWorkload, toClusterNode, type ClusterNode, type Workload } from '../../workloads/workload.ts';
import type { Caches } from '../caches.ts';
import type { Owners } from './owners.ts';
import type { PodCache } from './pod-cache.ts';
import { Source } from './source.ts';

export interface WorkloadReporterDeps {
  client: KubeClient;
  log: Logger;
  events: EventRecorder;
  registry: Registry;
  caches: Caches;
  otherNodes: Cache<ClusterNode & Cached>;
  cache: PodCache;
  owners: Owners;
}

interface Reported {
  owner: OwnerRef;
  finding: WorkloadFinding;
}

type Suspect = Omit<FailingCase, 'top' | 'annotations'>;

const MAX_PROBLEMS = 500;
const MIN_PAUSE_MS = 500;
/** A review may take a tenth of the time. */
const PAUSE_FACTOR = 9;
/** Reading the fleet again takes a pass over every node, and the taints of joining nodes go first. */
const FLEET_WAIT_MS_PER_NODE = 1;
/** Owners are not watched, so an acceptance shows only when they are read again: about five a second at most. */
const REREAD_MS = { atLeast: 5000, forEach: 200 };
/** The API server keeps an Event for an hour. */
const REPEAT_EVENT_MS = 30 * 60_000;
const MAX_EVENT_LENGTH = 1024;

export class WorkloadReporter {
  private readonly gauge: Gauge;
  private readonly daemonSets: Source<V1DaemonSet, Cached & { workload: Workload }>;
  private readonly classes: Source<RuntimeClass, Cached & RuntimeClass>;
  private toldAtMs = new Map<string, number>();
  private fleet: Fleet | undefined;
  private nextReviewMs = 0;

  constructor(private readonly deps: WorkloadReporterDeps) {
    this.gauge = new Gauge({
      name: 'winpool_workload_problem',
      help: `1 for each workload that is failing because of the operating system; at most ${MAX_PROBLEMS} series.`,
      labelNames: ['workload_namespace', 'kind', 'name', 'problem'],
      registers: [deps.registry],
    });
    const sourceDeps = { ...deps, onState: () => this.changed() };
    this.daemonSets = new Source(sourceDeps, 'daemonsets', { path: '/apis/apps/v1/daemonsets', trim: trimDaemonSet });
    this.classes = new Source(sourceDeps, 'runtimeclasses', {
      path: RUNTIME_CLASSES_PATH,
      trim: (raw: RuntimeClass) => ({ ...runtimeClassSchema.parse(raw), uid: '', resourceVersion: '' }),
    });
    this.daemonSets.cache.subscribe(() => this.changed());
    this.classes.cache.subscribe(() => this.changed());
    const nodeChanged = ({ before, after }: { before?: Marked; after?: Marked }): void => {
      // Most changes come in a cold start, when there is no fleet to outdate.
      if (!this.fleet) return;
      if (!isDeepStrictEqual([before?.labels, before?.taints], [after?.labels, after?.taints])) this.fleetChanged();
    };
    deps.caches.nodes.subscribe(nodeChanged);
    deps.otherNodes.subscribe(nodeChanged);
    // A pool's spec says which of its nodes' taints will pass.
    deps.caches.pools.subscribe(({ before, after }) => {
      if (before?.generation !== after?.generation) this.fleetChanged();
    });
  }

  changed(): void {
    this.nextReviewMs = 0;
  }

  private fleetChanged(): void {
    this.fleet = undefined;
    const waitMs = this.deps.caches.nodes.items.size * FLEET_WAIT_MS_PER_NODE;
    this.nextReviewMs = Math.min(this.nextReviewMs, performance.now() + waitMs);
  }

  async run(signal: AbortSignal): Promise<void> {
    const watches = [this.daemonSets.cache.run(signal), this.classes.cache.run(signal)];
    while (!signal.aborted) {
      const startedMs = performance.now();
      const busyMs =
        startedMs < this.nextReviewMs
          ? 0
          : await this.review(signal).catch((error: unknown) => logBug(this.deps.log, 'pods')(error, 'workloads'));
      await sleep(Math.max(MIN_PAUSE_MS, (busyMs ?? 0) * PAUSE_FACTOR), signal);
    }
    await Promise.all(watches);
  }

  /** Resolves to the time that it spent judging. */
  private async review(signal: AbortSignal): Promise<number> {
    const { owners, cache } = this.deps;
    this.nextReviewMs = Infinity;
    if ([cache.pods, this.daemonSets, this.classes].some(({ state }) => state === 'pending')) return 0;
    const startedMs = performance.now();
    const view = this.view();
    const pacer = new Pacer();
    // Judged before their owners are read, since most pods that are slow to start turn out to have no failure.
    const failing: Suspect[] = [];
    for (const suspect of this.suspects()) {
      const workload = podWorkload({ ...suspect, top: suspect.pod.owner, annotations: undefined });
      if (presentFailures(workload, view).length > 0) failing.push(suspect);
      if (failing.length >= MAX_PROBLEMS * 2) break;
      await pacer.pause();
    }
    const busyMs = performance.now() - startedMs;

    const topOf = ({ pod }: Suspect): OwnerRef => owners.topOf(pod.owner) ?? pod.owner;
    const rereadMs = Math.max(REREAD_MS.atLeast, failing.length * REREAD_MS.forEach);
    await owners.loadParents(
      failing.map(({ pod }) => pod.owner),
      signal,
    );
    await owners.load(failing.map(topOf), rereadMs, signal);
    const reported = new Map<string, Reported>();
    for (const [owner, workload] of this.candidates(failing, topOf)) {
      const { findings } = acceptFindings(
        presentFailures(workload, view),
        annotatedAcceptances([workload]),
        Date.now(),
      );
      for (const finding of findings) reported.set(`${ownerId(owner)} ${finding.problem}`, { owner, finding });
      await pacer.pause();
    }
    this.publish([...reported].sort(([a], [b]) => compareText(a, b)).slice(0, MAX_PROBLEMS));
    if (failing.length + reported.size > 0)
      this.nextReviewMs = Math.min(this.nextReviewMs, performance.now() + rereadMs);
    return busyMs;
  }

  /** One pod for each way in which an owner's pods may be failing. */
  private suspects(): Suspect[] {
    const { cache, caches } = this.deps;
    const found = new Map<Suspect['pod'], Map<string, Suspect>>();
    if (cache.pods.state !== 'read') return [];
    for (const [key, { idle: pod, node, uid }] of cache.pods.cache.items) {
      if (!pod || (pod.endedMs ?? Infinity) + FAILED_POD_COUNTS_MS < Date.now()) continue;
      const told = cache.toldOf(key, uid)?.ofWorkload ?? [];
      const kind = `${node && caches.nodes.items.get(node)?.kernelVersion.split('.')[2]} ${told.length}`;
      const alike = found.get(pod) ?? new Map<string, Suspect>();
      if (!alike.has(kind)) alike.set(kind, { pod, node, told, runningOn: cache.runningOn(pod.owner) });
      found.set(pod, alike);
    }
    return [...found.values()].flatMap((alike) => [...alike.values()]);
  }

  private *candidates(failing: Suspect[], topOf: (suspect: Suspect) => OwnerRef): Generator<[OwnerRef, Workload]> {
    const daemonSets = this.daemonSets.state === 'read' ? this.daemonSets.cache.items : undefined;
    for (const { uid, workload } of daemonSets?.values() ?? []) {
      const { kind, namespace, name } = workload;
      yield [{ apiVersion: 'apps/v1', kind, namespace, name, uid }, workload];
    }
    for (const suspect of failing) {
      const top = topOf(suspect);
      const daemonSet = top.kind === 'DaemonSet' ? daemonSets?.get(`${top.namespace}/${top.name}`) : undefined;
      const annotations = daemonSet?.workload.annotations ?? this.deps.owners.annotationsOf(top);
      yield [top, podWorkload({ ...suspect, top, annotations })];
    }
  }

  private view(): ClusterView {
    const { caches, otherNodes } = this.deps;
    this.fleet ??= new Fleet([
      ...withPoolTaints([...caches.nodes.items.values()].map(asClusterNode), [...caches.pools.items.values()]),
      ...otherNodes.items.values(),
    ]);
    const runtimeClasses = this.classes.state === 'read' ? [...this.classes.cache.items.values()] : undefined;
    return { fleet: this.fleet, runtimeClasses };
  }

  private publish(reported: [string, Reported][]): void {
    const nowMs = systemClock.nowMs();
    const toldAtMs = new Map<string, number>();
    this.gauge.reset();
    for (const [key, { owner, finding }] of reported) {
      const { namespace, kind, name, problem } = finding;
      this.gauge.set({ workload_namespace: namespace, kind, name, problem }, 1);
      const beforeMs = this.toldAtMs.get(key) ?? -Infinity;
      const due = nowMs - beforeMs > REPEAT_EVENT_MS;
      const note = { type: 'Warning', reason: problem, message: eventText(finding) } as const;
      // One that the recorder's rate limit drops is tried again at the next review.
      toldAtMs.set(key, due && this.deps.events.record(owner, note) ? nowMs : beforeMs);
    }
    this.toldAtMs = toldAtMs;
  }
}

type Marked = Pick<ClusterNode, 'labels' | 'taints'>;

function eventText({ problem, message, fix }: WorkloadFinding): string {
  return `${problem}: ${oneLine(message, MAX_EVENT_LENGTH / 2)}\n${fix}`.trimEnd();
}

function trimDaemonSet(raw: V1DaemonSet): (Cached & { workload: Workload }) | undefined {
  const { namespace = '', name = '', uid = '', annotations, deletionTimestamp } = raw.metadata ?? {};
  const found = findTemplate('apps/v1', 'DaemonSet', raw);
  if (found.outcome !== 'found' || deletionTimestamp) return undefined;
  const workload = newWorkload(
    { kind: 'DaemonSet', namespace, name },
    found.template,
    relevantAnnotations(annotations),
  );
  return { uid, resourceVersion: '', workload };
}

function asClusterNode({ name, labels, annotations, taints, ...node }: WindowsNode): ClusterNode {
  const { kernelVersion, osImage, kubeletVersion, runtimeVersion: containerRuntimeVersion } = node;
  const nodeInfo = { operatingSystem: 'windows', kernelVersion, osImage, kubeletVersion, containerRuntimeVersion };
  return toClusterNode({
    metadata: { name, labels, annotations },
    spec: { taints: [...taints] },
    status: { nodeInfo },
  } as V1Node);
}

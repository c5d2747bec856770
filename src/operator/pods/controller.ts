// The pods controller. It writes to no Node: it gives each a report, as evidence, and tells of workloads that fail.
import type { V1Node } from '@kubernetes/client-node';
import { NODES_PATH, OS_LABEL } from '../../api/names.ts';
import type { Cached } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { logBug, type Logger } from '../../kube/logger.ts';
import { Pacer, sleep } from '../../kube/timing.ts';
import type { Reading } from '../../windows/evidence.ts';
import type { PodReport } from '../../windows/pod-faults.ts';
import { toClusterNode, type ClusterNode } from '../../workloads/workload.ts';
import { NodeReports } from './node-reports.ts';
import { Owners } from './owners.ts';
import { PodCache } from './pod-cache.ts';
import { Source } from './source.ts';
import { WorkloadReporter, type WorkloadReporterDeps } from './workloads.ts';

export interface PodsDeps extends Pick<WorkloadReporterDeps, 'caches' | 'events' | 'registry'> {
  client: KubeClient;
  log: Logger;
  /** The node's report, or whether there is one, has changed. */
  onChange: (node: string) => void;
}

const OPTION = 'the install option watch-pods (chart value watchPods)';

export const NOT_WATCHING_PODS: Reading<never> = {
  state: 'unavailable',
  kind: 'off',
  reason: 'PodsNotWatched',
  message: `The operator runs without --watch-pods. Add ${OPTION}.`,
};

const UNAVAILABLE = {
  forbidden: {
    state: 'unavailable',
    kind: 'forbidden',
    reason: 'PodsForbidden',
    message: `The operator may not list and watch pods and Events. Apply ${OPTION} again.`,
  },
  outage: {
    state: 'unavailable',
    kind: 'outage',
    reason: 'PodsUnreadable',
    message: "Pods or Events cannot be read; see the operator's log.",
  },
} as const satisfies Record<string, Reading<never>>;

/** However many Events arrive meanwhile, a node's report is made once. */
const BATCH_MS = 200;
const SWEEP_MS = 10_000;

export class PodsController {
  private readonly workloads: WorkloadReporter;
  private readonly otherNodes: Source<V1Node, ClusterNode & Cached>;
  private readonly cache: PodCache;
  private readonly reports: NodeReports;
  private readonly changedNodes = new Set<string>();
  private unaddressedChanged = false;
  /** What every node is told in place of its report. */
  private gap: Reading<never> | undefined = { state: 'pending' };

  constructor(private readonly deps: PodsDeps) {
    const { client, log, caches } = deps;
    const sourceDeps = { client, log, onState: () => this.workloads.changed() };
    // The operator's own cache holds no Linux node, but a workload's OS shows in the nodes that it can reach.
    this.otherNodes = new Source(sourceDeps, 'nodes', {
      path: NODES_PATH,
      query: { labelSelector: `${OS_LABEL}!=windows` },
      trim: (raw: V1Node) => {
        const node = toClusterNode(raw);
        return node.os === 'windows' ? undefined : { ...node, uid: '', resourceVersion: '' };
      },
    });
    this.cache = new PodCache({
      ...sourceDeps,
      isOtherNode: (name) => Boolean(this.otherNodes.cache.items.get(name)?.os),
      onNode: (name) => this.changedNodes.add(name),
      onUnaddressed: () => (this.unaddressedChanged = true),
      onWorkloads: () => this.workloads.changed(),
    });
    const owners = new Owners(client);
    this.reports = new NodeReports(this.cache, owners);
    this.workloads = new WorkloadReporter({ ...deps, otherNodes: this.otherNodes.cache, cache: this.cache, owners });
    caches.nodes.subscribe(({ key, after }) => {
      if (!after) this.reports.forget(key);
    });
  }

  current(node: string): Reading<PodReport> {
    return this.gap ?? { state: 'read', value: this.reports.get(node) };
  }

  /** `mustWait`: taints are being written in bulk, and a list of every pod would slow them. */
  async run(signal: AbortSignal, mustWait: () => boolean): Promise<void> {
    while (mustWait() && !signal.aborted) await sleep(BATCH_MS, signal);
    const { pods, events } = this.cache;
    await Promise.all([
      // Each list decides what is kept of the next: nodes of pods, and pods of Events.
      this.otherNodes.cache.refresh().then(() => pods.cache.run(signal)),
      pods.cache.refresh().then(() => events.cache.run(signal)),
      this.otherNodes.cache.run(signal),
      this.workloads.run(signal),
      this.keepReports(signal),
      this.sweep(signal),
    ]);
  }

  private async keepReports(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.updateReports(signal).catch((error: unknown) => logBug(this.deps.log, 'pods')(error, 'reports'));
      await sleep(BATCH_MS, signal);
    }
  }

  private async sweep(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      this.reports.forgetStartsOfAbsent(this.deps.caches.nodes.items);
      await sleep(SWEEP_MS, signal);
    }
  }

  private async updateReports(signal: AbortSignal): Promise<void> {
    const { onChange, caches } = this.deps;
    const gap = this.presentGap();
    const pacer = new Pacer();
    let everyNode = gap !== this.gap && (gap?.state !== 'pending' || this.gap?.state !== 'pending');
    if (!gap) {
      if (this.unaddressedChanged) everyNode = this.reports.updateUnaddressed() || everyNode;
      this.unaddressedChanged = false;
      const changed = [...this.changedNodes];
      this.changedNodes.clear();
      for (const node of changed) {
        if ((await this.reports.update(node, signal)) && !everyNode) onChange(node);
        await pacer.pause();
      }
    }
    // Only now: a node with no report yet would look healthy, and lose the failure that is on its record.
    this.gap = gap;
    if (everyNode) for (const node of caches.nodes.items.keys()) onChange(node);
  }

  private presentGap(): Reading<never> | undefined {
    const states = [this.cache.pods.state, this.cache.events.state];
    if (states.includes('forbidden')) return UNAVAILABLE.forbidden;
    if (states.includes('outage')) return UNAVAILABLE.outage;
    return states.includes('pending') ? { state: 'pending' } : undefined;
  }
}

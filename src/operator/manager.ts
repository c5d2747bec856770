// The order of start and stop: caches, then the lease, then the controllers; and back.
import { setMaxListeners } from 'node:events';
import { FIELD_MANAGER } from '../api/names.ts';
import type { EvidenceOptions } from '../evidence/options.ts';
import { EvidenceStore } from '../evidence/store.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Connection } from '../kube/config.ts';
import { EventRecorder } from '../kube/events.ts';
import { explainError } from '../kube/explain.ts';
import type { LeaderLease } from '../kube/lease.ts';
import type { Logger } from '../kube/logger.ts';
import { aborted, sleep } from '../kube/timing.ts';
import { Caches } from './caches.ts';
import type { Context, Controller } from './context.ts';
import { KnownPools } from './known-pools.ts';
import { NodeController } from './nodes/controller.ts';
import { PodsController } from './pods/controller.ts';
import { PoolController } from './pools/controller.ts';
import { PoolMetrics } from './pools/metrics.ts';
import type { ProcessMetrics } from './process-metrics.ts';
import { RemediationController } from './remediation/controller.ts';
import { UpdatesController } from './updates/controller.ts';

export interface ManagerDeps {
  client: KubeClient;
  connection: Connection;
  /** Undefined: no election, this process leads. */
  lease: LeaderLease | undefined;
  metrics: ProcessMetrics;
  log: Logger;
}

export type Ending = 'stopped' | 'lease-lost';

/** Writes in flight get this long to finish, well within a handover's five seconds. */
const DRAIN_MS = 2000;
/** Far beyond what the timeouts of a reconcile's requests add up to. */
const WEDGED_SECONDS = 15 * 60;

export class Manager {
  private readonly caches: Caches;
  private readonly evidence: EvidenceStore;
  /** Ends every request and loop. It outlives the caller's signal, so that writes can drain. */
  private readonly work = new AbortController();
  private readonly loops: Promise<void>[] = [];
  private controllers: Controller[] = [];
  private nodes: NodeController | undefined;

  constructor(
    private readonly deps: ManagerDeps,
    private readonly options: EvidenceOptions & { watchPods: boolean },
  ) {
    const { client, connection, log } = deps;
    setMaxListeners(0, this.work.signal);
    this.caches = new Caches(client, options.namespace, log);
    const onChange = (node: string): void => this.nodes?.evidenceChanged(node);
    const mustWait = (node: string): boolean => this.nodes?.evidenceMustWait(node) ?? false;
    this.evidence = new EvidenceStore({ client, connection, log, onChange, mustWait }, options);
  }

  get ready(): boolean {
    return this.caches.synced;
  }

  get alive(): boolean {
    return this.deps.metrics.longestRunSeconds < WEDGED_SECONDS;
  }

  async run(stop: AbortSignal): Promise<Ending> {
    const { lease, log } = this.deps;
    const { signal } = this.work;
    // Before the first list: if the lease is free, that list is already newer than any other leader's last write.
    const leadsAtOnce = !lease || (await lease.tryAcquire(stop));
    this.loops.push(this.caches.run(signal));
    if (lease && !leadsAtOnce) {
      log.info('Waiting for the lease');
      await lease.acquire(stop);
    }
    const ended = Promise.race([aborted(stop), lease?.keep(signal) ?? aborted(signal)]);
    // A standby's watch may have died silently, and the quarantine cap rests on seeing the last leader's taints.
    await Promise.race([this.caches.refresh(), ended]);
    if (!stop.aborted && lease?.held !== false) this.lead();
    await ended;

    const ending = stop.aborted ? 'stopped' : 'lease-lost';
    const drained = ending === 'stopped' && (await this.drain());
    const stopped = this.stopControllers();
    this.work.abort();
    await Promise.all([stopped, ...this.loops]);
    this.deps.metrics.setLeader(false);
    // A write that was cut off may still land, so then the lease is left to expire.
    if (drained) await lease?.release();
    return ending;
  }

  private lead(): void {
    const { client, metrics, log } = this.deps;
    const { caches, evidence } = this;
    const { signal } = this.work;
    log.info('Leading', { windowsNodes: caches.nodes.items.size, pools: caches.pools.items.size });
    metrics.setLeader(true);
    this.loops.push(evidence.run(signal));
    const onError = (error: unknown): void => log.warn('Cannot record an Event', { error: explainError(error) });
    const pools = new KnownPools(caches, client, signal);
    const events = new EventRecorder(client, { component: FIELD_MANAGER, signal, onError });
    const onChange = (node: string): void => this.nodes?.evidenceChanged(node);
    const pods = this.options.watchPods
      ? new PodsController({ client, log, events, onChange, caches, registry: metrics.registry })
      : undefined;
    const context: Context = {
      client,
      caches,
      evidence,
      log,
      signal,
      pools,
      pods,
      events,
      metrics: new PoolMetrics(metrics.registry),
      processMetrics: metrics,
    };
    this.nodes = new NodeController(context);
    this.controllers = [
      this.nodes,
      new PoolController(context, this.nodes),
      new RemediationController(context, this.nodes),
      new UpdatesController(context),
    ];
    for (const controller of this.controllers) controller.start();
    const mustWait = (): boolean => this.nodes?.podsMustWait() ?? false;
    if (pods) this.loops.push(pods.run(signal, mustWait));
  }

  private async stopControllers(): Promise<void> {
    await Promise.all(this.controllers.map((controller) => controller.stop()));
  }

  private drain(): Promise<boolean> {
    return Promise.race([this.stopControllers().then(() => true), sleep(DRAIN_MS, this.work.signal).then(() => false)]);
  }
}

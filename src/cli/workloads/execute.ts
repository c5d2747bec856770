import type { V1Node } from '@kubernetes/client-node';
import { NODES_PATH } from '../../api/names.ts';
import { toWindowsNode, type WindowsNode } from '../../model/node.ts';
import { DISPLACED } from '../../workloads/accept.ts';
import { Fleet } from '../../workloads/fleet.ts';
import { withPoolClasses, withPoolTaints } from '../../workloads/pools.ts';
import type { ClusterView } from '../../workloads/problem.ts';
import { blameSickNodes } from '../../workloads/sick-nodes.ts';
import { toClusterNode, type Workload } from '../../workloads/workload.ts';
import { exitCodeFor } from '../command.ts';
import type { OfflineFlag, ReaderFlags } from '../connection.ts';
import type { AcceptFlags, RegistryFlags, ReportFlags, ScopeFlags } from '../flags.ts';
import type { Manifest } from '../input/parse.ts';
import { readManifests } from '../input/read.ts';
import type { ClusterReader } from '../../cluster/reader.ts';
import { OfflineReader, reportInvalidPools, reviewWith, withClusterOrOffline } from '../offline.ts';
import { applyAcceptances, readAcceptances } from './accept.ts';
import { readPoolsQuietly, readRuntimeClasses, requireWorkloads, type LiveWorkloads } from './cluster.ts';
import { gmsaSupportFor } from './gmsa.ts';
import { poolsIn, runtimeClassesIn, uncheckedIn, workloadsIn } from './manifests.ts';
import { applyPodTolerations } from './pod-tolerations.ts';
import { printReview } from './print.ts';
import { askRegistries } from './registry.ts';
import { scopeOf } from './scope.ts';
import { healthFailures, type Surroundings } from './sick-nodes.ts';

export interface WorkloadsOptions
  extends AcceptFlags, OfflineFlag, ReaderFlags, RegistryFlags, ReportFlags, ScopeFlags {}

/** Resolves to the exit code. */
export async function execute(options: WorkloadsOptions, signal: AbortSignal): Promise<number> {
  const manifests = options.filename ? await readManifests(options, signal) : [];
  const fileAcceptances = await readAcceptances(options, signal);
  return withClusterOrOffline(options, manifests, signal, async (session) => {
    const { reader, terminal } = session;
    reportInvalidPools(session, manifests);
    const { defaultNamespace, onlyNamespace, description } = scopeOf(options, reader);
    const read: Omit<LiveWorkloads, 'sawPods'> = options.filename
      ? { workloads: workloadsIn(manifests, defaultNamespace) }
      : await requireWorkloads(reader, { namespace: onlyNamespace, events: true });
    const cluster = await readCluster(reader, read.workloads, manifests);
    const admitted = await applyPodTolerations(reader, read.workloads, { ...cluster, manifests });
    const { workloads, sickNodes } = blameSickNodes(
      await askRegistries(session, admitted.workloads, cluster, options),
      healthFailures(cluster, read.podReports, reader.nowMs()),
    );
    const review = { ...reviewWith(reader, workloads, cluster), sickNodes, podTolerations: admitted.podTolerations };
    const sorted = applyAcceptances(session, review.findings, {
      fileAcceptances,
      workloads,
      lookedFor: (one) => one.problem !== DISPLACED && one.namespace === (onlyNamespace ?? one.namespace),
    });
    const offline = reader instanceof OfflineReader ? reader.assumptions : undefined;
    const report = { ...review, ...sorted, unchecked: uncheckedIn(manifests), offline, skipped: reader.skipped };
    if (options.output === 'json') terminal.json(report);
    else printReview(terminal, report, description);
    return exitCodeFor(report, options);
  });
}

async function readCluster(
  reader: ClusterReader,
  workloads: readonly Workload[],
  manifests: readonly Manifest[],
): Promise<ClusterView & Surroundings> {
  const brought = runtimeClassesIn(manifests);
  const specs = workloads.map(({ template }) => template.spec);
  const failingOn = new Set(workloads.flatMap(({ failures }) => failures.map(({ node }) => node)));
  const windowsNodes = new Map<string, WindowsNode>();
  const nodes = await reader.listIfPermitted(
    { path: NODES_PATH, effect: 'where workloads can land is not checked' },
    (raw: V1Node) => {
      const node = failingOn.has(raw.metadata?.name ?? '') ? toWindowsNode(raw) : undefined;
      if (node) windowsNodes.set(node.name, node);
      return toClusterNode(raw);
    },
  );
  const needsClasses = specs.some(
    ({ runtimeClassName: name }) => name && !brought.some(({ metadata }) => metadata.name === name),
  );
  const live = needsClasses ? await readRuntimeClasses(reader) : [];
  const proposed = poolsIn(manifests);
  const pools = nodes && workloads.length > 0 ? await readPoolsQuietly(reader, proposed) : proposed;
  // The first of a name counts, so a class in the manifests replaces the cluster's.
  const known = { nodes: nodes ?? [], classes: [...brought, ...(live ?? [])] };
  const applied = needsClasses && live ? withPoolClasses(known, pools, proposed) : known;
  return {
    windowsNodes,
    pools,
    fleet: nodes && new Fleet(withPoolTaints(applied.nodes, pools)),
    runtimeClasses: live && applied.classes,
    gmsa: await gmsaSupportFor(reader, workloads, manifests),
  };
}

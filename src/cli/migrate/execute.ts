import { NODES_PATH } from '../../api/names.ts';
import { Fleet } from '../../workloads/fleet.ts';
import { Target } from '../../workloads/migrate.ts';
import { withPoolClasses } from '../../workloads/pools.ts';
import { toClusterNode, type ClusterNode } from '../../workloads/workload.ts';
import { exitCodeFor } from '../command.ts';
import type { OfflineFlag, ReaderFlags } from '../connection.ts';
import type { RegistryFlags, ReportFlags, ScopeFlags } from '../flags.ts';
import { readManifests } from '../input/read.ts';
import { OfflineReader, reportInvalidPools, withClusterOrOffline } from '../offline.ts';
import type { Session } from '../session.ts';
import { readPoolsQuietly, readRuntimeClasses, requireWorkloads } from '../workloads/cluster.ts';
import { poolsIn, runtimeClassesIn, uncheckedIn, workloadsIn } from '../workloads/manifests.ts';
import { askRegistries } from '../workloads/registry.ts';
import { scopeOf } from '../workloads/scope.ts';
import { printMigration } from './print.ts';
import { migrateReport } from './report.ts';

export interface MigrateOptions extends OfflineFlag, ReaderFlags, RegistryFlags, ReportFlags, ScopeFlags {
  /** The target's build. */
  to: number;
}

/** Resolves to the exit code. */
export async function execute(options: MigrateOptions, signal: AbortSignal): Promise<number> {
  const manifests = options.filename ? await readManifests(options, signal) : [];
  return withClusterOrOffline(options, manifests, signal, async (session) => {
    const { reader, terminal } = session;
    reportInvalidPools(session, manifests);
    const { defaultNamespace, onlyNamespace, description } = scopeOf(options, reader);
    const found = options.filename
      ? workloadsIn(manifests, defaultNamespace)
      : (await requireWorkloads(reader, { namespace: onlyNamespace })).workloads;
    const nodes = await readNodes(session);
    const usesRuntimeClass = found.some(({ template }) => template.spec.runtimeClassName);
    const liveClasses = usesRuntimeClass ? await readRuntimeClasses(reader) : [];
    const proposed = poolsIn(manifests);
    const pools = await readPoolsQuietly(reader, proposed);
    const known = { nodes: nodes ?? [], classes: [...runtimeClassesIn(manifests), ...(liveClasses ?? [])] };
    const applied = withPoolClasses(known, pools, proposed);
    const cluster = { fleet: nodes && new Fleet(applied.nodes), runtimeClasses: applied.classes };
    const workloads = await askRegistries(session, found, cluster, options);
    const target = new Target(options.to, cluster.fleet?.windows ?? []);
    const report = {
      ...migrateReport(target, { workloads, manifests, cluster, pools }),
      unchecked: uncheckedIn(manifests),
      skipped: reader.skipped,
    };
    if (options.output === 'json') terminal.json(report);
    else printMigration(terminal, report, description);
    return exitCodeFor(report, options);
  });
}

/** Offline, only the Nodes in the files count, since nobody has to drain a node that was made up. */
async function readNodes({ reader, terminal }: Session): Promise<ClusterNode[] | undefined> {
  const effect = "the old nodes are not counted, and the target's runtime is taken to be a current containerd";
  const nodes = await reader.listIfPermitted({ path: NODES_PATH, effect }, toClusterNode);
  if (!(reader instanceof OfflineReader)) return nodes;
  if (reader.realNodes.size > 0) return nodes?.filter(({ name }) => reader.realNodes.has(name));
  terminal.note(`the files have no Node, so ${effect}`);
  return undefined;
}
